// What one engine has learnt about the host's types: which classes derive from which, and a number for each type
// that a stack value may need to remember in its hostType.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>

#include "binding/base_cast.h"
#include "binding/type_copies.h"
#include "binding/type_rules.h"
#include "support/memory.h"
#include "support/stable_list.h"
#include "support/vector.h"

namespace scriptengine::detail {

struct BaseClass {
  const Type* derived;
  const Type* base;
  BaseCast cast;
  // A dynamic_cast, or null if there can be none. It is the host's code, and is called only for a RegisterType class.
  void* (*downcast)(void*);
};

class HostTypes {
 public:
  using BaseList = StableList<BaseClass>;  // Compiled code holds their addresses.

  explicit HostTypes(Memory& memory)
      : copies_(memory), bases_(memory), made_(memory), pointers_(memory), numbers_(memory) {}

  // The engine's own copy of a type, for whatever remembers one after the host's call has returned.
  const Type& Own(const Type& type) { return copies_.Of(type); }

  void AddBase(const Type& derived, const Type& base, void* (*upcast)(void*), void* (*downcast)(void*) = nullptr) {
    if (Derives(derived, base)) return;
    bases_.Add({&Own(derived), &Own(base), BaseCast(upcast), downcast});
    ++baseCount_;
  }

  // For each function that scripts are given, so that buffers can be aligned for what it takes and returns.
  void NoteAlignments(const Signature& signature) {
    NoteAlignment(*signature.result);
    for (std::uint32_t index = 0; index < signature.count; ++index) NoteAlignment(*signature.parameters[index]);
  }
  void NoteAlignment(const Type& type) {
    strictestAlignment_ = std::max(strictestAlignment_, type.IsAddress() ? type.element->alignment : type.alignment);
  }
  std::size_t StrictestAlignment() const { return strictestAlignment_; }

  // The list only grows. So a compiler that makes its code later can note the count, and look at only that many.
  const BaseList& Bases() const { return bases_; }
  const std::size_t& BaseCount() const { return baseCount_; }

  // Gives `step` each registered step on the way from a class to its base, in order.
  template <class Step>
  SCRIPTENGINE_NOINLINE bool WalkToBase(const Type& derived, const Type& base, Step&& step) const {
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
    if (to.kind == TypeKind::Object && from.Identity() != to.Identity()) {
      WalkToBase(from, to, [&](const BaseClass& step) { address = step.cast.Apply(address); });
    }
    return address;
  }

  // The hostType of a pointer to `element`, or of a userdata that holds one. Never 0. A number's is its Scalar.
  std::uint32_t NumberOf(const Type& given, bool toConst) {
    const Type& element = Own(given);
    auto place = std::lower_bound(numbers_.begin(), numbers_.end(), &element, [](const auto& entry, const Type* type) {
      return std::less<>()(entry.element, type);
    });
    if (place == numbers_.end() || place->element != &element) {
      for (const bool constant : {false, true}) {
        Type& pointer = made_.Add(*TypeOf<void*>());
        pointer.element = &element;
        pointer.toConst = constant;
        pointer.original = &pointer;
        pointers_.push_back(&pointer);
      }
      place = numbers_.insert(place, {&element, Count(pointers_) - 1});
    }
    return place->number + toConst;
  }

  const Type& PointerAt(std::uint32_t number) const { return number == 0 ? *TypeOf<void*>() : *pointers_[number - 1]; }
  const Type& PointerTo(const Type& element, bool toConst) { return PointerAt(NumberOf(element, toConst)); }

 private:
  struct Numbered {
    const Type* element;
    std::uint32_t number;
  };

  TypeCopies copies_;
  BaseList bases_;
  std::size_t baseCount_ = 0;
  std::size_t strictestAlignment_ = 1;
  StableList<Type> made_;
  Vector<const Type*> pointers_;
  Vector<Numbered> numbers_;  // By the element's address.
};

}  // namespace scriptengine::detail
