// Counts calls and time for each function, and for each path of calls. It reads the clock at every entry and exit.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <numeric>
#include <string>
#include <utility>
#include <vector>

#include "debug/debugger.h"
#include "support/ordered_map.h"
#include "support/ranges.h"
#include "support/vector.h"

namespace scriptengine::detail::debug {

class Profiler {
 public:
  using Clock = std::chrono::steady_clock;

  // A function keeps its number through reloads.
  std::size_t NumberOf(std::string_view name, std::string_view file, int line) {
    const std::size_t number = numbers_.Insert({std::string(name), std::string(file)}, functions_.size());
    if (number == functions_.size()) functions_.push_back({{std::string(name), std::string(file)}, 0});
    functions_[number].row.line = line;
    return number;
  }

  // A task that goes on after a wait is entered again, but that is no call.
  void Enter(std::size_t function, bool isCall) {
    const int path = PathTo(function);
    open_.push_back({function, path, ChargeInnermost()});
    functions_[function].row.calls += isCall ? 1 : 0;
    ++functions_[function].openCalls;
  }

  void Leave() {
    const Clock::time_point now = ChargeInnermost();
    Function& function = functions_[open_.back().function];
    // The time of a recursive call is part of that of the outermost.
    if (--function.openCalls == 0) function.row.totalSeconds += Seconds(now - open_.back().start);
    open_.pop_back();
  }

  std::size_t Depth() const { return open_.size(); }
  void LeaveDownTo(std::size_t depth) {
    while (open_.size() > depth) Leave();
  }

  // For the time of a stop in the debugger.
  void LeaveOut(Clock::duration time) { leftOut_ += time; }

  void Clear() {
    const Clock::time_point now = ChargeInnermost();
    for (OpenCall& call : open_) call.start = now;
    for (ProfileReport::Call& path : paths_) path.ownSeconds = 0;
    for (Function& function : functions_) {
      function.row.calls = 0;
      function.row.ownSeconds = function.row.totalSeconds = 0;
    }
  }

  // It leaves out the functions that have not run.
  ProfileReport Report() const {
    UncountedVector<bool> hasRun(paths_.size());
    UncountedVector<bool> isListed(functions_.size());
    for (std::size_t index = paths_.size(); index-- > 0;) {
      const ProfileReport::Call& path = paths_[index];
      if (!hasRun[index] && path.ownSeconds == 0) continue;
      hasRun[index] = isListed[path.function] = true;
      if (path.caller >= 0) hasRun[static_cast<std::size_t>(path.caller)] = true;
    }
    UncountedVector<std::size_t> order(functions_.size());
    std::iota(order.begin(), order.end(), 0);
    Sort(order.begin(), order.end(), [&](std::size_t left, std::size_t right) {
      const double difference = functions_[left].row.ownSeconds - functions_[right].row.ownSeconds;
      return difference != 0 ? difference > 0 : left < right;
    });
    ProfileReport report;
    UncountedVector<std::size_t> rowOf(functions_.size());
    for (const std::size_t function : order) {
      rowOf[function] = report.functions.size();
      if (isListed[function] || functions_[function].row.calls > 0)
        report.functions.push_back(functions_[function].row);
    }
    UncountedVector<int> callOf(paths_.size());
    for (std::size_t index = 0; index < paths_.size(); ++index) {
      const ProfileReport::Call& path = paths_[index];
      callOf[index] = static_cast<int>(report.calls.size());
      const int caller = path.caller < 0 ? -1 : callOf[static_cast<std::size_t>(path.caller)];
      if (hasRun[index]) report.calls.push_back({rowOf[path.function], caller, path.ownSeconds});
    }
    return report;
  }

 private:
  // Past these two, a call's time is drawn as its caller's. The table stays exact.
  static constexpr std::size_t kMostPaths = 100000;
  static constexpr std::size_t kLongestPath = 200;

  struct Function {
    ProfileReport::Function row;
    int openCalls;
  };

  struct OpenCall {
    std::size_t function;
    int path;
    Clock::time_point start;
  };

  static double Seconds(Clock::duration time) { return std::chrono::duration<double>(time).count(); }

  int PathTo(std::size_t function) {
    const int caller = open_.empty() ? -1 : open_.back().path;
    if (const auto* known = pathNumbers_.Find({caller, function})) return known->value;
    if (caller >= 0 && (paths_.size() >= kMostPaths || open_.size() >= kLongestPath)) return caller;
    paths_.push_back({function, caller, 0});
    return pathNumbers_.Insert({caller, function}, static_cast<int>(paths_.size()) - 1);
  }

  // Gives the time since the last event to the call that was running. It gives the present time.
  Clock::time_point ChargeInnermost() {
    const Clock::time_point now = Clock::now() - leftOut_;
    const double seconds = Seconds(now - std::exchange(lastEvent_, now));
    if (open_.empty()) return now;
    functions_[open_.back().function].row.ownSeconds += seconds;
    paths_[static_cast<std::size_t>(open_.back().path)].ownSeconds += seconds;
    return now;
  }

  OrderedMap<std::pair<std::string, std::string>, std::size_t> numbers_;
  UncountedVector<Function> functions_;
  OrderedMap<std::pair<int, std::size_t>, int> pathNumbers_;
  std::vector<ProfileReport::Call> paths_;
  UncountedVector<OpenCall> open_;
  Clock::time_point lastEvent_;
  Clock::duration leftOut_ = {};
};

}  // namespace scriptengine::detail::debug
