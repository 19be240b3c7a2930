// Two fibres use one engine, and the host's code switches between them: A starts, B starts, A ends, B ends.
#include <ucontext.h>

#include <functional>
#include <string>
#include <vector>

#include "program.h"

using namespace scriptengine;

namespace {

constexpr std::size_t kStackBytes = 256 << 10;

ucontext_t home;
ucontext_t fibres[2];
std::function<void()> bodies[2];
int current = 0;

void Switch() {
  current = 1 - current;
  swapcontext(&fibres[1 - current], &fibres[current]);
}

// The second fibre goes back to the first when it ends, if that has yet to end.
void RunBoth(char* first, char* second, const std::function<void()>& body) {
  static bool firstEnded;
  static bool secondEnded;
  firstEnded = secondEnded = false;
  bodies[0] = [&] {
    body();
    firstEnded = true;
    if (!secondEnded) Switch();
  };
  bodies[1] = [&] {
    body();
    secondEnded = true;
    if (!firstEnded) Switch();
  };
  for (int index = 0; index < 2; ++index) {
    getcontext(&fibres[index]);
    fibres[index].uc_stack = {index == 0 ? first : second, 0, kStackBytes};
    fibres[index].uc_link = &home;
    makecontext(
        &fibres[index], [] { bodies[current](); }, 0);
  }
  current = 0;
  swapcontext(&home, &fibres[0]);
  Expect(firstEnded && secondEnded, "both fibres end");
}

void Try(char* first, char* second) {
  Engine* loaded = nullptr;
  Options options;
  options.backend = ChosenBackend();
  options.limits.nativeStackBytes = 2 * kStackBytes;  // So that the other fibre's stack is no sign in itself.
  options.files.read = [&](const std::string&) -> Result<std::string> {
    Switch();
    loaded->MainStack().Collect();
    return current == 0 ? "func int F() { return 1; };" : "func int F() { return 2; };";
  };
  Engine engine(options);
  loaded = &engine;
  std::string log;
  engine.OnDiagnostic([&](const Diagnostic& diagnostic) {
    log += diagnostic.message.find("another fibre") != std::string::npos ? "refused " : diagnostic.message;
  });
  engine.Register("Switch", Switch);
  engine.Register("Switch On Stack", [](Stack&) { return Switch(), 0; });
  engine.Register("Note", [&](const char* text) { log += text; });
  Script scripts[] = {*engine.Compile(R"(L() Note("a2 ") Return() <L> Switch() Note("a1 "))"),
                      *engine.Compile(R"(L() Note("b2 ") Return() <L> Switch() Note("b1 "))")};

  RunBoth(first, second, [&] { scripts[current].Run(); });
  Expect(log == "refused a1 a2 ", "the second run is refused, and the first runs its own code");

  log.clear();
  RunBoth(first, second, [&] { engine.Run("Switch On Stack"); });
  Expect(log == "refused ", "the second call through the stack is refused");

  log.clear();
  RunBoth(first, second,
          [&] { log += std::to_string(*(*engine.CompileDaedalusFile("a.d")->GetFunction<int()>("F"))()); });
  Expect(log == "12", "compiles whose loaders wait may overlap");

  log.clear();
  engine.Register("Far", [&] {
    volatile char filler[40'000];
    filler[0] = filler[sizeof filler - 1] = 0;
    return engine.Compile(R"(Note("far "))")->Run();
  });
  RunBoth(first, second, [&] { engine.Compile("Far()")->Run(); });
  Expect(log == "far far ", "a call may nest far down one fibre's stack");
}

// A finaliser that Close runs lets the second fibre start a call, which is still waiting when the finaliser returns.
void CloseUnderAnotherFibre(char* first, char* second, const std::string& waiter) {
  Options options;
  options.backend = ChosenBackend();
  options.files.read = [](const std::string&) -> Result<std::string> {
    Switch();
    return R"(Note("loaded "))";
  };
  Engine engine(options);
  std::string log;
  engine.OnDiagnostic([&](const Diagnostic& diagnostic) { log += diagnostic.message + "; "; });
  engine.Register("Switch", Switch);
  engine.Register("Note", [&](const char* text) { log += text; });
  Module module = *engine.CompileDaedalus(R"(func void Wait() { Switch(); Note("ran "); };)");
  Script script = *engine.Compile(R"(Switch() Note("ran "))");
  Stack& stack = engine.MainStack();
  stack.NewTable();
  stack.NewTable();
  engine.Push(stack, [](Stack&) { return Switch(), 0; });
  stack.SetField(-2, "__gc");
  stack.SetMetatable(-2);

  RunBoth(first, second, [&] {
    if (current == 0) return engine.Close();
    if (waiter == "module") (*module.GetFunction<void()>("Wait"))();
    if (waiter == "script") script.Run();
    if (waiter == "loader") engine.CompileFile("a.seq")->Run();
  });
  const std::string ending = waiter == "loader" ? "loaded " : "ran ";
  Expect(log == "an engine cannot be closed while it is in use by a script or a callback; " + ending,
         "Close is refused, and the other fibre's call comes to its end");
}

// The code that engines share is made by the first, and must not depend on where that one's stack lies.
void FailNearTheProgram() {
  static char stacks[2 * kStackBytes];
  RunBoth(stacks, stacks + kStackBytes, [] {
    Engine engine({ChosenBackend()});
    engine.OnDiagnostic([](const Diagnostic&) {});
    engine.OpenStandard();
    Expect(engine.Compile("Divide(1, Not(1))")->Run().Error().message == "division by zero", "a run fails cleanly");
  });
}

}  // namespace

int main() {
  FailNearTheProgram();
  std::vector<char> heap(2 * kStackBytes);
  Try(heap.data(), heap.data() + kStackBytes);
  Try(heap.data() + kStackBytes, heap.data());
  for (const char* waiter : {"module", "script", "loader"}) {
    CloseUnderAnotherFibre(heap.data(), heap.data() + kStackBytes, waiter);
  }
  char local[2 * kStackBytes];
  Try(local + kStackBytes, local);
}
