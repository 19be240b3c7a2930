// A routine's parameters, and where each lies in the block of bytes that one call of it has to itself.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "runtime/variable.h"

namespace scriptengine::detail::sequence {

// The block starts with this. The routine's own code reads it, to go round again without leaving.
struct Rounds {
  std::int32_t current;
  std::int32_t count;  // 0 unless Repeat has made the call.
};

class RoutineForm final : public Native {
 public:
  explicit RoutineForm(Memory& memory) : parameters(memory), offsets(memory), spares(memory) {}

  void Trace(Heap& heap) override {
    for (Object* spare : spares) heap.Mark(spare);
  }

  // The type must be the engine's own copy.
  void Add(const Type& type) {
    const std::size_t offset = AlignUp(size, type.kind == TypeKind::Object ? type.alignment : type.size);
    parameters.push_back(&type);
    offsets.push_back(offset);
    size = offset + type.size;
  }

  Signature GetSignature() const { return {TypeOf<void>(), parameters.data(), Count(parameters)}; }

  Vector<const Type*> parameters;
  Vector<std::size_t> offsets;
  std::size_t size = sizeof(Rounds);
  Vector<Object*> spares;  // Frames of calls that have ended, so that the next need not allocate.
};

// Whether the two are registered enums, and not the same one. A plain integer goes to and from any.
inline bool AreOtherEnums(const Runtime& runtime, const Type& left, const Type& right) {
  const NamedType* one = runtime.names.Find(left);
  const NamedType* other = one ? runtime.names.Find(right) : nullptr;
  return other && other != one;
}

SCRIPTENGINE_COLD inline std::string OtherEnumText(const Runtime& runtime, const Type& wanted, const Type& given) {
  return Join("expected a value of the enum ", Quote(runtime.names.Find(wanted)->name), ", but got one of ",
              Quote(runtime.names.Find(given)->name));
}

// Whether a routine's parameter can take what the host, or a C library that calls back, passes as `given`.
inline bool ParameterTakes(const Runtime& runtime, const Type& parameter, const Type& given) {
  if (parameter.kind == TypeKind::Number) {
    const Type& number = given.kind == TypeKind::Reference ? *given.element : given;
    return number.kind == TypeKind::Number && (IsFloat(parameter.scalar) || !IsFloat(number.scalar)) &&
           !AreOtherEnums(runtime, parameter, number);
  }
  if (parameter.kind == TypeKind::Object) {
    const Type& object = given.IsAddress() ? *given.element : given;
    return object.kind == TypeKind::Object && runtime.types.Converts(object, parameter);
  }
  if (!parameter.IsCharPointer()) return given.IsAddress();
  return given.IsString() ||
         (given.kind == TypeKind::Pointer && (IsByte(*given.element) || given.element->kind == TypeKind::Void));
}

// A plain label has no form. It ignores its arguments, and so fits any signature.
SCRIPTENGINE_COLD inline bool FormFits(const Runtime& runtime, const RoutineForm* form, const Signature& wanted) {
  if (!form) return !wanted.variadic;
  if (wanted.variadic || wanted.count != form->parameters.size()) return false;
  return std::equal(
      form->parameters.begin(), form->parameters.end(), wanted.parameters,
      [&](const Type* parameter, const Type* given) { return ParameterTakes(runtime, *parameter, *given); });
}

// "Ray(int, double)".
SCRIPTENGINE_COLD inline std::string RoutineText(std::string_view name, const RoutineForm& form) {
  return SignatureText(Escaped(name), form.GetSignature()).substr(std::string_view("void ").size());
}

}  // namespace scriptengine::detail::sequence
