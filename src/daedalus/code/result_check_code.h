// The code that gives a result which a script ignores to the check that the host has set with FailOn.
#pragma once

#include "daedalus/code/emitter.h"
#include "daedalus/runtime/result_checks.h"

namespace scriptengine::detail::daedalus {

// For the result that is on top of the value stack. It stays there.
inline void CheckResultOnStack(Emitter& code, const Symbol& function) {
  const TypedFunction& check = *code.unit.CheckOf(function);
  const Type& parameter = *check.signature->parameters[0];
  const String& what = code.Literal(Join("the host's FailOn check for ", Quote(function.Name())));
  const Operand slot = code.values.Read(0, parameter, what.Chars());
  if (parameter.IsString()) {
    code.CallHost(check, {slot, code.values.ReadLength()});
  } else {
    code.CallHost(check, {slot});
  }
}

// For the result of a typed function. The usual error code needs no conversion, and any other is converted on the
// stack.
inline void CheckResult(Emitter& code, const Symbol& function, const Signature& signature, Operand result) {
  const TypedFunction& check = *code.unit.CheckOf(function);
  const Type& parameter = *check.signature->parameters[0];
  const Type& type = CheckedTypeOf(signature, parameter);
  if (&type != signature.result) {
    result = type.IsString() ? code.CallHelper<StringAt>(Constant(&code.runtime), Constant(&type), result)
                             : code.Load(type.scalar, {result});
  }
  if (type.kind <= TypeKind::Reference && SameType(type, parameter)) {
    code.CallHost(check, {result});
    return;
  }
  code.values.Push(type, result);
  CheckResultOnStack(code, function);
  code.values.Drop(1);
}

}  // namespace scriptengine::detail::daedalus
