// Checks that a Body obeys the rules of ir/ir.h. The back ends trust those rules, so a front end that breaks one would
// otherwise show only as a wrong result. The test builds and the fuzzers verify every body before it is translated.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "ir/ir.h"
#include "ir/routine.h"
#include "support/text.h"

#ifdef SCRIPTENGINE_ASSERTIONS
namespace scriptengine::detail {

// It takes no memory from the engine, so that a test of a memory limit goes the same way with and without it.
class Verifier {
 public:
  // The first rule that the body breaks, or an empty string.
  static std::string FindFault(const Body& body) {
    Verifier verifier(body);
    verifier.CheckInstructions();
    if (verifier.fault_.empty()) verifier.CheckControlFlow();
    if (verifier.fault_.empty()) verifier.CheckReadsFollowWrites();
    if (verifier.fault_.empty()) verifier.CheckAddressesStayGood();
    return verifier.fault_;
  }

 private:
  static constexpr std::uint32_t kNone = ~std::uint32_t{0};

  // A run of instructions that is entered only at its first and left only after its last.
  struct Block {
    std::vector<std::uint32_t> predecessors;
    bool isSwitchTarget = false;
  };

  struct RegisterUses {
    std::vector<std::uint32_t> writingBlocks;
    std::vector<std::uint32_t> exposedReads;  // The instructions that read it before their own block has written it.
  };

  explicit Verifier(const Body& body) : body_(body), labelAt_(body.labelCount, kNone) {}

  void Require(bool holds, const char* rule) {
    if (holds || !fault_.empty()) return;
    fault_ = at_ < body_.code.size() ? Join("instruction ", at_, " (", NameOf(body_.code[at_].op), "): ", rule) : rule;
  }

  // Whether a register of the one type may be read as the other.
  static bool HaveSameBits(Scalar left, Scalar right) {
    return IsFloat(left) == IsFloat(right) && SizeOf(Promoted(left)) == SizeOf(Promoted(right));
  }

  static bool IsIndex(const Operand& operand) { return HaveSameBits(operand.type, Scalar::I32); }

  void CheckInstructions() {
    Require(!body_.code.empty(), "a body has at least one instruction");
    Require(body_.parameterCount <= body_.registers.size(), "the parameters are the first registers");
    for (at_ = 0; at_ < body_.code.size() && fault_.empty(); ++at_) {
      const Instruction& instruction = body_.code[at_];
      CheckShape(instruction);
      if (fault_.empty()) CheckTypes(instruction, body_.OperandsOf(instruction));
      if (fault_.empty()) CheckReferences(instruction, body_.OperandsOf(instruction));
      const bool seldomChanges = at_ > 0 && instruction.seldom != body_.code[at_ - 1].seldom;
      Require(!seldomChanges || instruction.op == Op::Label, "the hint 'seldom' changes only at a label");
    }
  }

  void CheckShape(const Instruction& instruction) {
    const OpInfo& info = InfoOf(instruction.op);
    Require(instruction.operandCount >= info.leastOperands && instruction.operandCount <= info.mostOperands,
            "the number of operands is not that of the table");
    Require(instruction.firstOperand + instruction.operandCount <= body_.operands.size(), "its operands do not exist");
    if (!fault_.empty()) return;
    for (const Operand& operand : body_.OperandsOf(instruction)) {
      Require(operand.type != Scalar::Void, "an operand has a type");
      if (operand.isRegister) CheckRegister(operand.Register(), operand.type);
    }
    const bool givesResult = Has(instruction.op, kGivesResult) && instruction.type != Scalar::Void;
    Require(givesResult == (instruction.result != kNoRegister), "it has a result if, and only if, it gives a value");
    if (instruction.result != kNoRegister) CheckRegister(instruction.result, instruction.type);
    if (instruction.op == Op::Label || Has(instruction.op, kHasTarget)) {
      Require(instruction.label < body_.labelCount, "its label does not exist");
    }
    if (instruction.op == Op::Label && fault_.empty()) {
      Require(std::exchange(labelAt_[instruction.label], at_) == kNone, "a label is bound only once");
    }
  }

  void CheckRegister(RegisterId id, Scalar usedAs) {
    Require(id < body_.registers.size(), "a register does not exist");
    if (fault_.empty()) Require(HaveSameBits(body_.registers[id], usedAs), "a register has one type");
  }

  void CheckTypes(const Instruction& instruction, OperandRange operands) {
    const Scalar type = instruction.type;
    switch (instruction.op) {
      case Op::Label:
      case Op::Jump:
      case Op::Poll:
      case Op::EnterCall:
      case Op::LeaveCall:
      case Op::Return: return;
      case Op::Math:
        return Require(IsFloat(type) && operands[0].type == type && operands[1].type == type,
                       "it takes and gives one float type");
      case Op::StoreReference:
        Require(HaveSameBits(operands[0].type, kPointerScalar) && HaveSameBits(operands[1].type, kPointerScalar),
                "the holder and the value are pointers");
        return CheckAddress({operands.first + 2, operands.count - 2});
      case Op::Move:
      case Op::Negate: return Require(HaveSameBits(operands[0].type, type), "the operand has the result's type");
      case Op::Binary:
        Require(!IsFloat(type) || instruction.operation <= Operator::Divide, "floats have only + - * and /");
        return Require(HaveSameBits(operands[0].type, type) && HaveSameBits(operands[1].type, type),
                       "both operands have the result's type");
      case Op::Compare:
      case Op::Branch:
        Require(operands[0].isRegister, "the first operand of a comparison is a register");
        return Require(HaveSameBits(operands[0].type, operands[1].type), "both operands have one type");
      case Op::Convert:
        return Require(IsFloat(type) || !IsFloat(operands[0].type) || type == Scalar::I32 || type == Scalar::I64,
                       "a float goes only to a float, an I32 or an I64");
      case Op::Load: return CheckAddress(operands);
      case Op::Store: return CheckAddress({operands.first + 1, operands.count - 1});
      case Op::CheckIndex: return Require(IsIndex(operands[0]) && IsIndex(operands[1]), "it takes two I32s");
      case Op::Switch: return Require(IsIndex(operands[0]), "it takes an I32");
      case Op::CallHost: return CheckHostCall(*instruction.callee->signature, operands);
      case Op::Call:
        if (!instruction.routine) {
          const Operand routine = operands.count > 0 ? operands[operands.count - 1] : Operand();
          return Require(routine.isRegister && HaveSameBits(routine.type, kPointerScalar),
                         "the routine's address is in a register");
        }
        return Require(operands.count == instruction.routine->parameterCount, "it passes each parameter once");
    }
  }

  RegisterId BaseOf(const Operand& operand) const {
    return operand.isRegister ? body_.BaseOf(operand.Register()) : kNoRegister;
  }
  bool IsReferenceOrConstant(const Operand& operand) const {
    return operand.IsConstant() || body_.IsReference(operand.Register());
  }

  // The collector must hear of every place that a reference goes to.
  void CheckReferences(const Instruction& instruction, OperandRange operands) {
    const RegisterId resultBase = body_.BaseOf(instruction.result);
    if (resultBase != kNoRegister) {
      Require(HaveSameBits(instruction.type, kPointerScalar), "a reference has the size of a pointer");
      Require(body_.IsReference(resultBase), "the base of a derived pointer is a reference");
    }
    if (instruction.op == Op::StoreReference) {
      Require(IsReferenceOrConstant(operands[0]) && IsReferenceOrConstant(operands[1]),
              "the holder and the value are references");
      Require(operands[0].IsConstant() || BaseOf(operands[2]) == operands[0].Register(),
              "the address is derived from the holder");
    } else if (instruction.op == Op::Store) {
      Require(BaseOf(operands[0]) == kNoRegister, "a reference is stored only with a barrier");
    } else if (instruction.op == Op::Move || instruction.op == Op::Binary) {
      for (const Operand& operand : operands) {
        if (BaseOf(operand) == kNoRegister) continue;
        const bool copiesReference = instruction.op == Op::Move && body_.IsReference(operand.Register()) &&
                                     body_.IsReference(instruction.result);
        Require(copiesReference || resultBase == BaseOf(operand),
                "what is computed from a reference names it as its base");
      }
    }
  }

  // A derived pointer is good until its base is written. This looks only at the order of the instructions, and so not
  // round a loop.
  void CheckAddressesStayGood() {
    std::vector<std::uint32_t> writtenAt(body_.registers.size(), 0);  // The latest write of each, counted from 1.
    for (at_ = 0; at_ < body_.code.size(); ++at_) {
      const Instruction& instruction = body_.code[at_];
      for (const Operand& operand : body_.OperandsOf(instruction)) {
        if (!operand.isRegister) continue;
        const RegisterId id = operand.Register();
        Require(BaseOf(operand) == kNoRegister || writtenAt[BaseOf(operand)] <= writtenAt[id],
                "a base is not written while a pointer that is derived from it is in use");
      }
      if (instruction.result == kNoRegister) continue;
      writtenAt[instruction.result] = at_ + 1;
    }
  }

  void CheckAddress(OperandRange address) {
    Require(HaveSameBits(address[0].type, kPointerScalar), "the base of an address is a pointer");
    Require(address.count == 1 || IsIndex(address[1]), "an index is an I32");
  }

  void CheckHostCall(const Signature& signature, OperandRange operands) {
    std::uint32_t slot = 0;
    for (std::uint32_t index = 0; index < signature.count; ++index) {
      const Type& parameter = *signature.parameters[index];
      Require(slot >= operands.count || HaveSameBits(operands[slot].type, parameter.scalar),
              "an argument has its parameter's type");
      slot += parameter.IsString() ? 2U : 1U;
    }
    Require(signature.variadic ? slot <= operands.count : slot == operands.count, "it passes each slot once");
  }

  // This also cuts the body into blocks.
  void CheckControlFlow() {
    blocks_.emplace_back();
    for (at_ = 0; at_ < body_.code.size(); ++at_) {
      const Instruction* previous = at_ > 0 ? &body_.code[at_ - 1] : nullptr;
      const bool followsJump = previous && (Has(previous->op, kHasTarget) || !FallsThrough(*previous));
      if (body_.code[at_].op == Op::Label || followsJump) {
        blocks_.emplace_back();
        if (!previous || FallsThrough(*previous)) blocks_.back().predecessors.push_back(Count(blocks_) - 2);
      }
      blockOf_.push_back(Count(blocks_) - 1);
    }
    for (at_ = 0; at_ < body_.code.size(); ++at_) {
      const Instruction& jump = body_.code[at_];
      if (!Has(jump.op, kHasTarget)) continue;
      const std::uint32_t target = labelAt_[jump.label];
      if (target == kNone) return Require(false, "its label is never bound");
      Require(!jump.polls || target < at_, "only a backward jump polls");
      blocks_[blockOf_[target]].predecessors.push_back(blockOf_[at_]);
    }
    Require(!FallsThrough(body_.code.back()), "the last instruction does not fall through");
    for (const LabelId entry : body_.entries) {
      if (entry >= labelAt_.size() || labelAt_[entry] == kNone) return Require(false, "an entry is never bound");
      blocks_[blockOf_[labelAt_[entry]]].isSwitchTarget = true;
    }
  }

  std::vector<RegisterUses> FindUses() const {
    std::vector<RegisterUses> uses(body_.registers.size());
    for (RegisterId parameter = 0; parameter < body_.parameterCount; ++parameter) {
      uses[parameter].writingBlocks.push_back(0);
    }
    for (std::uint32_t index = 0; index < body_.code.size(); ++index) {
      const Instruction& instruction = body_.code[index];
      for (const Operand& operand : body_.OperandsOf(instruction)) {
        if (!operand.isRegister) continue;
        RegisterUses& use = uses[operand.Register()];
        if (use.writingBlocks.empty() || use.writingBlocks.back() != blockOf_[index]) use.exposedReads.push_back(index);
      }
      if (instruction.result != kNoRegister) uses[instruction.result].writingBlocks.push_back(blockOf_[index]);
    }
    return uses;
  }

  // From each exposed read it walks backwards until it meets writes. It must meet one before the start of the body, and
  // before a Switch. Most registers are written close to their reads, so the walks are short.
  void CheckReadsFollowWrites() {
    const std::vector<RegisterUses> uses = FindUses();
    std::vector<RegisterId> doneFor(blocks_.size(), kNoRegister);  // The block writes it, or has been visited for it.
    std::vector<std::uint32_t> pending;
    for (RegisterId id = 0; id < uses.size() && fault_.empty(); ++id) {
      for (const std::uint32_t block : uses[id].writingBlocks) doneFor[block] = id;
      for (const std::uint32_t read : uses[id].exposedReads) {
        at_ = read;
        pending.push_back(blockOf_[read]);
        while (!pending.empty()) {
          const Block& block = blocks_[pending.back()];
          Require(pending.back() != 0, "a register is written on every path before it is read");
          Require(!block.isSwitchTarget, "no register is live across a Switch");
          pending.pop_back();
          for (const std::uint32_t predecessor : block.predecessors) {
            if (std::exchange(doneFor[predecessor], id) != id) pending.push_back(predecessor);
          }
        }
      }
    }
  }

  const Body& body_;
  std::vector<std::uint32_t> labelAt_;  // The instruction that binds each label.
  std::vector<std::uint32_t> blockOf_;  // Of each instruction.
  std::vector<Block> blocks_;
  std::uint32_t at_ = kNone;  // The instruction that is being checked.
  std::string fault_;
};

}  // namespace scriptengine::detail
#endif
