// The value stack and the sequence language as one engine: each can call, hold and name what the other makes.
#include <cstdint>
#include <string>

#include "host.h"
#include "values/heap_fixture.h"

namespace values_test {
namespace {

using test::Has;
using test::Host;

struct Pair {
  double first;
  double second;
};

// Pushes a table whose metatable has the value on top under that name.
void WrapInMetatable(Stack& stack, const char* event) {
  stack.NewTable();
  stack.NewTable();
  stack.PushValue(-3);
  stack.SetField(-2, event);
  stack.SetMetatable(-2);
  stack.Replace(-2);
}

// Pushes an environment that has only these globals.
void PushAllowList(Stack& stack, std::initializer_list<const char*> names) {
  stack.NewTable();
  for (const char* name : names) {
    stack.GetGlobal(name);
    stack.SetField(-2, name);
  }
}

}  // namespace

TEST_ON_BOTH("one engine: what Register took is a value in the globals") {
  Host host(backend);
  int width = 640;
  host.Register("Seven", 7);
  host.Register("Motto", "Onward");
  host.Register("Width", &width);
  host.Register("Twice", [](int value) { return 2 * value; });
  Stack& stack = host.MainStack();
  for (const char* name : {"Seven", "Motto", "Width", "Twice", "Absent"}) stack.GetGlobal(name);
  CHECK(Show(stack) == "7 'Onward' userdata function nil");
  CHECK(stack.ToUserdata(3) == &width);

  stack.Pop();
  stack.SetGlobal("Double");
  stack.PushNumber(2.5);
  stack.SetGlobal("Step");
  stack.PushNil();
  stack.SetGlobal("Twice");
  CHECK(host.Output("Print(Double(Seven), Step)") == "14 2.5\n");
  CHECK(host.Output("Twice(1)") == Has("'Twice'"));
}

TEST_ON_BOTH("one engine: Call converts a typed function's arguments, and checks them") {
  Host host(backend);
  host.Register("Repeat", [](const std::string& text, std::uint8_t times) { return test::Repeated(text, times); });
  Stack& stack = host.MainStack();
  const auto repeat = [&stack](auto pushTimes) {
    stack.SetTop(0);
    stack.GetGlobal("Repeat");
    stack.PushString("ab");
    pushTimes();
    const Result<> called = stack.PCall(stack.GetTop() - 1, 1);
    CHECK(stack.GetTop() == 1);
    return called ? Show(stack) : called.Error().message;
  };
  CHECK(repeat([&] { stack.PushInteger(3); }) == "'ababab'");
  CHECK(repeat([&] { stack.PushNumber(2); }) == "'abab'");
  CHECK(repeat([&] { stack.PushNumber(2.5); }) == Has("argument 2"));
  CHECK(repeat([&] { stack.PushInteger(256); }) == Has("but got the number 256"));
  CHECK(repeat([&] { stack.PushNil(); }) == Has("but got nil"));
  CHECK(repeat([&] { stack.NewTable(); }) == Has("but got a table"));
  CHECK(repeat([] {}) == Has("expected 2 arguments, but got 1"));
  CHECK(host.diagnostics.empty());
}

TEST_ON_BOTH("one engine: scripts and labels live in tables, and are called through the stack") {
  Host host(backend);
  Stack& stack = host.MainStack();
  stack.NewTable();
  {
    Script script = host.Load("Add(1, 2) Return() <Broken>\nDivide(1, Subtract(Add(1, 1), 2))", "kept.seq");
    host.Push(stack, script);
    stack.SetField(1, "whole");
    host.Push(stack, *script.GetLabel("Broken"));
    stack.SetField(1, "label");
  }
  host.Collect();
  stack.GetField(1, "whole");
  CHECK(stack.Call(0, 1));
  CHECK(Show(stack) == "table 3");
  stack.GetField(1, "label");
  const Result<> failed = stack.PCall(0, 0);
  REQUIRE(!failed);
  CHECK(failed.Error().ToString() == Has("kept.seq:2:1: error: division by zero"));
  CHECK(host.diagnostics.empty());
}

TEST_ON_BOTH("one engine: typed functions, scripts and labels are metamethods") {
  Host host(backend);
  Stack& stack = host.MainStack();
  Script script = host.Load("Add(40, 2) Return() <Gone> Print(\"finalised\")");
  struct Amount {
    int value;
  };
  static_cast<Amount*>(stack.NewUserdata(sizeof(Amount)))->value = 5;
  stack.NewTable();
  host.Push(stack, [](const Amount& own, int other) { return own.value * other; });
  stack.SetField(2, "__mul");
  host.Push(stack, [](const Amount& own) { return -own.value; });
  stack.SetField(2, "__unm");
  host.Push(stack, script);
  stack.SetField(2, "__index");
  host.Push(stack, *script.GetLabel("Gone"));
  stack.SetField(2, "__gc");
  stack.SetMetatable(1);

  stack.PushValue(1);
  stack.PushInteger(3);
  stack.Arith(ArithOp::Multiply);
  stack.PushValue(1);
  stack.Arith(ArithOp::Negate);
  stack.GetField(1, "anything");
  CHECK(Show(stack) == "userdata 15 -5 42");
  stack.SetTop(0);
  host.Collect();
  CHECK(host.printed == "finalised\n");
  CHECK(host.diagnostics.empty());
}

TEST_ON_BOTH("one engine: a script calls a C function with any number of arguments") {
  Host host(backend);
  host.Register("Show", ShowArguments);
  host.Register("Same", ReturnArguments);
  host.Register("Count", [](Stack& stack) { return stack.PushInteger(stack.GetTop()), 1; });
  host.Register("Boom", RaiseBoom);
  CHECK(host.Output("N {7} Print(Show(1, 2.5, \"text\", N, true, Same(4, 5), Same()))") ==
        "1 2.5 'text' 7 true 4 nil\n");
  CHECK(host.Output("Print(Count(), Count(0" + test::Repeated(", 1", 999) + "))") == "0 1000\n");
  CHECK(host.Output("Print(1)\nBoom() Print(2)") == "1\n2: boom");
}

TEST_ON_BOTH("one engine: a script calls a table or userdata that has __call") {
  Host host(backend);
  Stack& stack = host.MainStack();
  stack.PushCFunction(ShowArguments);
  WrapInMetatable(stack, "__call");
  stack.NewUserdata(1);
  stack.GetMetatable(1);
  stack.SetMetatable(2);
  stack.SetGlobal("Block");
  stack.SetGlobal("Object");
  stack.NewTable();
  stack.SetGlobal("Plain");
  CHECK(host.Output("Print(Object(1), Block(\"a\"))") == "table 1 userdata 'a'\n");
  CHECK(host.Output("Plain()") == Has("'Plain'"));
}

TEST_ON_BOTH("one engine: a bare buffer keeps a stack value alive until it holds another") {
  int finalized = 0;
  Host host(backend);
  host.Register("Show", ShowArguments);
  host.Register("Make", [&finalized](Stack& stack) {
    PushCounter(stack, finalized);
    WrapInMetatable(stack, "__gc");
    return 1;
  });
  Script script = host.Load(
      "Kept [8] Make() SaveResult_p(Kept) Add(0, 0) Return()\n"
      "<Use> Print(Show(Kept)) Return()\n"
      "<Forget> Add(1, 1) SaveResult_p(Kept)");
  CHECK(script.Run());
  host.Collect();
  CHECK(script.Run("Use"));
  CHECK(finalized == 0);
  CHECK(script.Run("Forget"));
  host.Collect();
  CHECK(script.Run("Use"));
  CHECK(finalized == 1);
  CHECK(host.printed == "table\n2\n");
}

TEST_ON_BOTH("one engine: nil and false count as zero, and the standard functions use metamethods") {
  Host host(backend);
  Stack& stack = host.MainStack();
  host.Register("Nothing", [](Stack& own) { return own.PushNil(), 1; });
  host.Register("No", [](Stack& own) { return own.PushBoolean(false), 1; });
  stack.PushCFunction(ShowArguments);
  WrapInMetatable(stack, "__sub");
  stack.SetGlobal("Object");
  CHECK(host.Output("Nothing() ReturnIfNotZero() No() ReturnIfNotZero() Print(Subtract(1, Object))") == "1 table\n");
  CHECK(host.Output("Add(1, Object)") == "1: Arith: cannot do arithmetic on a table value");
}

TEST_ON_BOTH("one engine: __index on the globals binds names on demand") {
  std::string asked;
  Host host(backend);
  Stack& stack = host.MainStack();
  stack.NewTable();
  host.Push(stack, [&](Stack& own) {
    const std::string name(own.ToString(2).value_or(""));
    asked += name + ' ';
    if (name == "Forbidden") return own.Error("not for scripts");
    if (name != "Triple") return 0;
    host.RegisterAddress(
        name, +[](int value) { return 3 * value; }, "int(int)");
    own.GetGlobal(name);
    return 1;
  });
  stack.SetField(1, "__index");
  stack.SetMetatable(kGlobalsIndex);
  CHECK(host.Output("Print(Triple(Triple(2)))") == "18\n");
  CHECK(host.Output("Print(Triple(1))") == "3\n");
  CHECK(asked == "Triple ");
  CHECK(host.Output("Triple(\"text\", 2)") == Has("argument"));
  CHECK(host.Output("\nForbidden()") == Has("2: "));
  CHECK(host.diagnostics.back().message == Has("not for scripts"));
  CHECK(host.Output("Unknown()") == Has("'Unknown'"));
}

TEST_ON_BOTH("one engine: each environment has its own names, also in the files that it compiles") {
  const test::Files files = {{"part.seq", "Secret()"}};
  Host host(backend, test::ReadingFrom(files));
  host.Register("Secret", [] {});
  Stack& stack = host.MainStack();
  PushAllowList(stack, {"Print", "Declare_pi", "Compile_pp"});
  PushAllowList(stack, {"Print", "Declare_pi"});
  const auto run = [&host](int environment, const char* source) {
    Result<Script> script = host.CompileIn(environment, source);
    return script && script->UsedBackend() != Backend::Auto && script->Run();
  };
  CHECK(run(1, "Declare_pi(\"Mine\", 1)"));
  CHECK(run(2, "Declare_pi(\"Mine\", 2)"));
  CHECK(run(1, "Print(Mine, Compile_pp(\"part.seq\", \"Part\"))"));
  CHECK(run(2, "Print(Mine)"));
  CHECK(host.printed == "1 0\n2\n");
  CHECK(!run(1, "Secrets()"));
  CHECK(host.diagnostics.back().message.find("'Secret'") == std::string::npos);  // Not even as a suggestion.
  CHECK(!run(2, "Compile_pp(\"part.seq\", \"Part\")"));
  CHECK(!run(kGlobalsIndex, "Print(Mine)"));
  CHECK(!run(3, ""));
  CHECK(host.diagnostics.back().message == Has("an environment must be a table"));

  Result<Script> kept = host.CompileIn(2, "Print(Mine)");
  stack.SetTop(0);
  host.Collect();
  CHECK(!kept->Reload("Secret()"));
  CHECK(kept->Reload("Print(Mine, Mine)"));
}

TEST_ON_BOTH("one engine: a C function may push 10,000 values under a script's pending arguments") {
  Host host(backend);
  host.Register("Show", ShowArguments);
  host.Register("Word", [] { return std::string("word"); });
  host.Register("Flood", [](Stack& stack) {
    for (int value = 1; value <= 10000; ++value) stack.PushInteger(value);
    return 1;
  });
  CHECK(host.Output("Inner() Print(3) Return() <Inner> Print(Show(Word(), 1, Flood(), Word()), Add(2, Flood()))") ==
        "'word' 1 10000 'word' 10002\n3\n");
}

TEST_ON_BOTH("one engine: an __index that indexes itself is a plain error, on a small stack too") {
  test::OnSmallStack([backend] {
    Host host(backend);
    Stack& stack = host.MainStack();
    stack.NewTable();
    stack.PushCFunction([](Stack& own) { return own.GetTable(1), 1; });
    stack.SetField(1, "__index");
    stack.SetMetatable(kGlobalsIndex);
    CHECK(host.Output("Unknown()") == Has("limits.reentryDepth"));
    CHECK(host.Output("Print(1)") == "1\n");
  });
}

TEST_ON_BOTH("one engine: a loop that only makes strings or structs keeps memory flat") {
  for (const char* body :
       {"Word()", "Length(Word())", "Word() SaveResult_p(Kept)", "MakePair()", "First(MakePair())", "Same(Word())"}) {
    CAPTURE(body);
    TestAllocator allocator;
    Options options;
    options.allocator = allocator.Functions();
    Host host(backend, options);
    int made = 0;
    host.Register("Word", [&made] { return std::to_string(made); });
    host.Register("Length", [](std::string_view text) { return text.size(); });
    host.Register("MakePair", [] { return Pair{1, 2}; });
    host.Register("First", [](Pair pair) { return pair.first; });
    host.Register("Same", ReturnArguments);
    host.Register("More", [&made] { return ++made < 15000; });
    CHECK(host.Output(std::string("Kept [16] <Again> ") + body + " More() JumpIfNotZero_p(Again)") == "");
    CHECK(made == 15000);
    CHECK(allocator.peak < 300 * 1024);
  }
}

TEST_ON_BOTH("one engine: a host that only calls for strings or structs keeps memory flat") {
  Host host(backend);
  Function<std::string(int)> word;
  host.Register("Word", [](int number) { return std::to_string(number); });
  host.Register("Take", [&word](const Function<std::string(int)>& function) { word = function; });
  CHECK(host.Output("Take(Word)") == "");
  Stack& stack = host.MainStack();
  for (int number = 0; number < 15000; ++number) word(number);
  CHECK(host.BytesInUse() < 300 * 1024);
  for (int number = 0; number < 15000; ++number) {
    stack.GetGlobal("Word");
    stack.PushInteger(number);
    stack.Call(1, 0);
  }
  CHECK(host.BytesInUse() < 300 * 1024);
  host.Register("MakePair", [](int number) { return Pair{1.0 * number, 2}; });
  for (int number = 0; number < 15000; ++number) {
    stack.GetGlobal("MakePair");
    stack.PushInteger(number);
    stack.Call(1, 0);
  }
  CHECK(host.BytesInUse() < 300 * 1024);
  CHECK(host.diagnostics.empty());
}

}  // namespace values_test
