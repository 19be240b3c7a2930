// A function with a C++ signature as a value: a registered host function, a script's label or a Daedalus function.
#pragma once

#include <cstddef>
#include <string_view>

#include "runtime/runtime.h"

namespace scriptengine::detail {

SCRIPTENGINE_COLD inline Fault* ReportPending(Runtime& runtime) {
  return CopyFault(*Access::FaultOf(runtime.heap.GetReporter().Report(runtime.TakeFailure())));
}

SCRIPTENGINE_ALWAYS_INLINE CallOutcome OutcomeOfCall(Runtime& runtime, Slot result) {
  return {result, SCRIPTENGINE_UNLIKELY(runtime.state.failed) ? ReportPending(runtime) : nullptr};
}

CallOutcome CallFromHost(const Callee& callee, const Slot* arguments);

class TypedFunction : public Native, public Callee {
 public:
  TypedFunction(const Callee& callee, Runtime& owner) : Callee(callee) {
    runtime = &owner;
    fromHost = &CallFromHost;
    role = static_cast<std::uint8_t>(Role::TypedFunction);
  }

  // Converts the arguments on the stack, each checked, and pushes the result.
  SCRIPTENGINE_API int Call(Stack& stack) override;

  // Two objects with the same origin stand for one function, for instance before and after a reload, and share a C
  // address.
  struct Origin {
    const void* owner;
    const void* name;
  };
  virtual Origin GetOrigin() const { return {this, nullptr}; }

  // What stands for this function where it is called with the slots of that signature, or null if it does not fit. It
  // may be a new object, which nothing keeps alive.
  virtual TypedFunction* CallableAs(const Signature& wanted) { return SameSlots(*signature, wanted) ? this : nullptr; }

  Value AsValue() { return Value::Of(Tag::Function, this); }

  // Whether `address` is the function itself, fit to hand to C.
  bool IsPlainCode() const { return address && !closure && !entersScript; }
};

inline TypedFunction* AsTypedFunction(const Value& value) {
  const Role role = RoleOf(value);
  return role == Role::TypedFunction || role == Role::EntryPoint ? static_cast<TypedFunction*>(AsNative(value))
                                                                 : nullptr;
}

}  // namespace scriptengine::detail
