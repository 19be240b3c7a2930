// Gives out the trampolines of one signature to the functions of all engines, and serves the calls that C makes of
// them. A trampoline is its function's until the engine closes, and is then the last to be given out again.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <utility>

#include "runtime/callbacks.h"
#include "runtime/run_scope.h"
#include "support/native_stack.h"

namespace scriptengine::detail {

struct CallbackSlot {
  std::atomic<Runtime*> owner{nullptr};
  std::atomic<TypedFunction*> function{nullptr};
  std::atomic<std::uint32_t> releasedAt{0};  // By the pool's count of releases; 0 if it has never been used.
  CallbackPool* pool = nullptr;
  CallbackSlot* next = nullptr;  // Of the same owner.
};

// It is never freed, since C may call at any time. It is not a static object, since an engine may outlive the library
// that holds the trampolines.
struct CallbackPool {
  static CallbackPool& Of(const Trampolines& trampolines) {
    CallbackPool* pool = trampolines.pool->load();
    if (pool) return *pool;
    auto* made = new CallbackPool();
    for (CallbackSlot& slot : made->slots) slot.pool = made;
    if (trampolines.pool->compare_exchange_strong(pool, made)) return *made;
    delete made;  // Another thread was first.
    return *pool;
  }

  static void Release(CallbackSlot* slot) {
    while (slot) {
      CallbackSlot& released = *std::exchange(slot, slot->next);
      released.function = nullptr;
      released.releasedAt = ++released.pool->releases;
      released.owner = nullptr;
    }
  }

  CallbackSlot* Find(const Runtime& runtime, const TypedFunction& function) {
    const TypedFunction::Origin wanted = function.GetOrigin();
    for (CallbackSlot& slot : slots) {
      if (slot.owner != &runtime) continue;
      const TypedFunction::Origin origin = slot.function.load()->GetOrigin();
      if (origin.owner == wanted.owner && origin.name == wanted.name) return &slot;
    }
    return nullptr;
  }

  // Takes the slot that has been free for longest. Null if none is free.
  CallbackSlot* Take(Runtime& runtime, TypedFunction& function) {
    for (;;) {
      CallbackSlot* oldest = nullptr;
      for (CallbackSlot& slot : slots) {
        if (!slot.owner && (!oldest || slot.releasedAt < oldest->releasedAt)) oldest = &slot;
      }
      if (!oldest) return nullptr;
      // An engine on another thread may have been quicker.
      if (Runtime* nobody = nullptr; !oldest->owner.compare_exchange_strong(nobody, &runtime)) continue;
      oldest->function = &function;
      oldest->next = std::exchange(runtime.callbacks.first, oldest);
      runtime.callbacks.release = &Release;
      return oldest;
    }
  }

  CallbackSlot slots[kCallbacksPerSignature];
  std::atomic<std::uint32_t> releases{0};
};

SCRIPTENGINE_API Result<CodeAddress> BindTrampoline(Runtime& runtime, TypedFunction& function, const Signature& code) {
  CallbackPool& pool = CallbackPool::Of(*code.trampolines);
  const CallbackSlot* slot = pool.Find(runtime, function);
  if (!slot) {
    runtime.anchors.push_back(&function);  // First, since it may throw.
    if (!(slot = pool.Take(runtime, function))) {
      runtime.anchors.pop_back();
      return Fail(ErrorKind::Limit, Join("too many callbacks of the type ", SignatureText("(*)", code),
                                         ": all open engines together can have ", kCallbacksPerSignature));
    }
  }
  return code.trampolines->addressOf(static_cast<std::size_t>(slot - pool.slots));
}

SCRIPTENGINE_API Result<CodeAddress> CallbackForHost(const Handle& function, const Signature& code) {
  if (!function.Owner()) return function.WhyEmpty();
  Runtime& runtime = RuntimeOf(function);
  const Reporter& reporter = runtime.heap.GetReporter();
  if (runtime.heap.GetMemory().InAllocator()) return reporter.Report(Fail(ErrorKind::Usage, kInAllocator));
  return reporter.ReportingNoMemory([&]() -> Result<CodeAddress> {
    Result<CodeAddress> address = CallbackAddress(runtime, *function.As<TypedFunction>(), code);
    return address ? address : reporter.Report(address.Propagate());
  });
}

// Decides whether a call from C may enter the engine, and keeps the calls of other threads out while it exists. While
// another thread runs a script, it reads nothing of the engine's but one atomic word.
class CallbackAdmission {
 public:
  explicit CallbackAdmission(Runtime& runtime) : enteredAt_(runtime.callbacks.enteredAt) {
    if (const std::uintptr_t run = runtime.state.runningAt.load(std::memory_order_acquire)) {
      admitted_ = IsOnThisStack(run);
      return;
    }
    std::uintptr_t earlier = 0;
    entered_ = enteredAt_.compare_exchange_strong(earlier, StackAddress());
    if (!entered_ && !IsOnThisStack(earlier)) return;
    const std::uintptr_t stackFunction = runtime.heap.calls.InnermostFrame();
    admitted_ = stackFunction == 0 || IsOnThisStack(stackFunction);
  }
  CallbackAdmission(const CallbackAdmission&) = delete;
  CallbackAdmission& operator=(const CallbackAdmission&) = delete;
  ~CallbackAdmission() {
    if (entered_) enteredAt_.store(0, std::memory_order_release);
  }

  explicit operator bool() const { return admitted_; }

 private:
  // A fibre's stack lies outside its thread's, so there the frames have to be walked.
  static bool IsOnThisStack(std::uintptr_t frame) {
    const ThreadStack stack = ThreadStack::Current();
    const std::uintptr_t here = StackAddress();
    return stack.Holds(here) ? stack.Holds(frame) : NestingCheck().IsInside(here, frame);
  }

  std::atomic<std::uintptr_t>& enteredAt_;
  bool entered_ = false;
  bool admitted_ = false;
};

SCRIPTENGINE_API void CallFromC(CallbackPool& pool, std::size_t number, const Slot* arguments, void* result) {
  const CallbackSlot& slot = pool.slots[number];
  Runtime* runtime = slot.owner.load(std::memory_order_acquire);
  if (!runtime) return;
  const CallbackAdmission admission(*runtime);
  // A closing heap has no owner, and may have freed the function. After a failure, a library goes on calling.
  if (!admission || !runtime->heap.owner || runtime->state.failed || runtime->heap.calls.Failing()) return;
  const TypedFunction* function = slot.function.load(std::memory_order_acquire);
  if (!function || runtime->heap.GetMemory().InAllocator()) return;
  Catching(
      [&] {
        const CallOutcome outcome = function->fromHost(*function, arguments);
        if (outcome.fault) return runtime->FailCallerOfHost(Access::OwnerOf(outcome.fault));
        const Type& type = *function->signature->result;
        if (type.kind == TypeKind::Object) {
          std::memcpy(result, ReturnedObject(outcome.value), type.size);
        } else if (type.kind != TypeKind::Void) {
          *static_cast<Slot*>(result) = outcome.value;
        }
      },
      [&](Failure failure) { runtime->FailCallerOfHost(runtime->heap.GetReporter().Report(std::move(failure))); });
}

}  // namespace scriptengine::detail
