// The interpreter's instructions. Each is a word that names its handler, then its operands. A register is the byte
// offset of its slot in the frame, and a jump's target is an address: to compute one would delay all that follows.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "ir/program.h"

// The operators in the order of Operator, and the conditions in the order of Condition.
#define SCRIPTENGINE_FLOAT_OPERATORS(F, X) F(X, Add) F(X, Subtract) F(X, Multiply) F(X, Divide)
#define SCRIPTENGINE_INT_OPERATORS(F, X) \
  SCRIPTENGINE_FLOAT_OPERATORS(F, X) F(X, Modulo) F(X, And) F(X, Or) F(X, Xor) F(X, ShiftLeft) F(X, ShiftRight)
#define SCRIPTENGINE_CONDITIONS(F, X) \
  F(X, Equal) F(X, NotEqual) F(X, Less) F(X, LessEqual) F(X, Greater) F(X, GreaterEqual)
#define SCRIPTENGINE_ADDRESSINGS(F, X) F(X, Absolute) F(X, Field) F(X, Element) F(X, FieldElement)

// An opcode that ends in Constant follows its twin, and has a constant where that has its last register. For a long or
// a double that constant fills a word.
// A loop's step is a constant, and its stride a register. A Pass is a host call whose arguments are all registers.
#define SCRIPTENGINE_INT_OPCODES(X, name) X(name##Int) X(name##IntConstant)
#define SCRIPTENGINE_FLOAT_OPCODES(X, name) X(name##Float) X(name##FloatConstant)
#define SCRIPTENGINE_LONG_OPCODES(X, name) X(name##Long) X(name##LongConstant)
#define SCRIPTENGINE_DOUBLE_OPCODES(X, name) X(name##Double) X(name##DoubleConstant)
#define SCRIPTENGINE_TWINS(X, name) X(name) X(name##Constant)
#define SCRIPTENGINE_BRANCH_OPCODES(X, name) \
  SCRIPTENGINE_TWINS(X, If##name)            \
  SCRIPTENGINE_TWINS(X, LoopIf##name)        \
  SCRIPTENGINE_TWINS(X, StepAndLoopIf##name) \
  SCRIPTENGINE_TWINS(X, StrideAndLoopIf##name)
#define SCRIPTENGINE_SEARCH_OPCODE(X, name) X(Load32ElementThenIf##name)
#define SCRIPTENGINE_MEMORY_OPCODES(X, name) \
  X(Load32##name) X(Load64##name) X(Store32##name) X(Store32##name##Constant) X(Store64##name)

// The load of a pointer, which goes straight on to the instruction after it that uses the pointer. That instruction
// stays whole, so a jump may still lead to it. The first ten are in the order of their plain twins.
#define SCRIPTENGINE_CHAINED_OPCODES(X)               \
  SCRIPTENGINE_MEMORY_OPCODES(X, ChainedField)        \
  SCRIPTENGINE_MEMORY_OPCODES(X, ChainedFieldElement) \
  X(ChainedIfSame) X(ChainedIfDifferent) X(ChainedCall1) X(ChainedCall2)

// Two instructions that often follow each other, and that cannot fail. The pair takes the place of the first one's
// opcode, and does both with one dispatch. The second stays whole, as in a chain.
// clang-format off
#define SCRIPTENGINE_PAIRS_OF(F, X, T, bits)                                                                 \
  F(X, Multiply##T, Add##T) F(X, Multiply##T, Subtract##T) F(X, Multiply##T, Multiply##T) F(X, Add##T, Add##T) \
  F(X, Load##bits##Field, Add##T) F(X, Load##bits##Field, Subtract##T) F(X, Load##bits##Field, Multiply##T)    \
  F(X, Add##T, Store##bits##Field) F(X, Subtract##T, Store##bits##Field)
#define SCRIPTENGINE_PAIRS(F, X) \
  SCRIPTENGINE_PAIRS_OF(F, X, Int, 32) SCRIPTENGINE_PAIRS_OF(F, X, Float, 32) SCRIPTENGINE_PAIRS_OF(F, X, Double, 64)
#define SCRIPTENGINE_PAIR_OPCODE(X, first, second) X(first##Then##second)

#define SCRIPTENGINE_OPCODES(X)                                                                                     \
  X(Move)                                                     /* {to, from} */                                      \
  X(Set)                                                      /* {to} bits */                                       \
  SCRIPTENGINE_INT_OPERATORS(SCRIPTENGINE_INT_OPCODES, X)     /* {to, left} {right} */                              \
  SCRIPTENGINE_FLOAT_OPERATORS(SCRIPTENGINE_FLOAT_OPCODES, X) /* the same */                                        \
  SCRIPTENGINE_INT_OPERATORS(SCRIPTENGINE_LONG_OPCODES, X)    /* the same */                                        \
  SCRIPTENGINE_FLOAT_OPERATORS(SCRIPTENGINE_DOUBLE_OPCODES, X)/* the same */                                        \
  X(Binary) X(Math)                                           /* {to, left} {right, Detail} */                      \
  X(SquareRootFloat) X(SquareRootDouble)                      /* {to, from} */                                      \
  X(CompareInt) X(CompareIntConstant)                         /* {to, left} {right, Outcomes} */                    \
  X(Compare)                                                  /* {to, left} {right, Detail} */                      \
  X(Negate) X(Convert)                                        /* {to, from} {0, Detail} */                          \
  X(IntToFloat) X(IntToDouble) X(IntToLong) X(LongToDouble)   /* the same */                                        \
  SCRIPTENGINE_ADDRESSINGS(SCRIPTENGINE_MEMORY_OPCODES, X)    /* {value, base} offset, then any {index, size} */    \
  X(LoadByte)                                                 /* {value, base} offset */                            \
  X(Load) X(Store)                                            /* {value, base} offset {index, type} */              \
  X(CheckIndex) X(CheckIndexConstant)                         /* {index, size} */                                   \
  X(Poll) X(EnterCall) X(LeaveCall)                           /* nothing */                                         \
  X(Jump) X(Loop)                                             /* target */                                          \
  SCRIPTENGINE_CONDITIONS(SCRIPTENGINE_BRANCH_OPCODES, X)     /* target {left, right} [{step}] */                   \
  X(IfFloat) X(IfFloatConstant)                               /* target {left, right} {Outcomes} */                 \
  X(IfSame64) X(IfDifferent64)                                /* target {left} bits */                              \
  X(IfDouble) X(IfDoubleConstant)                             /* target {left, Outcomes} right */                   \
  X(IfLong) X(IfLongConstant)                                 /* the same */                                        \
  X(LoopIfLong) X(LoopIfLongConstant)                         /* the same */                                        \
  X(StepAndLoopIfLessLong) X(StepAndLoopIfLessLongConstant)   /* target {left, step} right */                       \
  X(If)                                                       /* target {left, right} {Detail} */                   \
  X(Switch)                                                   /* {entry} then a target for each */                  \
  X(CallHost0) X(CallHost1) X(CallHost2) X(CallHost)          /* callee {to, words} [{count}] {from, slot}... slots */ \
  X(Pass1) X(Pass2) X(Pass3)                                  /* callee {to, from} {from, from} */                  \
  X(CallVariadic)                                             /* as CallHost, with {slots} and their types added */ \
  X(Call0) X(Call1) X(Call2) X(Call)                          /* [{count}] {from, from}... routine {to, frame} */   \
  X(CallIndirectly1) X(CallIndirectly2) X(CallIndirectly)     /* the same, with an IndirectTarget as routine */     \
  SCRIPTENGINE_CHAINED_OPCODES(X)                             /* as the load of a pointer that each replaces */     \
  SCRIPTENGINE_MEMORY_OPCODES(X, Checked)                     /* as the CheckIndex before such an access */         \
  SCRIPTENGINE_PAIRS(SCRIPTENGINE_PAIR_OPCODE, X)             /* as the first of the two */                         \
  X(Load32AbsoluteThenIfNotEqualConstant) X(CallHost0Twice)   /* the same */                                        \
  SCRIPTENGINE_CONDITIONS(SCRIPTENGINE_SEARCH_OPCODE, X)      /* the same; the element is the branch's right */     \
  X(Return) X(ReturnConstant)                                 /* {value} */                                         \
  X(Exit)
// clang-format on

namespace scriptengine::detail::interpreter {

enum class Opcode : std::uint32_t {
#define SCRIPTENGINE_ENUMERATE(name) name,
  SCRIPTENGINE_OPCODES(SCRIPTENGINE_ENUMERATE)
#undef SCRIPTENGINE_ENUMERATE
};

constexpr Opcode operator+(Opcode first, std::size_t steps) {
  return static_cast<Opcode>(static_cast<std::size_t>(first) + steps);
}

// In the order of their opcodes.
inline constexpr Opcode kPairs[][2] = {
#define SCRIPTENGINE_DESCRIBE(unused, first, second) {Opcode::first, Opcode::second},
    SCRIPTENGINE_PAIRS(SCRIPTENGINE_DESCRIBE, )
#undef SCRIPTENGINE_DESCRIBE
};
// Whether each opcode is the first of some pair.
inline constexpr auto kStartsPair = [] {
  std::array<bool, static_cast<std::size_t>(Opcode::Exit) + 1> starts{};
  for (const auto& pair : kPairs) starts[static_cast<std::size_t>(pair[0])] = true;
  return starts;
}();
constexpr Opcode kFirstPair = Opcode::MultiplyIntThenAddInt;

enum class Addressing : std::uint8_t { Absolute, Field, Element, FieldElement };

union Word {
  Slot bits;
  std::uint32_t half[2];
  const void* handler;  // Where the compiler has computed jumps; elsewhere the opcode is in `half[0]`.
  Word* target;
  const Callee* callee;
};
static_assert(sizeof(Word) == sizeof(Slot), "a thunk reads its arguments straight from the code");

// The word for the routine of a call holds its address. For an indirect call it names the caller's register that holds
// the address, and is odd.
constexpr Slot IndirectTarget(std::uint32_t offset) { return Slot{offset} << 1 | 1; }

// What an instruction that is not specialised needs to know: an Operator, Condition or target type, and a type.
template <class What>
constexpr std::uint32_t Detail(What what, Scalar type) {
  return static_cast<std::uint32_t>(what) << 8 | static_cast<std::uint32_t>(type);
}
template <class What>
constexpr What WhatIn(std::uint32_t detail) {
  return static_cast<What>(detail >> 8);
}
constexpr Scalar TypeIn(std::uint32_t detail) { return static_cast<Scalar>(detail & 0xFF); }

// A condition as a set of outcomes: bit 0 for unordered, 1 for less, 2 for greater, 3 for equal.
constexpr std::uint32_t kAllOutcomes = 15;
constexpr std::uint32_t Outcomes(Condition condition) {
  constexpr std::uint32_t kSets[] = {8, 7, 2, 10, 4, 12};
  return kSets[static_cast<std::size_t>(condition)];
}
template <class T>
constexpr bool IsAmong(std::uint32_t outcomes, T left, T right) {
  return (outcomes >> ((left <= right ? 1 : 0) + (left >= right ? 2 : 0)) & 1) != 0;
}

// A frame is a run of value-stack slots, which the collector does not read: the caller's place, a slot for results that
// nobody reads, scratch for constants, the parameters, and the other registers.
constexpr std::uint32_t kSlotBytes = sizeof(Value);
constexpr std::uint32_t kReturnSlot = 0;
constexpr std::uint32_t kUnreadSlot = kSlotBytes;
constexpr std::uint32_t kScratchSlot = 2 * kSlotBytes;
constexpr std::uint32_t kFirstParameter = 5 * kSlotBytes;

// Before a routine's first instruction stand the end of the call that enters it from outside, whose caller has an
// empty frame, then an Exit, then the bytes that its frame needs with the arguments it passes.
constexpr std::uint32_t kHeaderWords = 4;
constexpr std::ptrdiff_t kExitWord = -2;
constexpr std::ptrdiff_t kFrameBytesWord = -1;

struct Translation {
  explicit Translation(Memory& memory) : code(memory), sites(memory) {}

  // The source position of an instruction that can fail or call.
  struct Site {
    std::uint32_t word;
    Position position;
  };

  Vector<Word> code;  // Its jumps point into it.
  Vector<Site> sites;
};

}  // namespace scriptengine::detail::interpreter
