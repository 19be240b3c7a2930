// Takes apart whatever is given to Register, into one plain record that the engine can store without templates.
#pragma once

#include <cstddef>
#include <new>
#include <string_view>
#include <type_traits>
#include <utility>

#include "binding/format_functions.h"  // In every file that can register one.
#include "binding/function.h"
#include "binding/marshal.h"
#include "values/value.h"

namespace scriptengine {

class Stack;

namespace detail {

struct Offer;
Result<Value> NewHostFunctionObject(Runtime& runtime, const Offer& offer);

// How to keep a function object.
struct ClosureType {
  std::size_t size;
  std::size_t alignment;
  void (*construct)(void* storage, void* source);
  void (*destroy)(void* storage);
  bool hasDestructor;
  // This is a pointer so that a host that registers no function object does not compile the code that keeps one.
  Result<Value> (*adopt)(Runtime& runtime, const Offer& offer) = &NewHostFunctionObject;
};

struct Offer {
  enum class Kind : std::uint8_t { Number, Address, Text, Variable, Function, StackFunction, Held, Null, Nothing };

  // Without a constructor, GCC clears each offer with an instruction that is slow to start.
  Offer(Kind what = Kind::Null, bool isConst = false, const Type* of = nullptr, Slot value = 0, std::size_t bytes = 0)
      : kind(what), readOnly(isConst), type(of), bits(value), length(bytes) {}

  Kind kind;
  bool readOnly;
  const Type* type;    // Of a Number or Variable; what an Address points to.
  Slot bits;           // A Number, or the address of anything else.
  std::size_t length;  // Of Text.
  Callee callee = {};  // A StackFunction has only the address.
  const ClosureType* closure = nullptr;
  const VariadicCompiler* variadicCompiler = nullptr;  // Of a variadic Function.
};

template <class Given>
inline constexpr ClosureType kClosureType = {sizeof(Bare<Given>), alignof(Bare<Given>),
                                             [](void* storage, void* source) {
                                               ::new (storage)
                                                   Bare<Given>(std::forward<Given>(*static_cast<Bare<Given>*>(source)));
                                             },
                                             [](void* storage) {
                                               using Stored = Bare<Given>;
                                               static_cast<Stored*>(storage)->~Stored();
                                             },
                                             !std::is_trivially_destructible_v<Bare<Given>>};

template <class Class, class R, class... A>
struct Method {
  using Free = Prototype<Convention::Cdecl, false, R, A...>;

  template <class Closure>
  static R CallObject(void* closure, A... arguments) {
    return (*static_cast<Closure*>(closure))(std::forward<A>(arguments)...);
  }

  template <class Member>
  struct Bound {
    Class* object;
    Member member;
    R operator()(A... arguments) const { return (object->*member)(std::forward<A>(arguments)...); }
  };

  template <class Member>
  struct Unbound {
    Member member;
    R operator()(Class& object, A... arguments) const { return (object.*member)(std::forward<A>(arguments)...); }
  };
};

// Declared only, as PrototypeOf is.
template <class C, class R, class... A>
Method<C, R, A...>* MethodOf(R (C::*)(A...));
template <class C, class R, class... A>
Method<C, R, A...>* MethodOf(R (C::*)(A...) &);
template <class C, class R, class... A>
Method<const C, R, A...>* MethodOf(R (C::*)(A...) const);
template <class C, class R, class... A>
Method<const C, R, A...>* MethodOf(R (C::*)(A...) const&);
#if defined(__i386__) || defined(_M_IX86)
template <class C, class R, class... A>
Method<C, R, A...>* MethodOf(R (SCRIPTENGINE_STDCALL C::*)(A...));
template <class C, class R, class... A>
Method<const C, R, A...>* MethodOf(R (SCRIPTENGINE_STDCALL C::*)(A...) const);
#endif
void* MethodOf(...);

template <class Member>
using MethodFor = std::remove_pointer_t<decltype(MethodOf(std::declval<Member>()))>;

// The Method of a function object's one operator(), or void.
template <class T, class = void>
struct CallOperator {
  using Call = void;
};
template <class T>
struct CallOperator<T, std::void_t<decltype(&T::operator())>> {
  using Call = MethodFor<decltype(&T::operator())>;
};

template <class P>
constexpr bool kIsStackFunction = std::is_same_v<P, Prototype<Convention::Cdecl, false, int, Stack&>>;

template <class P>
struct CodeOf;
template <class R, class... A>
struct CodeOf<Prototype<Convention::Cdecl, false, R, A...>> : PointerTo<Convention::Cdecl, R, A...> {};

template <class P, bool kBound>
Offer OfferCode(CodeAddress address) {
  Offer offer;
  if constexpr (kIsStackFunction<P>) {
    offer.callee.address = address;
  } else {
    offer.callee = ThunkOf<P, kBound>::For(address);
    if constexpr (P::kIsVariadic) offer.variadicCompiler = &GetVariadicCompiler();
  }
  if (address) offer.kind = kIsStackFunction<P> ? Offer::Kind::StackFunction : Offer::Kind::Function;
  return offer;
}

// The offer refers to the object, which must last until the engine has taken it.
template <class Given>
Offer OfferFunctionObject(Given&& object) {
  using T = Bare<Given>;
  using Call = typename CallOperator<T>::Call;
  using P = typename Call::Free;
  using Code = typename CodeOf<P>::Code;
  if constexpr (std::is_empty_v<T> && std::is_convertible_v<T, Code>) {
    return OfferCode<P, false>(reinterpret_cast<CodeAddress>(static_cast<Code>(object)));
  } else {
    if constexpr (kIsCallback<T>) {
      if (!object) return {};
    }
    Offer offer = OfferCode<P, true>(reinterpret_cast<CodeAddress>(&Call::template CallObject<T>));
    offer.bits = ToSlot(std::addressof(object));
    offer.closure = &kClosureType<Given>;
    return offer;
  }
}

inline Offer OfferText(std::string_view text) {
  return {Offer::Kind::Text, true, nullptr, ToSlot(text.data()), text.size()};
}

template <class T>
constexpr bool kIsConstantText = std::is_const_v<T>&& kIsCharacter<std::remove_const_t<T>>;

// Scripts have no wide text, so to them it is an address that they can pass on.
template <class T>
constexpr bool kIsOnlyAnAddress = std::is_void_v<T> || (std::is_const_v<T> && kIsWideCharacter<std::remove_const_t<T>>);

template <class T>
Offer OfferPointer(T* pointer) {
  if constexpr (kIsConstantText<T>) {
    return OfferText(pointer ? reinterpret_cast<const char*>(pointer) : "");
  } else {
    const Offer::Kind kind = kIsOnlyAnAddress<T> ? Offer::Kind::Address : Offer::Kind::Variable;
    return {pointer ? kind : Offer::Kind::Null, std::is_const_v<T>, TypeOf<T>(), ToSlot(pointer)};
  }
}

// Script and Function are stored as what they refer to.
template <class T>
inline constexpr bool kIsHandle = false;
template <class Code>
inline constexpr bool kIsHandle<Function<Code>> = true;

// A handle for which null is an ordinary value, and not a mistake. The stack has nil for it.
template <class T>
inline constexpr bool kIsNullable = false;

// Some compilers give a thiscall pointer and a plain one the same symbol, so templates over them take this too.
template <class T>
constexpr Convention ConventionOf() {
  using Code = std::remove_pointer_t<std::decay_t<T>>;
  if constexpr (std::is_function_v<Code>) {
    if constexpr (!std::is_void_v<PrototypeFor<Code>>) return PrototypeFor<Code>::kCalled;
  }
  return Convention::Cdecl;
}

// Gives `take` the Offer for a thing.
template <Convention, class Given, class Take>
Result<> WithOffer(Given&& thing, const Take& take) {
  using T = Bare<Given>;
  using Pointee = std::remove_pointer_t<std::decay_t<Given>>;
  if constexpr (std::is_function_v<Pointee>) {
    static_assert(!std::is_void_v<PrototypeFor<Pointee>>,
                  "ScriptEngine: this calling convention is not supported; wrap the function in a lambda.");
    return take(OfferCode<PrototypeFor<Pointee>, false>(reinterpret_cast<CodeAddress>(+thing)));
  } else if constexpr (std::is_array_v<T>) {
    if constexpr (kIsConstantText<Pointee> && std::extent_v<T> != 0) {
      const std::string_view all(reinterpret_cast<const char*>(+thing), std::extent_v<T>);  // A full array has no zero.
      return take(OfferText(all.substr(0, all.find('\0'))));
    } else if constexpr (kIsConstantText<Pointee> || kIsOnlyAnAddress<Pointee>) {
      return take(OfferPointer(+thing));
    } else {
      return take(OfferPointer(&thing));
    }
  } else if constexpr (std::is_pointer_v<T>) {
    return take(OfferPointer(thing));
  } else if constexpr (kIsNumber<T>) {
    return take(Offer{Offer::Kind::Number, true, TypeOf<T>(), ToSlot<T>(thing)});
  } else if constexpr (kIsString<T>) {
    return take(OfferText(thing));
  } else if constexpr (kIsHandle<T>) {
    if constexpr (kIsNullable<T>) {
      if (!thing) return take(Offer{Offer::Kind::Nothing});
    }
    return take(Offer{Offer::Kind::Held, true, nullptr, ToSlot(&Access::HandleOf(thing))});
  } else if constexpr (std::is_member_function_pointer_v<T>) {
    static_assert(!std::is_void_v<MethodFor<T>>,
                  "ScriptEngine: this kind of member function is not supported; wrap it in a lambda.");
    return take(OfferFunctionObject(typename MethodFor<T>::template Unbound<T>{thing}));
  } else if constexpr (!std::is_void_v<typename CallOperator<T>::Call>) {
    return take(OfferFunctionObject(std::forward<Given>(thing)));
  } else {
    static_assert(kNever<T>,
                  "ScriptEngine: this cannot be registered. For a variable, pass its address: Register(\"name\", "
                  "&variable). A lambda must name its parameter types, not use auto. Constants may be numbers, enums "
                  "or text.");
    return {};
  }
}

}  // namespace detail
}  // namespace scriptengine
