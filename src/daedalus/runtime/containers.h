// The objects of edition 2's lists, maps and function values. Each is an Array of the collector's whose first members
// are its references. The items lie unboxed in further Arrays, which are replaced as they grow. A place that holds no
// item holds zeros, so that it keeps nothing alive.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "daedalus/runtime/owner.h"
#include "daedalus/runtime/pins.h"
#include "daedalus/symbols/data_type.h"
#include "ir/routine.h"
#include "runtime/runtime.h"
#include "values/heap.h"

namespace scriptengine::detail::daedalus {

struct List : Array {
  static constexpr std::uint32_t kReferences = 1;

  Object* items = nullptr;  // Null while the capacity is 0.
  std::int32_t length = 0;
  std::int32_t capacity = 0;
  DataType itemType = TypeId::Void;
};

// Its entries lie in the order of their insertion, with gaps where some have been removed. runtime/library/maps.h says
// how they are found.
struct Map : Array {
  static constexpr std::uint32_t kReferences = 4;

  Object* keys = nullptr;  // All four are null while the capacity is 0.
  Object* items = nullptr;
  Object* stamps = nullptr;
  Object* buckets = nullptr;
  std::uint64_t lastStamp = 0;
  std::uint64_t forgottenBefore = 0;  // State::forgotten when it last dropped the keys whose objects had gone.
  std::int32_t length = 0;
  std::int32_t first = 0;  // There are only gaps before this entry,
  std::int32_t end = 0;    // and nothing from this one on.
  std::int32_t capacity = 0;
  TypeId keyType = TypeId::Void;
  bool hasWeakKeys = false;  // Then a key can go without the host saying so.
  DataType itemType = TypeId::Void;
};

// It names its function by number, and so outlives a reload. It remembers the routine that it was last called with.
struct FunctionValue : Array {
  static constexpr std::uint32_t kReferences = 1;

  Object* receiver = nullptr;  // The object of a method.
  Routine* routine = nullptr;
  std::uint64_t generation = 0;  // The routine is good only for code of this Unit::generation, plus 1 with a receiver.
  std::int32_t number = 0;       // 0 for NULL.
};

template <class T>
T* ItemsIn(Object* array) {
  return array ? reinterpret_cast<T*>(static_cast<Array*>(array)->Bytes()) : nullptr;
}

inline char* AddressOfItem(Object* array, DataType type, std::int32_t index) {
  return static_cast<Array*>(array)->Bytes() + static_cast<std::size_t>(index) * BytesOf(type);
}

// Of a value it gives the address.
inline Slot LoadAt(DataType type, const char* address) {
  return type == TypeId::Value ? ToSlot(address) : LoadScalar(ScalarFor(type), address);
}

// A constant of a value type is the address of the bytes of such an Array.
inline Array* ArrayOfValue(Slot value) { return FromSlot<Array*>(value) - 1; }

inline void StoreAt(DataType type, char* address, Slot value) {
  if (type != TypeId::Value) return StoreScalar(ScalarFor(type), address, value);
  std::memmove(address, FromSlot<const void*>(value), BytesOf(type));
}

inline Slot ItemAt(Object* array, DataType type, std::int32_t index) {
  return LoadAt(type, AddressOfItem(array, type, index));
}

// `holder` is the object that the address lies in.
inline void StoreIn(Heap& heap, Object& holder, DataType type, char* address, Slot value) {
  StoreAt(type, address, value);
  if (IsCollected(type)) heap.collector.NoteStore(&holder, FromSlot<Object*>(value));
}

inline void SetItem(Heap& heap, Object* array, DataType type, std::int32_t index, Slot value) {
  StoreIn(heap, *array, type, AddressOfItem(array, type, index), value);
}

// What `==` says of two values of one type. The host's structs are compared by their bytes, which `==` does not do.
inline bool AreEqual(DataType type, Slot left, Slot right) {
  if (type == TypeId::Value) return std::memcmp(FromSlot<void*>(left), FromSlot<void*>(right), BytesOf(type)) == 0;
  if (type == TypeId::Function) {
    const FunctionValue& a = *FromSlot<FunctionValue*>(left);
    const FunctionValue& b = *FromSlot<FunctionValue*>(right);
    return a.number == b.number && a.receiver == b.receiver;
  }
  if (type == TypeId::Reference && IsNull(FromSlot<Object*>(left))) return IsNull(FromSlot<Object*>(right));
  return Evaluate(Condition::Equal, ScalarFor(type), left, right);
}

}  // namespace scriptengine::detail::daedalus
