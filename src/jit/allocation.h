// Register allocation: decides which of the IR's registers live in the processor's, and which in the frame.
//
// It is a linear scan. Each IR register has one span of instructions in which it is live, and gets one home for all of
// it. The spans are taken in the order of their starts, so the processor's registers of spans that have ended are free:
//
//   a  |-----------|           rbx
//   b     |---|                r8
//   c            |------|      r8 again, since b has ended
//
// Each choice is made by its cost in moves. Living in the frame costs one at each use. A register that calls may change
// costs a save and a restore round each call in the span, and one that calls preserve costs the same once, in the
// prologue. A register that is taken can still be had, at the cost of sending its holder to the frame. A move inside a
// loop counts eight times one outside it, and one in seldom code next to nothing.
#pragma once

#include <algorithm>
#include <cstdint>

#include "ir/slot_sharing.h"
#include "jit/patterns.h"

namespace scriptengine::detail::jit {

class Allocation {
 public:
  struct Home {
    std::uint64_t weight = 0;  // The cost of living in memory.
    std::uint32_t slot = 0;    // In the frame, if it has no register or is saved round calls.
    Reg reg = kNoReg;
    Reg hint = kNoReg;
    bool savedRoundCalls = false;
  };

  // Parameter i arrives in `arrivals[i]`. Only the registers in `usable` are given out.
  Allocation(const Body& body, const Liveness& liveness, RegSet usable, const Reg* arrivals)
      : homes(body.registers.size(), body.code.get_allocator()),
        savedRoundCalls(body.code.get_allocator()),
        body_(body),
        spans_(liveness.spans),
        callCosts_(body.code.get_allocator()),
        usable_(usable) {
    const RegistersByStart order(liveness, 0);
    if (order.empty()) return;
    Weigh(liveness.loops);
    for (RegisterId id = 0; id < body.parameterCount; ++id) {
      homes[id].weight += kMoveCost;
      homes[id].hint = arrivals[id];
    }
    for (const TimedId timed : order) Choose(IdOf(timed));
    GiveSlots(order);
  }

  Vector<Home> homes;
  Vector<RegisterId> savedRoundCalls;  // In the order of their starts.
  RegSet calleeSaved = 0;              // Those in use.
  std::uint32_t slotCount = 0;

 private:
  static constexpr std::uint64_t kMoveCost = 64;
  static constexpr std::int64_t kDeepestLoop = 6;

  void Weigh(const Vector<Loop>& loops) {
    // Until the pass below reaches it, each entry is the change in loop depth at that instruction.
    callCosts_.resize(body_.code.size() + 1);
    for (const Loop& loop : loops) {
      ++callCosts_[loop.start / 2];
      --callCosts_[loop.end / 2];
    }
    std::int64_t depth = 0;
    std::uint64_t costOfCalls = 0;
    for (std::uint32_t index = 0; index < Count(body_.code); ++index) {
      const Instruction& instruction = body_.code[index];
      depth += static_cast<std::int64_t>(std::exchange(callCosts_[index], costOfCalls));
      const std::uint64_t cost = (instruction.seldom ? 1 : kMoveCost) << (3 * std::min(depth, kDeepestLoop));
      if (instruction.result != kNoRegister) homes[instruction.result].weight += cost;
      bool readsRegisters = false;
      for (const Operand& operand : body_.OperandsOf(instruction)) {
        if (operand.isRegister) homes[operand.Register()].weight += cost;
        readsRegisters |= operand.isRegister;
      }
      if (!MakesCall(body_, instruction)) continue;
      costOfCalls += cost;
      if (readsRegisters) HintArguments(instruction);
    }
    callCosts_.back() = costOfCalls;
  }

  // An argument is best computed in the register that passes it.
  void HintArguments(const Instruction& call) {
    const bool direct = call.op == Op::CallHost && call.callee->direct;
    if (!direct && call.op != Op::Call) return;
    ArgumentPlacer placer = direct ? ArgumentPlacer(*call.callee->signature) : ArgumentPlacer();
    if (direct && call.callee->PassesClosure()) placer.Next(kPointerScalar);
    std::uint32_t index = 0;
    for (const Operand& operand : body_.OperandsOf(call)) {
      const Reg reg =
          direct ? RegisterFor(placer.Next(Promoted(operand.type))) : ScriptArgumentRegister(operand.type, index);
      if (operand.isRegister) homes[operand.Register()].hint = reg;
      ++index;
    }
  }

  SCRIPTENGINE_COLD void Choose(RegisterId id) {
    const Scalar type = body_.registers[id];
    if (IsPair(type) && !IsFloat(type)) return;
    const LiveSpan& span = spans_[id];
    for (RegSet rest = taken_; rest != 0; rest &= rest - 1) {
      if (spans_[holders_[Lowest(rest)]].end < span.start) taken_ &= ~Only(Lowest(rest));
    }
    Home& home = homes[id];
    const RegSet fitting = usable_ & (IsFloat(type) ? ~kIntegerRegs : kIntegerRegs);
    const std::uint64_t savingCost = 2 * (callCosts_[span.end / 2] - callCosts_[span.start / 2]);
    const auto costOf = [&](Reg reg) {
      const std::uint64_t eviction = taken_ & Only(reg) ? homes[holders_[reg]].weight : 0;
      if (Machine::kCallerSaved & Only(reg)) return eviction + savingCost;
      return eviction + (calleeSaved & Only(reg) ? 1 : 2 * kMoveCost + 1);
    };
    std::uint64_t best = home.weight;
    const auto consider = [&](Reg reg) {
      if (reg == kNoReg || !(fitting & Only(reg)) || costOf(reg) >= best) return;
      best = costOf(reg);
      home.reg = reg;
    };
    consider(home.hint);
    consider(RegisterOfOperand(span));
    for (RegSet rest = fitting; rest != 0 && best != 0; rest &= rest - 1) consider(Lowest(rest));
    if (home.reg == kNoReg) return;
    if (taken_ & Only(home.reg)) homes[holders_[home.reg]].reg = kNoReg;
    taken_ |= Only(home.reg);
    holders_[home.reg] = id;
    calleeSaved |= Only(home.reg) & Machine::kCalleeSaved;
    home.savedRoundCalls = savingCost != 0 && (Machine::kCallerSaved & Only(home.reg));
  }

  // Of the instruction that starts the span. Taking it over spares a two-address processor a copy. That is the first
  // operand, unless the lowering will leave that one in memory.
  Reg RegisterOfOperand(const LiveSpan& span) const {
    if (span.start == 0 || span.start % 2 != 0) return kNoReg;
    const std::uint32_t index = span.start / 2 - 1;
    const OperandRange operands = body_.OperandsOf(body_.code[index]);
    const std::uint32_t place = index > 0 && PlaceOfMemoryOperand(body_, spans_, index - 1) == 0 ? 1 : 0;
    return operands.count > place && operands[place].isRegister ? homes[operands[place].Register()].reg : kNoReg;
  }

  void GiveSlots(const Vector<TimedId>& order) {
    SlotSharing slots(order.get_allocator());
    for (const TimedId timed : order) {
      const RegisterId id = IdOf(timed);
      Home& home = homes[id];
      if (home.reg != kNoReg && !home.savedRoundCalls) continue;
      if (home.reg != kNoReg) savedRoundCalls.push_back(id);
      home.slot = slots.Take(spans_[id]);
    }
    slotCount = slots.Size();
  }

  const Body& body_;
  const Vector<LiveSpan>& spans_;
  Vector<std::uint64_t> callCosts_;  // For each instruction, the cost of a move at every call before it.
  RegSet usable_;
  RegSet taken_ = 0;
  RegisterId holders_[kRegCount] = {};
};

}  // namespace scriptengine::detail::jit
