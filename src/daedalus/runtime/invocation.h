// One entry into a module's code from outside it, as when the host calls a function or creates an instance. It keeps
// its compile alive, and at its end undoes what failed code could not. A failure is left pending.
#pragma once

#include <cstddef>
#include <cstdint>

#include "daedalus/runtime/unit.h"
#include "runtime/run_scope.h"

namespace scriptengine::detail::daedalus {

class Invocation {
 public:
  SCRIPTENGINE_ALWAYS_INLINE explicit Invocation(Unit& unit, std::uintptr_t here = StackAddress())
      : unit_(unit),
        link_(&unit, nullptr, &unit.state),
        scope_(unit.runtime, link_, here),
        roots_(unit.runtime.roots.Depth()) {}
  Invocation(const Invocation&) = delete;
  Invocation& operator=(const Invocation&) = delete;
  SCRIPTENGINE_ALWAYS_INLINE ~Invocation() { unit_.runtime.roots.SetDepth(roots_); }

  // False once it has failed.
  explicit operator bool() const { return static_cast<bool>(scope_); }

  // Keeps a string or reference alive until the end.
  void Hold(DataType type, Slot value) {
    if (IsCollected(type)) unit_.runtime.roots.Push(FromSlot<Object*>(value));
  }

  SCRIPTENGINE_ALWAYS_INLINE Slot Execute(Code& code, const Slot* arguments) {
    const Slot result = unit_.executor.Run(code, arguments);
    if (SCRIPTENGINE_UNLIKELY(!scope_ || unit_.hasWarnings)) Conclude(code, result);
    return result;
  }

  // Whether any code of the module is running, however far out.
  static bool InProgress(const State& state) {
    const RunLink* scope = state.runtime.state.scope;
    while (scope && scope->context != &state) scope = scope->outer;
    return scope != nullptr;
  }

 private:
  SCRIPTENGINE_COLD void Conclude(const Code& code, Slot result) {
    if (scope_ && code.symbol->kind == Kind::Function && !code.hostSignature) Hold(code.symbol->type, result);
    unit_.EndRun(link_);
  }

  Unit& unit_;
  RunLink link_;
  RunScope scope_;
  std::size_t roots_;
};

}  // namespace scriptengine::detail::daedalus
