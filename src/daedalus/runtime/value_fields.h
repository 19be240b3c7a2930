// What the fields that the host has registered say about one of its value types.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string>

#include "binding/arithmetic.h"
#include "binding/named_types.h"
#include "support/ranges.h"
#include "support/vector.h"

namespace scriptengine::detail::daedalus {

// Whether all that lies between and after the fields may be padding.
inline bool FieldsCover(const NamedTypes& names, const NamedType& named) {
  UncountedVector<const NamedField*> fields;
  for (const NamedField& field : named.fields) fields.push_back(&field);
  Sort(fields.begin(), fields.end(), [](const NamedField* a, const NamedField* b) { return a->offset < b->offset; });
  std::size_t end = 0;
  std::size_t count = 0;
  bool hasGap = false;
  for (const NamedField* field : fields) {
    const Type& element = Innermost(*field->type);
    const bool isStruct = element.kind == TypeKind::Object;
    const NamedType* inner = isStruct ? names.Find(element) : nullptr;
    if (field->offset > AlignUp(end, isStruct ? element.alignment : element.size)) return false;
    if (isStruct && (!inner || inner->facts.isClass || inner == &named || !FieldsCover(names, *inner))) return false;
    hasGap = hasGap || field->offset > end;
    end = std::max(end, field->offset + field->type->size);
    count += field->type->size / element.size;
  }
  if (!hasGap && end == named.type->size) return true;
  return AlignUp(end, named.type->alignment) == named.type->size && count >= named.facts.leastFields;
}

// A number or a row of numbers in a value, however deep inside it.
struct ValueLeaf {
  Slot Read(const char* value, std::size_t index) const {
    return Extended(scalar, LoadScalar(scalar, value + offset + index * SizeOf(scalar)));
  }

  std::string path;  // Such as "corners[2].x".
  Scalar scalar;     // Void for a pointer.
  std::size_t offset;
  std::size_t count;
};

inline void AddLeaves(const NamedTypes& names, const NamedType& named, const std::string& prefix, std::size_t offset,
                      UncountedVector<ValueLeaf>& leaves) {
  for (const NamedField& field : named.fields) {
    const Type& element = Innermost(*field.type);
    const std::size_t count = field.type->size / element.size;
    const NamedType* inner = element.kind == TypeKind::Object ? names.Find(element) : nullptr;
    if (!inner || inner == &named) {
      // Whether a char has a sign depends on the platform.
      const Scalar scalar = element.isCharacter                ? Scalar::U8
                            : element.kind == TypeKind::Number ? element.scalar
                                                               : Scalar::Void;
      leaves.push_back({Join(prefix, field.name), scalar, offset + field.offset, count});
      continue;
    }
    for (std::size_t index = 0; index < count; ++index) {
      const std::string path = Join(prefix, field.name, field.type == &element ? "." : Join("[", index, "]."));
      AddLeaves(names, *inner, path, offset + field.offset + index * element.size, leaves);
    }
  }
}

inline UncountedVector<ValueLeaf> LeavesOf(const NamedTypes& names, const NamedType& named) {
  UncountedVector<ValueLeaf> leaves;
  AddLeaves(names, named, "", 0, leaves);
  return leaves;
}

}  // namespace scriptengine::detail::daedalus
