// The alias classes of Daedalus, by which the optimiser knows that a store leaves other memory as it is. Things that
// differ may share a class, which only costs a load. What has no class here may be anything: the values of the host's
// types, which are copied in words, and the frames of tasks.
#pragma once

#include <cstddef>
#include <cstdint>

#include "daedalus/runtime/state.h"
#include "ir/ir.h"

namespace scriptengine::detail::daedalus {

// The engine's own part of a record, a list, a map or a function value.
inline AliasClass AliasOfHeader(std::int32_t offset) { return static_cast<AliasClass>(16 + offset / 4 % 32); }

inline AliasClass AliasOfItem(DataType type) {
  return type == TypeId::Value ? kAnyMemory : static_cast<AliasClass>(2 + static_cast<int>(ScalarFor(type)) % 14);
}

// The host's structs may lie inside each other, so all that may be bound is of one class.
inline AliasClass AliasOfMember(const State& state, const Symbol& member) {
  if (member.type.Element() == TypeId::Value) return kAnyMemory;
  if (state.bindings.MayBeBound(ShapeOf(*member.parent))) return kHostMemory;
  return static_cast<AliasClass>(48 + static_cast<std::uint32_t>(member.number) % 80);
}

inline AliasClass AliasOfVariable(const Symbol& variable) {
  if (variable.type.Element() == TypeId::Value) return kAnyMemory;
  return variable.external ? kHostMemory : static_cast<AliasClass>(128 + ToSlot(variable.object) / 8 % 127);
}

}  // namespace scriptengine::detail::daedalus
