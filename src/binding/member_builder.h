// MemberBuilder: how the host lists the members of a class or struct. The templates only check and measure, and
// TypeBuilder does the rest.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <string_view>
#include <type_traits>
#include <utility>

#include "binding/offer.h"
#include "binding/type_facts.h"
#include "support/result.h"
#include "values/root.h"

namespace scriptengine {
namespace detail {

struct NamedType;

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
  void AddField(std::string_view name, const Type* type, std::size_t offset, bool isConst);
  void AddFunction(std::string_view name, FunctionKind kind, const Offer& offer);
  void AddConstant(std::string_view name, Slot bits);

  const Result<>& Outcome() const { return outcome_; }

 private:
  template <class Add>
  void AddMember(const char* kind, std::string_view name, const Add& add);

  Handle registry_;
  NamedType* type_ = nullptr;
  Result<> outcome_;
};

// No object is made, since T may be abstract. The member lies in no virtual base, so nothing is read.
template <class T, class M>
#if defined(__GNUC__)
__attribute__((no_sanitize("undefined")))
#endif
std::size_t
OffsetOf(M T::*member) {
  alignas(T) static unsigned char storage[sizeof(T)];
  return static_cast<std::size_t>(ToSlot(std::addressof(reinterpret_cast<const T*>(storage)->*member)) -
                                  ToSlot(+storage));
}

// A member function of T or of a base, as a function object that takes the T first.
template <class T, class Member, class = MethodFor<Member>>
struct MemberCall {
  using Object = void;
};
template <class T, class Member, class C, class R, class... A>
struct MemberCall<T, Member, Method<C, R, A...>> {
  using Object = std::remove_const_t<C>;

  R operator()(std::conditional_t<std::is_const_v<C>, const T, T>& object, A... arguments) const {
    return (object.*member)(std::forward<A>(arguments)...);
  }

  Member member;
};

// Whether the pointer to a member function of T is the address of code that takes the object as a first argument. In
// the Itanium ABI the pointer is two words. Those of a virtual function have an odd number, and the second moves
// `this`.
template <class T, class Member>
bool IsPlainMember([[maybe_unused]] const Member& member) {
#if defined(__GXX_ABI_VERSION) && !defined(_MSC_VER) && (defined(__x86_64__) || defined(__aarch64__))
  if constexpr (std::is_same_v<typename MemberCall<T, Member>::Object, T>) {
    std::uintptr_t words[2];
    static_assert(sizeof words == sizeof member);
    std::memcpy(words, &member, sizeof words);
    return words[0] % 2 == 0 && words[1] == 0;
  }
#endif
  return false;
}

// The class that a parameter of this type leads to.
template <class Parameter>
struct ObjectIn {
  using Class = std::remove_cv_t<std::remove_pointer_t<Parameter>>;
};
template <class T>
struct ObjectIn<std::shared_ptr<T>> {
  using Class = std::remove_cv_t<T>;
};

template <class T, class Parameter, class Class = typename ObjectIn<Bare<Parameter>>::Class>
constexpr bool kTakesObject =
    std::disjunction_v<std::is_same<Class, T>, std::conjunction<std::is_class<Class>, std::is_convertible<T*, Class*>>>;

template <class T, class P>
inline constexpr bool kTakesObjectFirst = false;
template <class T, Convention kConvention, bool kVariadic, class R, class First, class... More>
inline constexpr bool kTakesObjectFirst<T, Prototype<kConvention, kVariadic, R, First, More...>> =
    kTakesObject<T, First>;

template <class T, class P>
inline constexpr bool kTakesObjectAsOperand = false;
template <class T, Convention kConvention, class R, class... A>
inline constexpr bool kTakesObjectAsOperand<T, Prototype<kConvention, false, R, A...>> = sizeof...(A) <= 2 &&
                                                                                         (... || kTakesObject<T, A>);

// The Prototype of a function or a function object, or void.
template <class F, class Code = std::remove_pointer_t<std::decay_t<F>>>
constexpr auto PrototypeOfCallable() {
  if constexpr (std::is_function_v<Code>) {
    return static_cast<PrototypeFor<Code>*>(nullptr);
  } else if constexpr (std::is_void_v<typename CallOperator<Bare<F>>::Call> || kIsHandle<Bare<F>>) {
    return static_cast<void*>(nullptr);
  } else {
    return static_cast<typename CallOperator<Bare<F>>::Call::Free*>(nullptr);
  }
}

template <class T, FunctionKind kKind, class P>
constexpr bool HasShapeOf() {
  if constexpr (kKind == FunctionKind::Operator) {
    return kTakesObjectAsOperand<T, P>;
  } else if constexpr (kKind == FunctionKind::Method || !kTakesObjectFirst<T, P>) {
    return kTakesObjectFirst<T, P>;
  } else if constexpr (kKind == FunctionKind::Getter) {
    return P::kSignature.count == 1 && !std::is_void_v<typename P::Returned>;
  } else {
    return P::kSignature.count == 2;
  }
}

// An overloaded function has no type to deduce, so no static_assert can be reached. It converts to this class, but
// ambiguously, and so the compiler's first error shows the name.
struct OverloadedSoNameItsSignatureOrWrapItInALambda {
  template <int = 0>
  OverloadedSoNameItsSignatureOrWrapItInALambda(...);
  template <class = void>
  OverloadedSoNameItsSignatureOrWrapItInALambda(...);
};

}  // namespace detail

/// What Engine::RegisterType and Engine::RegisterValue give, to add the type's members with. It converts to a Result<>,
/// with the first failure.
template <class T, bool kIsClass>
class MemberBuilder {
  using Overloaded = detail::OverloadedSoNameItsSignatureOrWrapItInALambda;
  using Kind = detail::FunctionKind;

 public:
  /// Lets scripts read and write a data member. They make a value type from its fields in the order of these calls.
  template <class M, class C>
  MemberBuilder& Field(std::string_view name, M C::*member) {
    if constexpr (!kIsSound) {
      // RegisterType or RegisterValue has said what is wrong.
    } else if constexpr (std::is_function_v<M>) {
      static_assert(detail::kNever<M>,
                    "ScriptEngine: Field needs a data member. Give a member function to Method or Property.");
    } else if constexpr (!std::is_convertible_v<M C::*, M T::*>) {
      static_assert(
          detail::kNever<M>,
          "ScriptEngine: this field is a member of another struct, or of a virtual base. Register it with that type.");
    } else if constexpr (!kIsClass && (!detail::kIsFieldType<M> || std::is_const_v<M>)) {
      static_assert(detail::kNever<M>,
                    "ScriptEngine: a field must be a number, enum, pointer or trivially copyable struct, or an array "
                    "of those, and must not be const.");
    } else if constexpr (kIsClass && (detail::kIsCallback<M> || std::is_function_v<std::remove_pointer_t<M>>)) {
      // Scripts have no type for the host's own functions, so they can only set such a field.
      if (member)
        return Add<Kind::Setter>(name, [member](T& object, M function) { object.*member = std::move(function); });
      builder_.AddField(name, nullptr, 0, false);
    } else {
      builder_.AddField(name, member ? detail::TypeOf<M>() : nullptr, member ? detail::OffsetOf<T, M>(member) : 0,
                        std::is_const_v<M>);
    }
    return *this;
  }

  /// Lets scripts call a member function, or a function that takes the object first. Those of one name are overloads.
  template <class F, detail::Convention = detail::ConventionOf<F>()>
  MemberBuilder& Method(std::string_view name, F&& function) {
    return Add<Kind::Method>(name, std::forward<F>(function));
  }

  /// Lets scripts read the result of a function as if it were a field.
  template <class Getter, detail::Convention = detail::ConventionOf<Getter>()>
  MemberBuilder& Property(std::string_view name, Getter&& getter) {
    return Add<Kind::Getter>(name, std::forward<Getter>(getter));
  }

  /// The same, with a function that is called when a script assigns to it.
  template <class Getter, class Setter, detail::Convention = detail::ConventionOf<Getter>(),
            detail::Convention = detail::ConventionOf<Setter>()>
  MemberBuilder& Property(std::string_view name, Getter&& getter, Setter&& setter) {
    Add<Kind::Getter>(name, std::forward<Getter>(getter));
    return Add<Kind::Setter>(name, std::forward<Setter>(setter));
  }

  /// Gives the type one of + - * / % == and <, with the type on either side, or a - of one operand. The operators
  /// += != > and the like follow from these.
  template <class F, detail::Convention = detail::ConventionOf<F>()>
  MemberBuilder& Operator(std::string_view spelling, F&& function) {
    return Add<Kind::Operator>(spelling, std::forward<F>(function));
  }

  /// These four only turn mistakes into errors that say what to do.
  MemberBuilder& Method(std::string_view, Overloaded);
  MemberBuilder& Property(std::string_view, Overloaded);
  MemberBuilder& Property(std::string_view, Overloaded, Overloaded);
  MemberBuilder& Operator(std::string_view, Overloaded);

  /// Success, or the first failure.
  operator Result<>() const { return builder_.Outcome(); }
  /// True if nothing has failed.
  explicit operator bool() const { return static_cast<bool>(builder_.Outcome()); }
  /// The first failure. A success gives an empty diagnostic.
  const Diagnostic& Error() const { return builder_.Outcome().Error(); }

 private:
  friend struct detail::Access;

  static constexpr bool kIsSound = kIsClass ? std::is_class_v<T> : detail::kIsValueType<T>;

  explicit MemberBuilder(detail::TypeBuilder builder) : builder_(std::move(builder)) {}

  template <Kind kKind, class F, detail::Convention kConvention = detail::ConventionOf<F>()>
  MemberBuilder& Add(std::string_view name, F&& function, [[maybe_unused]] bool holdsPlainMember = false) {
    using P = std::remove_pointer_t<decltype(detail::PrototypeOfCallable<F>())>;
    if constexpr (!kIsSound) {
      // RegisterType or RegisterValue has said what is wrong.
    } else if constexpr (std::is_member_function_pointer_v<detail::Bare<F>>) {
      AddMemberFunction<kKind>(name, function);
    } else if constexpr (std::is_void_v<P>) {
      static_assert(detail::kNever<F>,
                    "ScriptEngine: this needs a member function, a function, or a lambda that names its parameter "
                    "types. Give a data member to Field.");
    } else if constexpr (!detail::HasShapeOf<T, kKind, P>()) {
      static_assert(kKind != Kind::Method, "ScriptEngine: a method takes the object as its first parameter.");
      static_assert(kKind != Kind::Getter,
                    "ScriptEngine: a property's getter takes only the object, and returns a value.");
      static_assert(kKind != Kind::Setter, "ScriptEngine: a property's setter takes the object and one value.");
      static_assert(kKind != Kind::Operator,
                    "ScriptEngine: an operator takes one or two operands, and one is of this type.");
    } else {
      detail::WithOffer<kConvention>(std::forward<F>(function), [&](detail::Offer offer) {
        offer.callee.holdsPlainMember = holdsPlainMember;
        builder_.AddFunction(name, kKind, offer);
        return Result<>();
      });
    }
    return *this;
  }

  template <Kind kKind, class Member>
  void AddMemberFunction(std::string_view name, Member member) {
    using Call = detail::MemberCall<T, Member>;
    if constexpr (std::is_void_v<typename Call::Object>) {
      static_assert(detail::kNever<Member>,
                    "ScriptEngine: this kind of member function is not supported; wrap it in a lambda.");
    } else if constexpr (!std::is_convertible_v<T*, typename Call::Object*>) {
      static_assert(detail::kNever<Member>, "ScriptEngine: this function is a member of another class.");
    } else if (member) {
      Add<kKind>(name, Call{member}, detail::IsPlainMember<T>(member));
    } else {
      builder_.AddFunction(name, kKind, {});
    }
  }

  detail::TypeBuilder builder_;
};

}  // namespace scriptengine
