// Moving, testing, reading and pushing values, and what misuse of these says.
#include <cmath>
#include <cstdint>
#include <limits>
#include <string>

#include "values/heap_fixture.h"
#include "values/numbers.h"

namespace values_test {

TEST_CASE_FIXTURE(StressedHeap, "stack: values move as in Lua") {
  PushIntegers(4);
  stack.Insert(1);
  CHECK(Show(stack) == "4 1 2 3");
  stack.Remove(-3);
  CHECK(Show(stack) == "4 2 3");
  stack.PushValue(1);
  stack.Replace(2);
  CHECK(Show(stack) == "4 4 3");
  stack.SetTop(5);
  CHECK(Show(stack) == "4 4 3 nil nil");
  stack.SetTop(-3);
  stack.Pop(2);
  CHECK(Take() == "4");
}

TEST_CASE_FIXTURE(StressedHeap, "stack: above the top there is no value, and that is no error") {
  CHECK(stack.TypeOf(1) == ValueType::Absent);
  CHECK(stack.TypeOf(UpvalueIndex(1)) == ValueType::Absent);
  CHECK(Stack::TypeName(ValueType::Absent) == "no value");
  CHECK(stack.ToNumber(7) == 0);
  CHECK(!stack.ToString(7));
  CHECK(!stack.Equal(1, 1));
  CHECK(!stack.GetMetatable(1));
  stack.PushValue(3);
  CHECK(Take() == "nil");
}

TEST_CASE_FIXTURE(StressedHeap, "stack: misuse names the operation and the cause, and keeps the shape") {
  struct Case {
    void (*misuse)(Stack&);
    const char* message;
    const char* after;
  };
  const Case cases[] = {
      {[](Stack& s) { s.Pop(3); }, "Pop: stack underflow: it needs 3 values, but the frame holds 2 values", ""},
      {[](Stack& s) { s.Pop(-1); }, "Pop: the count -1 is negative", "1 2"},
      {[](Stack& s) { s.SetTop(-4); }, "SetTop: there is no value at index -4; the frame holds 2 values", ""},
      {[](Stack& s) { s.TypeOf(0); }, "TypeOf: there is no value at index 0; the frame holds 2 values", "1 2"},
      {[](Stack& s) { s.PushValue(-3); }, "PushValue: there is no value at index -3; the frame holds 2 values",
       "1 2 nil"},
      {[](Stack& s) { s.Replace(3); }, "Replace: there is no value at index 3; the frame holds 2 values", "1"},
      {[](Stack& s) { s.Replace(UpvalueIndex(2)); }, "Replace: the running function has no upvalue 2", "1"},
      {[](Stack& s) { s.Replace(kGlobalsIndex); }, "Replace: expected a table, not a number value", "1"},
      {[](Stack& s) { s.Insert(kRegistryIndex); }, "Insert: a pseudo-index cannot be used here", "1 2"},
      {[](Stack& s) { s.Remove(9); }, "Remove: there is no value at index 9; the frame holds 2 values", "1 2"},
      {[](Stack& s) { s.GetField(1, "x"); }, "GetField: cannot index a number value", "1 2 nil"},
      {[](Stack& s) { s.SetField(1, "x"); }, "SetField: cannot index a number value", "1"},
      {[](Stack& s) { s.GetTable(5); }, "GetTable: there is no value at index 5; the frame holds 2 values", "1 nil"},
      {[](Stack& s) { s.RawGet(1); }, "RawGet: expected a table, not a number value", "1 nil"},
      {[](Stack& s) { s.RawGetI(1, 1); }, "RawGetI: expected a table, not a number value", "1 2 nil"},
      {[](Stack& s) { s.RawSet(1); }, "RawSet: expected a table, not a number value", ""},
      {[](Stack& s) { s.RawSetI(1, 1); }, "RawSetI: expected a table, not a number value", "1"},
      {[](Stack& s) { s.Next(kGlobalsIndex); }, "Next: the key on top is not in the table", "1"},
      {[](Stack& s) { s.SetMetatable(1); }, "SetMetatable: expected a table or nil on top, not a number value", "1"},
      {[](Stack& s) { s.SetFEnv(1); }, "SetFEnv: expected a table, not a number value", "1"},
      {[](Stack& s) { s.Len(1); }, "Len: cannot take the length of a number value", "1 2 nil"},
      {[](Stack& s) { s.Concat(3); }, "Concat: stack underflow: it needs 3 values, but the frame holds 2 values",
       "nil"},
      {[](Stack& s) { s.Call(1, 2); }, "Call: cannot call a number value", "nil nil"},
      {[](Stack& s) { s.Call(2, 1); }, "Call: stack underflow: it needs 3 values, but the frame holds 2 values", "nil"},
      {[](Stack& s) { s.Call(0, -2); }, "Call: the count of results, -2, is negative", "1"},
      {[](Stack& s) { s.PushCFunction(nullptr); }, "PushCClosure: the function is null", "1 2 nil"},
      {[](Stack& s) { s.PushFString("%x", 1); }, "PushFString: '%x' is not one of %s, %d, %f, %p, %c and %%",
       "1 2 nil"},
      {[](Stack& s) { s.PushFString("1%"); }, "PushFString: '%' is not one of %s, %d, %f, %p, %c and %%", "1 2 nil"},
  };
  for (const Case& each : cases) {
    PushIntegers(2);
    each.misuse(stack);
    CHECK(Reported() == each.message);
    CHECK(Take() == each.after);
  }
}

TEST_CASE_FIXTURE(PlainHeap, "stack: extreme indices and counts are errors") {
  for (const int extreme : {std::numeric_limits<int>::min(), std::numeric_limits<int>::max()}) {
    stack.SetTop(extreme);
    stack.Pop(extreme);
    stack.Remove(extreme);
    stack.GetField(extreme, "x");
    stack.Call(extreme, 0);
    stack.PushCClosure(ReturnArguments, extreme);
    CHECK(reports.size() == 6);
    reports.clear();
    stack.SetTop(0);
  }
  CHECK(!stack.CheckStack(std::numeric_limits<int>::max()));
  CHECK(stack.NewUserdata(SIZE_MAX) == nullptr);
  stack.CreateTable(std::numeric_limits<int>::max(), std::numeric_limits<int>::max());
  CHECK(Take() == "nil nil");
  CHECK(reports.size() == 2);
  reports.clear();
}

TEST_CASE_FIXTURE(StressedHeap, "stack: strings are copied, interned and may hold zeros") {
  const std::string text("a\0b", 3);
  stack.PushString(text);
  stack.PushString(std::string(text));
  stack.PushString("a");
  stack.PushString(static_cast<const char*>(nullptr));
  CHECK(stack.ToString(1) == text);
  CHECK(stack.ObjLen(1) == 3);
  CHECK(stack.RawEqual(1, 2));
  CHECK(stack.LessThan(3, 1));
  CHECK(stack.TypeOf(4) == ValueType::Nil);
  CHECK(stack.PushFString("%s %d %f %c %% %p %s", "x", -3, 0.5, 'y', reinterpret_cast<void*>(0xbeef),
                          static_cast<const char*>(nullptr)) == "x -3 0.5 y % 0xbeef (null)");
}

TEST_CASE_FIXTURE(StressedHeap, "stack: ToString converts a number in its slot") {
  stack.PushNumber(1.0 / 3);
  stack.PushInteger(1000000000000000);
  CHECK(stack.ToString(1) == "0.33333333333333");
  CHECK(stack.ToString(2) == "1000000000000000");
  CHECK(stack.TypeOf(1) == ValueType::String);
}

TEST_CASE_FIXTURE(PlainHeap, "stack: text reads as a number as strtod would have it") {
  const double infinity = std::numeric_limits<double>::infinity();
  const std::pair<const char*, double> numerals[] = {{" 12\n", 12},       {"+.5", 0.5},          {"-0x1F", -31},
                                                     {"0x1.8p1", 3},      {"1e999", infinity},   {"1e-999", 0},
                                                     {"-inf", -infinity}, {"0x1p9999", infinity}};
  for (const auto& [text, number] : numerals) {
    stack.PushString(text);
    CHECK(stack.IsNumber(-1));
    CHECK(stack.ToNumber(-1) == number);
  }
  for (const char* text : {"", " ", "-", "1 2", "0x", "1e", "--1", "+-1", "0x-1", "0xinf", "1,5"}) {
    stack.PushString(text);
    CHECK_MESSAGE(!stack.IsNumber(-1), text);
  }
}

TEST_CASE_FIXTURE(PlainHeap, "stack: 64-bit integers stay exact") {
  constexpr std::int64_t kOdd = (std::int64_t{1} << 53) + 1;
  stack.PushInteger(kOdd);
  stack.PushNumber(9007199254740992.0);
  stack.PushInteger(INT64_MAX);
  stack.PushNumber(9223372036854775808.0);
  stack.PushString("-9223372036854775807");
  stack.PushNumber(std::nan(""));
  stack.PushNumber(-2.9);
  CHECK(stack.ToInteger(1) == kOdd);
  CHECK(!stack.Equal(1, 2));
  CHECK(stack.LessThan(2, 1));
  CHECK(stack.LessThan(3, 4));
  CHECK(!stack.LessEqual(4, 3));
  CHECK(stack.ToInteger(4) == INT64_MAX);
  CHECK(stack.ToInteger(5) == -INT64_MAX);
  CHECK(stack.ToInteger(6) == 0);
  CHECK(!stack.LessEqual(1, 6));
  CHECK(stack.ToInteger(7) == -2);
  CHECK(Reported() ==
        "ToInteger: 9.2233720368548e+18 does not fit in a 64-bit integer | "
        "ToInteger: nan does not fit in a 64-bit integer");
}

TEST_CASE_FIXTURE(StressedHeap, "stack: the text of a 64-bit integer has every digit") {
  stack.PushInteger(INT64_MIN);
  stack.PushString(" ");
  stack.PushInteger(9007199254740993);
  CHECK(stack.Concat(3));
  stack.PushNumber(1e15);
  CHECK(Take() == "'-9223372036854775808 9007199254740993' 1e+15");
}

TEST_CASE_FIXTURE(PlainHeap, "stack: an unsigned 64-bit integer keeps its value") {
  for (const char* text : {"18446744073709551615", "18446744073709551614", "9223372036854775808"}) {
    detail::StackAccess::Push(stack, *detail::NumberFromText(text));
  }
  stack.PushInteger(-1);
  stack.PushInteger(INT64_MAX);
  stack.PushNumber(0x1p63);
  stack.PushNumber(0x1p64);
  CHECK(stack.ToNumber(1) == 0x1p64);
  CHECK(stack.ToInteger(1) == -1);
  CHECK(stack.LessThan(2, 1));
  CHECK(stack.LessThan(4, 1));
  CHECK(stack.LessThan(5, 3));
  CHECK(stack.Equal(3, 6));
  CHECK(stack.LessThan(1, 7));
  CHECK(!stack.RawEqual(1, 4));
  CHECK(stack.ToString(1) == "18446744073709551615");
}

TEST_CASE_FIXTURE(StressedHeap, "stack: as in Lua 5.1, a number has the length of its text and \"Nan\" is a number") {
  stack.PushInteger(-120);
  CHECK(stack.ObjLen(1) == 4);
  CHECK(Take() == "'-120'");
  for (const char* text : {"Nan", "-nan(7)", "INFINITY"}) {
    stack.PushString(text);
    CHECK_MESSAGE(stack.IsNumber(-1), text);
  }
  stack.PushString("Nancy");
  CHECK(!stack.IsNumber(-1));
}

TEST_CASE_FIXTURE(StressedHeap, "stack: a userdata is a zeroed, aligned block") {
  auto* block = static_cast<unsigned char*>(stack.NewUserdata(3));
  REQUIRE(block);
  CHECK(reinterpret_cast<std::uintptr_t>(block) % alignof(double) == 0);
  CHECK(block[0] + block[1] + block[2] == 0);
  CHECK(stack.ToUserdata(1) == block);
  CHECK(stack.ToPointer(1) == block);
  CHECK(stack.ObjLen(1) == 3);
}

TEST_CASE_FIXTURE(StressedHeap, "stack: a thread has its own values and globals") {
  Stack* thread = stack.NewThread();
  REQUIRE(thread);
  CHECK(stack.ToThread(1) == thread);
  stack.PushString("a");
  stack.PushString("b");
  stack.XMove(*thread, 2);
  thread->NewTable();
  thread->Replace(kGlobalsIndex);
  thread->SetGlobal("name");
  CHECK(!thread->PushThread());
  CHECK(Show(*thread) == "'a' thread");
  stack.GetGlobal("name");
  stack.GetFEnv(1);
  stack.GetField(-1, "name");
  CHECK(stack.PushThread());
  CHECK(Take() == "thread nil table 'b' thread");
}

TEST_CASE_FIXTURE(PlainHeap, "stack: values cannot move between engines") {
  PlainHeap other;
  stack.NewTable();
  stack.XMove(other.stack, 1);
  CHECK(Reported() == "XMove: the two stacks belong to different engines");
  CHECK(Take() == "");
  CHECK(other.Take() == "nil");
}

}  // namespace values_test
