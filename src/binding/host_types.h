// What one engine has learnt about the host's types: which classes derive from which, and a number for each type
// that a stack value may need to remember in its hostType.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <utility>

#include "binding/type_rules.h"
#include "support/memory.h"

namespace scriptengine::detail {

// What an address points to.
struct Pointee {
  const Type* type = TypeOf<void>();
  bool isConst = false;
};

inline Pointee PointeeOf(const Type& pointer) { return {pointer.element, pointer.toConst}; }

struct BaseClass {
  const Type* derived;
  const Type* base;
  void* (*upcast)(void*);  // Keeps null.
};

class HostTypes {
 public:
  explicit HostTypes(Memory& memory) : bases_(memory), types_(memory), numbers_(memory) {}

  void AddBase(const BaseClass& relation) {
    if (!Derives(*relation.derived, *relation.base)) bases_.push_back(relation);
  }

  // Gives `step` each registered step on the way from a class to its base, in order.
  template <class Step>
  bool WalkToBase(const Type& derived, const Type& base, Step&& step) const {
    for (const BaseClass& relation : bases_) {
      if (!SameType(*relation.base, base)) continue;
      if (SameType(*relation.derived, derived) || WalkToBase(derived, *relation.derived, step)) {
        step(relation);
        return true;
      }
    }
    return false;
  }

  bool Derives(const Type& derived, const Type& base) const {
    return WalkToBase(derived, base, [](const BaseClass&) {});
  }

  // Whether a pointer to `from` may be passed as a pointer to `to`, const aside.
  bool Converts(const Type& from, const Type& to) const {
    if (from.kind == TypeKind::Code || to.kind == TypeKind::Code) return SameType(from, to);
    if (from.kind == TypeKind::Void || to.kind == TypeKind::Void || (IsByte(from) && IsByte(to))) return true;
    if (from.kind == TypeKind::Pointer && to.kind == TypeKind::Pointer) {
      // An out-parameter may fill a script's untyped pointer, and a typed pointer may be filled as a void*.
      if (from.element->kind == TypeKind::Void || to.element->kind == TypeKind::Void) return true;
      return SameType(*from.element, *to.element);
    }
    return SameType(Innermost(from), Innermost(to)) || Derives(from, to);
  }

  void* Upcast(const Type& from, const Type& to, void* address) const {
    if (to.kind == TypeKind::Object && &from != &to) {
      WalkToBase(from, to, [&](const BaseClass& step) { address = step.upcast(address); });
    }
    return address;
  }

  // Never 0. A number's hostType is its Scalar instead.
  std::uint32_t NumberOf(Pointee pointee) {
    auto place = std::lower_bound(numbers_.begin(), numbers_.end(), pointee.type,
                                  [](const auto& entry, const Type* type) { return std::less<>()(entry.first, type); });
    if (place == numbers_.end() || place->first != pointee.type) {
      types_.push_back(pointee.type);
      place = numbers_.insert(place, {pointee.type, Count(types_)});
    }
    return place->second * 2 + pointee.isConst;
  }

  Pointee PointeeAt(std::uint32_t number) const {
    return number == 0 ? Pointee() : Pointee{types_[number / 2 - 1], (number & 1) != 0};
  }

 private:
  Vector<BaseClass> bases_;
  Vector<const Type*> types_;
  Vector<std::pair<const Type*, std::uint32_t>> numbers_;  // Sorted by address.
};

}  // namespace scriptengine::detail
