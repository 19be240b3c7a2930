// Makes the cells of variables and the records of instances, and reads and writes the fields of a record.
#pragma once

#include <algorithm>
#include <cstring>
#include <string>

#include "daedalus/runtime/state.h"

namespace scriptengine::detail::daedalus {

// Sets that many values to their type's zero.
inline void Clear(const State& state, DataType type, char* bytes, std::size_t count) {
  if (IsCollected(type)) {
    std::fill_n(reinterpret_cast<Object**>(bytes), count, FromSlot<Object*>(state.Zero(type)));
  } else {
    std::memset(bytes, 0, count * BytesOf(type));
  }
}

// Gives the symbol a cell if it has none. False if there is no memory.
inline bool EnsureCell(const State& state, Symbol& symbol) {
  if (symbol.object) return true;
  Heap& heap = state.runtime.heap;
  const DataType element = symbol.type.Element();
  Cell* cell = heap.New<Cell>(state.GetMemory(), element.Id());
  symbol.object = cell;  // The next allocation may collect.
  if (!cell || !cell->storage.Allocate(heap, BytesOf(symbol.type))) {
    symbol.object = nullptr;
    return false;
  }
  Clear(state, element, cell->At(0), symbol.type.Count());
  if (symbol.kind == Kind::Constant && !symbol.type.IsArray()) cell->Write(0, symbol.bits);
  return true;
}

// An element of the program's own variable or constant, as it is now. A variable must have its cell.
inline Slot ValueOf(const Symbol& symbol, std::size_t index = 0) {
  return symbol.object ? CellOf(symbol).Read(index) : symbol.bits;
}

// An instance in the host's struct or, if `data` is null, in the engine's memory. It is safe from the collector until
// the next object is made. Null leaves a failure pending.
inline Record* NewRecord(State& state, ClassShape& shape, void* data) {
  Runtime& runtime = state.runtime;
  runtime.heap.StepWithoutFinalizers();
  Record* record = runtime.heap.New<Record>(state.GetMemory(), state);
  if (record) runtime.fresh = Value::Of(Tag::Userdata, record);
  if (!record || !record->storage.Allocate(runtime.heap, shape.size)) {
    runtime.OutOfMemory();
    return nullptr;
  }
  record->metatable = state.instanceMetatable;
  record->own = record->storage.Bytes();
  record->data = data ? static_cast<char*>(data) : record->own;
  record->shape = record->writable = &shape;
  shape.mayHaveInstances = true;
  for (const Field& field : shape.fields) Clear(state, field.type, record->own + field.offset, field.count);
  return record;
}

inline const Field& FieldOf(const ClassShape& shape, const Symbol& member) { return shape.fields[member.index]; }

// A string in the host's struct is copied, which may leave a failure pending.
inline Slot ReadField(Runtime& runtime, const Record& record, const Field& field, std::size_t index) {
  const char* bytes = record.Find(field);
  if (field.IsHostString()) return ToSlot(runtime.NewText(reinterpret_cast<const std::string*>(bytes)[index]));
  return LoadScalar(ScalarFor(field.type), bytes + index * BytesOf(field.type));
}

inline void WriteField(const Record& record, const Field& field, std::size_t index, Slot value) {
  char* bytes = record.Find(field);
  if (field.IsHostString()) {
    reinterpret_cast<std::string*>(bytes)[index] = StringIn(value).View();
  } else {
    StoreScalar(ScalarFor(field.type), bytes + index * BytesOf(field.type), value);
  }
}

inline void ClearFields(const State& state, const Record& record) {
  for (const Field& field : record.shape->fields) {
    for (std::size_t index = 0; index < field.count; ++index) WriteField(record, field, index, state.Zero(field.type));
  }
}

}  // namespace scriptengine::detail::daedalus
