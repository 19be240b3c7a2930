// Several typed functions under one name. A compiler chooses among them by the types of a call's arguments, and a call
// through the stack by its values. A set never changes once it has a name, so compiled code may rely on it.
#pragma once

#include <string>

#include "binding/overload_rules.h"
#include "runtime/convert.h"
#include "runtime/typed_function.h"
#include "support/optional.h"

namespace scriptengine::detail {

class Overloads final : public Native {
 public:
  Overloads(Runtime& runtime, CodeAddress chooser)
      : functions(runtime.heap.GetMemory()), sequenceChooser(chooser), runtime_(runtime) {
    role = static_cast<std::uint8_t>(Role::Overloads);
  }

  void Trace(Heap& heap) override {
    for (TypedFunction* function : functions) heap.Mark(function);
  }

  int Call(Stack& stack) override {
    Choice<TypedFunction*> choice;
    for (TypedFunction* function : functions) choice.Consider(function, CostOf(stack, *function->signature));
    if (TypedFunction* best = choice.Best()) return CallVirtual(&Native::Call, *best, stack);
    std::string given;
    for (int index = 1; index <= stack.GetTop(); ++index) {
      given += Join(index > 1 ? ", " : "", ValueText(runtime_, StackAccess::At(stack, index)));
    }
    return StackAccess::Raise(stack, Fail(ErrorKind::Runtime, Refusal(choice, "overload", given)));
  }

  SCRIPTENGINE_COLD std::string Refusal(const Choice<TypedFunction*>& choice, std::string_view name,
                                        std::string_view given) const {
    std::string refusal = choice.Refusal(name, given);
    for (const TypedFunction* function : functions) AddCandidate(refusal, name, *function->signature);
    return refusal;
  }

  Vector<TypedFunction*> functions;
  // It is reached through this pointer, so that a host without overloads does not compile it. See
  // sequence/overload_choice.h.
  CodeAddress sequenceChooser;

 private:
  Optional<Cost> CostOf(Stack& stack, const Signature& signature) const {
    const std::size_t count = ArgumentCount(stack, signature.variadic ? kMostSlots : signature.count);
    if (count < signature.count || (count > signature.count && !signature.variadic)) return {};
    Cost cost = signature.variadic ? kLastResort : Cost();
    for (std::size_t index = 0; index < signature.count; ++index) {
      const Value value = StackAccess::At(stack, static_cast<int>(index) + 1);
      const Type& to = *signature.parameters[index];
      Slot slots[2];
      if (!FromValue(runtime_, value, to, Rules::Stack, slots)) return {};
      cost += CostOf(value, to);
    }
    return cost;
  }

  // For a value that fits.
  Cost CostOf(const Value& value, const Type& to) const {
    if (IsNumeric(value))
      return to.kind == TypeKind::Number ? NumberCost(NaturalScalar(value), to.scalar) : kLastResort;
    if (value.tag == Tag::String) return to.IsString() || to.IsCharPointer() ? TextCost(to) : kLastResort;
    const Optional<HostLocation> place = HostLocationOf(runtime_, value);
    if (!place) return {};
    return ObjectCost(runtime_.types, *place->layout.type, to.IsAddress() ? *to.element : to,
                      to.toConst && !place->readOnly);
  }

  Runtime& runtime_;
};

inline Overloads* AsOverloads(const Value& value) {
  return RoleOf(value) == Role::Overloads ? static_cast<Overloads*>(AsNative(value)) : nullptr;
}

}  // namespace scriptengine::detail
