// Makes the cells of variables and the records of instances, and reads and writes the fields of a record.
#pragma once

#include <algorithm>
#include <cstring>
#include <string>

#include "daedalus/runtime/state.h"

namespace scriptengine::detail::daedalus {

// For new bytes, which are zeros. The empty string and null live as long as the module, so they need no barrier.
inline void FillWithZero(const State& state, DataType type, char* bytes, std::size_t count) {
  if (IsCollected(type)) std::fill_n(reinterpret_cast<Object**>(bytes), count, FromSlot<Object*>(state.Zero(type)));
}

inline void StoreIn(Heap& heap, Object& holder, DataType type, char* address, Slot value) {
  StoreScalar(ScalarFor(type), address, value);
  if (IsCollected(type)) heap.collector.NoteStore(&holder, FromSlot<Object*>(value));
}

inline void WriteCell(Heap& heap, const Symbol& symbol, std::size_t index, Slot value) {
  StoreIn(heap, CellOf(symbol), symbol.type.Element(), AddressInCell(symbol, index), value);
}

// Gives the symbol a cell if it has none. False if there is no memory.
inline bool EnsureCell(const State& state, Symbol& symbol) {
  if (symbol.object) return true;
  const DataType element = symbol.type.Element();
  // A reload may turn a variable into an instance, so each cell has room for an entry mark.
  const std::size_t bytes = std::max(BytesOf(symbol.type), kEntryMarkOffset + sizeof(void*));
  const std::uint32_t references = symbol.HoldsValue() && IsCollected(element) ? symbol.type.Count() : 0;
  symbol.object = state.Pages().NewArray(bytes, references);
  if (!symbol.object) return false;
  FillWithZero(state, element, AddressInCell(symbol), references);
  if (symbol.kind == Kind::Constant && !symbol.type.IsArray()) WriteCell(state.runtime.heap, symbol, 0, symbol.bits);
  return true;
}

// An element of the program's own variable or constant, as it is now. A variable must have its cell.
inline Slot ValueOf(const Symbol& symbol, std::size_t index = 0) {
  return symbol.object ? LoadScalar(ScalarFor(symbol.type.Element()), AddressInCell(symbol, index)) : symbol.bits;
}

// A new instance. `T` is HostEntry if the class is bound, and otherwise Record. It is safe from the collector until the
// next object is made. Null leaves a failure pending.
template <class T>
T* NewInstance(State& state, ClassShape& shape) {
  Runtime& runtime = state.runtime;
  runtime.heap.StepWithoutFinalizers();
  T* record = state.Pages().NewRecord<T>(&shape);
  if (!record) {
    runtime.OutOfMemory();
    return nullptr;
  }
  runtime.fresh = Value::Of(Tag::Userdata, record);
  for (const Field& field : shape.fields) FillWithZero(state, field.type, record->fields + field.offset, field.count);
  return record;
}

inline const Field& FieldOf(const ClassShape& shape, const Symbol& member) { return shape.fields[member.index]; }

// A string in the host's struct is copied, which may leave a failure pending.
inline Slot ReadField(Runtime& runtime, const Record& record, const Field& field, std::size_t index) {
  const char* bytes = AddressOfField(record, field);
  if (field.IsHostString()) return ToSlot(runtime.NewText(reinterpret_cast<const std::string*>(bytes)[index]));
  return LoadScalar(ScalarFor(field.type), bytes + index * BytesOf(field.type));
}

inline void WriteField(Heap& heap, Record& record, const Field& field, std::size_t index, Slot value) {
  char* bytes = AddressOfField(record, field);
  if (field.IsHostString()) {
    reinterpret_cast<std::string*>(bytes)[index] = StringIn(value).View();
  } else {
    StoreIn(heap, record, field.type, bytes + index * BytesOf(field.type), value);
  }
}

inline void ClearFields(const State& state, Record& record) {
  for (const Field& field : ShapeIn(record)->fields) {
    for (std::size_t index = 0; index < field.count; ++index)
      WriteField(state.runtime.heap, record, field, index, state.Zero(field.type));
  }
}

}  // namespace scriptengine::detail::daedalus
