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

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "daedalus/code/emitter.h"
#include "debug/hooks.h"

namespace scriptengine::detail::debug {

class FunctionPass {
 public:
  FunctionPass(Session& session, daedalus::Emitter& emitter, FunctionInfo& function)
      : session_(session),
        emitter_(emitter),
        body_(emitter.GetBody()),
        options_(emitter.runtime.options),
        function_(function),
        slotOf_(body_.registers.size(), 0) {}

  void Run(const daedalus::BodySummary& summary) {
    if (options_.debug) FindLocals(summary);
    const Vector<Instruction> old = std::exchange(body_.code, Vector<Instruction>(body_.code.get_allocator()));
    Builder code(body_);
    code.At(function_.position);
    if (HasFrame()) {
      slots_ = code.CallHost(options_.profile ? Hook<EnterProfiled>() : Hook<EnterFunction>(),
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

  template <auto kFunction, Failing kFailing = Failing::Possible>
  static const Callee& Hook() {
    return ReadingHelper<kFunction, kFailing>();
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

  // The slots are roots, which need no barrier. But the IR stores a reference only with some object as its holder.
  void CopyToSlot(Builder& code, RegisterId id) const {
    if (id >= slotOf_.size() || slotOf_[id] == 0) return;
    const Operand value = {id, body_.registers[id], true};
    if (!body_.IsReference(id)) return code.Store(AddressOfSlot(slotOf_[id]), value);
    code.StoreReference(Constant<Object*>(emitter_.state.null), AddressOfSlot(slotOf_[id]), value);
  }

  void Rewrite(Builder& code, const Instruction& instruction) {
    const bool callsHost = instruction.op == Op::CallHost;
    if (instruction.op != Op::Label) code.Beside(instruction);
    if (callsHost && instruction.callee == &Helper<ReachStatement>())
      return WriteProbe(code, *FromSlot<Probe*>(body_.OperandsOf(instruction)[0].bits), instruction.position);
    const bool mayRunScript =
        instruction.op == Op::Call || (callsHost && instruction.callee->collecting != Collecting::Never);
    if (options_.debug && mayRunScript)
      code.Store(AddressOfSlot(LiveFrame::kPositionSlot), Constant(instruction.position));
    if (HasFrame() && instruction.op == Op::Return) {
      code.CallHost(options_.profile ? Hook<LeaveProfiled, Failing::Never>() : Hook<LeaveFunction, Failing::Never>(),
                    {Constant(&session_)});
    }
    code.Repeat(instruction);
    CopyToSlot(code, instruction.result);
  }

  void WriteProbe(Builder& code, Probe& probe, Position position) const {
    if (options_.coverage) {
      const Address count = {Constant(&probe.count)};
      code.Store(count, code.Binary(Operator::Add, code.Load(Scalar::I64, count), Constant(Scalar::I64, 1)));
    }
    if (!options_.debug) return;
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
  std::vector<std::size_t> slotOf_;  // Of each register. 0 if it holds no local.
  std::vector<Changeable> changeable_;
  Operand slots_;
};

}  // namespace scriptengine::detail::debug
