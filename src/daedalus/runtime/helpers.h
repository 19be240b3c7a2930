// What a module's compiled code calls for the work that is too rare or too long to do in line. Each leaves a failure
// pending. A string or reference that one gives is kept alive by nothing.
#pragma once

#include <cstdint>
#include <cstring>

#include "daedalus/runtime/creation.h"
#include "daedalus/runtime/entry.h"
#include "ir/value_code.h"

namespace scriptengine::detail::daedalus {

// Lets the collector keep pace with code that has just made this object, and gives the object back.
inline Object* StepCollector(Runtime& runtime, Object* made) {
  if (runtime.state.failed) return made;
  const Heap::Pin pin(runtime.heap, Value::Of(Tag::Userdata, made));
  runtime.heap.Step();
  return made;
}

// A function that is entered again puts its kept locals aside, and brings them back when it leaves or fails.

template <class Visit>
void ForEachKeptLocal(State& state, const Symbol& owner, Visit visit) {
  for (const Symbol& local : Children(owner)) {
    if (local.inMemory) visit(local, IsCollected(local.type.Element()) ? state.savedObjects : state.savedNumbers);
  }
}

inline void BringBackLocals(Runtime& runtime, void* routine) {
  const Code& code = *static_cast<const Code*>(routine);
  State& state = static_cast<Unit*>(code.program)->state;
  // They lie on the stacks in the order of their declarations, so this goes down to the first and reads upwards.
  const auto pop = [](const Symbol& local, ByteStack& saved) { saved.top -= BytesOf(local.type); };
  ForEachKeptLocal(state, *code.symbol, pop);
  ForEachKeptLocal(state, *code.symbol, [&](const Symbol& local, ByteStack& saved) {
    Array& cell = CellOf(local);
    std::memcpy(cell.Bytes(), saved.bytes + saved.top, BytesOf(local.type));
    saved.top += BytesOf(local.type);
    std::for_each_n(cell.References(), cell.objectWord,
                    [&](Object* value) { runtime.heap.collector.NoteStore(&cell, value); });
  });
  ForEachKeptLocal(state, *code.symbol, pop);
}

inline void SaveLocals(State& state, Code& code) {
  bool fits = true;
  const std::size_t numbers = state.savedNumbers.top;
  const std::size_t objects = state.savedObjects.top;
  ForEachKeptLocal(state, *code.symbol, [&](const Symbol& local, ByteStack& saved) {
    fits = fits && saved.Push(state.runtime.heap, AddressInCell(local), BytesOf(local.type));
  });
  if (fits) return state.runtime.cleanups.push_back({&BringBackLocals, &code});
  state.savedNumbers.top = numbers;
  state.savedObjects.top = objects;
  state.runtime.OutOfMemory();
}

inline void RestoreLocals(Runtime& runtime) {
  BringBackLocals(runtime, runtime.cleanups.back().subject);
  runtime.cleanups.pop_back();
}

// Members.

// A place in the source that uses a member.
struct MemberUse {
  Unit& unit;
  const Symbol& member;
  const ClassShape& shape;  // Of the class that the reference is declared with.
  Position position;

  // Null if the reference is null or of the wrong class, or its object is const and this would write to it.
  const Field* FieldIn(const Record& record, bool writes) const {
    if (!record.layout) {
      unit.NoteNullUse(member, position);
      return nullptr;
    }
    if (!ShapeIn(record)->Is(shape)) {
      unit.runtime.Fail(WrongClassText(member, shape, *ShapeIn(record)));
      return nullptr;
    }
    if (!writes || record.writable) return &FieldOf(*ShapeIn(record), member);
    unit.runtime.Fail(
        Join("the member ", Quote(member.Name()), " cannot be written, since the host gave the object as const"));
    return nullptr;
  }
};

// The base from which the declared class's offset and the index lead to the element, wherever that really is.
template <bool kWrites>
std::uintptr_t BaseOfMember(Unit& unit, const Symbol& member, const ClassShape& shape, Position position,
                            Object* reference, std::uint32_t index) {
  const Record& record = Record::Of(reference);
  const auto offset = static_cast<std::uintptr_t>(FieldOf(shape, member).Offset());
  if (const Field* field = MemberUse{unit, member, shape, position}.FieldIn(record, kWrites)) {
    return reinterpret_cast<std::uintptr_t>(AddressOfField(record, *field)) - offset;
  }
  const DataType type = member.type.Element();
  StoreScalar(ScalarFor(type), &unit.state.scratch, unit.state.Zero(type));
  return reinterpret_cast<std::uintptr_t>(&unit.state.scratch) - offset - index * BytesOf(type);
}

// These two are for a member that may lie in the host's struct in another form. `T` is what a register holds it as.

template <class T>
T ReadMember(Unit& unit, const Symbol& member, const ClassShape& shape, Position position, Object* reference,
             std::uint32_t index) {
  const Record& record = Record::Of(reference);
  const Field* field = MemberUse{unit, member, shape, position}.FieldIn(record, false);
  if (!field) return FromSlot<T>(unit.state.Zero(member.type.Element()));
  const bool makesString = field->IsHostString();
  const Slot value = ReadField(unit.runtime, record, *field, index);
  if (makesString) StepCollector(unit.runtime, FromSlot<Object*>(value));
  return FromSlot<T>(value);
}

template <class T>
void WriteMember(Unit& unit, const Symbol& member, const ClassShape& shape, Position position, Object* reference,
                 std::uint32_t index, T value) {
  Record& record = Record::Of(reference);
  if (const Field* field = MemberUse{unit, member, shape, position}.FieldIn(record, true)) {
    WriteField(unit.runtime, record, *field, index, ToSlot(value));
  }
}

// The host's variables and typed functions.

inline Object* ReadHostVariable(State& state, const Symbol& variable, std::int32_t index) {
  return StepCollector(state.runtime, FromSlot<Object*>(ReadVariable(state, variable, index)));
}

inline void WriteHostVariable(State& state, const Symbol& variable, std::int32_t index, Object* value) {
  WriteVariable(state, variable, index, ToSlot(value));
}

inline Object* StringFor(Runtime& runtime, const char* characters) {
  return StepCollector(runtime, runtime.NewText(characters ? characters : ""));
}

inline Object* StringAt(Runtime& runtime, const Type& type, const void* address) {
  return StepCollector(runtime, runtime.NewText(CharactersAt(type, address)));
}

inline Object* ReferenceFor(State& state, void* pointer, const Type& type) {
  Object* reference = Wrap(state, pointer, *type.element, type.toConst);
  const Record* record = reference ? &Record::Of(reference) : state.null;
  if (record->IsHosted() && !IsRegistered(*record) && HostStructOf(*record) == pointer)
    state.bindings.RecentFor(pointer, *ShapeIn(*record)) = reference;
  return reference;
}

// These three are for the arguments that the host passes.
inline Object* ObjectArgument(State& state, void* pointer, const Type& type, const ClassShape& usual) {
  const bool mayBeConst = type.toConst && !usual.isRegistered;
  HostEntry* record = state.Hosted().FindAt(
      pointer, [&](const HostEntry& known) { return (mayBeConst ? known.layout : known.writable) == &usual; });
  return record && IsCurrent(state.runtime.types, *record) ? record : Wrap(state, pointer, *type.element, type.toConst);
}
inline Object* StringArgument(Runtime& runtime, const char* characters, std::size_t length) {
  const Slot slots[] = {ToSlot(characters), length};
  return runtime.NewText(TextIn(slots));
}
inline void EndArguments(Runtime& runtime) { runtime.heap.Step(); }

// Null for NOFUNC and for a func that was never set.
inline TypedFunction* CallbackFor(Unit& unit, std::int32_t number, const Signature& signature) {
  if (number == 0 || number == -1) return nullptr;
  Unit& current = Unit::Current(unit.state);
  Symbol* named = current.symbols.Numbered(number);
  if (named && Entry::FunctionOf(current, *named)) return Entry::For(current, *named, signature);
  unit.runtime.Fail(Join("expected a function, but got the number ", number));
  return nullptr;
}

// The same for a function value. Only the caller keeps that of a method alive, so it is given as an Object.
inline Object* CallbackForValue(Unit& unit, const FunctionValue& value, const Signature& signature) {
  if (!value.receiver) return CallbackFor(unit, value.number, signature);
  Unit& current = Unit::Current(unit.state);
  Symbol* method = FunctionIn(current, value);
  return method ? Entry::ForMethod(current, *method, value.receiver, signature) : nullptr;
}

inline TypedFunction* FunctionAt(Object* callback) { return static_cast<TypedFunction*>(callback); }

// For a parameter that is a C function pointer.
inline void* CodeFor(Runtime& runtime, TypedFunction* function, const Signature& code) {
  if (!function) return nullptr;
  const Result<CodeAddress> address = CallbackAddress(runtime, *function, code);
  if (!address) runtime.Fail(address.Propagate());
  return reinterpret_cast<void*>(*address);
}

// Calls through the value stack.

inline void PushFallback(State& state, const Symbol& function) {
  Runtime& runtime = state.runtime;
  if (state.fallback.IsNil() && !function.standsIn) {
    return runtime.Fail(Join(Quote(function.Name()), " is declared extern, but the host has not registered it"));
  }
  if (runtime.Push(state.fallback.IsNil() ? state.doNothing : state.fallback))
    PushText(runtime, function.characters, function.length);
}

inline void PushObject(Runtime& runtime, Object* object, const TypeInfo& type) {
  runtime.Push(ToStackValue(runtime, DataType(type), ToSlot(object)));
}

// Converts the value on top and drops it.
template <class T>
T PopAs(State& state, const Symbol& function, const TypeInfo& info) {
  Runtime& runtime = state.runtime;
  const DataType type(info);
  const Slot result = FromStackValue(state, runtime.thread->top[-1], type, Rules::Script, function.Name());
  runtime.Drop(1);
  StepCollector(runtime, IsCollected(type) ? FromSlot<Object*>(result) : nullptr);
  return FromSlot<T>(result);
}

}  // namespace scriptengine::detail::daedalus
