// A little of everything that a host does, so that the templates of ScriptEngine.h are instantiated and run.
// The files beside this one include it after that header, in the ways that the Makefile lists.
#pragma once

#include <cstdio>
#include <functional>
#include <string>

// Ends the function with a failing exit status.
#define EXPECT(condition) \
  if (!(condition)) return std::fprintf(stderr, "%s:%d: expected %s\n", __FILE__, __LINE__, #condition), 1

struct Counter {
  void Add(short amount) { total += amount; }
  int total = 0;
};

inline int SCRIPTENGINE_STDCALL Twice(int value) { return 2 * value; }

inline int UseEngine(scriptengine::Backend expected) {
  using namespace scriptengine;
  Engine engine;
  Counter counter;
  std::string said;
  engine.OnDiagnostic([&](const Diagnostic& diagnostic) { said += diagnostic.message; });
  EXPECT(engine.OpenStandard());
  engine.Register("Twice", Twice);
  engine.Register("Count", &Counter::Add, &counter);
  engine.Register("Half", 0.5F);
  engine.Register("Say", [&](const std::string& text, double real) { said += text + std::to_string(real); });
  engine.Register("Repeat", [](const std::function<void()>& action) { action(), action(); });
  engine.Register("Refuse", []() -> Result<int> { return Fail(" refused"); });
  engine.Register("Wait", [] { return Pause(); });

  Result<Script> script = engine.Compile(R"(Repeat(L) Say("half ", Half) Wait() Refuse() <L> Count(Twice(Add(1, 2))))");
  EXPECT(script && script->UsedBackend() == expected);
  Result<Coroutine> coroutine = script->Start();
  EXPECT(coroutine->Resume() && counter.total == 12);
  EXPECT(!coroutine->Resume() && said == "half 0.500000 refused");

  // In C++20 these are arrays of char8_t.
  std::string printed;
  engine.OnPrint([&](std::string_view line) { printed += line; });
  engine.Register("Greeting", u8"hi");
  engine.Register("Greet", [] { return u8"hi"; });
  EXPECT(engine.Compile("Print(Greeting, Greet())")->Run() && printed == "hi hi\n");
  return 0;
}

#ifdef SCRIPTENGINE_JIT
constexpr auto kBuiltBackend = scriptengine::Backend::Jit;
#else
constexpr auto kBuiltBackend = scriptengine::Backend::Interpreter;
#endif
