// Plays the input's bytes as operations of Stack. Unlike the comparison with Lua it avoids nothing: indices and counts
// are often wrong, handlers and finalisers play on, and memory is refused.
#include <climits>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <iterator>

#include "ScriptEngine.h"
#include "targets.h"
#include "values/stack_access.h"

namespace fuzz {
namespace {

using namespace scriptengine;

class Player {
 public:
  explicit Player(std::string_view input) : input_(input) { current = this; }

  std::string Play() {
    Options options;
    options.backend = Byte() % 2 ? Backend::Jit : Backend::Interpreter;
    options.limits.memoryBytes = std::size_t{1} << 20;
    options.limits.reentryDepth = 12;
    options.budget = 100;
    options.allocator = {Allocate, Release, this};
    engine_.Configure(options);
    engine_.OnDiagnostic([](const Diagnostic&) {});
    engine_.OnPrint([](std::string_view) {});
    engine_.OpenStandard();
    Stack& stack = engine_.MainStack();
    const unsigned stress = Byte();
    detail::StackAccess::HeapOf(stack).CollectAtNextAllocations(stress & 1 ? 500 : 0);
    detail::StackAccess::HeapOf(stack).MoveStackAtEveryPush(stress & 2);
    while (!input_.empty()) Operate(stack);

    refusals_ = 0;
    stack.SetTop(0);
    if (stack.CheckStack(2)) {
      stack.PushInteger(2);
      stack.PushInteger(3);
      if (!stack.Arith(ArithOp::Add) || stack.GetTop() != 1 || stack.ToInteger(1) != 5) return "the stack stays broken";
    }
    engine_.Close();
    return held_ == 0 ? "" : "a closed engine still holds memory";
  }

 private:
  static inline Player* current = nullptr;

  static void* Allocate(void* user, std::size_t bytes) {
    Player& self = *static_cast<Player*>(user);
    if (self.refusals_ & 1) return self.refusals_ >>= 1, nullptr;
    self.refusals_ >>= 1;
    self.held_ += bytes;
    return std::malloc(bytes);
  }
  static void Release(void* user, void* block, std::size_t bytes) {
    static_cast<Player*>(user)->held_ -= bytes;
    std::free(block);
  }

  static int PlayInside(Stack& stack) {
    for (unsigned left = current->Byte() % 8; left > 0; --left) current->Operate(stack);
    return current->Count();
  }

  unsigned Byte() {
    if (input_.empty()) return 0;
    const auto byte = static_cast<unsigned char>(input_.front());
    input_.remove_prefix(1);
    return byte;
  }

  template <class T, std::size_t N>
  T OneOf(const T (&items)[N]) {
    return items[Byte() % N];
  }

  int Count() { return OneOf({0, 1, 2, 3, 0, 1, 2, 3, 1, 2, 5, -1, -2, 70, INT_MAX, INT_MIN}); }
  int Index() {
    return OneOf({-1,
                  -2,
                  -3,
                  1,
                  2,
                  3,
                  4,
                  -4,
                  -1,
                  -2,
                  1,
                  2,
                  0,
                  9,
                  -9,
                  INT_MAX,
                  INT_MIN,
                  kGlobalsIndex,
                  kRegistryIndex,
                  kEnvironIndex,
                  UpvalueIndex(1),
                  UpvalueIndex(2)});
  }
  std::int64_t Integer() {
    const unsigned byte = Byte();
    return byte < 250 ? byte : OneOf<std::int64_t>({-1, INT64_MAX, INT64_MIN, INT_MAX, std::int64_t{1} << 53});
  }
  const char* Name() {
    return OneOf<const char*>({"__index", "__newindex", "__call", "__gc",  "__mode",   "__eq", "__lt",
                               "__le",    "__len",      "__add",  "__unm", "__concat", "k",    "v",
                               "kv",      "f",          "x",      "Add",   "Print",    "",     "0x1p4"});
  }

  // Values of the engine's other parts.
  void PushFromEngine(Stack& stack) {
    switch (Byte() % 6) {
      case 0: engine_.Push(stack, [](int left, double right) { return left + right; }); break;
      case 1: engine_.Push(stack, [](std::string_view text) { return std::string(text.substr(0, 40)) + "!"; }); break;
      case 2:
        engine_.Push(stack, [](const Function<void()>& function) { return function ? function() : Result<>(); });
        break;
      case 3: engine_.Push(stack, &variable_); break;
      default: {
        Result<Script> script = engine_.Compile(
            OneOf<const char*>({"Add(1, 2)", "f(1, \"text\")", "B[8] f() SaveResult_p(B) Yield() f(B)", "Print(x)",
                                "<L> Yield() L()", "Add(f(), f())", "<L> Declare_pi(\"x\", L) f()"}));
        if (!script) break;
        if (Byte() % 2) {
          engine_.Push(stack, *script);
        } else if (const Result<Coroutine> started = script->Start()) {
          engine_.Push(stack, coroutine_ = *started);
        }
      }
    }
  }

  void PushSomething(Stack& stack, int count) {
    switch (Byte() % 13) {
      case 0: return stack.PushNil();
      case 1: return stack.PushBoolean(Byte() % 2);
      case 2: return stack.PushInteger(Integer());
      case 3: return stack.PushNumber(OneOf<double>({0.5, -0.0, 2, 1e300, HUGE_VAL, NAN, 0x1p63}));
      case 4: return stack.PushString(Name());
      case 5: return stack.PushString(input_.substr(0, static_cast<std::size_t>(count)));
      case 6: return stack.PushLightUserdata(nullptr);
      case 7: stack.PushFString("%d%s", count, Name()); return;
      case 8: return stack.CreateTable(count, Count());
      case 9: stack.NewUserdata(static_cast<std::size_t>(count)); return;
      case 10: stack.NewThread(); return;
      case 11: stack.PushThread(); return;
      default: return PushFromEngine(stack);
    }
  }

  void Read(Stack& stack, int index) {
    stack.TypeOf(index), stack.IsNumber(index), stack.IsString(index), stack.IsCFunction(index);
    stack.IsUserdata(index), stack.ToNumber(index), stack.ToInteger(index), stack.ToBoolean(index);
    stack.ToCFunction(index), stack.ToUserdata(index), stack.ToPointer(index), stack.ObjLen(index);
    stack.RawEqual(index, Index());
  }

  // Gives the value on top a metatable with one handler, which single operations would seldom do.
  void GiveHandler(Stack& stack) {
    if (!stack.GetMetatable(-1)) stack.NewTable();
    Byte() % 2 ? stack.PushCFunction(PlayInside) : stack.PushValue(Index());
    stack.SetField(-2, Name());
    stack.SetMetatable(-2);
  }

  // A thread's Stack is valid only while the thread is alive, which a pin sees to.
  void UseThread(Stack& stack, int index) {
    Stack* thread = stack.ToThread(index);
    if (!thread || nesting_ > 8) return;
    const detail::Heap::Pin pin(detail::StackAccess::HeapOf(stack), detail::StackAccess::At(stack, index));
    ++nesting_;
    stack.XMove(*thread, Count());
    for (unsigned left = Byte() % 4; left > 0; --left) Operate(*thread);
    thread->XMove(stack, Count());
    --nesting_;
  }

  void Operate(Stack& stack) {
    const unsigned operation = Byte() % 48;
    const int index = Index();
    const int count = Count();  // Read first, since compilers evaluate arguments in different orders.
    switch (operation) {
      case 0: stack.SetTop(index); break;
      case 1: stack.Pop(count); break;
      case 2: stack.PushValue(index); break;
      case 3: stack.Remove(index); break;
      case 4: stack.Insert(index); break;
      case 5: stack.Replace(index); break;
      case 6: stack.CheckStack(count); break;
      case 7: UseThread(stack, index); break;
      case 8: Read(stack, index); break;
      case 9: stack.ToString(index); break;
      case 10: stack.Equal(index, Index()); break;
      case 11: stack.LessThan(index, Index()); break;
      case 12: stack.LessEqual(index, Index()); break;
      case 13: stack.PushCClosure(PlayInside, count); break;
      case 14: stack.GetTable(index); break;
      case 15: stack.GetField(index, Name()); break;
      case 16: stack.RawGet(index); break;
      case 17: stack.RawGetI(index, Integer()); break;
      case 18: stack.GetMetatable(index); break;
      case 19: stack.GetFEnv(index); break;
      case 20: stack.Next(index); break;
      case 21: stack.SetTable(index); break;
      case 22: stack.SetField(index, Name()); break;
      case 23: stack.RawSet(index); break;
      case 24: stack.RawSetI(index, Integer()); break;
      case 25: stack.SetMetatable(index); break;
      case 26: stack.SetFEnv(index); break;
      case 27: stack.Arith(static_cast<ArithOp>(Byte() % 8)); break;
      case 28: stack.Concat(count); break;
      case 29: stack.Len(index); break;
      case 30: stack.Call(static_cast<int>(Byte() % 4), count); break;
      case 31: stack.PCall(count, Count(), index); break;
      case 32: stack.PCall(static_cast<int>(Byte() % 4), count); break;
      case 33: Byte() % 2 ? stack.Error() : stack.Error("raised"); break;
      case 34: stack.Collect(static_cast<CollectOp>(Byte() % 8), index); break;
      case 35: refusals_ = 3U << Byte() % 16; break;
      case 36: refusals_ = ~0U << Byte() % 16; break;
      case 37: stack.NewTable(); break;
      case 38: coroutine_.Done() || Coroutine(coroutine_).Resume(); break;
      case 39: engine_.Run(Name()); break;
      case 40:
      case 41: GiveHandler(stack); break;
      default: PushSomething(stack, count);
    }
  }

  std::string_view input_;
  unsigned refusals_ = 0;  // A bit for each of the next allocations.
  std::size_t held_ = 0;
  int nesting_ = 0;
  int variable_ = 1;
  Engine engine_;
  Coroutine coroutine_;
};

}  // namespace

std::string StackOperations(std::string_view input) { return Player(input).Play(); }

}  // namespace fuzz
