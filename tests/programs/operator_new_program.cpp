// When the process itself has no memory left, an operation fails with a Memory error, and the engine works on. Here the
// engine's allocator runs dry after N requests, for every N of a translation, and operator new lends nothing.
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <new>
#include <string>
#include <utility>

#include "ScriptEngine.h"

namespace {

using namespace scriptengine;

long grantsLeft = -1;          // Before the allocator runs dry; negative for never.
std::size_t refusedBytes = 0;  // If the next request to operator new is for as many, it is for a loan.
int throws = 0;

Options OptionsThatRunDry() {
  Options options;
  const bool interprets = std::getenv("BACKEND") && std::strcmp(std::getenv("BACKEND"), "interpreter") == 0;
  options.backend = interprets ? Backend::Interpreter : Backend::Jit;
  options.allocator.allocate = [](void*, std::size_t bytes) -> void* {
    if (grantsLeft == 0) return refusedBytes = bytes, nullptr;
    if (grantsLeft > 0) --grantsLeft;
    return std::malloc(bytes);
  };
  options.allocator.release = [](void*, void* block, std::size_t) { std::free(block); };
  return options;
}

enum class Outcome { Ran, Refused, Wrong };

Outcome TranslateWith(long grants) {
  Engine engine(OptionsThatRunDry());
  engine.OnDiagnostic([](const Diagnostic&) {});
  // Late is too long to be copied into Main, so it is translated and optimised on its first call.
  Module module = *engine.CompileDaedalus(R"(
    func int Step(var int n) { return (n + n + n + n + n + n + n + n) / (n + n + n + n); };
    func int Late(var int n) {
      var int i; i = 0;
      while i < n { i += (Step(n) + Step(n) + Step(n) + Step(n) + Step(n) + Step(n) + Step(n) + Step(n)) / 8; };
      return i;
    };
    func int Main(var int n) { if n == 0 { return 0; }; return Late(n); };)");
  const auto run = *module.GetFunction<int(int)>("Main");
  if (!run(0)) return Outcome::Wrong;
  grantsLeft = grants;
  const Result<int> first = run(5);
  grantsLeft = -1;
  refusedBytes = 0;
  if (*run(5) != 6) return Outcome::Wrong;
  return *first == 6 ? Outcome::Ran : first.Error().kind == ErrorKind::Memory ? Outcome::Refused : Outcome::Wrong;
}

bool StackSurvives() {
  Engine engine(OptionsThatRunDry());
  int failures = 0;
  engine.OnDiagnostic([&](const Diagnostic& diagnostic) { failures += diagnostic.kind == ErrorKind::Memory; });
  Stack& stack = engine.MainStack();
  const std::string text(10000, 'x');
  stack.SetTop(10000);
  grantsLeft = 0;
  stack.PushFString("%s", text.c_str());
  stack.Error(text);
  grantsLeft = -1;
  stack.SetTop(0);
  stack.PushString(text);
  return failures == 2 && stack.ToString(1) == text;
}

}  // namespace

// It grants the small blocks of a message, as the engine's reserve does in a real shortage.
void* operator new(std::size_t bytes) {
  if (std::exchange(refusedBytes, 0) != bytes && (grantsLeft != 0 || bytes < 4096)) return std::malloc(bytes);
  ++throws;
  throw std::bad_alloc();
}
void operator delete(void* block) noexcept { std::free(block); }
void operator delete(void* block, std::size_t) noexcept { std::free(block); }

int main() {
  long grants = 0;
  Outcome outcome = Outcome::Refused;
  while (outcome == Outcome::Refused) outcome = TranslateWith(grants++);
  std::printf("%ld attempts, %d throws\n", grants, throws);
  return outcome == Outcome::Ran && throws > 10 && StackSurvives() ? 0 : 1;
}
