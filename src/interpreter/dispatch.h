// The loop that runs bytecode. It is the reference for what the IR means. Script calls take no native stack: their
// frames follow one another on a thread of the value stack that only this loop can move.
#pragma once

#include <algorithm>
#include <cstdint>
#include <type_traits>

#include "binding/native_call.h"
#include "interpreter/bytecode.h"

namespace scriptengine::detail::interpreter {

// Where a run is. It is brought up to date before anything that can fail or throw.
struct Cursor {
  Runtime& runtime;
  Thread* thread;
  Word* next;
  char* frame;
  const RunLink* run;
};

inline Word* CodeOf(const Routine& routine) { return static_cast<Word*>(const_cast<void*>(routine.code)); }

inline std::uint32_t FrameBytesOf(const Routine& routine) { return CodeOf(routine)[kFrameBytesWord].half[0]; }

SCRIPTENGINE_ALWAYS_INLINE Slot& SlotAt(char* frame, std::uint32_t offset) {
  return reinterpret_cast<Value*>(frame + offset)->bits;
}

// The address of the routine that an IndirectTarget names. Its register stays as it is until the call returns.
SCRIPTENGINE_ALWAYS_INLINE Slot IndirectRoutine(Word target, char* caller) {
  return SlotAt(caller, static_cast<std::uint32_t>(target.bits >> 1));
}

// Makes the routine ready to run with its frame `offset` bytes above the cursor's. False leaves a failure pending.
SCRIPTENGINE_NOINLINE inline bool Prepare(Cursor& cursor, Routine& routine, std::size_t offset) {
  if (!routine.code && !routine.program->executor.Translate(routine)) return false;
  Thread& thread = *cursor.thread;
  const auto used = static_cast<std::size_t>(cursor.frame - reinterpret_cast<char*>(thread.base));
  const std::size_t wanted = (used + offset + FrameBytesOf(routine)) / kSlotBytes;
  const auto held = static_cast<std::size_t>(thread.top - thread.base);
  if (wanted <= held) return true;
  if (!cursor.runtime.heap.Reserve(thread, std::max(wanted - held, held))) {
    cursor.runtime.OutOfMemory();
    return false;
  }
  std::fill(thread.top, thread.limit, Value());
  thread.top = thread.limit;
  cursor.frame = reinterpret_cast<char*>(thread.base) + used;
  return true;
}

// `base` is the value of the instruction's base register, if it has one.
template <Addressing kAddressing, std::size_t kSize>
SCRIPTENGINE_ALWAYS_INLINE void* AddressFrom(Slot base, const Word* at, char* frame) {
  Slot address = base + at[2].bits;
  if (kAddressing >= Addressing::Element)
    address += Slot{FromSlot<std::uint32_t>(SlotAt(frame, at[3].half[0]))} * kSize;
  return FromSlot<void*>(address);
}

template <Addressing kAddressing>
SCRIPTENGINE_ALWAYS_INLINE Slot BaseIn(const Word* at, char* frame) {
  return kAddressing == Addressing::Field || kAddressing == Addressing::FieldElement ? SlotAt(frame, at[1].half[1]) : 0;
}

template <Addressing kAddressing, std::size_t kSize>
SCRIPTENGINE_ALWAYS_INLINE void* AddressIn(const Word* at, char* frame) {
  return AddressFrom<kAddressing, kSize>(BaseIn<kAddressing>(at, frame), at, frame);
}

// The first half of a chained instruction. It gives the pointer, and leaves `at` on the second half.
SCRIPTENGINE_ALWAYS_INLINE Slot LoadChained(Word*& at, char* frame) {
  const Slot pointer = SlotAt(frame, at[1].half[0]) =
      LoadAs<std::uintptr_t>(AddressIn<Addressing::Field, 0>(at, frame));
  at += 3;
  return pointer;
}

// One half of a pair.
template <Opcode kOpcode>
SCRIPTENGINE_ALWAYS_INLINE void DoHalf(const Word* at, char* frame) {
  Slot& value = SlotAt(frame, at[1].half[0]);
  using Bits =
      std::conditional_t<kOpcode == Opcode::Load64Field || kOpcode == Opcode::Store64Field, Slot, std::uint32_t>;
  if constexpr (kOpcode == Opcode::Load32Field || kOpcode == Opcode::Load64Field) {
    value = LoadAs<Bits>(AddressIn<Addressing::Field, 0>(at, frame));
  } else if constexpr (kOpcode == Opcode::Store32Field || kOpcode == Opcode::Store64Field) {
    StoreAs<Bits>(AddressIn<Addressing::Field, 0>(at, frame), value);
  } else {
    constexpr Opcode kAdd = kOpcode >= Opcode::AddDouble  ? Opcode::AddDouble
                            : kOpcode >= Opcode::AddFloat ? Opcode::AddFloat
                                                          : Opcode::AddInt;
    using Real = std::conditional_t<kAdd == Opcode::AddDouble, double, float>;
    constexpr auto kOperator = static_cast<Operator>((static_cast<int>(kOpcode) - static_cast<int>(kAdd)) / 2);
    value = Apply<std::conditional_t<kAdd == Opcode::AddInt, std::int32_t, Real>>(
        kOperator, SlotAt(frame, at[1].half[1]), SlotAt(frame, at[2].half[0]));
  }
}

// The arguments of a host call lie in the code, constants ready. A thunk has read them all before it calls anything,
// so a call that comes round to the same instruction may overwrite them.
SCRIPTENGINE_ALWAYS_INLINE const Slot* FillArguments(Word* moves, std::uint32_t count, char* frame) {
  Word* arguments = moves + count;
  for (std::uint32_t move = 0; move < count; ++move) {
    arguments[moves[move].half[1]].bits = SlotAt(frame, moves[move].half[0]);
  }
  return &arguments->bits;
}

template <int kCount>
SCRIPTENGINE_ALWAYS_INLINE const Slot* Gather(Slot* arguments, const Word* at, char* frame) {
  arguments[0] = SlotAt(frame, at[2].half[1]);
  arguments[1] = SlotAt(frame, at[3].half[0]);
  if (kCount == 3) arguments[2] = SlotAt(frame, at[3].half[1]);
  return arguments;
}

#if defined(__GNUC__)
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wpedantic"
#define SCRIPTENGINE_ON(name) name##Handler:
#define SCRIPTENGINE_RUN_ON
#define SCRIPTENGINE_NEXT(words) goto*(at += (words))->handler
#else
#define SCRIPTENGINE_ON(name) case Opcode::name:
#define SCRIPTENGINE_RUN_ON [[fallthrough]];
#define SCRIPTENGINE_NEXT(words) \
  at += (words);                 \
  continue
#endif
#define SCRIPTENGINE_REGISTER(word, part) SlotAt(frame, at[word].half[part])
#define SCRIPTENGINE_JUMP \
  at = at[1].target;      \
  SCRIPTENGINE_NEXT(0)
#define SCRIPTENGINE_POLL                                                                                         \
  if (SCRIPTENGINE_UNLIKELY(state.stackLimit.load(std::memory_order_relaxed) >= alarm) && !cursor.runtime.Poll()) \
  goto failed

#define SCRIPTENGINE_BINARY(opcode, name, T, right)                                                            \
  SCRIPTENGINE_ON(opcode) {                                                                                    \
    operand = right;                                                                                           \
    if ((Operator::name == Operator::Divide || Operator::name == Operator::Modulo) && std::is_integral_v<T> && \
        FromSlot<T>(operand) == 0)                                                                             \
      goto dividedByZero;                                                                                      \
    SCRIPTENGINE_REGISTER(1, 0) = Apply<T>(Operator::name, SCRIPTENGINE_REGISTER(1, 1), operand);              \
    SCRIPTENGINE_NEXT(3);                                                                                      \
  }
#define SCRIPTENGINE_INT_HANDLERS(unused, name)                                   \
  SCRIPTENGINE_BINARY(name##Int, name, std::int32_t, SCRIPTENGINE_REGISTER(2, 0)) \
  SCRIPTENGINE_BINARY(name##IntConstant, name, std::int32_t, at[2].half[0])
#define SCRIPTENGINE_FLOAT_HANDLERS(unused, name)                            \
  SCRIPTENGINE_BINARY(name##Float, name, float, SCRIPTENGINE_REGISTER(2, 0)) \
  SCRIPTENGINE_BINARY(name##FloatConstant, name, float, at[2].half[0])
#define SCRIPTENGINE_LONG_HANDLERS(unused, name)                                   \
  SCRIPTENGINE_BINARY(name##Long, name, std::int64_t, SCRIPTENGINE_REGISTER(2, 0)) \
  SCRIPTENGINE_BINARY(name##LongConstant, name, std::int64_t, at[2].bits)
#define SCRIPTENGINE_DOUBLE_HANDLERS(unused, name)                             \
  SCRIPTENGINE_BINARY(name##Double, name, double, SCRIPTENGINE_REGISTER(2, 0)) \
  SCRIPTENGINE_BINARY(name##DoubleConstant, name, double, at[2].bits)

// A branch that polls closes a loop, so it is mostly taken.
#define SCRIPTENGINE_BRANCH(opcode, name, steps, step, polls, right)         \
  SCRIPTENGINE_ON(opcode) {                                                  \
    operand = SCRIPTENGINE_REGISTER(2, 0);                                   \
    if (steps) SCRIPTENGINE_REGISTER(2, 0) = operand += (step);              \
    const bool holds = Holds<std::int32_t>(Condition::name, operand, right); \
    if ((polls) ? SCRIPTENGINE_UNLIKELY(!holds) : !holds) {                  \
      SCRIPTENGINE_NEXT((steps) ? 4 : 3);                                    \
    }                                                                        \
    if (polls) SCRIPTENGINE_POLL;                                            \
    SCRIPTENGINE_JUMP;                                                       \
  }
#define SCRIPTENGINE_BRANCH_PAIR(opcode, name, steps, step, polls)                   \
  SCRIPTENGINE_BRANCH(opcode, name, steps, step, polls, SCRIPTENGINE_REGISTER(2, 1)) \
  SCRIPTENGINE_BRANCH(opcode##Constant, name, steps, step, polls, at[2].half[1])
#define SCRIPTENGINE_BRANCH_HANDLERS(unused, name)                               \
  SCRIPTENGINE_BRANCH_PAIR(If##name, name, false, 0, false)                      \
  SCRIPTENGINE_BRANCH_PAIR(LoopIf##name, name, false, 0, true)                   \
  SCRIPTENGINE_BRANCH_PAIR(StepAndLoopIf##name, name, true, at[3].half[0], true) \
  SCRIPTENGINE_BRANCH_PAIR(StrideAndLoopIf##name, name, true, SCRIPTENGINE_REGISTER(3, 0), true)
#define SCRIPTENGINE_SEARCH_HANDLER(unused, name)                                                                \
  SCRIPTENGINE_ON(Load32ElementThenIf##name) {                                                                   \
    if (SCRIPTENGINE_UNLIKELY(FromSlot<std::uint32_t>(SCRIPTENGINE_REGISTER(3, 0)) >= at[3].half[1]))            \
      goto elementOutOfRange;                                                                                    \
    operand = SCRIPTENGINE_REGISTER(1, 0) = LoadAs<std::uint32_t>(AddressIn<Addressing::Element, 4>(at, frame)); \
    at += 4;                                                                                                     \
    if (Holds<std::int32_t>(Condition::name, SCRIPTENGINE_REGISTER(2, 0), operand)) {                            \
      SCRIPTENGINE_JUMP;                                                                                         \
    }                                                                                                            \
    SCRIPTENGINE_NEXT(3);                                                                                        \
  }
#define SCRIPTENGINE_BRANCH_IF(opcode, condition) \
  SCRIPTENGINE_ON(opcode) {                       \
    if (condition) {                              \
      SCRIPTENGINE_JUMP;                          \
    }                                             \
    SCRIPTENGINE_NEXT(4);                         \
  }
#define SCRIPTENGINE_WIDE_BRANCH(opcode, T, polls, right)                                       \
  SCRIPTENGINE_ON(opcode) {                                                                     \
    if (IsAmong(at[2].half[1], FromSlot<T>(SCRIPTENGINE_REGISTER(2, 0)), FromSlot<T>(right))) { \
      if (polls) SCRIPTENGINE_POLL;                                                             \
      SCRIPTENGINE_JUMP;                                                                        \
    }                                                                                           \
    SCRIPTENGINE_NEXT(4);                                                                       \
  }
#define SCRIPTENGINE_WIDE_BRANCH_PAIR(opcode, T, polls)                   \
  SCRIPTENGINE_WIDE_BRANCH(opcode, T, polls, SCRIPTENGINE_REGISTER(3, 0)) \
  SCRIPTENGINE_WIDE_BRANCH(opcode##Constant, T, polls, at[3].bits)
#define SCRIPTENGINE_LONG_STEP(opcode, right)                                        \
  SCRIPTENGINE_ON(opcode) {                                                          \
    const Slot left = SCRIPTENGINE_REGISTER(2, 0) += at[2].half[1];                  \
    if (SCRIPTENGINE_UNLIKELY(!Holds<std::int64_t>(Condition::Less, left, right))) { \
      SCRIPTENGINE_NEXT(4);                                                          \
    }                                                                                \
    SCRIPTENGINE_POLL;                                                               \
    SCRIPTENGINE_JUMP;                                                               \
  }
#define SCRIPTENGINE_CONVERT(opcode, From, To)                                                          \
  SCRIPTENGINE_ON(opcode) {                                                                             \
    SCRIPTENGINE_REGISTER(1, 0) = ToSlot(static_cast<To>(FromSlot<From>(SCRIPTENGINE_REGISTER(1, 1)))); \
    SCRIPTENGINE_NEXT(3);                                                                               \
  }

#define SCRIPTENGINE_ACCESS(opcode, name, base, T, statement)                                                     \
  SCRIPTENGINE_ON(opcode) {                                                                                       \
    constexpr bool kIndexed = Addressing::name >= Addressing::Element;                                            \
    operand = base;                                                                                               \
    if (kIndexed && SCRIPTENGINE_UNLIKELY(FromSlot<std::uint32_t>(SCRIPTENGINE_REGISTER(3, 0)) >= at[3].half[1])) \
      goto elementOutOfRange;                                                                                     \
    address = AddressFrom<Addressing::name, sizeof(T)>(operand, at, frame);                                       \
    statement;                                                                                                    \
    SCRIPTENGINE_NEXT(kIndexed ? 4 : 3);                                                                          \
  }
#define SCRIPTENGINE_ACCESS_PAIR(bits, suffix, name, base, T)                                              \
  SCRIPTENGINE_ACCESS(Load##bits##suffix, name, base, T, SCRIPTENGINE_REGISTER(1, 0) = LoadAs<T>(address)) \
  SCRIPTENGINE_ACCESS(Store##bits##suffix, name, base, T, StoreAs<T>(address, SCRIPTENGINE_REGISTER(1, 0)))
#define SCRIPTENGINE_ACCESSES(suffix, name, base)                           \
  SCRIPTENGINE_ACCESS_PAIR(32, suffix, name, base, std::uint32_t)           \
  SCRIPTENGINE_ACCESS_PAIR(64, suffix, name, base, std::uint64_t)           \
  SCRIPTENGINE_ACCESS(Store32##suffix##Constant, name, base, std::uint32_t, \
                      StoreAs<std::uint32_t>(address, at[1].half[0]))
#define SCRIPTENGINE_MEMORY_HANDLERS(unused, name) \
  SCRIPTENGINE_ACCESSES(name, name, BaseIn<Addressing::name>(at, frame))
#define SCRIPTENGINE_CHAINED_BRANCH(opcode, isSame) \
  SCRIPTENGINE_ON(opcode) {                         \
    const Slot pointer = LoadChained(at, frame);    \
    if ((pointer == at[3].bits) == (isSame)) {      \
      SCRIPTENGINE_JUMP;                            \
    }                                               \
    SCRIPTENGINE_NEXT(4);                           \
  }

#define SCRIPTENGINE_PAIR_HANDLER(unused, first, second) \
  SCRIPTENGINE_ON(first##Then##second) {                 \
    DoHalf<Opcode::first>(at, frame);                    \
    DoHalf<Opcode::second>(at + 3, frame);               \
    SCRIPTENGINE_NEXT(6);                                \
  }
#define SCRIPTENGINE_CHECKED(opcode, T, statement)                                                             \
  SCRIPTENGINE_ON(opcode) {                                                                                    \
    if (SCRIPTENGINE_UNLIKELY(                                                                                 \
            !Holds<std::uint32_t>(Condition::Less, SCRIPTENGINE_REGISTER(1, 0), SCRIPTENGINE_REGISTER(1, 1)))) \
      goto indexPastBound;                                                                                     \
    at += 2;                                                                                                   \
    address = AddressIn<Addressing::FieldElement, sizeof(T)>(at, frame);                                       \
    statement;                                                                                                 \
    SCRIPTENGINE_NEXT(4);                                                                                      \
  }
#define SCRIPTENGINE_CHECKED_PAIR(bits, T)                                                       \
  SCRIPTENGINE_CHECKED(Load##bits##Checked, T, SCRIPTENGINE_REGISTER(1, 0) = LoadAs<T>(address)) \
  SCRIPTENGINE_CHECKED(Store##bits##Checked, T, StoreAs<T>(address, SCRIPTENGINE_REGISTER(1, 0)))
#define SCRIPTENGINE_SQUARE_ROOT(opcode, T)                                                          \
  SCRIPTENGINE_ON(opcode) {                                                                          \
    SCRIPTENGINE_REGISTER(1, 0) =                                                                    \
        ToSlot(ApplyMath<T>(MathFunction::SquareRoot, FromSlot<T>(SCRIPTENGINE_REGISTER(1, 1)), 0)); \
    SCRIPTENGINE_NEXT(2);                                                                            \
  }

// It runs on into the handler that stands after it.
#define SCRIPTENGINE_CHAINED_CALL(opcode)         \
  SCRIPTENGINE_ON(opcode) LoadChained(at, frame); \
  SCRIPTENGINE_RUN_ON

#define SCRIPTENGINE_CALL_HOST(call)                   \
  {                                                    \
    const Callee& callee = *at[1].callee;              \
    cursor.next = at;                                  \
    const Slot result = call;                          \
    if (SCRIPTENGINE_UNLIKELY(state.failed)) return 0; \
    SCRIPTENGINE_REGISTER(2, 0) = result;              \
  }
#define SCRIPTENGINE_HOST_CALL(opcode, words, call) \
  SCRIPTENGINE_ON(opcode) {                         \
    SCRIPTENGINE_CALL_HOST(call)                    \
    SCRIPTENGINE_NEXT(words);                       \
  }

// The caller's place is the word after the call; the two before it name the callee and the caller's frame.
#define SCRIPTENGINE_CALL(opcode, first, count, target)                                                               \
  SCRIPTENGINE_ON(opcode) {                                                                                           \
    const std::uint32_t arguments = count;                                                                            \
    Word* const back = at + (first) + (arguments + 1) / 2 + 2;                                                        \
    Routine& routine = *FromSlot<Routine*>(target);                                                                   \
    const std::uint32_t size = back[-1].half[1];                                                                      \
    SCRIPTENGINE_POLL;                                                                                                \
    if (SCRIPTENGINE_UNLIKELY(--state.depthLeft < 0)) goto tooDeep;                                                   \
    if (SCRIPTENGINE_UNLIKELY(!routine.code || static_cast<std::size_t>(reinterpret_cast<char*>(cursor.thread->top) - \
                                                                        frame) < size + FrameBytesOf(routine))) {     \
      if (!Prepare(cursor, routine, size)) goto failed;                                                               \
      frame = cursor.frame;                                                                                           \
    }                                                                                                                 \
    for (std::uint32_t index = 0; index < arguments; ++index) {                                                       \
      SlotAt(frame + size, kFirstParameter + index * kSlotBytes) =                                                    \
          SCRIPTENGINE_REGISTER((first) + index / 2, index % 2);                                                      \
    }                                                                                                                 \
    cursor.frame = frame += size;                                                                                     \
    SlotAt(frame, kReturnSlot) = ToSlot(back);                                                                        \
    at = CodeOf(routine);                                                                                             \
    SCRIPTENGINE_NEXT(0);                                                                                             \
  }
#define SCRIPTENGINE_RETURN(opcode, value)            \
  SCRIPTENGINE_ON(opcode) {                           \
    const Slot result = value;                        \
    at = FromSlot<Word*>(SlotAt(frame, kReturnSlot)); \
    cursor.frame = frame -= at[-1].half[1];           \
    SCRIPTENGINE_REGISTER(-1, 0) = result;            \
    ++state.depthLeft;                                \
    SCRIPTENGINE_NEXT(0);                             \
  }

// Runs from the cursor to an Exit or a failure. With no cursor it gives the address of its table of handlers.
SCRIPTENGINE_NOINLINE inline Slot Execute(Cursor* start) {
#if defined(__GNUC__)
#define SCRIPTENGINE_HANDLER(name) &&name##Handler,
  static const void* const handlers[] = {SCRIPTENGINE_OPCODES(SCRIPTENGINE_HANDLER)};
#undef SCRIPTENGINE_HANDLER
  if (!start) return ToSlot(+handlers);
#endif
  Cursor& cursor = *start;
  RunState& state = cursor.runtime.state;
  // With a budget every poll must count; without one only an interrupt matters.
  const std::uintptr_t alarm = cursor.runtime.options.budget != 0 ? 0 : RunState::kInterrupted;
  Word* at = cursor.next;
  char* frame = cursor.frame;
  // The handlers share these. Without optimisation, each one's own would take native stack in every nested run.
  Slot passed[3];
  Slot operand = 0;
  void* address = nullptr;
  // clang-format off
#if defined(__GNUC__)
  SCRIPTENGINE_NEXT(0);
#else
  for (;;) switch (static_cast<Opcode>(at->half[0]))
#endif
  {
    SCRIPTENGINE_INT_OPERATORS(SCRIPTENGINE_INT_HANDLERS, )
    SCRIPTENGINE_FLOAT_OPERATORS(SCRIPTENGINE_FLOAT_HANDLERS, )
    SCRIPTENGINE_INT_OPERATORS(SCRIPTENGINE_LONG_HANDLERS, )
    SCRIPTENGINE_FLOAT_OPERATORS(SCRIPTENGINE_DOUBLE_HANDLERS, )
    SCRIPTENGINE_CONDITIONS(SCRIPTENGINE_BRANCH_HANDLERS, )
    SCRIPTENGINE_WIDE_BRANCH_PAIR(IfDouble, double, false)
    SCRIPTENGINE_WIDE_BRANCH_PAIR(IfLong, std::int64_t, false)
    SCRIPTENGINE_WIDE_BRANCH_PAIR(LoopIfLong, std::int64_t, true)
    SCRIPTENGINE_LONG_STEP(StepAndLoopIfLessLong, SCRIPTENGINE_REGISTER(3, 0))
    SCRIPTENGINE_LONG_STEP(StepAndLoopIfLessLongConstant, at[3].bits)
    SCRIPTENGINE_CONVERT(IntToFloat, std::int32_t, float)
    SCRIPTENGINE_CONVERT(IntToDouble, std::int32_t, double)
    SCRIPTENGINE_CONVERT(IntToLong, std::int32_t, std::int64_t)
    SCRIPTENGINE_CONVERT(LongToDouble, std::int64_t, double)
    SCRIPTENGINE_ADDRESSINGS(SCRIPTENGINE_MEMORY_HANDLERS, )
    SCRIPTENGINE_ACCESSES(ChainedField, Field, LoadChained(at, frame))
    SCRIPTENGINE_ACCESSES(ChainedFieldElement, FieldElement, LoadChained(at, frame))
    SCRIPTENGINE_CHECKED_PAIR(32, std::uint32_t)
    SCRIPTENGINE_CHECKED_PAIR(64, std::uint64_t)
    SCRIPTENGINE_CHECKED(Store32CheckedConstant, std::uint32_t, StoreAs<std::uint32_t>(address, at[1].half[0]))
    SCRIPTENGINE_PAIRS(SCRIPTENGINE_PAIR_HANDLER, )
    SCRIPTENGINE_SQUARE_ROOT(SquareRootFloat, float)
    SCRIPTENGINE_SQUARE_ROOT(SquareRootDouble, double)
    SCRIPTENGINE_CONDITIONS(SCRIPTENGINE_SEARCH_HANDLER, )
    SCRIPTENGINE_ON(Load32AbsoluteThenIfNotEqualConstant) {
      SCRIPTENGINE_REGISTER(1, 0) = LoadAs<std::uint32_t>(AddressIn<Addressing::Absolute, 0>(at, frame));
      at += 3;
      if (Holds<std::int32_t>(Condition::NotEqual, SCRIPTENGINE_REGISTER(2, 0), at[2].half[1])) {
        SCRIPTENGINE_JUMP;
      }
      SCRIPTENGINE_NEXT(3);
    }
    SCRIPTENGINE_CHAINED_BRANCH(ChainedIfSame, true)
    SCRIPTENGINE_CHAINED_BRANCH(ChainedIfDifferent, false)
    SCRIPTENGINE_BRANCH_IF(IfFloat, IsAmong(at[3].half[0], FromSlot<float>(SCRIPTENGINE_REGISTER(2, 0)),
                                            FromSlot<float>(SCRIPTENGINE_REGISTER(2, 1))))
    SCRIPTENGINE_BRANCH_IF(IfFloatConstant, IsAmong(at[3].half[0], FromSlot<float>(SCRIPTENGINE_REGISTER(2, 0)),
                                                    FromSlot<float>(at[2].half[1])))
    SCRIPTENGINE_BRANCH_IF(IfSame64, SCRIPTENGINE_REGISTER(2, 0) == at[3].bits)
    SCRIPTENGINE_BRANCH_IF(IfDifferent64, SCRIPTENGINE_REGISTER(2, 0) != at[3].bits)
    SCRIPTENGINE_BRANCH_IF(If, Evaluate(WhatIn<Condition>(at[3].half[0]), TypeIn(at[3].half[0]),
                                        SCRIPTENGINE_REGISTER(2, 0), SCRIPTENGINE_REGISTER(2, 1)))
    SCRIPTENGINE_ON(CallHost0Twice) SCRIPTENGINE_CALL_HOST(callee.thunk(callee, FillArguments(at + 3, 0, frame)))
    at += at[2].half[1];
    SCRIPTENGINE_RUN_ON
    SCRIPTENGINE_HOST_CALL(CallHost0, at[2].half[1], callee.thunk(callee, FillArguments(at + 3, 0, frame)))
    SCRIPTENGINE_HOST_CALL(CallHost1, at[2].half[1], callee.thunk(callee, FillArguments(at + 3, 1, frame)))
    SCRIPTENGINE_HOST_CALL(CallHost2, at[2].half[1], callee.thunk(callee, FillArguments(at + 3, 2, frame)))
    SCRIPTENGINE_HOST_CALL(CallHost, at[2].half[1], callee.thunk(callee, FillArguments(at + 4, at[3].half[0], frame)))
    SCRIPTENGINE_HOST_CALL(CallVariadic, at[2].half[1],
                           CallNative(callee.address, *callee.signature,
                                      reinterpret_cast<const Scalar*>(at + 4 + at[3].half[0] + at[3].half[1]),
                                      FillArguments(at + 4, at[3].half[0], frame), at[3].half[1]))
    SCRIPTENGINE_HOST_CALL(Pass1, 4, callee.thunk(callee, &SCRIPTENGINE_REGISTER(2, 1)))
    SCRIPTENGINE_HOST_CALL(Pass2, 4, callee.thunk(callee, Gather<2>(passed, at, frame)))
    SCRIPTENGINE_HOST_CALL(Pass3, 4, callee.thunk(callee, Gather<3>(passed, at, frame)))
    SCRIPTENGINE_CALL(Call0, 1, 0, back[-2].bits)
    SCRIPTENGINE_CALL(Call1, 1, 1, back[-2].bits)
    SCRIPTENGINE_CALL(Call2, 1, 2, back[-2].bits)
    SCRIPTENGINE_CALL(Call, 2, at[1].half[0], back[-2].bits)
    SCRIPTENGINE_CHAINED_CALL(ChainedCall1)
    SCRIPTENGINE_CALL(CallIndirectly1, 1, 1, IndirectRoutine(back[-2], frame))
    SCRIPTENGINE_CHAINED_CALL(ChainedCall2)
    SCRIPTENGINE_CALL(CallIndirectly2, 1, 2, IndirectRoutine(back[-2], frame))
    SCRIPTENGINE_CALL(CallIndirectly, 2, at[1].half[0], IndirectRoutine(back[-2], frame))
    SCRIPTENGINE_RETURN(Return, SCRIPTENGINE_REGISTER(1, 0))
    SCRIPTENGINE_RETURN(ReturnConstant, at[1].half[0])
    SCRIPTENGINE_ON(Exit) {
      --state.depthLeft;  // The entry was not counted.
      return SlotAt(frame, kUnreadSlot);
    }
    SCRIPTENGINE_ON(Move) {
      SCRIPTENGINE_REGISTER(1, 0) = SCRIPTENGINE_REGISTER(1, 1);
      SCRIPTENGINE_NEXT(2);
    }
    SCRIPTENGINE_ON(Set) {
      SCRIPTENGINE_REGISTER(1, 0) = at[2].bits;
      SCRIPTENGINE_NEXT(3);
    }
    SCRIPTENGINE_ON(Binary) {
      const auto operation = WhatIn<Operator>(at[2].half[1]);
      const Scalar type = TypeIn(at[2].half[1]);
      if (DividesByZero(operation, type, SCRIPTENGINE_REGISTER(2, 0))) goto dividedByZero;
      SCRIPTENGINE_REGISTER(1, 0) = Evaluate(operation, type, SCRIPTENGINE_REGISTER(1, 1), SCRIPTENGINE_REGISTER(2, 0));
      SCRIPTENGINE_NEXT(3);
    }
    SCRIPTENGINE_ON(CompareInt) {
      SCRIPTENGINE_REGISTER(1, 0) = IsAmong(at[2].half[1], FromSlot<std::int32_t>(SCRIPTENGINE_REGISTER(1, 1)),
                                            FromSlot<std::int32_t>(SCRIPTENGINE_REGISTER(2, 0)));
      SCRIPTENGINE_NEXT(3);
    }
    SCRIPTENGINE_ON(CompareIntConstant) {
      SCRIPTENGINE_REGISTER(1, 0) = IsAmong(at[2].half[1], FromSlot<std::int32_t>(SCRIPTENGINE_REGISTER(1, 1)),
                                            FromSlot<std::int32_t>(at[2].half[0]));
      SCRIPTENGINE_NEXT(3);
    }
    SCRIPTENGINE_ON(Compare) {
      SCRIPTENGINE_REGISTER(1, 0) = Evaluate(WhatIn<Condition>(at[2].half[1]), TypeIn(at[2].half[1]),
                                             SCRIPTENGINE_REGISTER(1, 1), SCRIPTENGINE_REGISTER(2, 0));
      SCRIPTENGINE_NEXT(3);
    }
    SCRIPTENGINE_ON(Negate) {
      SCRIPTENGINE_REGISTER(1, 0) = Negate(TypeIn(at[2].half[1]), SCRIPTENGINE_REGISTER(1, 1));
      SCRIPTENGINE_NEXT(3);
    }
    SCRIPTENGINE_ON(Math) {
      SCRIPTENGINE_REGISTER(1, 0) = Evaluate(WhatIn<MathFunction>(at[2].half[1]), TypeIn(at[2].half[1]),
                                             SCRIPTENGINE_REGISTER(1, 1), SCRIPTENGINE_REGISTER(2, 0));
      SCRIPTENGINE_NEXT(3);
    }
    SCRIPTENGINE_ON(LoadByte) {
      SCRIPTENGINE_REGISTER(1, 0) = LoadAs<std::uint8_t>(AddressIn<Addressing::Field, 0>(at, frame));
      SCRIPTENGINE_NEXT(3);
    }
    SCRIPTENGINE_ON(Convert) {
      SCRIPTENGINE_REGISTER(1, 0) =
          Convert(WhatIn<Scalar>(at[2].half[1]), TypeIn(at[2].half[1]), SCRIPTENGINE_REGISTER(1, 1));
      SCRIPTENGINE_NEXT(3);
    }
    SCRIPTENGINE_ON(Load) {
      const Scalar type = TypeIn(at[3].half[1]);
      const std::size_t offset = FromSlot<std::uint32_t>(SCRIPTENGINE_REGISTER(3, 0)) * SizeOf(type);
      SCRIPTENGINE_REGISTER(1, 0) =
          LoadScalar(type, static_cast<char*>(AddressIn<Addressing::Field, 0>(at, frame)) + offset);
      SCRIPTENGINE_NEXT(4);
    }
    SCRIPTENGINE_ON(Store) {
      const Scalar type = TypeIn(at[3].half[1]);
      const std::size_t offset = FromSlot<std::uint32_t>(SCRIPTENGINE_REGISTER(3, 0)) * SizeOf(type);
      StoreScalar(type, static_cast<char*>(AddressIn<Addressing::Field, 0>(at, frame)) + offset,
                  SCRIPTENGINE_REGISTER(1, 0));
      SCRIPTENGINE_NEXT(4);
    }
    SCRIPTENGINE_ON(CheckIndex) {
      if (SCRIPTENGINE_UNLIKELY(!Holds<std::uint32_t>(Condition::Less, SCRIPTENGINE_REGISTER(1, 0),
                                                      SCRIPTENGINE_REGISTER(1, 1))))
        goto indexPastBound;
      SCRIPTENGINE_NEXT(2);
    }
    SCRIPTENGINE_ON(CheckIndexConstant) {
      if (SCRIPTENGINE_UNLIKELY(FromSlot<std::uint32_t>(SCRIPTENGINE_REGISTER(1, 0)) >= at[1].half[1]))
        goto indexOutOfRange;
      SCRIPTENGINE_NEXT(2);
    }
    SCRIPTENGINE_ON(Poll) {
      SCRIPTENGINE_POLL;
      SCRIPTENGINE_NEXT(1);
    }
    SCRIPTENGINE_ON(EnterCall) {
      if (SCRIPTENGINE_UNLIKELY(--state.depthLeft < 0)) goto tooDeep;
      SCRIPTENGINE_NEXT(1);
    }
    SCRIPTENGINE_ON(LeaveCall) {
      ++state.depthLeft;
      SCRIPTENGINE_NEXT(1);
    }
    SCRIPTENGINE_ON(Loop) {
      SCRIPTENGINE_POLL;
      SCRIPTENGINE_JUMP;
    }
    SCRIPTENGINE_ON(Jump) {
      SCRIPTENGINE_JUMP;
    }
    SCRIPTENGINE_ON(Switch) {
      // It goes on as if it were a jump that ends with its target.
      at += 1 + FromSlot<std::uint32_t>(SCRIPTENGINE_REGISTER(1, 0));
      SCRIPTENGINE_JUMP;
    }
  }
  // clang-format on

indexPastBound:
  cursor.runtime.Raise(Trap::IndexOutOfRange, FromSlot<std::int32_t>(SCRIPTENGINE_REGISTER(1, 0)),
                       FromSlot<std::int32_t>(SCRIPTENGINE_REGISTER(1, 1)));
  goto failed;
indexOutOfRange:
  cursor.runtime.Raise(Trap::IndexOutOfRange, FromSlot<std::int32_t>(SCRIPTENGINE_REGISTER(1, 0)),
                       FromSlot<std::int32_t>(at[1].half[1]));
  goto failed;
elementOutOfRange:
  cursor.runtime.Raise(Trap::IndexOutOfRange, FromSlot<std::int32_t>(SCRIPTENGINE_REGISTER(3, 0)),
                       FromSlot<std::int32_t>(at[3].half[1]));
  goto failed;
dividedByZero:
  cursor.runtime.Raise(Trap::DivisionByZero);
  goto failed;
tooDeep:
  cursor.runtime.Raise(Trap::CallDepth);
failed:
  cursor.next = at;
  return 0;
}

inline Word WordFor(Opcode opcode) {
  Word word = {};
#if defined(__GNUC__)
#pragma GCC diagnostic pop
  static const auto* const handlers = FromSlot<const void* const*>(Execute(nullptr));
  word.handler = handlers[static_cast<std::size_t>(opcode)];
#else
  word.half[0] = static_cast<std::uint32_t>(opcode);
#endif
  return word;
}

#undef SCRIPTENGINE_ON
#undef SCRIPTENGINE_NEXT
#undef SCRIPTENGINE_REGISTER
#undef SCRIPTENGINE_JUMP
#undef SCRIPTENGINE_POLL
#undef SCRIPTENGINE_BINARY
#undef SCRIPTENGINE_INT_HANDLERS
#undef SCRIPTENGINE_FLOAT_HANDLERS
#undef SCRIPTENGINE_LONG_HANDLERS
#undef SCRIPTENGINE_DOUBLE_HANDLERS
#undef SCRIPTENGINE_LONG_OPCODES
#undef SCRIPTENGINE_DOUBLE_OPCODES
#undef SCRIPTENGINE_WIDE_BRANCH
#undef SCRIPTENGINE_WIDE_BRANCH_PAIR
#undef SCRIPTENGINE_LONG_STEP
#undef SCRIPTENGINE_CONVERT
#undef SCRIPTENGINE_BRANCH
#undef SCRIPTENGINE_BRANCH_PAIR
#undef SCRIPTENGINE_BRANCH_HANDLERS
#undef SCRIPTENGINE_BRANCH_IF
#undef SCRIPTENGINE_SEARCH_HANDLER
#undef SCRIPTENGINE_ACCESS
#undef SCRIPTENGINE_ACCESS_PAIR
#undef SCRIPTENGINE_ACCESSES
#undef SCRIPTENGINE_CHAINED_BRANCH
#undef SCRIPTENGINE_CHAINED_CALL
#undef SCRIPTENGINE_RUN_ON
#undef SCRIPTENGINE_PAIRS
#undef SCRIPTENGINE_PAIRS_OF
#undef SCRIPTENGINE_PAIR_OPCODE
#undef SCRIPTENGINE_PAIR_HANDLER
#undef SCRIPTENGINE_CHECKED
#undef SCRIPTENGINE_CHECKED_PAIR
#undef SCRIPTENGINE_SQUARE_ROOT
#undef SCRIPTENGINE_CHAINED_OPCODES
#undef SCRIPTENGINE_MEMORY_HANDLERS
#undef SCRIPTENGINE_CALL_HOST
#undef SCRIPTENGINE_HOST_CALL
#undef SCRIPTENGINE_CALL
#undef SCRIPTENGINE_RETURN
#undef SCRIPTENGINE_FLOAT_OPERATORS
#undef SCRIPTENGINE_INT_OPERATORS
#undef SCRIPTENGINE_CONDITIONS
#undef SCRIPTENGINE_ADDRESSINGS
#undef SCRIPTENGINE_INT_OPCODES
#undef SCRIPTENGINE_FLOAT_OPCODES
#undef SCRIPTENGINE_TWINS
#undef SCRIPTENGINE_BRANCH_OPCODES
#undef SCRIPTENGINE_MEMORY_OPCODES
#undef SCRIPTENGINE_SEARCH_OPCODE
#undef SCRIPTENGINE_OPCODES

}  // namespace scriptengine::detail::interpreter
