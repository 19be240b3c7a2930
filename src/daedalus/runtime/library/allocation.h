// Makes the objects of runtime/containers.h. Each function gives null, with the failure pending, if it cannot. What it
// gives is kept alive by nothing.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>

#include "daedalus/runtime/library/effort.h"
#include "daedalus/runtime/state.h"

namespace scriptengine::detail::daedalus {

// The most bytes of one string, or of the items of one list or map. Code reaches them with a 32-bit offset.
inline std::size_t MostBytes(const Runtime& runtime) {
  return std::min<std::size_t>(runtime.options.limits.bufferBytes, std::numeric_limits<std::int32_t>::max());
}

SCRIPTENGINE_COLD inline void RefuseSize(Runtime& runtime, const char* what) {
  runtime.Fail(Join("the ", what, " would be too large (limits.bufferBytes is ", MostBytes(runtime), ")"),
               ErrorKind::Limit);
}

// It does not let the collector take a step, so whatever was white before is still white after it.
inline Array* NewItems(State& state, DataType type, std::int32_t count) {
  const auto items = static_cast<std::uint32_t>(count);
  Array* array = state.Pages().NewArray(items * BytesOf(type), IsCollected(type) ? items : 0);
  if (!array) state.runtime.OutOfMemory();
  return array;
}

template <class T>
T* NewHeader(State& state) {
  state.runtime.heap.StepWithoutFinalizers();
  T* header = state.Pages().NewArray<T>(0, T::kReferences);
  if (!header) state.runtime.OutOfMemory();
  return header;
}

inline List* NewList(State& state, DataType itemType) {
  List* list = NewHeader<List>(state);
  if (list) list->itemType = Lasting(itemType);
  return list;
}

inline Map* NewMap(State& state, TypeId keyType, DataType itemType) {
  Map* map = NewHeader<Map>(state);
  if (!map) return nullptr;
  map->keyType = keyType;
  map->itemType = Lasting(itemType);
  return map;
}

inline Object* NewContainer(State& state, const TypeInfo& type) {
  if (type.id == TypeId::List) return NewList(state, DataType(*type.item));
  return NewMap(state, type.key->id, DataType(*type.item));
}

// The caller keeps the receiver alive. It may be null.
inline FunctionValue* NewFunctionValue(State& state, std::int32_t number, Object* receiver) {
  auto* value = NewHeader<FunctionValue>(state);
  if (!value) return nullptr;
  value->number = number;
  value->receiver = receiver;
  return value;
}

}  // namespace scriptengine::detail::daedalus
