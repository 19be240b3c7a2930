// The typed intermediate form that both languages compile to and both back ends run: a straight list of
// instructions over numbered registers. A register has one type, may be written many times, and is written on every
// path before it is read. No register is live across a Switch. ir/verify.h checks these rules. No Load or Store may
// touch RunState::depthLeft, since a back end may keep that in a register.
//
// A register of pointer size may be a reference: the address of an object of the collector's. A register that points
// into such an object is derived from the reference, its base, which must not be written while it is in use.
#pragma once

#include <cstdint>

#include "binding/arithmetic.h"
#include "binding/type.h"
#include "support/memory.h"
#include "support/sources.h"
#include "support/vector.h"

namespace scriptengine::detail {

struct Routine;

// What a pass may need to know of an operation. Passes ask for these flags, and do not list operations by name.
enum OpFlag : std::uint8_t {
  kGivesResult = 1,     // Unless its type is Void.
  kHasTarget = 2,       // It may go to `label`.
  kNeverContinues = 4,  // The next instruction is not reached from it.
  kReadsMemory = 8,
  kWritesMemory = 16,
  kIsCall = 32,  // It runs other code, which may read and write any memory, collect and fail.
};

// Every operation, with its least and most operands and its flags. The operands are called a, b and c. `type` is the
// result's, or where there is none the first operand's. Arithmetic and comparisons take operands of one promoted type
// (signedness aside, which is the first operand's for a comparison).
// clang-format off
#define SCRIPTENGINE_IR_OPERATIONS(X)                                                                                  \
  /* Defines `label`. */                                                                                               \
  X(Label, 0, 0, 0)                                                                                                    \
  /* result = a */                                                                                                     \
  X(Move, 1, 1, kGivesResult)                                                                                          \
  /* result = a `operation` b. An integer division by zero traps. Floats have no Modulo. */                            \
  X(Binary, 2, 2, kGivesResult)                                                                                        \
  /* result = -a */                                                                                                    \
  X(Negate, 1, 1, kGivesResult)                                                                                        \
  /* result = `function`(a, b), of floats. For a function of one operand, b repeats a. */                              \
  X(Math, 2, 2, kGivesResult)                                                                                          \
  /* result = a `condition` b, as 0 or 1 */                                                                            \
  X(Compare, 2, 2, kGivesResult)                                                                                       \
  /* result = a, as detail::Convert gives it */                                                                        \
  X(Convert, 1, 1, kGivesResult)                                                                                       \
  /* result = memory[a + `offset` + b * SizeOf(type)], where b is an I32 that is not negative */                       \
  X(Load, 1, 2, kGivesResult | kReadsMemory)                                                                           \
  /* memory[b + `offset` + c * SizeOf(type)] = a */                                                                    \
  X(Store, 2, 3, kWritesMemory)                                                                                        \
  /* A Store of the reference b into the object a, at the address c [and d]. See ir/reference_lowering.h. */           \
  X(StoreReference, 3, 4, kWritesMemory)                                                                               \
  /* Traps unless 0 <= a < b, where b is not negative. */                                                              \
  X(CheckIndex, 2, 2, 0)                                                                                               \
  /* Goes to `label`, and polls first if `polls`. */                                                                   \
  X(Jump, 0, 0, kHasTarget | kNeverContinues)                                                                          \
  /* The same if a `condition` b. */                                                                                   \
  X(Branch, 2, 2, kHasTarget)                                                                                          \
  /* Goes to the label Body::entries[a]. */                                                                            \
  X(Switch, 1, 1, kNeverContinues)                                                                                     \
  /* [result =] `callee`(operands), each operand one slot in the type that the callee takes. */                        \
  X(CallHost, 0, 2 * kMostSlots, kGivesResult | kReadsMemory | kWritesMemory | kIsCall)                                \
  /* Notices Interrupt, and spends one of the budget. */                                                               \
  X(Poll, 0, 0, 0)                                                                                                     \
  /* Counts one more call against the call depth, and traps if that is too many. */                                    \
  X(EnterCall, 0, 0, 0)                                                                                                \
  /* Takes that back. Every path from an EnterCall to a Return has one. */                                             \
  X(LeaveCall, 0, 0, 0)                                                                                                \
  /* [result =] `routine`(operands), after a Poll and between an EnterCall and a LeaveCall of its own. */              \
  /* If `routine` is null, one more operand follows the arguments: the address of a routine that is translated. */     \
  X(Call, 0, kMostSlots + 1, kGivesResult | kReadsMemory | kWritesMemory | kIsCall)                                    \
  /* Leaves the routine, with a if there is one. */                                                                    \
  X(Return, 0, 1, kNeverContinues)
// clang-format on

enum class Op : std::uint8_t {
#define SCRIPTENGINE_ENUMERATE(name, least, most, flags) name,
  SCRIPTENGINE_IR_OPERATIONS(SCRIPTENGINE_ENUMERATE)
#undef SCRIPTENGINE_ENUMERATE
};

struct OpInfo {
  char name[16];
  std::uint16_t leastOperands;
  std::uint16_t mostOperands;
  std::uint8_t flags;
};

#define SCRIPTENGINE_DESCRIBE(name, least, most, flags) {#name, (least), (most), (flags)},
inline constexpr OpInfo kOperations[] = {SCRIPTENGINE_IR_OPERATIONS(SCRIPTENGINE_DESCRIBE)};
#undef SCRIPTENGINE_DESCRIBE
#undef SCRIPTENGINE_IR_OPERATIONS

constexpr const OpInfo& InfoOf(Op op) { return kOperations[static_cast<std::size_t>(op)]; }
constexpr const char* NameOf(Op op) { return InfoOf(op).name; }
constexpr bool Has(Op op, OpFlag flag) { return (InfoOf(op).flags & flag) != 0; }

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

// Two accesses can reach the same bytes only if their alias classes are equal, or if one is kAnyMemory. Apart from
// these two, a front end gives the classes their meaning.
using AliasClass = std::uint8_t;
constexpr AliasClass kAnyMemory = 0;
constexpr AliasClass kHostMemory = 1;
constexpr std::size_t kAliasClasses = 256;

struct Instruction {
  Op op;
  Scalar type;
  union {
    Operator operation;
    Condition condition;
    MathFunction function;
  };
  bool polls;
  Position position;  // In the source, or one that Program::InlinedSite has given.
  RegisterId result;
  std::uint32_t firstOperand;
  std::uint32_t operandCount;
  bool seldom;       // A hint that it hardly ever runs. It changes only at a Label.
  AliasClass alias;  // Of a load or a store.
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
  explicit Body(Memory& memory) : code(memory), operands(memory), registers(memory), bases(memory), entries(memory) {}

  // Makes room for a short body at once, which growing step by step would take a tenth of the time to translate.
  void Reserve() {
    code.reserve(32);
    operands.reserve(64);
  }

  OperandRange OperandsOf(const Instruction& instruction) const {
    return {operands.data() + instruction.firstOperand, instruction.operandCount};
  }

  // The reference that a register is or is derived from, or else kNoRegister.
  RegisterId BaseOf(RegisterId id) const { return id < bases.size() ? bases[id] : kNoRegister; }
  bool IsReference(RegisterId id) const { return id != kNoRegister && BaseOf(id) == id; }

  Vector<Instruction> code;
  Vector<Operand> operands;
  Vector<Scalar> registers;
  Vector<RegisterId> bases;  // For BaseOf. It ends with the last register that has one.
  Vector<LabelId> entries;
  std::uint32_t labelCount = 0;
  std::uint32_t parameterCount = 0;
  bool storesReferences = false;
};

inline bool FallsThrough(const Instruction& instruction) { return !Has(instruction.op, kNeverContinues); }

inline bool MayDivideByZero(const Body& body, const Instruction& instruction) {
  if (instruction.op != Op::Binary) return false;
  const Operand& divisor = body.OperandsOf(instruction)[1];
  return DividesByZero(instruction.operation, instruction.type, divisor.isRegister ? 0 : divisor.bits);
}

}  // namespace scriptengine::detail
