// Finds the frames of machine code that are live while a host function runs. A call of the host stores nothing about
// where it is, and the host's own code may have no frame pointers. So the system's unwinder, which has been told of all
// generated code, walks the native stack, and each return address is looked up in the engine's code map.
#pragma once

#include <cstdint>

#include "jit/helpers.h"
#include "jit/unwind_record.h"

#if defined(__GNUC__) && !defined(__arm__) && !defined(__USING_SJLJ_EXCEPTIONS__)
#include <unwind.h>
#define SCRIPTENGINE_HAS_UNWINDER
#endif

namespace scriptengine::detail::jit {

class FrameWalk {
 public:
  FrameWalk(const CodeMap& map, const RunLink* innermost, FrameVisitor& visitor)
      : map_(map), run_(innermost), visitor_(visitor) {}

  // Only where kExceptionsUnwind.
  SCRIPTENGINE_COLD void ByUnwinding() {
#ifdef SCRIPTENGINE_HAS_UNWINDER
    const auto step = [](_Unwind_Context* context, void* walk) {
      auto& self = *static_cast<FrameWalk*>(walk);
      self.VisitCaller(_Unwind_GetIP(context), _Unwind_GetCFA(context));
      return self.run_ ? _URC_NO_REASON : _URC_END_OF_STACK;
    };
    _Unwind_Backtrace(step, this);
#endif
  }

  // Where the unwinder cannot pass machine code, each call of the host goes through CallCatching, which notes its
  // caller.
  SCRIPTENGINE_COLD void FromCaughtCalls(const CaughtCall* call) {
    for (; call; call = call->outer) {
      Visit(call->routine, call->site, ToSlot(call->frame));
      for (const FrameRecord* frame = call->frame; VisitCaller(frame->returnAddress, ToSlot(frame));)
        frame = frame->caller;
    }
  }

 private:
  // False unless a routine made the call that returns there. `onStack` is an address near that routine's frame.
  bool VisitCaller(std::uintptr_t returnAddress, Slot onStack) {
    const CodeMap::Call call = map_.CallThatReturnsTo(returnAddress);
    Visit(call.routine, call.position, onStack);
    return call.routine != nullptr;
  }

  SCRIPTENGINE_COLD void Visit(const Routine* routine, Position site, Slot onStack) {
    // The stack grows downwards, so a run's frames lie below its entry.
    while (run_ && onStack > run_->frame) run_ = run_->outer;
    if (run_ && routine) visitor_.Visit(*run_, *routine, site);
  }

  const CodeMap& map_;
  const RunLink* run_;
  FrameVisitor& visitor_;
};

}  // namespace scriptengine::detail::jit

#undef SCRIPTENGINE_HAS_UNWINDER
