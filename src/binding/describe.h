// Works out the Type of a C++ type and the Signature of a C++ function while the host compiles.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "binding/type.h"
#include "binding/uniform_struct.h"
#include "support/config.h"
#include "support/result.h"

namespace scriptengine {

template <class Signature>
class Function;

/// A host function that returns a Pause suspends the coroutine that called it.
class Pause {
 public:
  Pause() = default;
  /// Suspends only if the condition holds; otherwise the script goes straight on.
  static Pause If(bool condition) {
    Pause pause;
    pause.suspends_ = condition;
    return pause;
  }
  /// Whether it suspends.
  explicit operator bool() const { return suspends_; }

 private:
  bool suspends_ = true;
};

namespace detail {

template <class T>
using Bare = std::remove_cv_t<std::remove_reference_t<T>>;

template <class T>
constexpr bool kNever = false;

template <class T, class = void>
constexpr std::size_t kCompleteSize = 0;
template <class T>
constexpr std::size_t kCompleteSize<T, std::enable_if_t<std::is_object_v<T>, decltype(void(sizeof(T)))>> = sizeof(T);

template <class T>
constexpr bool IsTrivial() {
  if constexpr (kCompleteSize<T> == 0) {
    return false;
  } else {
    return std::is_trivially_copyable_v<T>;
  }
}

template <class T>
constexpr bool kIsString = std::is_same_v<T, std::string> || std::is_same_v<T, std::string_view>;

// Whether a pointer to these is text.
template <class T>
inline constexpr bool kIsCharacter = std::is_same_v<T, char>;
#if defined(__cpp_char8_t)
template <>
inline constexpr bool kIsCharacter<char8_t> = true;
#endif

template <class T>
constexpr bool kIsWideCharacter =
    std::is_same_v<T, wchar_t> || std::is_same_v<T, char16_t> || std::is_same_v<T, char32_t>;

template <class T>
inline constexpr bool kIsOptional = false;
template <class T>
inline constexpr bool kIsOptional<std::optional<T>> = true;

template <class T>
struct CallbackOf {
  using Code = void;
};
template <class R, class... A>
struct CallbackOf<std::function<R(A...)>> {
  using Code = R(A...);
};
template <class R, class... A>
struct CallbackOf<Function<R(A...)>> {
  using Code = R(A...);
};
template <class T>
constexpr bool kIsCallback = !std::is_void_v<typename CallbackOf<T>::Code>;

template <class T>
struct Outcome {
  using Value = T;
  static constexpr bool kIsResult = false;
};
template <class T>
struct Outcome<Result<T>> {
  using Value = T;
  static constexpr bool kIsResult = true;
};

// The type as scripts see it: a const reference to something that is passed by value anyway counts as that value.
template <class T, class B = Bare<T>>
using Plain = std::conditional_t<!std::is_lvalue_reference_v<T> ||
                                     (std::is_const_v<std::remove_reference_t<T>> &&
                                      (kIsNumber<B> || kIsString<B> || kIsCallback<B> || std::is_pointer_v<B>)),
                                 B, T>;

template <class T>
constexpr bool kIsScalar = kIsNumber<T> || std::is_pointer_v<T> || std::is_lvalue_reference_v<T>;

// Whether C++ passes a T exactly as its slot holds it.
template <class T>
constexpr bool kIsDirect = std::is_void_v<T> ||
                           (kIsScalar<Plain<T>> && std::is_reference_v<T> == std::is_reference_v<Plain<T>>);

template <class T>
constexpr bool kIsPassable = kIsScalar<T> || kIsString<T> ||
                             ((std::is_class_v<T> || std::is_union_v<T>)&&IsTrivial<T>());

template <class T>
constexpr bool kIsValueType = (std::is_class_v<T> || std::is_union_v<T>)&&IsTrivial<T>() && !kIsString<Bare<T>> &&
                              !std::is_same_v<Bare<T>, Pause>;

template <class T>
constexpr bool IsStructItem() {
  if constexpr (kIsValueType<T>) {
    return std::is_default_constructible_v<T> && std::is_move_assignable_v<T>;
  } else {
    return false;
  }
}

// Whether it is a std::vector, a map or a smart pointer that can cross to Daedalus. A map is known by its members,
// which spares every host the headers of the standard ones.
template <class T, class = void>
inline constexpr bool kIsContainer = false;

template <class T>
constexpr bool kIsKey = (kIsNumber<T> && !std::is_floating_point_v<T>) || std::is_same_v<T, std::string> ||
                        (std::is_pointer_v<T> && std::is_class_v<std::remove_pointer_t<T>>);
template <class T>
constexpr bool kIsItem = kIsKey<T> || kIsNumber<T> || kIsContainer<T> || IsStructItem<T>();

template <class T>
inline constexpr bool kIsContainer<std::shared_ptr<T>> = std::is_class_v<T>;
template <class T>
inline constexpr bool kIsContainer<std::weak_ptr<T>> = std::is_class_v<T>;
template <class T>
inline constexpr bool kIsContainer<std::vector<T>> = kIsItem<T>;
template <template <class...> class Map, class K, class V, class Order, class... More>
inline constexpr bool kIsContainer<
    Map<K, V, Order, More...>,
    std::enable_if_t<std::is_same_v<typename Map<K, V, Order, More...>::mapped_type&,
                                    decltype(std::declval<Map<K, V, Order, More...>&>().at(std::declval<K>()))>>> =
    kIsKey<K>&& kIsItem<V>&& std::is_default_constructible_v<Map<K, V, Order, More...>>;

template <class T>
constexpr const char* Spelling() {
#if defined(__GNUC__)
  return __PRETTY_FUNCTION__;
#else
  return __FUNCSIG__;
#endif
}

constexpr std::uint32_t HashOfSpelling(const char* spelling) {
  std::uint32_t hash = 0;
  for (; *spelling != '\0'; ++spelling) hash = hash * 31 + static_cast<unsigned char>(*spelling);
  return hash;
}

// Its address is different in each program and shared library.
inline SCRIPTENGINE_UNSHARED char thisBinary = 0;

template <Convention kConvention, bool kVariadic, class R, class... A>
struct Prototype;

// Declared only: overloading takes a function type apart, and drops noexcept on the way.
template <class R, class... A>
Prototype<Convention::Cdecl, false, R, A...>* PrototypeOf(R (*)(A...));
template <class R, class... A>
Prototype<Convention::Cdecl, true, R, A...>* PrototypeOf(R (*)(A..., ...));

template <Convention kConvention, class R, class... A>
struct PointerTo {
  using Code = R (*)(A...);
};

#if defined(__i386__) || defined(_M_IX86)
#if defined(__GNUC__)
#define SCRIPTENGINE_CALLED(name) __attribute__((name))
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wattributes"  // thiscall outside a class.
#else
#define SCRIPTENGINE_CALLED(name) __##name
#endif
#define SCRIPTENGINE_CONVENTION(Name, name)                                                      \
  template <class R, class... A>                                                                 \
  Prototype<Convention::Name, false, R, A...>* PrototypeOf(R(SCRIPTENGINE_CALLED(name)*)(A...)); \
  template <class R, class... A>                                                                 \
  struct PointerTo<Convention::Name, R, A...> {                                                  \
    using Code = R(SCRIPTENGINE_CALLED(name) *)(A...);                                           \
  };
SCRIPTENGINE_CONVENTION(Stdcall, stdcall)
SCRIPTENGINE_CONVENTION(Fastcall, fastcall)
SCRIPTENGINE_CONVENTION(Thiscall, thiscall)
#if defined(__GNUC__)
#pragma GCC diagnostic pop
#endif
#undef SCRIPTENGINE_CONVENTION
#undef SCRIPTENGINE_CALLED
#endif

void* PrototypeOf(...);

// The Prototype of a function type, or void.
template <class F>
using PrototypeFor = std::remove_pointer_t<decltype(PrototypeOf(std::declval<std::add_pointer_t<F>>()))>;

template <class T>
struct Described;
template <class T>
constexpr const Type* TypeOf() {
  return &Described<std::remove_cv_t<T>>::kType;
}

template <class T>
struct DescribedContainer;

// Gives a class or enum its identity.
template <class T>
constexpr Type Identified(Type type) {
  type.spelling = Spelling<T>();
  type.nameHash = HashOfSpelling(type.spelling);
  type.binary = &thisBinary;
  return type;
}

template <class T>
constexpr Type Describe() {
  Type type;
  if constexpr (std::is_void_v<T>) {
    return type;
  } else if constexpr (std::is_pointer_v<T> || std::is_reference_v<T>) {
    using Element = std::conditional_t<std::is_pointer_v<T>, std::remove_pointer_t<T>, std::remove_reference_t<T>>;
    return {std::is_pointer_v<T> ? TypeKind::Pointer : TypeKind::Reference,
            kPointerScalar,
            false,
            true,
            std::is_const_v<Element>,
            sizeof(void*),
            TypeOf<Element>()};
  } else if constexpr (std::is_enum_v<T>) {
    return Identified<T>({TypeKind::Number, ScalarOf<T>(), false, true, false, sizeof(T)});
  } else if constexpr (kIsNumber<T>) {
    return {TypeKind::Number, ScalarOf<T>(), kIsCharacter<T>, true, false, sizeof(T)};
  } else {
    type = {TypeKind::Object, kPointerScalar, false, IsTrivial<T>(), false, kCompleteSize<T>};
    if constexpr (kCompleteSize<T> != 0) type.alignment = alignof(T);
    if constexpr (std::is_array_v<T>) {
      type.kind = TypeKind::Array;
      type.element = TypeOf<std::remove_extent_t<T>>();
    } else if constexpr (std::is_function_v<T>) {
      type.kind = TypeKind::Code;
      type.signature = &PrototypeFor<T>::kSignature;
    } else if constexpr (kIsString<T>) {
      type.kind = std::is_same_v<T, std::string> ? TypeKind::String : TypeKind::StringView;
      type.isTrivial = false;
    } else if constexpr (std::is_same_v<T, Pause>) {
      type = {TypeKind::Pause};
    } else {
      type = Identified<T>(type);
      if constexpr (IsTrivial<T>()) {
        type.fields = UniformFields<T>();
      } else if constexpr (kCompleteSize<T> != 0) {
        if constexpr (kIsContainer<T>) type.container = &DescribedContainer<T>::kContainer;
      }
    }
    return type;
  }
}

template <class T>
struct Described {
  static constexpr Type kType = Describe<T>();
};

// Only as a parameter is a std::function a callback. Behind a pointer it is an object like any other.
template <class T>
struct DescribedCallback {
  static constexpr Type kType = {TypeKind::Callback,
                                 kPointerScalar,
                                 false,
                                 false,
                                 false,
                                 0,
                                 nullptr,
                                 &PrototypeFor<typename CallbackOf<T>::Code>::kSignature};
};

// Only as a parameter does a function pointer bring its trampolines. See binding/trampolines.h.
template <class P>
struct DescribedCodePointer;

template <class T>
constexpr const Type* ParameterType() {
  if constexpr (kIsCallback<T>) {
    return &DescribedCallback<T>::kType;
  } else if constexpr (std::is_function_v<std::remove_pointer_t<T>>) {
    return &DescribedCodePointer<PrototypeFor<std::remove_pointer_t<T>>>::kType;
  } else {
    return TypeOf<T>();
  }
}

template <Convention kConvention, bool kVariadic, class R, class... A>
struct Prototype {
  using Returned = Plain<typename Outcome<std::remove_cv_t<R>>::Value>;

  static constexpr Convention kCalled = kConvention;
  static constexpr bool kIsVariadic = kVariadic;
  static constexpr bool kDirect = (kIsDirect<R> && ... && kIsDirect<A>);
  static constexpr bool kTakesSupported =
      (... && (kIsPassable<Plain<A>> || kIsCallback<Plain<A>> || kIsContainer<Plain<A>>));
  static constexpr bool kGivesSupported = std::is_void_v<Returned> || kIsPassable<Returned> || kIsContainer<Returned>;

  static constexpr const Type* kParameters[] = {ParameterType<Plain<A>>()..., nullptr};
  static constexpr Signature kSignature = {TypeOf<Returned>(), kParameters, sizeof...(A),
                                           kConvention,        kVariadic,   kDirect ? nullptr : Spelling<R(A...)>()};
};

}  // namespace detail
}  // namespace scriptengine
