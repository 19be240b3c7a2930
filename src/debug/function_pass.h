// The pass that adds the hooks to a function of Daedalus. The front end has left a call of ReachStatement before each
// statement. With `debug`, and a local x in r1, this makes:
//
//   slots = EnterFunction()
//   if probe is armed { ReachStatement(); r1 = slots[x] }      The debugger may have changed x.
//   slots[position] = here;  r1 = Call F;  slots[x] = r1
//   LeaveFunction();  Return
//
// These are ordinary instructions, so the optimiser can work on the function as on any other.
#pragma once

#include <cstdint>
#include <utility>

#include "daedalus/code/emitter.h"
#include "debug/hooks.h"
#include "support/ranges.h"
#include "support/vector.h"

namespace scriptengine::detail::debug {

class FunctionPass {
 public:
  FunctionPass(Session& session, daedalus::Emitter& emitter, FunctionInfo& function)
      : session_(session),
        emitter_(emitter),
        body_(emitter.GetBody()),
        options_(emitter.runtime.options),
        function_(function),
        slotOf_(body_.registers.size()) {}

  void Run(const daedalus::BodySummary& summary) {
    if (options_.debug) FindLocals(summary);
    const Vector<Instruction> old = std::exchange(body_.code, Vector<Instruction>(body_.code.get_allocator()));
    Builder code(body_);
    code.At(function_.position);
    const auto runsOtherCode = [](const Instruction& instruction) {
      return !IsProbe(instruction) && MayRunScript(instruction);
    };
    if (options_.debug && !options_.profile && !AnyOf(old, runsOtherCode)) {
      EnterLeaf(code);
    } else if (HasFrame()) {
      slots_ = code.CallHost(options_.profile ? ReadingHelper<EnterProfiled>() : ReadingHelper<EnterFunction>(),
                             {Constant(&session_), Constant(&function_)});
    }
    for (RegisterId parameter = 0; parameter < body_.parameterCount; ++parameter) CopyToSlot(code, parameter);
    for (const Instruction& instruction : old) Rewrite(code, instruction);
  }

 private:
  // After each armed probe all of these are loaded again. Without a limit the code could grow with the square.
  static constexpr std::size_t kMostChangeable = 64;

  struct Changeable {
    std::size_t local;
    Operand held;
  };

  static bool IsProbe(const Instruction& instruction) {
    return instruction.op == Op::CallHost && instruction.callee == &Helper<ReachStatement>();
  }
  static bool MayRunScript(const Instruction& instruction) {
    return instruction.op == Op::Call ||
           (instruction.op == Op::CallHost && instruction.callee->collecting != Collecting::Never);
  }

  Address RunningLeaf() const { return {Constant(&session_.stack.runningLeaf)}; }

  // What an earlier call has left in the slots may have been freed since.
  void EnterLeaf(Builder& code) {
    function_.leafSlots.resize(function_.slotCount);
    slots_ = Constant(function_.leafSlots.data());
    code.Store(RunningLeaf(), Constant(&function_));
    for (RegisterId id = body_.parameterCount; id < slotOf_.size(); ++id) {
      if (slotOf_[id] != 0 && body_.IsReference(id))
        code.Store(AddressOfSlot(slotOf_[id]), Constant(kPointerScalar, 0));
    }
  }

  bool HasFrame() const { return options_.debug || options_.profile; }
  Address AddressOfSlot(std::size_t slot) const { return {slots_, static_cast<std::int32_t>(slot * sizeof(Slot))}; }

  void FindLocals(const daedalus::BodySummary& summary) {
    const daedalus::Symbol& owner = summary.owner;
    if (owner.kind != daedalus::Kind::Function) {
      AddLocal(owner.isEdition2 ? *summary.self : *emitter_.unit.symbols.thisSymbol, kNowhere, kLastPosition);
      function_.locals.back().name = "this";
      function_.locals.back().type = owner.type;
      function_.locals.back().isReadOnly = true;
    }
    for (const daedalus::Symbol& local : Children(owner)) AddLocal(local, kNowhere, kLastPosition);
    if (owner.isEdition2) FindDeclarations(summary.block, summary.block.end);
  }

  // A local is in scope from the end of its declaration, and the variable of a loop only in the loop's block.
  void FindDeclarations(const daedalus::Node& node, Position endOfScope) {
    using daedalus::Form;
    if (emitter_.MustStop()) return;
    const bool isLoop = node.form == Form::ForRange || node.form == Form::ForEach;
    if (node.form == Form::Block) endOfScope = node.end;
    for (const daedalus::Node& child : Children(node)) {
      if (child.form != Form::Declare || child.symbol->length == 0) {
        FindDeclarations(child, endOfScope);
      } else if (isLoop) {
        AddLocal(*child.symbol, node.last->position, node.last->end);
      } else {
        AddLocal(*child.symbol, ValueIn(child) ? ValueIn(child)->end : child.end, endOfScope);
      }
    }
  }

  void AddLocal(const daedalus::Symbol& symbol, Position from, Position to) {
    Local local = {symbol.Name(), symbol.type, from, to};
    local.isReadOnly = symbol.isReadOnly || symbol.IsFixed();
    local.mayBeSetToNull = !symbol.isEdition2 || symbol.changes;
    if (emitter_.IsInFrame(symbol)) {
      local.home = Local::Home::TaskFrame;
      local.place = static_cast<Slot>(emitter_.frameOffsets[symbol.index]);
    } else if (const Operand held = emitter_.RegisterOf(symbol); held.isRegister) {
      PutInSlot(local, held);
    } else if (symbol.object) {
      local.home = Local::Home::Cell;
      local.place = ToSlot(symbol.object);
    } else if (symbol.kind == daedalus::Kind::Constant) {
      local.place = symbol.bits;
    } else {
      return;  // No path leads to its declaration, so it has no code.
    }
    function_.locals.push_back(local);
  }

  void PutInSlot(Local& local, Operand held) {
    std::size_t& slot = slotOf_[held.Register()];
    if (slot == 0) slot = function_.slotCount++;
    if (body_.IsReference(held.Register())) function_.references.push_back(slot);
    local.home = Local::Home::FrameSlot;
    local.place = slot;
    if (local.isReadOnly || local.type.IsArray() || local.type == TypeId::Value) return;
    local.isReadOnly = changeable_.size() == kMostChangeable;
    if (!local.isReadOnly) changeable_.push_back({function_.locals.size(), held});
  }

  // The slots are roots, so a reference in one has no holder.
  void CopyToSlot(Builder& code, RegisterId id) const {
    if (id >= slotOf_.size() || slotOf_[id] == 0) return;
    const Operand value = {id, body_.registers[id], true};
    if (!body_.IsReference(id)) return code.Store(AddressOfSlot(slotOf_[id]), value);
    code.StoreReference(Constant(kPointerScalar, 0), AddressOfSlot(slotOf_[id]), value);
  }

  void Rewrite(Builder& code, const Instruction& instruction) {
    if (instruction.op != Op::Label) code.Beside(instruction);
    if (IsProbe(instruction))
      return WriteProbe(code, *FromSlot<Probe*>(body_.OperandsOf(instruction)[0].bits), instruction.position);
    if (options_.debug && MayRunScript(instruction)) {
      code.Store(AddressOfSlot(LiveFrame::kPositionSlot), Constant(instruction.position));
      lastProbe_ = nullptr;
    }
    if (instruction.op == Op::Return && !function_.leafSlots.empty()) {
      code.Store(RunningLeaf(), Constant(kPointerScalar, 0));
    } else if (instruction.op == Op::Return && HasFrame()) {
      code.CallHost(options_.profile ? ReadingHelper<LeaveProfiled, Failing::Never>()
                                     : ReadingHelper<LeaveFunction, Failing::Never>(),
                    {Constant(&session_)});
    }
    code.Repeat(instruction);
    CopyToSlot(code, instruction.result);
  }

  void WriteProbe(Builder& code, Probe& probe, Position position) {
    if (options_.coverage) {
      const Address count = {Constant(&probe.count)};
      code.Store(count, code.Binary(Operator::Add, code.Load(Scalar::I64, count), Constant(Scalar::I64, 1)));
    }
    // Nothing stops at a later statement of the same line. After a call, though, the locals may have to be loaded
    // again.
    const Probe* before = std::exchange(lastProbe_, &probe);
    if (!options_.debug || (before && before->line == probe.line && before->offset < probe.offset)) return;
    code.SeldomUnless(Condition::Equal, code.Load(Scalar::I32, {Constant(&probe.isArmed)}), Constant(0), [&] {
      code.CallHost(Helper<ReachStatement>(), {Constant(&session_), Constant(&probe), Constant(position)});
      for (const auto& [index, held] : changeable_) {
        const Local& local = function_.locals[index];
        if (!local.IsInScopeAt(position)) continue;
        code.Assign(held, code.Load(held.type, AddressOfSlot(static_cast<std::size_t>(local.place))));
      }
    });
  }

  Session& session_;
  daedalus::Emitter& emitter_;
  Body& body_;
  const Options& options_;
  FunctionInfo& function_;
  UncountedVector<std::size_t> slotOf_;  // Of each register. 0 if it holds no local.
  UncountedVector<Changeable> changeable_;
  Operand slots_;
  const Probe* lastProbe_ = nullptr;  // Null after a call.
};

}  // namespace scriptengine::detail::debug
