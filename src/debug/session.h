// The Debugger of an engine: it decides at which statements to stop. The host may keep it after the engine has closed.
#pragma once

#include <algorithm>
#include <atomic>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "debug/breakpoints.h"
#include "debug/inspector.h"
#include "debug/profiler.h"
#include "support/optional.h"
#include "support/ranges.h"

namespace scriptengine::detail::debug {

class Session final : public Debugger {
 public:
  explicit Session(Runtime& runtime) : inspector(runtime, stack), runtime_(&runtime), breakpoints_(probes) {}

  void OnStop(std::function<Resumption(const Stop&)> handler) override { onStop_ = std::move(handler); }
  void OnLog(std::function<void(const std::string&)> handler) override { onLog_ = std::move(handler); }
  void OnWake(std::function<void()> handler) override { onWake_ = std::move(handler); }

  std::vector<Placement> SetBreakpoints(const std::string& file, const std::vector<Breakpoint>& wanted) override {
    return breakpoints_.Replace(file, wanted);
  }

  std::vector<Placement> Breakpoints() override {
    breakpoints_.PlaceIfStale();
    std::vector<Placement> all;
    for (const BreakpointTable::Entry& entry : breakpoints_.entries) all.push_back(entry.placement);
    return all;
  }

  void Reset() override {
    breakpoints_.Clear();
    stepping_ = {};
    wantsPause_ = false;
  }

  void Pause() override {
    wantsPause_ = true;
    probes.ArmAll();
  }
  void Wake() override {
    wantsWake_ = true;
    probes.ArmAll();
  }

  std::vector<Thread> Threads() override { return runtime_ ? inspector.Threads() : std::vector<Thread>(); }
  std::vector<Frame> Frames(int thread) override {
    return runtime_ ? inspector.Frames(thread, stack.runs.size() == runsOfHandler_) : std::vector<Frame>();
  }
  Result<std::vector<Variable>> Scopes(int frame) override { return inspector.ScopesOf(frame); }
  Result<std::vector<Variable>> Variables(int children, std::size_t first, std::size_t count) override {
    return inspector.Variables(children, first, count);
  }
  Result<Variable> SetVariable(int children, std::string_view name, std::string_view expression) override {
    Result<Variable> changed = inspector.SetVariable(children, name, expression);
    if (!inspector.changedFrames.empty()) probes.ArmAll();
    return changed;
  }
  Result<Variable> Evaluate(int frame, std::string_view expression) override {
    return inspector.Evaluate(frame, expression);
  }

  void BeforeRun() {
    inspector.ForgetNumbers();
    breakpoints_.PlaceIfStale();
    if (IsAttentive() && !probes.AreAllArmed()) probes.ArmAll();
  }

  // The innermost call stands before the probe's statement, and has found the probe armed.
  void AtStatement(Probe& probe) {
    if (runsOfHandler_ > 0) return;
    if (wantsWake_.exchange(false) && onWake_) CallHandler([handler = onWake_] { handler(); });
    Optional<Stop> stop = probe.hasBreakpoint ? Hit(probe) : std::nullopt;
    if (!stop && EndsStep(probe)) stop = Stop{Reason::Step, 0, 0, {}};
    if (wantsPause_.exchange(false) && !stop) stop = Stop{Reason::Pause, 0, 0, {}};
    if (stop) StandStill(std::move(*stop), &probe);
    UncountedVector<const LiveFrame*>& changed = inspector.changedFrames;
    changed.erase(std::remove(changed.begin(), changed.end(), &stack.Top()), changed.end());
    if (IsAttentive() ? !probes.AreAllArmed() : probes.AreAllArmed() || !probe.hasBreakpoint) Rearm();
  }

  // The innermost run has failed, and its frames are still there. The failure steps aside for the handler.
  void AtFailure() {
    const Position position = runtime_->PlaceOfNewFailure();
    if (runsOfHandler_ > 0 || !onStop_ || position == kNowhere || stack.Size() == stack.runs.back().firstFrame) return;
    stack.Top().SetPosition(position);
    Failure failure = runtime_->TakeFailure();
    if (DiagnosticOf(failure).kind != ErrorKind::Interrupted)
      StandStill({Reason::Error, 0, 0, DiagnosticOf(failure).message}, nullptr);
    runtime_->Fail(std::move(failure));
    Rearm();
  }

  // When the main thread has returned to the host, a step goes on with whatever runs next.
  void AfterOutermostRun(bool hasReturned) {
    inspector.changedFrames.clear();
    if (!hasReturned || stack.runs.back().thread || stepping_.thread || stepping_.step == Step::Continue) return;
    stepping_ = {stepping_.step == Step::Out ? Step::Continue : Step::In};
  }

  void Trace(Heap& heap) const {
    stack.Trace(heap);
    inspector.Trace(heap);
    heap.Mark(stepping_.thread);
  }

  void Close() {
    runtime_ = nullptr;
    inspector.ForgetNumbers();
  }

  ProbeTable probes;
  CallStack stack;
  Profiler profiler;
  Inspector inspector;

 private:
  struct Stepping {
    Step step = Step::Continue;
    CoroutineBase* thread = nullptr;
    std::int64_t depth = 0;
    const Probe* start = nullptr;
  };

  // Whether it wants to hear of every statement.
  bool IsAttentive() const {
    return wantsPause_ || wantsWake_ || stepping_.step != Step::Continue || !inspector.changedFrames.empty();
  }

  void Rearm() {
    if (!IsAttentive()) probes.ArmOnlyBreakpoints();
    if (IsAttentive()) probes.ArmAll();
  }

  // The handler may run scripts. They do not stop, and neither they nor its time count against the stopped one.
  template <class Handler>
  void CallHandler(const Handler& handler) {
    const std::int64_t budget = runtime_->state.budgetLeft;
    const Profiler::Clock::time_point start = Profiler::Clock::now();
    runsOfHandler_ = stack.runs.size();
    runtime_->heap.GetReporter().Guard().Call(handler, [&](Failure failure) { runtime_->Fail(std::move(failure)); });
    runsOfHandler_ = 0;
    runtime_->state.budgetLeft = budget;
    profiler.LeaveOut(Profiler::Clock::now() - start);
    inspector.ForgetNumbers();
    breakpoints_.PlaceIfStale();
  }

  Optional<Stop> Hit(const Probe& probe) {
    Optional<Stop> stop;
    std::vector<std::string> messages;
    const Call call = stack.Innermost();
    for (BreakpointTable::Entry& entry : breakpoints_.entries) {
      if (std::find(entry.probes.begin(), entry.probes.end(), &probe) == entry.probes.end()) continue;
      const Breakpoint& wanted = entry.wanted;
      const Result<bool> holds =
          Trimmed(wanted.condition).empty() ? true : TruthOf(Evaluator(call).Evaluate(wanted.condition));
      if (!holds) {
        stop = Stop{Reason::Breakpoint, 0, entry.placement.id, "the condition has failed: " + holds.Error().message};
      } else if (*holds && MeetsHitCondition(wanted.hitCondition, ++entry.hits).value_or(false)) {
        if (wanted.logMessage.empty()) stop = Stop{Reason::Breakpoint, 0, entry.placement.id, {}};
        if (!wanted.logMessage.empty()) messages.push_back(LogText(wanted.logMessage, call));
      }
    }
    for (const std::string& message : messages) {
      if (onLog_) CallHandler([&, handler = onLog_] { handler(message); });
    }
    return stop;
  }

  bool EndsStep(const Probe& probe) const {
    const auto [step, thread, depth, start] = stepping_;
    if (step == Step::Continue) return false;
    if (thread && thread->HasEnded()) return true;
    if (stack.runs.back().thread != thread) {
      // A step into a host function may come to a coroutine that this resumes.
      const auto isOfThread = [&](const LiveRun& run) { return run.thread == stepping_.thread; };
      return step == Step::In && (!thread || AnyOf(stack.runs, isOfThread));
    }
    const std::int64_t now = stack.DepthOf(thread);
    if (now != depth || step == Step::Out) return now < depth || step == Step::In;
    const bool isLaterInLine =
        start && start->file == probe.file && start->line == probe.line && start->offset < probe.offset;
    return !isLaterInLine;
  }

  void StandStill(Stop stop, const Probe* probe) {
    stepping_ = {};
    if (!onStop_) return;
    CoroutineBase* const stopped = stack.runs.back().thread;
    stop.thread = inspector.IdOf(stopped);
    Resumption resumption;
    CallHandler([&, handler = onStop_] { resumption = handler(stop); });
    if (resumption.step == Step::Continue) return;
    CoroutineBase* thread = inspector.ThreadWithId(resumption.thread).value_or(stopped);
    if (stack.CallsOf(thread).empty()) thread = stopped;  // Such as the main thread, while a task runs.
    stepping_ = {resumption.step, thread, stack.DepthOf(thread), thread == stopped ? probe : nullptr};
  }

  Runtime* runtime_;  // Null once the engine has closed.
  BreakpointTable breakpoints_;
  std::function<Resumption(const Stop&)> onStop_;
  std::function<void(const std::string&)> onLog_;
  std::function<void()> onWake_;
  Stepping stepping_;
  std::atomic<bool> wantsPause_{false};
  std::atomic<bool> wantsWake_{false};
  std::size_t runsOfHandler_ = 0;  // How many runs are waiting for the handler. 0 if none has been called.
};

}  // namespace scriptengine::detail::debug
