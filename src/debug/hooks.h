// The functions that monitored code calls as it runs.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "debug/session.h"

namespace scriptengine::detail::debug {

// Gives the address of the new frame's slots.
inline Slot* EnterFunction(Session& session, const FunctionInfo& function) {
  return session.stack.Push(function).slots.data();
}
inline void LeaveFunction(Session& session) { session.stack.Pop(); }

// The same while profiling. A task has been called if it stands at its start.
inline Slot* EnterProfiled(Session& session, const FunctionInfo& function) {
  const bool isTask = function.symbol && function.symbol->isTask;
  session.profiler.Enter(function.profileNumber, !isTask || session.stack.runs.back().taskFrame->Number() == 0);
  return EnterFunction(session, function);
}
inline void LeaveProfiled(Session& session) {
  session.profiler.Leave();
  session.stack.Pop();
}

inline void EnterHost(Session& session, std::size_t profileNumber) { session.profiler.Enter(profileNumber, true); }
inline void LeaveHost(Session& session) { session.profiler.Leave(); }

// Daedalus calls this only if the probe is armed.
inline void ReachStatement(Session& session, Probe& probe, Position position) {
  CallStack& stack = session.stack;
  FunctionInfo* const runningLeaf = stack.runningLeaf;
  FunctionInfo* leaf = stack.PushLeaf();
  stack.Top().SetPosition(position);
  session.AtStatement(probe);
  if (!leaf) return;
  std::copy_n(stack.Top().slots.begin(), leaf->leafSlots.size(), leaf->leafSlots.begin());
  stack.Pop();
  stack.runningLeaf = runningLeaf;
}

inline void ReachCall(Session& session, Probe& probe, Position position) {
  ++probe.count;
  session.stack.Top().SetPosition(position);
  if (probe.isArmed.load(std::memory_order_relaxed) != 0) session.AtStatement(probe);
}

// A call of a label only jumps to it, and shows in the run's depth. Any other way there replaces the innermost call.
inline void ReachLabel(Session& session, const FunctionInfo& label) {
  const LiveRun& run = session.stack.runs.back();
  const bool profiles = label.program->runtime.options.profile;
  const auto calls = static_cast<std::size_t>(run.activation->depth - run.labelDepth);
  if (session.stack.Size() - run.firstFrame > calls) (profiles ? LeaveProfiled : LeaveFunction)(session);
  (profiles ? EnterProfiled : EnterFunction)(session, label);
}

}  // namespace scriptengine::detail::debug
