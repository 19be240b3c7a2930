// Which results can go to a check that the host has given with FailOn.
#pragma once

#include "binding/host_types.h"

namespace scriptengine::detail::daedalus {

// The type in which a result goes to a check with that parameter. A reference to a number, a pointer or a string gives
// its value, unless the check takes an address too.
inline const Type& CheckedTypeOf(const Signature& function, const Type& parameter) {
  const Type& result = *function.result;
  return RefersToValue(result) && parameter.kind != TypeKind::Reference ? *result.element : result;
}

inline bool CheckTakes(const HostTypes& types, const Type& parameter, const Type& result) {
  if (result.container) return false;
  if (result.kind == TypeKind::Number) {
    return parameter.kind == TypeKind::Number && (IsFloat(parameter.scalar) || !IsFloat(result.scalar));
  }
  if (result.IsString()) return parameter.IsString() || (parameter.IsCharPointer() && parameter.toConst);
  if (parameter.IsString()) return result.IsCharPointer();
  if (!parameter.IsAddress() && parameter.kind != TypeKind::Object) return false;
  if (parameter.IsAddress() && result.toConst && !parameter.toConst) return false;
  const Type& given = result.IsAddress() ? *result.element : result;
  return types.Converts(given, parameter.IsAddress() ? *parameter.element : parameter);
}

}  // namespace scriptengine::detail::daedalus
