// The code by which compiled scripts of either language use the value stack: to keep a string or object alive, and
// to call a function whose types are known only at run time. Pushed values lie on Runtime::thread, last on top.
#pragma once

#include <algorithm>
#include <cstdint>

#include "ir/builder.h"
#include "runtime/convert.h"
#include "values/stack_access.h"

namespace scriptengine::detail {

// The tag and hostType of a value whose bits are in a register.
constexpr std::uint32_t Marking(const Value& value) {
  return value.hostType << 8 | static_cast<std::uint32_t>(value.tag);
}

inline Value Marked(std::uint64_t bits, std::uint32_t marking) {
  Value value;
  value.bits = bits;
  value.tag = static_cast<Tag>(marking & 0xFF);
  value.hostType = marking >> 8;
  return value;
}

inline void PushBits(Runtime& runtime, std::uint64_t bits, std::uint32_t marking) {
  runtime.Push(Marked(bits, marking));
}
inline void PushReal(Runtime& runtime, double real, std::uint32_t marking) { PushBits(runtime, ToSlot(real), marking); }

inline void PushAddress(Runtime& runtime, void* address, std::uint32_t marking) {
  Value value = Marked(0, marking);
  value.pointer = address;
  runtime.Push(value);
}

// Pushes a copy as a string, and gives it. Null is pushed as nil.
SCRIPTENGINE_NOINLINE inline String* PushText(Runtime& runtime, const char* characters, std::size_t length) {
  const Slot slots[] = {ToSlot(characters), length};
  String* string = runtime.NewText(TextIn(slots));
  if (string) runtime.Push(characters ? runtime.fresh : Value());
  return string;
}

// Where a run ends a statement that made garbage, so that the collector keeps pace.
inline void DropPushed(Runtime& runtime, std::uint32_t count) {
  runtime.Drop(count);
  runtime.heap.Step();
}

// Calls the pushed function under the top `arguments` values and leaves its first result, or nil, in its place.
// Gives whether there was one.
inline bool CallPushed(Runtime& runtime, std::uint32_t arguments) {
  const Result<bool> gave = CallOnFace(*runtime.thread, arguments);
  if (!gave) runtime.Fail(gave.Propagate());
  return gave && *gave;
}

// Converts the value `depth` below the top for a parameter, and gives the first slot. A text's length is then in
// RunState::arguments[1]. `what` names the parameter in a message.
template <class T>
T PushedAs(Runtime& runtime, std::uint32_t depth, const Type& type, const char* what) {
  const Value& value = *(runtime.thread->top - 1 - depth);
  Slot* slots = runtime.state.arguments;
  if (FromValue(runtime, value, type, Rules::Script, slots)) return FromSlot<T>(*slots);
  runtime.Fail(Join(what, ": ", MismatchText(runtime, value, type)));
  return T();
}

class ValueCode {
 public:
  ValueCode(Builder& builder, Runtime& runtime) : builder_(builder), runtime_(runtime) {}

  // Calls a helper whose first parameter is the Runtime.
  template <auto kFunction, Failing kFailing = Failing::Possible, Collecting kCollecting = Collecting::Possible,
            class... Operands>
  Operand Call(Operands... operands) {
    return builder_.CallHost(Helper<kFunction, kFailing, kCollecting>(), {Constant(&runtime_), operands...});
  }
  // The same for one that at most fails.
  template <auto kFunction, class... Operands>
  void Check(Operands... operands) {
    builder_.CallHost(ReadingHelper<kFunction>(), {Constant(&runtime_), operands...});
  }

  // Pushes a value that is known now. The program must keep it alive as well.
  SCRIPTENGINE_NOINLINE void Push(const Value& value) {
    Call<PushBits>(Constant(value.bits), Constant(Marking(value)));
  }

  // Pushes the slot of a result of that type.
  SCRIPTENGINE_NOINLINE void Push(const Type& type, Operand slot) {
    const Operand marking = Constant(Marking(ToValue(runtime_, type, 0)));
    if (type.kind != TypeKind::Number) {
      Call<PushAddress>(slot, marking);
    } else if (IsFloat(type.scalar)) {
      Call<PushReal>(builder_.Convert(Scalar::F64, slot), marking);
    } else {
      Call<PushBits>(builder_.Convert(Scalar::U64, slot), marking);
    }
  }

  void Drop(std::uint32_t count) {
    if (count > 0) Call<DropPushed, Failing::Never>(Constant(count));
  }

  // The first slot of a parameter of that type, from a pushed value. `what` must live as long as the code.
  Operand Read(std::uint32_t depth, const Type& type, const char* what) {
    const Callee& callee = *WithType(type.scalar, [](auto zero) { return &Helper<PushedAs<decltype(zero)>>(); });
    Operand slot = builder_.CallHost(callee, {Constant(&runtime_), Constant(depth), Constant(&type), Constant(what)});
    slot.type = type.scalar;
    return slot;
  }
  // Straight after a Read of a string type.
  Operand ReadLength() {
    return builder_.Convert(kPointerScalar, builder_.Load(Scalar::U64, {Constant(&runtime_.state.arguments[1])}));
  }

  // Calls a function that returns a struct, and has that put at `place` with no allocation. It gives that address.
  Operand CallForStruct(const Callee& callee, const Operand* arguments, std::size_t count, Operand place) {
    builder_.Store({Constant(&runtime_.structResult)}, place);
    return builder_.CallHost(callee, arguments, count);
  }

  // The characters of a String*.
  Operand Characters(Operand string) { return builder_.Binary(Operator::Add, string, Constant(sizeof(String))); }
  Operand Length(Operand string) { return builder_.CallHost(Helper<LengthOf, Failing::Never>(), {string}); }

  // A number as another type, by the rule of binding/number_rules.h. A conversion that cannot lose anything has no
  // check. Otherwise `what` is called for the text that names the place, which must live as long as the code. Not for
  // a float to an integer.
  template <class What>
  Operand ConvertChecked(Scalar to, Operand value, const What& what) {
    const bool fits = value.IsConstant() ? NumberFits(to, value.type, value.bits) : AlwaysFits(to, value.type);
    if (!fits) RequireFit(to, value, what());
    return builder_.Convert(to, value);
  }

  // Converts a pointer by the steps that RegisterBase gave; no code if the two are one class.
  SCRIPTENGINE_NOINLINE Operand Upcast(const Type& from, const Type& to, Operand pointer) {
    if (to.kind != TypeKind::Object || SameType(from, to)) return pointer;
    runtime_.types.WalkToBase(from, to, [&](const BaseClass& step) {
      if (!step.cast.KeepsAddress())
        pointer = builder_.CallHost(Helper<Apply, Failing::Never>(), {Constant(&step.cast), pointer});
    });
    return pointer;
  }

  // Fails the run if the pointer is null. `message` must live as long as the code.
  SCRIPTENGINE_NOINLINE void RequireNotNull(Operand pointer, const char* message) {
    builder_.SeldomUnless(Condition::NotEqual, pointer, Constant(pointer.type, 0),
                          [&] { Check<FailWith>(Constant(message)); });
  }

 private:
  static std::size_t LengthOf(const String* string) { return string->View().size(); }
  static void* Apply(const BaseCast& cast, void* pointer) { return cast.Apply(pointer); }
  SCRIPTENGINE_COLD static void FailWith(Runtime& runtime, const char* message) { runtime.Fail(message); }
  static void CheckInteger(Runtime& runtime, Scalar to, Scalar from, Slot value, const char* what) {
    detail::ConvertChecked(runtime, to, from, value, what);
  }
  static void CheckReal(Runtime& runtime, double value, const char* what) {
    detail::ConvertChecked(runtime, Scalar::F32, Scalar::F64, ToSlot(value), what);
  }

  // One comparison passes the usual values, and a call decides about the rest.
  SCRIPTENGINE_COLD void RequireFit(Scalar to, Operand value, const char* what) {
    if (IsFloat(to)) {
      const LabelId outside = builder_.NewLabel();
      const LabelId end = builder_.NewLabel();
      builder_.Branch(Condition::LessEqual, value, Constant(-kFloatOverflow), outside);
      builder_.Branch(Condition::Less, value, Constant(kFloatOverflow), end);
      builder_.Seldom(outside, [&] { Check<CheckReal>(value, Constant(what)); });
      return builder_.Bind(end);
    }
    // Moved up by the size of its negative part, the range that both types share starts at 0.
    const std::size_t valueBits =
        std::min(8 * SizeOf(to) - IsSigned(to), 8 * SizeOf(value.type) - IsSigned(value.type));
    const Slot positives = Slot{1} << valueBits;
    const Slot negatives = IsSigned(to) && IsSigned(value.type) ? positives : 0;
    const Scalar wide = SizeOf(value.type) == 8 ? Scalar::U64 : Scalar::U32;
    Operand moved = builder_.Convert(wide, value);
    if (negatives != 0) moved = builder_.Binary(Operator::Add, moved, Constant(wide, negatives));
    builder_.SeldomUnless(Condition::LessEqual, moved, Constant(wide, negatives + positives - 1), [&] {
      Check<CheckInteger>(Constant(to), Constant(value.type), builder_.Convert(Scalar::U64, value), Constant(what));
    });
  }

  Builder& builder_;
  Runtime& runtime_;
};

}  // namespace scriptengine::detail
