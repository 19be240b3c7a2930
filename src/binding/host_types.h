// What one engine has learnt about the host's types: which classes derive from which, and a number for each type
// that a stack value may need to remember in its hostType.
#pragma once

#include <algorithm>
#include <cstdint>
#include <forward_list>
#include <functional>
#include <utility>

#include "binding/type_rules.h"
#include "support/memory.h"

namespace scriptengine::detail {

struct BaseClass {
  const Type* derived;
  const Type* base;
  void* (*upcast)(void*);  // Keeps null.
};

class HostTypes {
 public:
  explicit HostTypes(Memory& memory) : bases_(memory), made_(memory), pointers_(memory), numbers_(memory) {}

  void AddBase(const BaseClass& relation) {
    if (!Derives(*relation.derived, *relation.base)) bases_.push_back(relation);
  }

  const Vector<BaseClass>& Bases() const { return bases_; }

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

  // The hostType of a pointer to `element`, or of a userdata that holds one. Never 0. A number's is its Scalar.
  std::uint32_t NumberOf(const Type& element, bool toConst) {
    auto place = std::lower_bound(numbers_.begin(), numbers_.end(), &element,
                                  [](const auto& entry, const Type* type) { return std::less<>()(entry.first, type); });
    if (place == numbers_.end() || place->first != &element) {
      for (const bool constant : {false, true}) {
        Type& pointer = made_.emplace_front(*TypeOf<void*>());
        pointer.element = &element;
        pointer.toConst = constant;
        pointers_.push_back(&pointer);
      }
      place = numbers_.insert(place, {&element, Count(pointers_) - 1});
    }
    return place->second + toConst;
  }

  const Type& PointerAt(std::uint32_t number) const { return number == 0 ? *TypeOf<void*>() : *pointers_[number - 1]; }
  const Type& PointerTo(const Type& element, bool toConst) { return PointerAt(NumberOf(element, toConst)); }

 private:
  Vector<BaseClass> bases_;
  std::forward_list<Type, ContainerAllocator<Type>> made_;
  Vector<const Type*> pointers_;
  Vector<std::pair<const Type*, std::uint32_t>> numbers_;  // By the element's address.
};

}  // namespace scriptengine::detail
