// Lists the script calls that are in progress, for Engine::Backtrace.
#pragma once

#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include "ir/program.h"
#include "runtime/coroutine.h"
#include "sequence/activation.h"

namespace scriptengine::detail {

// The back end knows the frames of the code that it is running. A sequence's labels do not call each other that way, so
// each run's frames are followed by the points to return to that lie on its part of the thread.
class BacktraceMaker final : private FrameVisitor {
 public:
  static std::vector<BacktraceFrame> Make(const Runtime& runtime, Executor& executor) {
    BacktraceMaker maker(runtime);
    executor.WalkFrames(maker);
    maker.LeaveRunsUpTo(nullptr);
    return std::move(maker.frames_);
  }

 private:
  explicit BacktraceMaker(const Runtime& runtime)
      : run_(runtime.state.scope),
        running_(runtime.running),
        thread_(runtime.thread),
        top_(thread_->top - thread_->base) {}

  void Visit(const RunLink& run, const Routine& routine, Position site) override {
    LeaveRunsUpTo(&run);
    Add(routine, site);
  }

  void LeaveRunsUpTo(const RunLink* run) {
    for (; run_ != run; run_ = run_->outer) {
      if (running_ && running_->link == run_)
        std::exchange(running_, running_->outer)->coroutine->ListWaitingCalls(frames_);
      // A coroutine has its whole thread to itself.
      const bool sharesThread = run_->outer && run_->found.thread == thread_;
      for (const std::ptrdiff_t first = sharesThread ? run_->found.pushed : 0; top_ > first; --top_) {
        const Value& slot = thread_->base[top_ - 1];
        if (!sequence::Point::IsIn(slot)) continue;
        const sequence::Point point = sequence::Point::In(slot);
        Add(point.script->routine, point.script->entryPositions[point.entry]);
      }
      if (!run_->outer) continue;
      thread_ = run_->found.thread;
      top_ = run_->found.pushed;
    }
  }

  void Add(const Routine& routine, Position site) {
    ForEachCallAt(routine, site, [&](const Routine& called, Position position) {
      const Program& program = *called.program;
      if (position != kNowhere) frames_.push_back(FrameAt(program.sources, program.NameAt(called, position), position));
    });
  }

  const RunLink* run_;  // The run whose frames come next.
  const RunningCoroutine* running_;
  const Thread* thread_;
  std::ptrdiff_t top_;  // Where that run's part of the thread ends.
  std::vector<BacktraceFrame> frames_;
};

}  // namespace scriptengine::detail
