// A run that can be suspended, and go on later. It has no native stack while it waits. This is the part that does not
// depend on the language: its states, its thread, and how it is entered. A subclass knows where its code goes on.
//
// A call from one language into the other makes an inner coroutine. The host sees only the outermost, which passes each
// Resume on to its inner one until that has ended.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "runtime/run_scope.h"

namespace scriptengine::detail {

class CoroutineBase : public Native {
 public:
  enum class State : std::uint8_t { Suspended, Running, Finished, Failed };

  CoroutineBase() { role = static_cast<std::uint8_t>(Role::Coroutine); }

  void Trace(Heap& heap) override {
    heap.Mark(thread_);
    heap.Mark(inner);
    heap.Mark(outer);
    Runtime::Of(heap).pointees.MarkThrough(lastResult);
  }

  // `handed` becomes the result of the call that suspended it, unless it is nil. A failure is left pending.
  virtual void Resume(Runtime& runtime, const Value& handed) = 0;

  // While it runs: adds those of its calls that neither the back end nor its thread knows of, innermost first.
  virtual void ListWaitingCalls(std::vector<BacktraceFrame>& frames) const = 0;

  // One that is running ends at its next wait. A failure of a call that it has deferred is left pending.
  void Stop(Runtime& runtime) {
    if (state == State::Running) isStopped_ = true;
    if (state != State::Suspended) return;
    const Heap::Pin pin(runtime.heap, AsValue());
    state = State::Finished;
    DropInner(runtime);
    CallVirtual(&CoroutineBase::End, *this, runtime);
  }

  bool HasEnded() const { return state >= State::Finished; }
  Value AsValue() { return Value::Of(Tag::Userdata, this); }

  CoroutineBase& Outermost() {
    CoroutineBase* found = this;
    while (found->outer) found = found->outer;
    return *found;
  }

  // For a call that this one's code is making. The code must suspend itself next.
  void Await(CoroutineBase& called) {
    inner = &called;
    called.outer = this;
  }

  void DropInner(Runtime& runtime) {
    CoroutineBase* called = std::exchange(inner, nullptr);
    if (!called) return;
    called->outer = nullptr;
    called->Stop(runtime);
  }

  // Null if there is no memory.
  Thread* EnsureThread(Runtime& runtime) { return SCRIPTENGINE_UNLIKELY(!thread_) ? BorrowThread(runtime) : thread_; }

  Value lastResult;
  CoroutineBase* inner = nullptr;
  CoroutineBase* outer = nullptr;
  std::int64_t id = 0;
  State state = State::Suspended;
  bool hasYielded = false;  // It is a sequence that waits at a Yield, and not for the host.

 protected:
  // It has been stopped, and is to let go of what it holds.
  virtual void End(Runtime& runtime) = 0;

  // False leaves a failure pending.
  bool MayResume(Runtime& runtime) const {
    if (SCRIPTENGINE_UNLIKELY(state != State::Suspended)) Refuse(runtime);
    return state == State::Suspended;
  }

  // Inside the RunScope of `link`. `body` gives whether the coroutine is to wait. `depth` is the number of calls that
  // it is inside, before and after.
  template <class Body>
  SCRIPTENGINE_ALWAYS_INLINE void Run(Runtime& runtime, const RunLink& link, const std::int32_t& depth,
                                      const Body& body) {
    const RunningCoroutine running = {this, &link, runtime.running};
    runtime.running = &running;
    runtime.state.depthLeft -= depth;
    state = State::Running;
    const bool waits = body();
    runtime.state.depthLeft += depth;
    runtime.running = running.outer;
    state = State::Suspended;
    if (SCRIPTENGINE_UNLIKELY(runtime.state.failed || !waits))
      state = runtime.state.failed ? State::Failed : State::Finished;
  }

  // The same for one that keeps values on a thread while it waits.
  template <class Body>
  SCRIPTENGINE_ALWAYS_INLINE void RunOnOwnThread(Runtime& runtime, const RunLink& link, const std::int32_t& depth,
                                                 const Body& body) {
    if (SCRIPTENGINE_UNLIKELY(!EnsureThread(runtime))) return runtime.OutOfMemory();
    // That needs no pin: it is the runtime's first thread, or belongs to a coroutine that is running.
    Thread* const before = std::exchange(runtime.thread, thread_);
    Run(runtime, link, depth, body);
    runtime.thread = before;
    if (state != State::Suspended) EmptyThread();
  }

  // After Run.
  void StopIfAsked(Runtime& runtime) {
    if (SCRIPTENGINE_UNLIKELY(isStopped_)) Stop(runtime);
  }

  // Gives whether the inner coroutine still waits. If not, `value` has become its result, or a failure is pending.
  SCRIPTENGINE_NOINLINE bool ResumeInner(Runtime& runtime, Value& value) {
    CallVirtual(&CoroutineBase::Resume, *inner, runtime, value);
    if (!inner->HasEnded() && !runtime.state.failed) return true;
    value = inner->lastResult;
    DropInner(runtime);
    return false;
  }

  void EmptyThread() {
    if (thread_) thread_->top = thread_->base;
  }

 private:
  // Most coroutines wait with nothing on their thread, so one thread goes round among them.
  SCRIPTENGINE_NOINLINE Thread* BorrowThread(Runtime& runtime) {
    auto* last = static_cast<CoroutineBase*>(runtime.newestBorrower);
    thread_ = last && last->CanSpareThread() ? std::exchange(last->thread_, nullptr) : runtime.heap.NewThread();
    if (thread_) runtime.newestBorrower = this;
    return thread_;
  }

  // The host may know a coroutine by its thread's face, so one that has a face is kept.
  bool CanSpareThread() const { return state != State::Running && thread_->top == thread_->base && !thread_->face; }

  SCRIPTENGINE_COLD void Refuse(Runtime& runtime) const {
    const char* why = state == State::Running ? "is running" : state == State::Finished ? "has finished" : "has failed";
    runtime.Fail(Join("a coroutine that ", why, " cannot be resumed"), ErrorKind::Usage);
  }

  bool isStopped_ = false;
  Thread* thread_ = nullptr;
};

}  // namespace scriptengine::detail
