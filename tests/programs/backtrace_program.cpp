// A profiler's signal handler may take a backtrace at any instruction of generated code. On x86 the processor stops
// after each instruction; elsewhere a timer samples. Every backtrace must pass through the same frames of the host.
#include <execinfo.h>
#include <signal.h>
#include <sys/time.h>
#include <ucontext.h>

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <utility>
#include <vector>

#define SCRIPTENGINE_KEEP_PRIVATE_MACROS
#include "ScriptEngine.h"
#include "daedalus/runtime/state.h"

namespace {

using namespace scriptengine;

const char* const kProgram = R"(
  var int cells[4];
  func int Leaf(var int a, var int b) { return a + b; };
  func float Scale(var float a) { return a * 2.0; };
  func int Crowded(var int a, var int b, var int c, var int d, var int e, var int f) {
    return a * b + (c * d + (e * f + (a * c + (b * d + (c * e + (d * f + (a * f + (b * e + (a * d + b * f)))))))));
  };
  func int Fib(var int n) { if n < 2 { return n; }; return Fib(n - 1) + Fib(n - 2); };
  func int Late(var int n) { return Leaf(n, Host(n)); };
  func int Main(var int n, var int rounds) {
    if n < 0 { return 0; };
    var int i; i = 0;
    while i < rounds { cells[i % 3] = Fib(n) + Late(i % 3); i += 1; };
    return cells[n];
  };
)";

std::vector<std::pair<std::uintptr_t, std::uintptr_t>> generatedCode;
void* volatile hostFrame = nullptr;  // A return address that every backtrace must hold.
volatile int samples = 0;
volatile int wrong = 0;
volatile int deepest = 0;

bool IsGenerated(const void* address) {
  const auto at = reinterpret_cast<std::uintptr_t>(address);
  return std::any_of(generatedCode.begin(), generatedCode.end(),
                     [at](const auto& pages) { return at >= pages.first && at < pages.second; });
}

// The executable pages that no file backs.
auto AnonymousCode() {
  decltype(generatedCode) found;
  std::FILE* maps = std::fopen("/proc/self/maps", "r");
  for (char line[512]; std::fgets(line, sizeof line, maps);) {
    if (!std::strstr(line, "r-xp") || std::strpbrk(line, "/[")) continue;
    char* end = nullptr;
    const auto first = static_cast<std::uintptr_t>(std::strtoull(line, &end, 16));
    found.emplace_back(first, static_cast<std::uintptr_t>(std::strtoull(end + 1, nullptr, 16)));
  }
  std::fclose(maps);
  return found;
}

#if defined(__x86_64__) || defined(__i386__)
constexpr int kSignal = SIGTRAP;
constexpr int kEnoughSamples = 500;
constexpr int kRounds = 1;
constexpr int kDeepest = 7;  // The entry stub, Main, and five calls of Fib.

constexpr greg_t kTrapFlag = 0x100;
#if defined(__x86_64__)
constexpr int kCounter = REG_RIP, kStack = REG_RSP;
#else
constexpr int kCounter = REG_EIP, kStack = REG_ESP;
#endif

void* ProgramCounter(const ucontext_t& context) { return reinterpret_cast<void*>(context.uc_mcontext.gregs[kCounter]); }

extern "C" __attribute__((visibility("hidden"))) void Breakpoint();
__asm__(".pushsection .text\nBreakpoint: int3\n.popsection");

// To step through a whole translation would take many seconds. So a C++ function that generated code calls runs freely,
// and returns to a breakpoint.
void PrepareNextSample(ucontext_t& context) {
  static greg_t lastStack = 0;
  static greg_t returnAddress = 0;
  greg_t* const registers = context.uc_mcontext.gregs;
  if (returnAddress != 0) {
    registers[kCounter] = std::exchange(returnAddress, 0);
    registers[REG_EFL] |= kTrapFlag;
  }
  const bool generated = IsGenerated(ProgramCounter(context));
  if (!generated && registers[kStack] == lastStack - static_cast<greg_t>(sizeof(void*))) {
    returnAddress = std::exchange(*reinterpret_cast<greg_t*>(registers[kStack]), reinterpret_cast<greg_t>(&Breakpoint));
    registers[REG_EFL] &= ~kTrapFlag;
  }
  lastStack = generated ? registers[kStack] : 0;
}

// A handler sets and clears the trap flag, in the context that it returns to.
void SetSampling(bool enabled) {
  struct sigaction action = {};
  action.sa_flags = SA_SIGINFO;
  action.sa_sigaction = [](int signal, siginfo_t*, void* context) {
    greg_t& flags = static_cast<ucontext_t*>(context)->uc_mcontext.gregs[REG_EFL];
    flags = signal == SIGUSR1 ? flags | kTrapFlag : flags & ~kTrapFlag;
  };
  sigaction(enabled ? SIGUSR1 : SIGUSR2, &action, nullptr);
  raise(enabled ? SIGUSR1 : SIGUSR2);
}
#else
constexpr int kSignal = SIGALRM;
constexpr int kEnoughSamples = 1000;
constexpr int kRounds = 2000;
constexpr int kDeepest = 6;  // The innermost call of Fib has no frame, so its caller is left out.

void* ProgramCounter(const ucontext_t& context) { return reinterpret_cast<void*>(context.uc_mcontext.pc); }

// Each signal sets the timer anew, so that the program gets on however long a backtrace takes.
void SetSampling(bool enabled) {
  const itimerval timer = {{0, 0}, {0, enabled ? 200 : 0}};
  setitimer(ITIMER_REAL, &timer, nullptr);
}

void PrepareNextSample(ucontext_t&) { SetSampling(true); }
#endif

void Sample(int, siginfo_t*, void* interrupted) {
  ucontext_t& context = *static_cast<ucontext_t*>(interrupted);
  if (IsGenerated(ProgramCounter(context))) {
    void* frames[64];
    void** const end = frames + backtrace(frames, 64);
    samples = samples + 1;
    if (std::count(frames, end, hostFrame) != 1) wrong = wrong + 1;
    deepest = std::max(+deepest, static_cast<int>(std::count_if(frames, end, IsGenerated)));
  }
  PrepareNextSample(context);
}

template <class Work>
__attribute__((noinline)) void Sampled(Work work) {
  hostFrame = __builtin_return_address(0);
  SetSampling(true);
  work();
  SetSampling(false);
}

}  // namespace

int main() {
  const auto others = AnonymousCode();
  Options options;
  const bool interprets = std::getenv("BACKEND") && std::strcmp(std::getenv("BACKEND"), "interpreter") == 0;
  options.backend = interprets ? Backend::Interpreter : Backend::Jit;
  Engine engine(options);
  engine.OnDiagnostic([](const Diagnostic&) {});
  engine.Register("Host", [](int value) { return value; });
  Module module = *engine.CompileDaedalus(kProgram);
  // Inlining would leave few of the frames that this is about.
  detail::Access::HandleOf(module).As<detail::daedalus::State>()->optimises = false;
  const auto leaf = *module.GetFunction<int(int, int)>("Leaf");
  const auto scale = *module.GetFunction<float(float)>("Scale");
  const auto crowded = *module.GetFunction<int(int, int, int, int, int, int)>("Crowded");
  const auto run = *module.GetFunction<int(int, int)>("Main");
  const auto callLeaves = [&] { return *leaf(1, 2) == 3 && *scale(1.5F) == 3.0F && *crowded(1, 1, 1, 1, 1, 1) == 11; };
  bool right = callLeaves();
  if (interprets) return right && *run(2, 3) == 5 && !run(5, 3) ? 0 : 1;  // It generates no code.

  void* first[1];
  backtrace(first, 1);  // The first call loads the unwinder.
  right = right && *run(-1, 0) == 0;
  for (const auto& pages : AnonymousCode()) {
    // The second page leaves room for what is translated later.
    if (std::count(others.begin(), others.end(), pages) == 0)
      generatedCode.emplace_back(pages.first, pages.second + 4096);
  }
  struct sigaction action = {};
  action.sa_flags = SA_SIGINFO;
  action.sa_sigaction = Sample;
  sigaction(kSignal, &action, nullptr);

  // Fib and Late are translated on their first call, and the index 5 fails.
  do {
    Sampled([&] {
      for (int round = 0; round < kRounds; ++round) right = right && callLeaves();
      right = right && *run(2, 3 * kRounds) == 5 && !run(5, 3 * kRounds);
    });
  } while (right && samples < kEnoughSamples);

  std::printf("%d samples, %d wrong, at most %d generated frames\n", samples, wrong, deepest);
  return right && wrong == 0 && deepest == kDeepest ? 0 : 1;
}
