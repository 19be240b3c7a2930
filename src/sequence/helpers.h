// What compiled scripts call for work that is too rare or too long to be inline. A failure is left pending.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <utility>

#include "ir/value_code.h"
#include "sequence/program.h"
#include "sequence/standard.h"
#include "support/optional.h"

namespace scriptengine::detail::sequence {

// The extent of a pointer that the host gave.
constexpr std::size_t kUnknownExtent = ~std::size_t{0};

inline Value& PushedAt(const Runtime& runtime, std::uint32_t depth) { return *(runtime.thread->top - 1 - depth); }

inline std::string_view TextAt(const char* characters, std::size_t length) {
  const Slot slots[] = {ToSlot(characters), length};
  return TextIn(slots);
}

// Pushed values and the last result.

inline void PushAgain(Runtime& runtime, std::uint32_t depth) { runtime.Push(Value(PushedAt(runtime, depth))); }
inline void PushLast(Runtime& runtime) { runtime.Push(runtime.state.last); }
inline void PushFresh(Runtime& runtime) { runtime.Push(runtime.fresh); }
inline bool LastIsZero(Runtime& runtime) { return CountsAsZero(runtime.state.last); }
inline void SetLast(Runtime& runtime, std::uint32_t depth) { runtime.state.last = PushedAt(runtime, depth); }

// The value of a call that may have suspended the coroutine, for a script that uses it.
inline void PushHanded(Runtime& runtime, const char* call) {
  if (!runtime.fresh.IsNil()) return PushFresh(runtime);
  runtime.Fail(Join("the value of ", Quote(call), " is used, but the host has not given one with Resume(value)"));
}

inline void CallPushedAsStatement(Runtime& runtime, std::uint32_t arguments) {
  if (CallPushed(runtime, arguments)) SetLast(runtime, 0);
}

template <class T>
T PopBits(Runtime& runtime) {
  return FromSlot<T>((--runtime.thread->top)->bits);
}

// What a function of the stack gets for a buffer whose type is known only now.
SCRIPTENGINE_COLD inline void PushContent(Runtime& runtime, Variable& variable) {
  const Value content = ContentOf(runtime, variable);
  const Layout layout = variable.Current();
  if (AsVariable(content) != &variable) {
    runtime.Push(content);
  } else if (layout.shape == Shape::Text) {
    PushText(runtime, variable.bytes, variable.Characters(layout).size());
  } else {
    runtime.Push(ToValue(runtime, runtime.types.PointerTo(*layout.type, false), ToSlot(variable.bytes)));
  }
}

// A struct as it is now, safe from the calls in later arguments.
inline const void* PushCopy(Runtime& runtime, const void* object, const Type& type) {
  const Slot copy = CopyToHeap(runtime, object, type);
  return copy && runtime.Push(runtime.fresh) ? ReturnedObject(copy) : nullptr;
}

// The same as a result of that type.
inline Userdata* PushStruct(Runtime& runtime, const void* object, const Type& type) {
  return PushCopy(runtime, object, type) ? static_cast<Userdata*>(runtime.fresh.object) : nullptr;
}

// Zeroed bytes that last until the statement ends.
inline void* PushBytes(Runtime& runtime, std::size_t size, std::size_t alignment) {
  Userdata* block = runtime.heap.NewUserdata(size, alignment);
  if (!block) {
    runtime.OutOfMemory();
    return nullptr;
  }
  return runtime.Push(Value::Of(Tag::Userdata, block)) ? block->Data() : nullptr;
}

// After a routine that is an argument: its last result takes the place of the caller's, which was pushed, and that is
// the last result again.
inline void SwapLast(Runtime& runtime) { std::swap(runtime.state.last, PushedAt(runtime, 0)); }

inline const void* DataOf(Userdata& returned) { return returned.Data(); }

inline double Remainder(double dividend, double divisor) { return std::fmod(dividend, divisor); }

// Each number comes as the bits and the type of a slot.
inline int CompareByValue(Condition condition, Scalar leftType, Slot left, Scalar rightType, Slot right) {
  return HoldsByValue(condition, NumberValue(leftType, left), NumberValue(rightType, right));
}
inline Slot BitsOf(double real) { return ToSlot(real); }

// Addresses. See Pointees.

inline void ListPushed(Runtime& runtime, std::uint32_t count) {
  for (std::uint32_t depth = 0; depth < count; ++depth) ListPointee(runtime, PushedAt(runtime, depth));
}

inline void NoteWrite(Runtime& runtime, const void* bytes, std::int64_t size) {
  runtime.pointees.NoteWrite(bytes, static_cast<std::size_t>(size));
}

// Text.

inline String* PushStringAt(Runtime& runtime, const Type& type, const void* string) {
  const std::string_view text = CharactersAt(type, string);
  return PushText(runtime, text.empty() ? "" : text.data(), text.size());
}

SCRIPTENGINE_COLD inline std::string ZeroInsideText() {
  return "this text has a zero byte inside, at which C text would end";
}

inline void RequireNoZero(Runtime& runtime, const char* characters, std::size_t length, const char* what) {
  if (HasZero({characters, length})) runtime.Fail(Join(what, ": ", ZeroInsideText()));
}

// A host's array of characters as C text. If it is full it has no final zero, and is copied to `spare`, which has.
inline const char* Terminated(const char* array, std::size_t size, char* spare) {
  return HasZero({array, size}) ? array : static_cast<const char*>(std::memcpy(spare, array, size));
}

inline const char* CharactersOf(const Type& type, const void* string) { return CharactersAt(type, string).data(); }
inline std::size_t StringLengthOf(const Type& type, const void* string) { return CharactersAt(type, string).size(); }

// An array of characters need not end in a zero.
inline std::size_t TextLengthOf(const char* array, std::size_t size) {
  return std::min(std::string_view(array, size).find('\0'), size);
}

inline void AssignString(std::string& target, const char* characters, std::size_t length) {
  target = TextAt(characters, length);
}

SCRIPTENGINE_COLD inline std::string NoRoomText(std::string_view what, std::size_t needed, std::size_t room) {
  return Join(what, " needs ", Plural(needed, "byte"), ", but there is room for ", room);
}

inline void CopyText(Runtime& runtime, char* target, std::size_t room, const char* characters, std::size_t length) {
  const std::string_view text = TextAt(characters, length);
  if (text.size() >= room) return runtime.Fail(NoRoomText("the text", text.size() + 1, room));
  if (HasZero(text)) return runtime.Fail(ZeroInsideText());
  std::memmove(target, text.data(), text.size());
  target[text.size()] = '\0';
}

// Storing.

inline void RequireRoom(Runtime& runtime, std::size_t needed, std::size_t room) {
  if (needed > room) runtime.Fail(NoRoomText("the value", needed, room));
}

// The type that a number takes in a buffer that has none. Void if there is no room for it.
inline Scalar BareScalar(Scalar type, std::size_t room) {
  if (!IsFloat(type) && SizeOf(type) == 8 && room < 8) type = IsSigned(type) ? Scalar::I32 : Scalar::U32;
  return SizeOf(Promoted(type)) <= room ? Promoted(type) : Scalar::Void;
}

// Saves a pushed value in a buffer that takes its type from each value saved. What has a C++ type goes into the
// bytes; any other value is held as it is.
SCRIPTENGINE_COLD inline void SavePushed(Runtime& runtime, Variable& variable, std::uint32_t depth) {
  const Value value = PushedAt(runtime, depth);
  const Optional<HostLocation> place = HostLocationOf(runtime, value);
  Layout saved = {Shape::Dynamic};
  if (IsNumeric(value)) {
    const Scalar natural = NaturalScalar(value);
    const Scalar type = BareScalar(natural, variable.size);
    const bool untypedReal = value.tag == Tag::Real && value.hostType == 0;
    if (type == Scalar::Void && !untypedReal) return RequireRoom(runtime, SizeOf(Promoted(natural)), variable.size);
    if (type != Scalar::Void) {
      const Slot bits = ConvertChecked(runtime, type, CarrierOf(value), value.bits, "the buffer is too small");
      if (runtime.state.failed) return;
      StoreScalar(type, variable.bytes, bits);
    }
    if (!untypedReal && natural != Scalar::Bool) saved = {Shape::One, NumberType(type)};
  } else if (value.tag == Tag::LightUserdata) {
    if (variable.size < sizeof(void*)) return RequireRoom(runtime, sizeof(void*), variable.size);
    StoreScalar(kPointerScalar, variable.bytes, ToSlot(value.pointer));
    saved = {Shape::One, &runtime.types.PointerAt(value.hostType)};
  } else if (place && place->size > 0 && place->size <= variable.size && !AsNative(value) &&
             place->layout.shape != Shape::Raw && ToSlot(variable.bytes) % place->layout.type->alignment == 0) {
    std::memmove(variable.bytes, place->address, place->size);
    if (value.tag != Tag::String || std::strlen(variable.bytes) + 1 == place->size) saved = place->layout;
  }
  variable.saved = saved;
  variable.held = value;
}

// Why a copy is wrong, or nothing.
SCRIPTENGINE_COLD inline std::string CopyProblem(std::int64_t bytes, std::size_t targetRoom, std::size_t sourceRoom) {
  if (bytes < 0) return Join("Copy_ppi cannot copy ", bytes, " bytes");
  const auto count = static_cast<std::uint64_t>(bytes);
  if (count > targetRoom) return Join("Copy_ppi would write ", bytes, " bytes where there is room for ", targetRoom);
  return count > sourceRoom ? Join("Copy_ppi would read ", bytes, " bytes where there are only ", sourceRoom) : "";
}

inline void CopyBytes(Runtime& runtime, void* target, std::size_t targetRoom, const void* source,
                      std::size_t sourceRoom, std::int64_t bytes) {
  if (!target || !source) return runtime.Fail(Join("Copy_ppi cannot copy ", target ? "from" : "to", " a null pointer"));
  if (bytes < 0 || static_cast<std::uint64_t>(bytes) > std::min(targetRoom, sourceRoom)) {
    return runtime.Fail(CopyProblem(bytes, targetRoom, sourceRoom));
  }
  std::memmove(target, source, static_cast<std::size_t>(bytes));
}

inline bool OffsetIsInside(std::int64_t bytes, std::size_t room) {
  return room == kUnknownExtent || (bytes >= 0 && static_cast<std::uint64_t>(bytes) <= room);
}

SCRIPTENGINE_COLD inline std::string OffsetProblem(std::int64_t bytes, std::size_t room) {
  return Join("offset ", bytes, " is outside the ", Plural(room, "byte"), " that there are");
}

// Gives the room that is left.
inline std::size_t CheckOffset(Runtime& runtime, const void* address, std::size_t room, std::int64_t bytes) {
  if (!address) runtime.Fail("Offset_pi was given a null pointer");
  if (!OffsetIsInside(bytes, room)) runtime.Fail(OffsetProblem(bytes, room));
  return room == kUnknownExtent ? room : room - static_cast<std::size_t>(bytes);
}

// For Element_pi, where only the run knows how many bytes there are.
inline void CheckElement(Runtime& runtime, std::int32_t index, std::size_t room, std::size_t size) {
  if (index < 0 && room == kUnknownExtent) return runtime.Fail(Join("index ", index, " is negative"));
  if (room != kUnknownExtent && (index < 0 || static_cast<std::size_t>(index) >= room / size)) {
    runtime.Fail(Join("index ", index, " is out of range for an array of ", room / size));
  }
}

// The size of what a pushed pointer or userdata points to.
inline std::size_t ExtentOfPushed(Runtime& runtime, std::uint32_t depth) {
  const Optional<HostLocation> place = HostLocationOf(runtime, PushedAt(runtime, depth));
  if (place && !place->layout.IsTrivial() && place->layout.type->size != 0) {
    runtime.Fail(Join(TypeText(*place->layout.type), " is not trivially copyable"));
  }
  return place && PushedAt(runtime, depth).tag != Tag::LightUserdata ? place->size : kUnknownExtent;
}

// Names.

inline bool Publish(Runtime& runtime, const CompiledScript& script, std::string_view name, const Value& value) {
  if (name.empty()) {
    runtime.Fail("the name is empty");
    return false;
  }
  if (const Variable* buffer = AsVariable(value)) runtime.sharesBuffers |= buffer->layout.shape == Shape::Raw;
  if (runtime.heap.SetField(script.environment, name, value)) return true;
  runtime.OutOfMemory();
  return false;
}

inline void PushNamed(Runtime& runtime, const CompiledScript& script, const String& name) {
  const Result<Value> found = runtime.heap.Lookup(script.environment, name.View());
  if (!found) return runtime.Fail(found.Propagate());
  if (found->IsNil()) return runtime.Fail(Join(Quote(name.View()), " has not been compiled"));
  runtime.Push(*found);
}

inline void DeclarePushed(Runtime& runtime, const CompiledScript& script, const char* name, std::size_t length,
                          std::uint32_t depth) {
  const Value value = PushedAt(runtime, depth);
  if (!Publish(runtime, script, TextAt(name, length), value) || value.tag != Tag::LightUserdata) return;
  // The collector does not look through a table's pointers, so the name itself holds what this one points into.
  const String* key = runtime.heap.Intern(TextAt(name, length));
  if (key) {
    runtime.pointees.HoldFor(key, reinterpret_cast<std::uintptr_t>(value.pointer));
  } else {
    runtime.OutOfMemory();
  }
}

SCRIPTENGINE_COLD inline Failure BufferTooLarge(std::uint64_t bytes, const Limits& limits) {
  return Fail(ErrorKind::Limit,
              Join("a buffer of ", bytes, " bytes is too large (limits.bufferBytes is ", limits.bufferBytes, ")"));
}

SCRIPTENGINE_COLD inline int NewVariable(Runtime& runtime, const CompiledScript& script, const char* characters,
                                         std::size_t length, std::int64_t bytes) {
  const Limits& limits = runtime.options.limits;
  if (bytes < 0) {
    runtime.Fail(Join("NewVar_pi cannot make a buffer of ", bytes, " bytes"));
    return 0;
  }
  if (static_cast<std::uint64_t>(bytes) > limits.bufferBytes) {
    runtime.Fail(BufferTooLarge(static_cast<std::uint64_t>(bytes), limits));
    return 0;
  }
  const std::string name(TextAt(characters, length));
  const Result<Value> taken = runtime.heap.Lookup(script.environment, name);
  if (!taken) {
    runtime.Fail(taken.Propagate());
    return 0;
  }
  if (!taken->IsNil()) return 0;
  Variable* buffer = Variable::NewBuffer(runtime.heap, static_cast<std::size_t>(bytes), {});
  if (!buffer) {
    runtime.OutOfMemory();
    return 0;
  }
  return Publish(runtime, script, name, buffer->AsValue());
}

}  // namespace scriptengine::detail::sequence
