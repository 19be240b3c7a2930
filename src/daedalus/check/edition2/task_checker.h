// Says which calls wait, and checks that only a task makes them, and what `start` is given.
#pragma once

#include <utility>

#include "daedalus/check/edition2/context.h"
#include "daedalus/symbols/library.h"
#include "support/optional.h"

namespace scriptengine::detail::daedalus::edition2 {

// For a checked node in a task. Empty if it is no call that waits. Any sequence script may turn out to.
inline Optional<WaitKind> WaitKindOf(const Node& node) {
  if (node.form == Form::Library) {
    const auto id = FromSlot<LibraryId>(node.bits);
    if (id != LibraryId::Wait && id != LibraryId::Yield) return {};
    return node.first && node.first->wanted == TypeId::Task ? WaitKind::Task : WaitKind::Time;
  }
  if (!IsCall(node) || !node.symbol) return {};
  const Symbol& function = *node.symbol;
  if (!function.external) return function.isTask ? Optional(WaitKind::Call) : std::nullopt;
  if (RoleOf(HostValueOf(function)) == Role::EntryPoint) return WaitKind::Sequence;
  return ReturnsPause(function) ? Optional(WaitKind::Pause) : std::nullopt;
}

inline void RequireTaskIfWaiting(Context& context, Node& call) {
  if (&call == context.started || (context.owner && context.owner->isTask)) return;
  const Optional<WaitKind> kind = WaitKindOf(call);
  const bool isTask = IsCall(call) && call.symbol && call.symbol->isTask;
  if (!isTask && (!kind || kind == WaitKind::Sequence)) return;
  const bool isInFunction = context.owner && context.owner->kind == Kind::Function;
  const std::string declare = isInFunction
                                  ? Join("declare ", Quote(context.owner->Name()), " with 'task' in place of 'func'")
                                  : "move this into a 'task'";
  call.type = context.Error(call.position, Quote(call.text),
                            kind == WaitKind::Call    ? " is a task"
                            : kind == WaitKind::Pause ? " returns a Pause"
                                                      : " waits",
                            ", and only a task can wait; ", declare,
                            kind == WaitKind::Call ? Join(", or write 'start ", call.text, "(...)' to run it alongside")
                                                   : ", and 'start' that");
}

inline void CheckStart(Context& context, Node& start) {
  Node& call = *start.first;
  const Node* const outer = std::exchange(context.started, &call);
  context.Check(call);
  context.started = outer;
  start.text = call.text;
  if (call.type == TypeId::Error) return;
  if (WaitKindOf(call) == WaitKind::Call) {
    start.type = TypeId::Task;
  } else if (IsCall(call) && call.symbol && !call.symbol->external) {
    context.Error(call.position, Quote(call.text), " is a 'func'; declare it with 'task', or call it without 'start'");
  } else {
    context.Error(call.position, "'start' takes the call of one of the program's tasks, as in 'start Patrol(guard)'");
  }
}

}  // namespace scriptengine::detail::daedalus::edition2
