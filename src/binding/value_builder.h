// ValueBuilder: how the host lists the fields of a struct. The templates only measure; TypeBuilder does the rest.
#pragma once

#include <cstddef>
#include <memory>
#include <string_view>
#include <type_traits>
#include <utility>

#include "binding/describe.h"
#include "support/result.h"
#include "values/root.h"

namespace scriptengine {
namespace detail {

struct NamedType;

template <class T>
constexpr bool kIsValueType = (std::is_class_v<T> || std::is_union_v<T>)&&IsTrivial<T>() && !kIsString<Bare<T>> &&
                              !std::is_same_v<Bare<T>, Pause>;

template <class T, class Element = std::remove_all_extents_t<T>>
constexpr bool kIsFieldType = kCompleteSize<T> != 0 && (kIsNumber<std::remove_cv_t<Element>> ||
                                                        std::is_pointer_v<Element> || kIsValueType<Element>);

// Adds members to a registered type. Each failure is reported, and the first is kept. If the type itself was refused,
// nothing more is said.
class TypeBuilder {
 public:
  explicit TypeBuilder(Failure refusal) : outcome_(std::move(refusal)) {}
  TypeBuilder(Handle registry, NamedType& type) : registry_(std::move(registry)), type_(&type) {}

  // The type is null if the host has given a null member.
  void AddField(std::string_view name, const Type* type, std::size_t offset);
  void AddConstant(std::string_view name, Slot bits);
  const Result<>& Outcome() const { return outcome_; }

 private:
  template <class Add>
  void AddMember(const char* kind, std::string_view name, const Add& add);

  Handle registry_;
  NamedType* type_ = nullptr;
  Result<> outcome_;
};

template <class T, class M, class C>
std::size_t OffsetOf(M C::*member) {
  // No object is made, since T may have no default constructor. It has no virtual base, so nothing is read.
  alignas(T) static unsigned char storage[sizeof(T)];
  const C* object = reinterpret_cast<const T*>(storage);
  return static_cast<std::size_t>(ToSlot(std::addressof(object->*member)) - ToSlot(+storage));
}

}  // namespace detail

/// What Engine::RegisterValue gives, to add the struct's fields with. It converts to a Result<>, with the first
/// failure.
template <class T>
class ValueBuilder {
 public:
  /// Lets scripts read and write a data member. A list in braces fills the fields in the order of these calls.
  template <class M, class C>
  ValueBuilder& Field(std::string_view name, M C::*member) {
    if constexpr (!detail::kIsValueType<T>) {
      // RegisterValue has said what is wrong.
    } else if constexpr (std::is_function_v<M>) {
      static_assert(detail::kNever<M>, "ScriptEngine: Field needs a data member. Give a member function to Register.");
    } else if constexpr (!std::is_convertible_v<T*, const C*>) {
      static_assert(detail::kNever<M>, "ScriptEngine: this field is a member of another struct.");
    } else if constexpr (!detail::kIsFieldType<M> || std::is_const_v<M>) {
      static_assert(detail::kNever<M>,
                    "ScriptEngine: a field must be a number, enum, pointer or trivially copyable struct, or an array "
                    "of those, and must not be const.");
    } else {
      builder_.AddField(name, member ? detail::TypeOf<M>() : nullptr, member ? detail::OffsetOf<T>(member) : 0);
    }
    return *this;
  }

  /// Success, or the first failure.
  operator Result<>() const { return builder_.Outcome(); }
  /// True if nothing has failed.
  explicit operator bool() const { return static_cast<bool>(builder_.Outcome()); }
  /// The first failure. A success gives an empty diagnostic.
  const Diagnostic& Error() const { return builder_.Outcome().Error(); }

 private:
  friend struct detail::Access;

  explicit ValueBuilder(detail::TypeBuilder builder) : builder_(std::move(builder)) {}

  detail::TypeBuilder builder_;
};

}  // namespace scriptengine
