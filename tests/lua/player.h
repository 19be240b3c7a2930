// Plays seeded random operations on a stack, ours or Lua's, and writes down all that it sees. Functions that it
// pushes play on inside their own frames. It steers round what Lua leaves undefined or open, and nothing else.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <iterator>
#include <map>
#include <random>
#include <sstream>
#include <string>
#include <type_traits>
#include <vector>

#include "lua_stack.h"

namespace against_lua {

template <class S>
class Player {
 public:
  // With `weak`, the collector runs only on request, so that weak tables and finalisers can be compared too.
  Player(S& main, unsigned seed, bool weak) : main_(main), random_(seed), weak_(weak) {
    current = this;
    if (weak) main.Collect(CollectOp::Stop);
  }

  // One operation at the outermost level, and what was seen during it.
  std::string Turn() {
    log_.str("");
    Play(main_);
    return log_.str();
  }

  long Operations() const { return operations_; }

 private:
  static constexpr bool kOurs = std::is_same_v<S, Stack>;
  static inline Player* current = nullptr;

  int Below(int bound) { return static_cast<int>(random_() % static_cast<unsigned>(bound)); }
  template <class T, std::size_t N>
  const T& OneOf(const T (&items)[N], int fewer = 0) {
    return items[Below(static_cast<int>(N) - fewer)];
  }

  // Order comparisons follow 5.2, so 5.1 gets no handlers for them.
  const char* Name() {
    static const char* const kNames[] = {
        "x",     "y",     "a longer name", "__index", "__index", "__newindex", "__call", "__concat", "__eq", "__add",
        "__sub", "__mul", "__div",         "__mod",   "__pow",   "__unm",      "__len",  "__lt",     "__le"};
    return OneOf(kNames, kIsLua51 ? 10 : 0);
  }

  // Coercion follows 5.1, which alone reads the last three as numbers.
  std::string_view Text() {
    static const std::string_view kTexts[] = {"",     "1",     " 2 ",    "0x10",      "-3.5",      "1e2", "1e",
                                              "0x",   ".",     "5.",     "-0",        "+7",        "1 2", "b",
                                              "\xe9", "1e999", "0x.8p1", {"a\0b", 3}, {"4\0z", 3}, "inf", "nan"};
    return OneOf(kTexts, kIsLua51 ? 0 : 3);
  }

  int StackIndex(S& s) { return Below(2) ? 1 + Below(s.GetTop()) : -1 - Below(s.GetTop()); }

  int Index(S& s) {
    const int choice = Below(16);
    if (choice == 0 && kIsLua51) return kGlobalsIndex;
    if (choice == 1 && kIsLua51 && calls_ > 0) return kEnvironIndex;
    if (choice <= 3 && calls_ > 0) return UpvalueIndex(1);
    return StackIndex(s);
  }

  // Tries for a table or a userdata, since other values mostly give errors.
  int ObjectIndex(S& s) {
    int index = Index(s);
    for (int tries = 0; tries < 4 && !IsTable(s, index) && s.TypeOf(index) != ValueType::Userdata; ++tries)
      index = Index(s);
    return index;
  }

  static bool IsTable(S& s, int index) { return s.TypeOf(index) == ValueType::Table; }
  static bool IsNan(S& s, int index) { return s.TypeOf(index) == ValueType::Number && std::isnan(s.ToNumber(index)); }
  static bool IsKey(S& s, int index) { return s.TypeOf(index) != ValueType::Nil && !IsNan(s, index); }

  std::string Describe(S& s, int index) {
    const ValueType type = s.TypeOf(index);
    std::ostringstream text;
    if (type == ValueType::String) {
      text << '"' << s.ToString(index).value_or("?") << '"';
    } else if (type == ValueType::Number) {
      text.precision(17);
      text << s.ToNumber(index);
    } else {
      text << s.TypeName(type);
      if (type == ValueType::Boolean) text << s.ToBoolean(index);
      if (type == ValueType::LightUserdata) text << s.ToUserdata(index);
      if (type > ValueType::String) text << '#' << ids_[s.ToPointer(index)];
    }
    return text.str();
  }

  void LogFrame(S& s) {
    log_ << " [";
    for (int index = 1; index <= s.GetTop(); ++index) log_ << ' ' << Describe(s, index);
    log_ << " ]\n";
  }

  // Names the new object on top, and notes the environment that it was born with.
  void Number(S& s) {
    ids_[s.ToPointer(-1)] = ++lastId_;
    if constexpr (kIsLua51) {
      s.GetFEnv(-1);
      log_ << Describe(s, -1);
      s.Pop();
    }
  }

  template <int (*Function)(S&)>
  void PushClosure(S& s, int upvalues) {
    if constexpr (kOurs) {
      s.PushCClosure(Function, upvalues);
    } else {
      s.template PushCClosure<Function>(upvalues);
    }
    Number(s);
    if constexpr (kIsLua51) {
      if (Below(2)) PushTable(s), s.SetFEnv(-2);
    }
  }

  static int PlayInside(S& s) {
    Player& self = *current;
    ++self.calls_;
    s.CheckStack(64);
    self.log_ << " called " << self.Describe(s, UpvalueIndex(1)) << ' ' << self.Describe(s, UpvalueIndex(2));
    self.LogFrame(s);
    bool succeeded = true;
    for (int left = self.calls_ < 4 ? self.Below(4) : 0; succeeded && left > 0; --left) succeeded = self.Play(s);
    --self.calls_;
    if (succeeded) return s.GetTop() > 0 && self.Below(10) == 0 ? s.Error() : self.Below(std::min(s.GetTop(), 3) + 1);
    if constexpr (!kOurs) return s.RaiseAgain();
    return 0;
  }

  static int Finalize(S& s) {
    current->finalized_.push_back(current->Describe(s, 1));
    return 0;
  }

  static int WrapError(S& s) {
    s.PushBoolean(s.IsString(1));
    return 1;
  }

  void PushSomething(S& s) {
    static const double kReals[] = {0.5, -0.0, 1, 2, -7.25, 1e15, 1e100, 1.0 / 3, HUGE_VAL, NAN};
    switch (Below(14)) {
      case 0: return s.PushNil();
      case 1: return s.PushBoolean(Below(2));
      case 2: return s.PushLightUserdata(reinterpret_cast<void*>(static_cast<std::uintptr_t>(Below(3))));
      case 3:
      case 4: return s.PushInteger(Below(12) - 1);
      case 5: return s.PushNumber(OneOf(kReals));
      case 6: return s.PushString(Text());
      case 7: return s.PushString(std::string_view(Name()));
      case 8: s.PushFString("%d%%%s%c%f", Below(9) - 4, "s", 'c', 0.1); return;
      case 9: s.NewUserdata(static_cast<std::size_t>(Below(9))); return Number(s);
      case 10: s.NewThread(); return Number(s);
      case 11: return PushFunction(s);
      default: return PushTable(s);
    }
  }

  void PushTable(S& s) {
    const int elements = Below(4);
    s.CreateTable(elements, Below(4));
    Number(s);
  }

  // Shows a table, perhaps weak, with an entry whose value refers to its key, after a collection.
  void CollectCycle(S& s) {
    PushTable(s);
    GiveMetatable(s);
    const int table = s.GetTop();
    if (!IsTable(s, table)) return;
    PushTable(s);
    PushTable(s);
    s.PushValue(-2);
    s.RawSetI(-2, 1);
    s.RawSet(table);
    s.Collect(CollectOp::Full);
    Traverse(s, table);
  }

  void PushFunction(S& s) {
    const int upvalues = 1 + Below(2);
    for (int count = 0; count < upvalues; ++count) s.PushValue(StackIndex(s));
    PushClosure<PlayInside>(s, upvalues);
  }

  // A value of another type is given one seldom, since all of that type share it.
  void GiveMetatable(S& s) {
    s.PushValue(Below(30) ? ObjectIndex(s) : Index(s));
    if (!IsTable(s, -1) && s.TypeOf(-1) != ValueType::Userdata && Below(8)) return;
    s.PushValue(ObjectIndex(s));
    if (!IsTable(s, -1) || !s.GetMetatable(-1)) {
      s.CreateTable(0, 0);
      Number(s);
      for (int count = Below(12); count > 0; --count) {
        s.PushString(std::string_view(Name()));
        Below(4) ? PushFunction(s) : s.PushValue(ObjectIndex(s));
        s.RawSet(-3);
      }
      if (weak_ && Below(2)) {
        static const std::string_view kModes[] = {"k", "v", "kv"};
        s.PushString(std::string_view("__mode"));
        s.PushString(OneOf(kModes));
        s.RawSet(-3);
      }
      if (weak_ && Below(2)) {
        s.PushString(std::string_view("__gc"));
        s.PushNil();
        PushClosure<Finalize>(s, 1);
        s.RawSet(-3);
      }
    }
    s.Remove(-2);
    log_ << s.SetMetatable(-2);
  }

  // The order is open, and so is the sign of a zero key.
  void Traverse(S& s, int index) {
    s.PushValue(index);
    std::vector<std::string> entries;
    const bool clear = Below(8) == 0;
    for (s.PushNil(); IsTable(s, -2) && s.Next(-2);) {
      const std::string key = Describe(s, -2);
      entries.push_back((key == "-0" ? "0" : key) + '=' + Describe(s, -1));
      s.Pop();
      if (!clear) continue;
      s.PushValue(-1);
      s.PushNil();
      s.RawSet(-4);
    }
    LogSorted(entries);
  }

  void LogSorted(std::vector<std::string>& items) {
    std::sort(items.begin(), items.end());
    for (const std::string& item : items) log_ << ' ' << item;
    items.clear();
  }

  // Any border may be the length of the table on top.
  bool IsBorder(S& s, int length) {
    s.RawGetI(-1, length);
    s.RawGetI(-2, length + 1);
    const bool border = (length == 0 || s.TypeOf(-2) != ValueType::Nil) && s.TypeOf(-1) == ValueType::Nil;
    s.Pop(2);
    return border;
  }

  bool Measure(S& s) {
    s.PushValue(Index(s));
    if (IsTable(s, -1)) {
      log_ << IsBorder(s, static_cast<int>(s.ObjLen(-1)));
    } else if (kIsLua51 || s.TypeOf(-1) != ValueType::Number) {
      log_ << s.ObjLen(-1);
    }
    if constexpr (!kIsLua51) {
      const int top = s.GetTop();
      if (s.GetMetatable(top)) s.PushString(std::string_view("__len")), s.RawGet(-2);
      const bool raw = IsTable(s, top) && (s.GetTop() == top || s.TypeOf(-1) == ValueType::Nil);
      s.SetTop(top);
      if (!s.Len(top)) return false;
      if (raw) {
        const auto length = static_cast<int>(s.ToNumber(-1));
        s.Pop();
        log_ << IsBorder(s, length);
      }
    }
    return true;
  }

  void Inspect(S& s) {
    const int index = Below(8) ? Index(s) : s.GetTop() + 1;
    const double number = s.ToNumber(index);
    log_ << Describe(s, index) << s.IsNumber(index) << s.IsString(index) << s.IsCFunction(index) << s.IsUserdata(index)
         << s.ToBoolean(index) << s.RawEqual(index, Index(s)) << ' ' << number;
    if (kIsLua51 && std::abs(number) < 1e18) log_ << ' ' << s.ToInteger(index);
    // Lua converts an upvalue without a write barrier, and may then free the string.
    if (Below(2) && index >= kGlobalsIndex) log_ << ' ' << s.ToString(index).value_or("no string");
  }

  bool Compare(S& s) {
    int left = Below(2) ? ObjectIndex(s) : Index(s);
    int right = Below(2) ? ObjectIndex(s) : Index(s);
    if (Below(3) == 0) {  // Two objects with handlers seldom meet by chance.
      for (int* index : {&left, &right}) {
        PushTable(s);
        GiveMetatable(s);
        *index = s.GetTop();
      }
    }
    const auto note = [this](const auto& answer) {
      log_ << static_cast<bool>(answer);
      return static_cast<bool>(answer.Outcome());
    };
    if constexpr (!kIsLua51) {
      if (Below(3) == 0) return note(s.LessEqual(left, right));
    }
    return Below(2) ? note(s.Equal(left, right)) : note(s.LessThan(left, right));
  }

  bool CallSomething(S& s) {
    const bool catching = Below(2);
    const int handler = catching && Below(2) ? s.GetTop() + 1 : 0;
    if (handler) s.PushNil(), PushClosure<WrapError>(s, 1);
    Below(2) ? PushFunction(s) : s.PushValue(ObjectIndex(s));
    const int arguments = Below(4);
    for (int count = 0; count < arguments; ++count) s.PushValue(Index(s));
    const int results = Below(4) - 1;
    if (!catching) return static_cast<bool>(s.Call(arguments, results));
    if (s.PCall(arguments, results, handler)) return true;
    log_ << " caught";
    // The wording of the engine's own messages is not Lua's.
    const bool worded = s.TypeOf(-1) == ValueType::String && s.ObjLen(-1) > kLongestText;
    if (worded) s.Pop(), s.PushNil();
    return true;
  }

  bool UseThread(S& s) {
    const int index = StackIndex(s);
    if (&s != &main_ || calls_ > 0 || s.TypeOf(index) != ValueType::Thread) return true;
    S& thread = *s.ToThread(index);
    if (&thread == &s) return true;
    thread.CheckStack(64);
    s.PushValue(index);
    s.PushValue(Index(s));
    s.PushValue(Index(s));
    s.XMove(thread, 2);
    for (int count = 0; count < 4; ++count) Play(thread);
    thread.XMove(s, Below(std::min(thread.GetTop(), 2) + 1));
    return true;
  }

  bool Compute(S& s) {
    if constexpr (kIsLua51) {
      const int index = Index(s);
      if (Below(2)) return s.GetFEnv(index), true;
      s.PushValue(ObjectIndex(s));
      if (IsTable(s, -1)) log_ << s.SetFEnv(index);
      return true;
    } else {
      s.PushValue(Below(2) ? ObjectIndex(s) : Index(s));
      if (!s.Arith(static_cast<ArithOp>(Below(7)))) return false;
      if (IsNan(s, -1)) s.Pop(), s.PushNumber(NAN);  // Its sign is the compiler's choice.
      return true;
    }
  }

  bool Store(S& s) {
    Below(2) ? s.PushInteger(Below(12)) : s.PushValue(Index(s));
    s.PushValue(Index(s));
    const int index = ObjectIndex(s);
    const bool raw = IsTable(s, index);
    switch (Below(5)) {
      case 0: return static_cast<bool>(s.SetField(index, Name()));
      case 1: return static_cast<bool>(s.SetGlobal(Name()));
      case 2: return raw ? s.RawSetI(index, Below(12)), true : true;
      case 3: return raw && IsKey(s, -2) ? s.RawSet(index), true : true;
      default: return (kIsLua51 && !IsKey(s, -2)) || s.SetTable(index);  // 5.1 refuses a key before __newindex.
    }
  }

  bool Load(S& s) {
    Below(2) ? s.PushInteger(Below(12)) : s.PushValue(Index(s));
    const int index = ObjectIndex(s);
    const bool raw = IsTable(s, index);
    switch (Below(6)) {
      case 0: return static_cast<bool>(s.GetField(index, Name()));
      case 1: return static_cast<bool>(s.GetGlobal(Name()));
      case 2: return raw ? s.RawGetI(index, Below(12)), true : true;
      case 3: return raw ? s.RawGet(index), true : true;
      case 4: return log_ << s.GetMetatable(index), true;
      default: return static_cast<bool>(s.GetTable(index));
    }
  }

  void Shuffle(S& s) {
    const int index = Index(s);
    switch (Below(7)) {
      case 0: return s.SetTop(Below(2) ? s.GetTop() + Below(2) : -1 - Below(3));
      case 1: return s.Pop(Below(3));
      case 2: return s.Remove(StackIndex(s));
      case 3: return s.Insert(StackIndex(s));
      case 4: return s.PushValue(index);
      case 5: log_ << s.PushThread(); return;
      default:
        if ((index != kGlobalsIndex && index != kEnvironIndex) || IsTable(s, -1)) s.Replace(index);
    }
  }

  bool Operate(S& s, int choice) {
    switch (choice) {
      case 0:
      case 1: PushSomething(s); break;
      case 2:
      case 3: Shuffle(s); break;
      case 4: Inspect(s); break;
      case 5: GiveMetatable(s); break;
      case 6: Traverse(s, ObjectIndex(s)); break;
      case 7:
      case 8: return Store(s);
      case 9:
      case 10: return Load(s);
      case 11: return Measure(s);
      case 12: return Compare(s);
      case 13: return CallSomething(s);
      case 14: return UseThread(s);
      case 15: return Compute(s);
      case 16: {
        const bool joined = static_cast<bool>(s.Concat(Below(4)));
        if (s.TypeOf(-1) == ValueType::String && s.ObjLen(-1) > kLongestText) LogFrame(s), s.Pop();
        return joined;
      }
      default:
        if (calls_ > 0 || Below(4)) break;
        Below(2) ? CollectCycle(s) : static_cast<void>(s.Collect(CollectOp::Full));
        LogSorted(finalized_);
    }
    return true;
  }

  // Converting a number can give "inf" or "nan", which 5.2 does not read back as 5.1 does.
  static void DropNonFiniteText(S& s, int index) {
    if (kIsLua51 || s.TypeOf(index) != ValueType::String) return;
    const std::string_view text = s.ToString(index).value_or("");
    if (text.find("inf") == std::string_view::npos && text.find("nan") == std::string_view::npos) return;
    s.PushNil();
    s.Replace(index);
  }

  // False if the operation failed.
  bool Play(S& s) {
    ++operations_;
    s.CheckStack(64);
    while (s.GetTop() > 12) s.Remove(StackIndex(s));
    while (s.GetTop() < 3) s.PushInteger(s.GetTop());
    for (int index = 1; index <= s.GetTop(); ++index) DropNonFiniteText(s, index);
    const int choice = Below(18);
    log_ << "operation " << choice << ": ";
    const bool succeeded = Operate(s, choice);
    if (!succeeded) log_ << " failed";
    LogFrame(s);
    return succeeded;
  }

  static constexpr std::size_t kLongestText = 15;  // Shorter than any message of either engine.

  S& main_;
  std::mt19937 random_;
  bool weak_;
  std::ostringstream log_;
  std::map<const void*, int> ids_;
  std::vector<std::string> finalized_;
  int lastId_ = 0;
  int calls_ = 0;
  long operations_ = 0;
};

}  // namespace against_lua
