// The state that running code shares with its engine. A failure is never thrown: it is left pending here, each frame
// on the way out adds itself to the backtrace, and the entry from the host takes it.
#pragma once

#include <atomic>
#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "binding/host_types.h"
#include "binding/named_types.h"
#include "runtime/monitor.h"
#include "runtime/pointees.h"
#include "runtime/root_stack.h"
#include "runtime/run_state.h"
#include "runtime/value_frames.h"
#include "support/memory.h"
#include "support/options.h"
#include "support/reporter.h"
#include "support/sources.h"
#include "support/vector.h"
#include "values/heap.h"
#include "values/native.h"
#include "values/thread.h"

namespace scriptengine::detail {

// What each kind of Native is, in Native::role.
enum class Role : std::uint8_t {
  Other,
  TypedFunction,
  StackOnlyFunction,  // A Daedalus function that has no C++ signature.
  EntryPoint,
  Builtin,
  Variable,
  Coroutine,
  Folder,
  Overloads,
  Identities,
};

inline Role RoleOf(const Value& value) {
  const Native* native = AsNative(value);
  return native ? static_cast<Role>(native->role) : Role::Other;
}

// For a message about running out of native stack. It names the thread's own, if that may be what has run out.
SCRIPTENGINE_COLD inline std::string NativeStackText(std::size_t allowance) {
  const ThreadStack stack = ThreadStack::Current();
  const bool nearEnd = StackAddress() - stack.low < stack.reserve + stack.reserve / 2;
  return Join("the native stack (limits.nativeStackBytes is ", allowance,
              nearEnd ? Join(", and the thread has ", stack.high - stack.low, " in all") : "", ")");
}

SCRIPTENGINE_COLD inline BacktraceFrame FrameAt(const Sources& sources, std::string_view function, Position position) {
  return {std::string(function), std::string(sources.FileAt(position).name), sources.LineAt(position)};
}

// Undoes something if the run fails before the script pops it again.
struct Cleanup {
  void (*undo)(Runtime& runtime, void* subject);
  void* subject;
};

class Runtime final : public Native {
 public:
  Runtime(Heap& owner, RunState& words, const Options& settings)
      : heap(owner),
        state(words),
        options(settings),
        types(owner.GetMemory()),
        pointees(owner),
        roots(owner.GetMemory()),
        cleanups(owner.GetMemory()),
        anchors(owner.GetMemory()) {
    state.depthLeft = options.limits.callDepth;
    state.budget =
        static_cast<std::int64_t>(std::min<std::uint64_t>(options.budget, std::numeric_limits<std::int64_t>::max()));
    state.stackBytes = options.limits.nativeStackBytes;
  }

  SCRIPTENGINE_COLD ~Runtime() override {
    if (callbacks.release) callbacks.release(callbacks.first);
  }

  static Runtime& Of(Heap& heap) { return *static_cast<Runtime*>(heap.owner); }

  SCRIPTENGINE_COLD void Trace(Heap&) override {
    heap.Mark(firstThread);
    heap.Mark(fresh);
    heap.Mark(growingFor_);
    heap.Mark(spellings);
    heap.Mark(hostObjects);
    heap.Mark(descriptions);
    if (monitor) CallVirtual(&Monitor::Trace, *monitor, heap);
    valueFrames.Trace(heap, state.scope == nullptr);
    roots.Trace(heap);
    pointees.MarkThrough(state.last);
    pointees.MarkWhatTheHostHolds();
    if (cleanups.empty()) cleanups = Vector<Cleanup>(heap.GetMemory());  // A deep recursion may have left it large.
    for (Object* anchor : anchors) heap.Mark(anchor);
    for (const RunLink* entry = state.scope; entry; entry = entry->outer) {
      heap.Mark(entry->code);
      heap.Mark(entry->owner);
      if (entry->outer) pointees.MarkThrough(entry->found.last);
    }
  }
  void ForgetUnreached(Heap&) override {
    pointees.ForgetUnreached();
    if (monitor) CallVirtual(&Monitor::ForgetUnreached, *monitor, heap);
    if (newestBorrower && !heap.IsReached(newestBorrower)) newestBorrower = nullptr;
  }

  // The first failure stands. A C function's own error (values/stack_calls.h) is kept apart from this on purpose: a
  // host function whose callback has failed must still be able to store through the stack, for instance to clean up.
  SCRIPTENGINE_COLD void Fail(Failure failure) {
    if (!std::exchange(state.failed, true)) failure_ = std::move(failure);
  }
  SCRIPTENGINE_COLD void Fail(std::string message, ErrorKind kind = ErrorKind::Runtime) {
    Fail(detail::Fail(kind, std::move(message)));
  }
  SCRIPTENGINE_COLD void OutOfMemory() { Fail(heap.GetMemory().Exhausted()); }

  // Runs the body, and makes a failure of anything that it throws.
  template <class Body>
  SCRIPTENGINE_ALWAYS_INLINE void Guarding(Body&& body) {
#if SCRIPTENGINE_EXCEPTIONS
    try {
      body();
    } catch (...) {
      FailWithException();
    }
#else
    body();
#endif
  }
#if SCRIPTENGINE_EXCEPTIONS
  // For the one that is being handled.
  SCRIPTENGINE_COLD void FailWithException() { Fail(FailureOfException()); }
#endif

  // For a failure that the host's code was given no way to pass on. It fails the script or the C function that is
  // waiting for that code, if there is one, and until then whatever else that code asks of the runtime.
  SCRIPTENGINE_COLD void FailCallerOfHost(Failure failure) {
    const RunLink* scope = state.scope;
    const std::uintptr_t stackFunction = heap.calls.InnermostFrame();
    if (stackFunction != 0 && (!scope || stackFunction < scope->frame)) return heap.calls.Record(failure);
    if (!scope || state.failed) return;
    doomed_ = scope;
    Fail(std::move(failure));
    // The stack grows downwards, so the frames of the innermost run lie below its entry.
    if (state.uncheckedCaller != 0 && state.uncheckedCaller < scope->frame) divertReturn(state.uncheckedCaller);
  }

  // The run has ended, so its failure is now an ordinary pending one.
  void EndFailedRun(const RunLink& link) {
    if (doomed_ == &link) doomed_ = nullptr;
  }

  SCRIPTENGINE_COLD void Raise(Trap trap, std::int32_t index = 0, std::int32_t size = 0) {
    const Limits& limits = options.limits;
    switch (trap) {
      case Trap::StackLimit:
        if (Interrupted()) return Fail("the run was interrupted", ErrorKind::Interrupted);
        return Fail(Join("calls nest too deeply for ", NativeStackText(limits.nativeStackBytes)), ErrorKind::Limit);
      case Trap::Budget:
        return Fail(Join("the run used up its budget of ", options.budget, " backward jumps and calls"),
                    ErrorKind::Budget);
      case Trap::CallDepth:
        return Fail(Join("calls nest too deeply (limits.callDepth is ", limits.callDepth, ")"), ErrorKind::Limit);
      case Trap::DivisionByZero: return Fail("division by zero");
      case Trap::IndexOutOfRange: return Fail(Join("index ", index, " is out of range for an array of ", size));
    }
  }

  bool Interrupted() const { return state.stackLimit.load(std::memory_order_relaxed) == RunState::kInterrupted; }

  // Spends one backward jump or script call. False if that ends the run.
  bool Poll() {
    if (SCRIPTENGINE_UNLIKELY(Interrupted())) {
      Raise(Trap::StackLimit);
      return false;
    }
    if (SCRIPTENGINE_UNLIKELY(options.budget != 0) && --state.budgetLeft < 0) {
      Raise(Trap::Budget);
      return false;
    }
    return true;
  }

  // Adds a call to the pending failure's backtrace, innermost first.
  SCRIPTENGINE_COLD void AddFrame(const Sources& sources, std::string_view function, Position position) {
    if (position != kNowhere && (!doomed_ || doomed_ == state.scope)) frames_.push_back({&sources, function, position});
  }

  // Where the pending failure has happened, as long as it has not left that run. Otherwise kNowhere.
  Position PlaceOfNewFailure() const {
    return frames_.empty() || !DiagnosticOf(*failure_).backtrace.empty() ? kNowhere : frames_[0].position;
  }

  // Turns the frames into text. Their programs must still be alive, so each RunScope does this as it ends.
  SCRIPTENGINE_COLD void SettleFrames() {
    Diagnostic& diagnostic = DiagnosticOf(*failure_);
    std::vector<BacktraceFrame>& trace = diagnostic.backtrace;
    if (diagnostic.line == 0 && !frames_.empty()) frames_[0].sources->Locate(diagnostic, frames_[0].position);
    for (std::size_t index = 0; index < frames_.size(); ++index) {
      if (trace.size() >= kFramesAtEachEnd && frames_.size() - index > kFramesAtEachEnd) {
        ++trace[kFramesAtEachEnd - 1].omittedAfter;
        continue;
      }
      const Frame& frame = frames_[index];
      trace.push_back(FrameAt(*frame.sources, frame.function, frame.position));
      if (trace.size() > 2 * kFramesAtEachEnd) {
        trace.erase(trace.begin() + kFramesAtEachEnd);
        ++trace[kFramesAtEachEnd - 1].omittedAfter;
      }
    }
    frames_ = {};
  }

  // Ends the pending failure and gives it, not yet reported.
  SCRIPTENGINE_COLD Failure TakeFailure() {
    if (doomed_) return *failure_;
    SettleFrames();
    state.failed = false;
    return *std::exchange(failure_, std::nullopt);
  }

  // Puts a value on the running thread, where the collector sees it.
  bool Push(const Value& value) {
    if (SCRIPTENGINE_UNLIKELY(thread->top == thread->limit) && !Grow(value)) return false;
    *thread->top++ = value;
    return true;
  }
  void Drop(std::size_t count) { thread->top -= count; }

  // Null, with the failure pending, if there is no memory. The string is safe until the next one is made.
  SCRIPTENGINE_NOINLINE String* NewText(std::string_view text) {
    heap.StepWithoutFinalizers();
    String* string = heap.Intern(text);
    if (!string) {
      OutOfMemory();
      return nullptr;
    }
    fresh = Value::Of(Tag::String, string);
    return string;
  }

  Heap& heap;
  RunState& state;
  const Options& options;
  HostTypes types;
  NamedTypes names;
  Pointees pointees;
  RootStack roots;
  ValueFrames valueFrames;
  Thread* thread = nullptr;          // Holds the temporaries of the run or coroutine in progress.
  Thread* firstThread = nullptr;     // That of the runs outside any coroutine. The engine sets both.
  Native* newestBorrower = nullptr;  // The coroutine that last needed a thread. The next may take that from it.
  Value fresh;                       // The newest string or object that a host function returned.
  // Where the host function that is about to be called is to put its result, a struct. If null, it goes to the heap.
  void* structResult = nullptr;
  const RunningCoroutine* running = nullptr;      // The innermost.
  std::int64_t lastSequenceId = 0;                // Of a coroutine. They count down, since those of tasks count up.
  std::shared_ptr<const std::string> sharedText;  // The newest that a Result owns. See OwningResult.
  Native* spellings = nullptr;    // The index by which Daedalus finds a registered name in any letter case.
  Native* hostObjects = nullptr;  // See HostObjects::Of.
  Table* descriptions = nullptr;  // See runtime/descriptions.h.
  Monitor* monitor = nullptr;     // Only if the options ask for the debugger, the profiler or coverage.
  const VariadicCompiler* variadicCompiler = nullptr;     // Set once some function is variadic.
  void (*divertReturn)(std::uintptr_t caller) = nullptr;  // Makes the call of RunState::uncheckedCaller end its run.
  bool sharesBuffers = false;   // A script has given a buffer a name that other scripts can use.
  bool lastsUntilExit = false;  // It belongs to the global engine.
  // The C addresses that this engine has taken. See runtime/callback_pool.h.
  struct {
    CallbackSlot* first = nullptr;
    void (*release)(CallbackSlot* first) = nullptr;
    std::atomic<std::uintptr_t> enteredAt{0};  // Where on the native stack one has been called outside any run, or 0.
  } callbacks;
  Vector<Cleanup> cleanups;
  Vector<Object*> anchors;  // What the engine and its back end keep for good.

 private:
  static constexpr std::size_t kFramesAtEachEnd = 10;

  struct Frame {
    const Sources* sources;
    std::string_view function;
    Position position;
  };

  SCRIPTENGINE_NOINLINE bool Grow(const Value& pending) {
    growingFor_ = pending;
    const bool grown = heap.Reserve(*thread, 1);
    growingFor_ = {};
    if (!grown) OutOfMemory();
    return grown;
  }

  std::optional<Failure> failure_;
  const RunLink* doomed_ = nullptr;  // The run that FailCallerOfHost has failed, until it ends.
  UncountedVector<Frame> frames_;
  Value growingFor_;
};

}  // namespace scriptengine::detail
