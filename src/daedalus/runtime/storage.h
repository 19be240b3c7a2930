// Makes the cells of variables and the records of instances, and reads and writes the fields of a record.
#pragma once

#include <algorithm>
#include <cstring>
#include <string>

#include "daedalus/runtime/library/deep_copy.h"

namespace scriptengine::detail::daedalus {

// For new bytes, which are zeros. The empty string and null live as long as the module, so they need no barrier.
inline void FillWithZero(const State& state, DataType type, char* bytes, std::size_t count) {
  if (IsCollected(type)) std::fill_n(reinterpret_cast<Object**>(bytes), count, FromSlot<Object*>(state.Zero(type)));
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
  return symbol.object ? LoadAt(symbol.type.Element(), AddressInCell(symbol, index)) : symbol.bits;
}

// What an element of a member starts as. For a list or a map, 0 leaves a failure pending.
inline Slot NewFieldValue(State& state, const ClassShape& shape, const Field& field, std::size_t index) {
  if (field.firstValue < 0) return state.Zero(field.type);
  return OwnValue(state, field.type, shape.initialValues[static_cast<std::size_t>(field.firstValue) + index]);
}

// Whether an element of a member that lies in the record differs from what it started as.
inline bool IsFieldChanged(const State& state, const Record& record, const Field& field, std::size_t index) {
  const Slot initial = field.firstValue < 0
                           ? state.Zero(field.type)
                           : ShapeIn(record)->initialValues[static_cast<std::size_t>(field.firstValue) + index];
  return !IsCopyOf(field.type, LoadAt(field.type, record.fields + field.offset + index * BytesOf(field.type)), initial);
}

// The record is new, and Runtime::fresh holds it. False leaves a failure pending.
SCRIPTENGINE_NOINLINE inline bool SetInitialValues(State& state, Record& record, const Field& field) {
  for (std::size_t index = 0; index < field.count; ++index) {
    const Slot value = NewFieldValue(state, *ShapeIn(record), field, index);
    if (value == 0 && IsContainer(field.type)) return false;
    StoreIn(state.runtime.heap, record, field.type, record.fields + field.offset + index * BytesOf(field.type), value);
  }
  return true;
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
  for (const Field& field : shape.fields) {
    if (field.firstValue < 0 && field.type == TypeId::Reference && !field.isArray) {
      // The commonest of the fields that are not just zeros takes one store.
      *reinterpret_cast<Object**>(record->fields + field.offset) = state.null;
    } else if (field.firstValue < 0) {
      FillWithZero(state, field.type, record->fields + field.offset, field.count);
    } else if (!SetInitialValues(state, *record, field)) {
      return nullptr;
    }
  }
  return record;
}

inline const Field& FieldOf(const ClassShape& shape, const Symbol& member) { return shape.fields[member.index]; }

// A number that goes into or out of a converted field. If it does not fit, a failure is left pending.
inline Slot ConvertForField(Runtime& runtime, const Field& field, Scalar to, Scalar from, Slot value) {
  if (NumberFits(to, from, value)) return Convert(to, from, value);
  RefuseNumber(runtime, to, from, value, Quote(field.name->View()));
  return 0;
}

// What lies in the host's struct may have to be copied or converted. So these two may leave a failure pending.

inline Slot ReadField(Runtime& runtime, const Record& record, const Field& field, std::size_t index) {
  const char* bytes = AddressOfField(record, field);
  if (field.IsHostString()) return ToSlot(runtime.NewText(reinterpret_cast<const std::string*>(bytes)[index]));
  if (!field.IsConverted()) return LoadAt(field.type, bytes + index * BytesOf(field.type));
  const Type& host = Innermost(*field.hostType);
  return ConvertForField(runtime, field, HostScalarFor(field.type), host.scalar,
                         LoadScalar(host.scalar, bytes + index * host.size));
}

inline void WriteField(Runtime& runtime, Record& record, const Field& field, std::size_t index, Slot value) {
  char* bytes = AddressOfField(record, field);
  if (field.IsHostString()) {
    reinterpret_cast<std::string*>(bytes)[index] = StringIn(value).View();
  } else if (!field.IsConverted()) {
    StoreIn(runtime.heap, record, field.type, bytes + index * BytesOf(field.type), value);
  } else {
    const Type& host = Innermost(*field.hostType);
    const Slot converted = ConvertForField(runtime, field, host.scalar, HostScalarFor(field.type), value);
    if (!runtime.state.failed) StoreScalar(host.scalar, bytes + index * host.size, converted);
  }
}

// Gives each member its initial value. The caller keeps the record alive. A failure is left pending.
inline void ResetFields(State& state, Record& record) {
  const ClassShape& shape = *ShapeIn(record);
  for (const Field& field : shape.fields) {
    for (std::size_t index = 0; index < field.count; ++index) {
      const Slot value = NewFieldValue(state, shape, field, index);
      if (state.runtime.state.failed) return;
      WriteField(state.runtime, record, field, index, value);
    }
  }
}

}  // namespace scriptengine::detail::daedalus
