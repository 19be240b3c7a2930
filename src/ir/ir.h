// The typed intermediate form that both languages compile to and both back ends run: a straight list of
// instructions over numbered registers. A register has one type, may be written many times, and is written on every
// path before it is read. No register is live across a Switch.
#pragma once

#include <cstdint>

#include "binding/arithmetic.h"
#include "binding/type.h"
#include "support/memory.h"
#include "support/sources.h"
#include "support/vector.h"

namespace scriptengine::detail {

struct Routine;

// Every operation. `type` is the result's, or where there is none the first operand's. Arithmetic and comparisons
// take operands of one promoted type (signedness aside, which is the first operand's for a comparison).
#define SCRIPTENGINE_IR_OPERATIONS(X)                                                                               \
  X(Label)      /* Defines `label`. */                                                                              \
  X(Move)       /* result = a */                                                                                    \
  X(Binary)     /* result = a `operation` b. An integer division by zero traps. Floats have no Modulo. */           \
  X(Negate)     /* result = -a */                                                                                   \
  X(Compare)    /* result = a `condition` b, as 0 or 1 */                                                           \
  X(Convert)    /* result = a, as detail::Convert gives it */                                                       \
  X(Load)       /* result = memory[a + `offset` + b * SizeOf(type)]; b, an I32 that is not negative, is optional */ \
  X(Store)      /* memory[b + `offset` + c * SizeOf(type)] = a; c is optional */                                    \
  X(CheckIndex) /* Traps unless 0 <= a < b, a constant. */                                                          \
  X(Jump)       /* Goes to `label`, and polls first if `polls`. */                                                  \
  X(Branch)     /* The same if a `condition` b. */                                                                  \
  X(Switch)     /* Goes to the label Body::entries[a]. */                                                           \
  X(CallHost)   /* [result =] `callee`(operands), each operand one slot in the type that the callee takes. */       \
  X(Call)       /* [result =] `routine`(operands). Polls, then counts against the call depth. */                    \
  X(Return)     /* Leaves the routine, with a if there is one. */

enum class Op : std::uint8_t {
#define SCRIPTENGINE_ENUMERATE(name) name,
  SCRIPTENGINE_IR_OPERATIONS(SCRIPTENGINE_ENUMERATE)
#undef SCRIPTENGINE_ENUMERATE
};

inline const char* NameOf(Op op) {
#define SCRIPTENGINE_SPELL(name) #name,
  static constexpr const char* kNames[] = {SCRIPTENGINE_IR_OPERATIONS(SCRIPTENGINE_SPELL)};
#undef SCRIPTENGINE_SPELL
  return kNames[static_cast<std::size_t>(op)];
}
#undef SCRIPTENGINE_IR_OPERATIONS

using RegisterId = std::uint32_t;
using LabelId = std::uint32_t;
constexpr RegisterId kNoRegister = ~RegisterId{0};

// A register or a constant. It may read a register as another integer type that has the same bits.
struct Operand {
  Slot bits = 0;  // The register's number, or the constant as Extended gives it.
  Scalar type = Scalar::Void;
  bool isRegister = false;

  RegisterId Register() const { return static_cast<RegisterId>(bits); }
  bool IsConstant() const { return !isRegister && type != Scalar::Void; }
  explicit operator bool() const { return type != Scalar::Void; }
};

inline Operand Constant(Scalar type, Slot bits) { return {Extended(type, bits), type, false}; }

// A C++ number or pointer.
template <class T>
Operand Constant(T value) {
  return {ToSlot(value), ScalarOf<T>(), false};
}

struct Instruction {
  Op op;
  Scalar type;
  union {
    Operator operation;
    Condition condition;
  };
  bool polls;
  Position position;
  RegisterId result;
  std::uint32_t firstOperand;
  std::uint32_t operandCount;
  bool seldom;  // A hint that it hardly ever runs. It changes only at a Label.
  union {
    LabelId label;
    std::int32_t offset;
    const Callee* callee;
    Routine* routine;
  };
};

struct OperandRange {
  const Operand* first;
  std::uint32_t count;

  const Operand* begin() const { return first; }
  const Operand* end() const { return first + count; }
  const Operand& operator[](std::size_t index) const { return first[index]; }
};

// The code of one routine. Its parameters are its first registers, and its last instruction does not fall through.
struct Body {
  explicit Body(Memory& memory) : code(memory), operands(memory), registers(memory), entries(memory) {}

  OperandRange OperandsOf(const Instruction& instruction) const {
    return {operands.data() + instruction.firstOperand, instruction.operandCount};
  }

  Vector<Instruction> code;
  Vector<Operand> operands;
  Vector<Scalar> registers;
  Vector<LabelId> entries;
  std::uint32_t labelCount = 0;
  std::uint32_t parameterCount = 0;
};

inline bool FallsThrough(const Instruction& instruction) {
  return instruction.op != Op::Jump && instruction.op != Op::Switch && instruction.op != Op::Return;
}

inline bool MayDivideByZero(const Body& body, const Instruction& instruction) {
  if (instruction.op != Op::Binary) return false;
  const Operand& divisor = body.OperandsOf(instruction)[1];
  return DividesByZero(instruction.operation, instruction.type, divisor.isRegister ? 0 : divisor.bits);
}

}  // namespace scriptengine::detail
