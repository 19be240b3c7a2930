// The checks of a call of the host's function that both editions make.
#pragma once

#include "daedalus/check/context.h"
#include "daedalus/runtime/result_checks.h"

namespace scriptengine::detail::daedalus {

// For a call that stands as a statement. A check that the host gave FailOn for a function's name may be of any type.
inline void DropResult(CheckContext& context, Node& call) {
  call.type = call.wanted = TypeId::Void;
  const TypedFunction* check = call.symbol && context.log ? context.unit.CheckOf(*call.symbol) : nullptr;
  const TypedFunction* typed = check ? TypedCallee(*call.symbol) : nullptr;
  if (!typed) return;
  const Type& parameter = *check->signature->parameters[0];
  const Type& result = CheckedTypeOf(*typed->signature, parameter);
  if (CheckTakes(context.unit.runtime.types, parameter, result)) return;
  context.Error(call.position, "the host's FailOn check for ", Quote(call.text), " takes ", TypeText(parameter),
                ", but the function gives ", TypeText(result));
}

// Whether the pointer fits is known only when the host binds the class, so the first such use is kept until then.
inline void NotePointerUse(Unit& unit, const Node& argument, const Type& element) {
  const Symbol* ofClass = argument.type.Class();
  if (!ofClass || IsRawInstance(element)) return;
  for (const PointerUse& known : unit.pointerUses.ValuesOf(ofClass)) {
    if (SameType(*known.element, element)) return;
  }
  unit.pointerUses.Add(ofClass, PointerUse{&unit.runtime.types.Own(element), argument.position});
}

}  // namespace scriptengine::detail::daedalus
