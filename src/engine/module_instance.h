// Instance: the host's handle to an object of a Daedalus class.
#pragma once

#include <cstddef>
#include <string_view>
#include <type_traits>
#include <utility>

#include "binding/offer.h"
#include "support/result.h"
#include "values/root.h"

namespace scriptengine {

/// A pointer to this stands for an instance of any class, bound or not, in the signature of a host function or a
/// Function. It is good for as long as a script or an Instance refers to the object.
class RawInstance;

/// An object of a Daedalus class, or null. Copies refer to the same object and keep it and its module alive.
/// Engine::Push gives it as a userdata whose fields are its members, or as nil.
class Instance {
 public:
  /// Null.
  Instance() = default;
  /// Holds the object that a script has passed or returned.
  explicit Instance(RawInstance* raw);

  /// False if it is null, its struct has been forgotten, or its engine has been closed.
  explicit operator bool() const { return Raw() != nullptr; }

  /// The object, to give to a script; null if there is none.
  RawInstance* Raw() const;

  /// The number of the instance symbol that it was created from; 0 if it was not created from one.
  int Number() const;

  /// The struct that it lives in; null unless its class is bound to T, or to a class derived from T. Of an object
  /// that the host gave as const, T must be const.
  template <class T>
  T* As() const {
    return static_cast<T*>(StructAs(*detail::TypeOf<T*>()));
  }

  /// A member, or an element of one, as a number, string, Instance or pointer to a bound struct.
  template <class T>
  Result<T> Get(std::string_view member, int index = 0) const;

  /// Writes a member, or an element of one.
  template <class T>
  Result<> Set(std::string_view member, const T& value, int index = 0);

 private:
  friend struct detail::Access;

  void* StructAs(const detail::Type& pointer) const;
  Result<detail::Slot> Read(std::string_view member, int index, const detail::Type& type) const;
  Result<> Write(std::string_view member, int index, const detail::Type& type, const detail::Slot* slots);

  detail::Handle handle_;
};

namespace detail {

template <>
inline constexpr bool kIsHandle<Instance> = true;
template <>
inline constexpr bool kIsNullable<Instance> = true;

// The type in which a T crosses to or from a module.
template <class T>
using Crossing = std::conditional_t<std::is_same_v<T, Instance> || std::is_null_pointer_v<T>, RawInstance*, T>;

// The type in which an argument of Module::Start crosses. An object that has a name goes by reference.
template <class A>
using Passed = std::conditional_t<std::is_lvalue_reference_v<A> && std::is_class_v<Bare<A>> && !kIsString<Bare<A>> &&
                                      !kIsContainer<Bare<A>> && !std::is_same_v<Bare<A>, Instance>,
                                  A, Crossing<std::decay_t<A>>>;

template <class A, class Given>
void WritePassed(Slot*& next, Given& value) {
  using T = Passed<A>;
  static_assert(std::is_reference_v<T> || kIsNumber<T> || kIsString<T> || std::is_pointer_v<T> || kIsContainer<T> ||
                    kIsValueType<T>,
                "ScriptEngine: give a task numbers, strings, Instances, objects by pointer or reference, registered "
                "values, or a std::vector, map or smart pointer.");
  if constexpr (std::is_same_v<Bare<A>, Instance>) {
    *next++ = ToSlot(value.Raw());
  } else {
    WriteArgument<T>(next, value);
  }
}

template <class T, class Read>
Result<T> ReadAs([[maybe_unused]] const Handle& handle, const Read& read) {
  static_assert(kIsNumber<T> || kIsString<T> || std::is_pointer_v<Crossing<T>> || kIsContainer<T> || kIsValueType<T>,
                "ScriptEngine: read a Daedalus value as a number, string, Instance or pointer to a bound struct, or as "
                "a std::vector, map, smart pointer or registered value.");
  const Result<Slot> slot = read(*TypeOf<Crossing<T>>());
  if (!slot) return slot.Propagate();
  if constexpr (kPointsToText<T>) {
    return OwningResult(RuntimeOf(handle), ReadResult<T>(*slot));
  } else {
    return T(ReadResult<Crossing<T>>(*slot));
  }
}

template <class Given, class Write>
Result<> WriteAs(const Given& value, const Write& write) {
  using T = Crossing<std::decay_t<const Given>>;
  static_assert(kIsNumber<T> || kIsString<T> || std::is_pointer_v<T> || kIsContainer<T> || kIsValueType<T>,
                "ScriptEngine: write a Daedalus value as a number, string, Instance or pointer to a bound struct, or "
                "as a std::vector, map, smart pointer or registered value.");
  Slot slots[2] = {};
  Slot* next = slots;
  if constexpr (std::is_same_v<Given, Instance>) {
    *next = ToSlot(value.Raw());
  } else {
    WriteArgument<T>(next, value);
  }
  return write(*TypeOf<T>(), slots);
}

// An array of characters may be full, with no zero at its end.
template <class Character, std::size_t kSize, class Write, class = std::enable_if_t<kIsCharacter<Character>>>
Result<> WriteAs(const Character (&characters)[kSize], const Write& write) {
  const std::string_view all(reinterpret_cast<const char*>(characters), kSize);
  return WriteAs(all.substr(0, all.find('\0')), write);
}

}  // namespace detail

template <class T>
Result<T> Instance::Get(std::string_view member, int index) const {
  return detail::ReadAs<T>(handle_, [&](const detail::Type& type) { return Read(member, index, type); });
}

template <class T>
Result<> Instance::Set(std::string_view member, const T& value, int index) {
  return detail::WriteAs(
      value, [&](const detail::Type& type, const detail::Slot* slots) { return Write(member, index, type, slots); });
}

}  // namespace scriptengine
