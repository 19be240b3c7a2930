// Measures one workload, and prints a line for each contender: its name, a tab and its figure. run.py calls it.
//
//   time    The least of many short repetitions, with the contenders taking turns. Every result is compared.
//   pause   The longest of very many repetitions: the median of that over five rounds.
//   memory  One repetition, in a new process for each contender.
//   count   One repetition, after a warm-up, for `callgrind --instr-atstart=no`. It prints the units in a repetition.
#include <malloc.h>
#include <sys/wait.h>
#include <unistd.h>
#include <valgrind/callgrind.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <fstream>
#include <optional>
#include <utility>
#include <vector>

#include "contender.h"
#include "host.h"
#include "workloads.h"

namespace bench {
namespace {

using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

struct Entrant {
  std::string name;
  std::unique_ptr<Contender> contender;
  Trial trial = {};
  double least = HUGE_VAL;

  double Units(const Workload& workload) const {
    return trial.sourceBytes ? static_cast<double>(trial.sourceBytes) : workload.units;
  }
  void Print(const Workload& workload) const { std::printf("%s\t%.9g\n", name.c_str(), least / Units(workload)); }
};

std::vector<Entrant> Entrants() {
  std::vector<Entrant> entrants;
  entrants.push_back({"C++", MakeCpp()});
#ifdef BENCH_PEERS
  entrants.push_back({"LuaJIT", MakeLuaJit()});
  entrants.push_back({"-joff", MakeLuaJitInterpreter()});
  entrants.push_back({"Lua", MakeLua()});
#endif
  entrants.push_back({"JIT", MakeJit()});
  entrants.push_back({"Interpreter", MakeInterpreter()});
  return entrants;
}

// Both back ends with Options::debug, and the interpreter without.
std::vector<Entrant> DebuggedEntrants() {
  std::vector<Entrant> entrants;
  entrants.push_back({"Usual", MakeInterpreter()});
  entrants.push_back({"JIT", MakeJit(true)});
  entrants.push_back({"Interpreter", MakeInterpreter(true)});
  return entrants;
}

void MeasureTimes(const Workload& workload, std::vector<Entrant>& entrants) {
  for (Entrant& entrant : entrants) entrant.trial = workload.prepare(*entrant.contender);
  std::optional<std::pair<std::int64_t, int>> expected;
  const auto repeat = [&expected](Entrant& entrant) {
    const auto start = Clock::now();
    const std::int64_t result = entrant.trial.run();
    entrant.least = std::min(entrant.least, std::chrono::duration<double, std::nano>(Clock::now() - start).count());
    const std::pair outcome(result, TakeDigest());
    if (!expected) expected = outcome;
    if (outcome != *expected) Abandon(entrant.name + " gave another result than the first contender");
    if (entrant.trial.tidy) entrant.trial.tidy();
  };
  const auto end = Clock::now() + 3s;
  for (int round = 0; round < 5 || Clock::now() < end; ++round) {
    for (Entrant& entrant : entrants) {
      // A turn is long enough to warm the caches that the others have used.
      for (const auto turnEnd = Clock::now() + 3ms; entrant.trial.run && Clock::now() < turnEnd;) repeat(entrant);
    }
  }
  for (const Entrant& entrant : entrants) {
    if (entrant.trial.run) entrant.Print(workload);
  }
}

// A round makes four million objects, which takes each collector through at least one whole cycle.
void MeasurePauses(const Workload& workload, Entrant& entrant) {
  const Trial& trial = entrant.trial = workload.prepare(*entrant.contender);
  if (!trial.run) return;
  std::array<double, 5> longest = {};
  for (double& round : longest) {
    for (int made = 0; made < 4000000; made += kGarbagePerRepetition) {
      const auto start = Clock::now();
      if (trial.run() != kGarbagePerRepetition) Abandon(entrant.name + " made no garbage");
      round = std::max(round, std::chrono::duration<double, std::nano>(Clock::now() - start).count());
    }
  }
  std::sort(longest.begin(), longest.end());
  entrant.least = longest[longest.size() / 2];
  entrant.Print(workload);
}

double StatusBytes(const std::string& field) {
  std::ifstream status("/proc/self/status");
  for (std::string word; status >> word && word != field;) {
  }
  double kibibytes = 0;
  if (!(status >> kibibytes)) Abandon("/proc/self/status has no " + field);
  return kibibytes * 1024;
}

// How far one repetition raises the peak of resident memory, leaving out the pages of the program's own file.
void MeasureMemory(const Workload& workload, Entrant& entrant) {
  if (const pid_t child = fork()) {
    int status = 1;
    if (waitpid(child, &status, 0) != child || status != 0) Abandon("could not measure " + entrant.name);
    return;
  }
  entrant.trial = workload.prepare(*entrant.contender);
  if (entrant.trial.run) {
    malloc_trim(0);
    if (!(std::ofstream("/proc/self/clear_refs") << "5" << std::flush)) Abandon("could not reset the peak of memory");
    const double before = StatusBytes("RssAnon:");
    if (entrant.trial.run() == 0) Abandon(entrant.name + " gave no result");
    entrant.least = StatusBytes("VmHWM:") - StatusBytes("RssFile:") - before;
    entrant.Print(workload);
  }
  std::fflush(stdout);
  _exit(0);
}

void CountInstructions(const Workload& workload, Entrant& entrant) {
  const Trial& trial = entrant.trial = workload.prepare(*entrant.contender);
  if (!trial.run) return;
  trial.run();
  if (trial.tidy) trial.tidy();
  CALLGRIND_START_INSTRUMENTATION;
  trial.run();
  CALLGRIND_STOP_INSTRUMENTATION;
  std::printf("%s\t%.9g\n", entrant.name.c_str(), entrant.Units(workload));
}

}  // namespace
}  // namespace bench

int main(int count, char** arguments) {
  using namespace bench;
  if (count != 4 && count != 5) Abandon("usage: measure time|debug|pause|memory|count WORKLOAD SIZE [CONTENDER]");
  const std::string mode = arguments[1];
  const Workload workload = FindWorkload(arguments[2], std::stoi(arguments[3]));
  std::vector<Entrant> entrants = mode == "debug" ? DebuggedEntrants() : Entrants();
  const auto unwanted = [&](const Entrant& entrant) { return count == 5 && entrant.name != arguments[4]; };
  entrants.erase(std::remove_if(entrants.begin(), entrants.end(), unwanted), entrants.end());
  if (entrants.empty()) Abandon(std::string("no contender is named ") + arguments[4]);
  if (mode == "time" || mode == "debug") {
    MeasureTimes(workload, entrants);
  } else if (mode == "pause") {
    for (Entrant& entrant : entrants) MeasurePauses(workload, entrant);
  } else if (mode == "memory" || mode == "count") {
    for (Entrant& entrant : entrants) (mode == "memory" ? MeasureMemory : CountInstructions)(workload, entrant);
  } else {
    Abandon("no mode is named " + mode);
  }
}
