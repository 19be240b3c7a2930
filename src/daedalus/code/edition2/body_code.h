// The code of the statements of a function, a prototype or an instance of edition 2. A local lives in a register, or in
// the frame of a task.
#pragma once

#include <cstdint>

#include "daedalus/code/edition2/expression_code.h"
#include "daedalus/code/edition2/switch_code.h"

namespace scriptengine::detail::daedalus::edition2 {

class BodyCode final : public StatementWriter {
 public:
  // A failure is left pending.
  static void Build(Unit& unit, const BodySummary& summary, Body& body) {
    StructCode::Needs needs;
    if (unit.symbols.hosts.hasValues) {
      Body trial(unit.state.GetMemory());
      needs = BodyCode(unit, trial).Write(summary, needs);
    }
    BodyCode writer(unit, body);
    writer.Write(summary, needs);
    writer.code_.FinishFunction(summary);
  }

  bool Branch(const Node& block) override {
    return context_.checked.Conditionally([&] { return Statement(block); });
  }

 private:
  BodyCode(Unit& unit, Body& body)
      : code_(unit, body), expressions_(code_), context_(expressions_.context), loops_(context_, *this) {}

  // It is told what the body needs of a frame for values, and gives what it has found that to be.
  StructCode::Needs Write(const BodySummary& summary, const StructCode::Needs& needs) {
    const Symbol& owner = summary.owner;
    code_.At(owner.position);
    code_.registers.resize(summary.localCount);
    if (owner.isTask) {
      TaskCode(context_).DeclareParameters(summary);
      code_.structs.OpenFrame(needs);
      TaskCode(context_).Prologue();
    } else {
      Prologue(summary, needs);
    }
    if (Statement(summary.block)) End(owner);
    return code_.structs.GetNeeds();
  }

  // A function with a result gets here only past a switch on an enum, with a value that has no name.
  void End(const Symbol& owner) {
    if (owner.kind != Kind::Function || owner.type == TypeId::Void) return Return({});
    code_.At(owner.position);
    code_.CallHost(ReadingHelper<FailWithoutResult>(), {Constant(&code_.runtime)});
    Return(code_.Zero(owner.type));
  }

  void Prologue(const BodySummary& summary, const StructCode::Needs& needs) {
    const Symbol& owner = summary.owner;
    for (const Symbol& parameter : Children(owner))
      code_.registers[parameter.index] = code_.Typed(parameter.type, code_.NewParameter(ScalarFor(parameter.type)));
    code_.structs.OpenFrame(needs);
    for (const Symbol& parameter : Children(owner)) {
      Operand& held = code_.registers[parameter.index];
      if (parameter.type == TypeId::Value) held = code_.structs.NewCopy(parameter.type, {held});
    }
    if (owner.kind != Kind::Function) {
      const Location current = context_.storage.Variable(*code_.unit.symbols.thisSymbol, Constant(0));
      code_.registers[summary.self->index] = code_.NewVariable(owner.type, context_.storage.Read(current));
    }
    // Whoever runs the body has checked the object, or has just made it.
    if (summary.self && !ObjectCode(context_).MayBeBound(*summary.self->type.Class()))
      context_.checked.Add(summary.self);
  }

  void Return(Operand value) {
    if (code_.frame) return TaskCode(context_).Return(value);
    code_.structs.CloseFrame();
    code_.Return(value);
  }

  // This and the functions like it give whether the statement after it can be reached.
  bool Statement(const Node& node) {
    if (SCRIPTENGINE_UNLIKELY(code_.MustStop())) return false;
    if (node.form != Form::Block) code_.MarkStatement(node.position);
    switch (node.form) {
      case Form::Block: return Block(node);
      case Form::If: return Chain(node);
      case Form::Switch: return SwitchCode(context_, *this).Write(node);
      case Form::While: loops_.While(node); break;
      case Form::ForRange: loops_.Range(node); break;
      case Form::ForEach: loops_.Each(node); break;
      case Form::Break: loops_.Break(); break;
      case Form::Continue: loops_.Continue(); break;
      case Form::Declare: LocalCode(context_).Declare(node); break;
      case Form::Let: return Statement(LocalCode(context_).Bind(node));
      case Form::Assign: expressions_.Assignment(node); break;
      case Form::Return: Return(node.first ? expressions_.Evaluate(*node.first) : Operand()); break;
      default: SCRIPTENGINE_ASSERT(node.form == Form::Evaluate); expressions_.Borrow(*node.first);
    }
    return !Leaves(node.form);
  }

  // What is learnt about a local inside a block that always runs still holds after it. A wait gets its code
  // even where nothing leads to it, since a task that a patch has met there goes on from it.
  bool Block(const Node& block) {
    const std::uint64_t outer = code_.structs.Mark();
    bool goesOn = true;
    for (const Node* statement = block.first; statement && (goesOn || (block.effects & kWaits));
         statement = statement->next) {
      const std::uint64_t mark = code_.structs.Mark();
      goesOn = Statement(*statement);
      if ((statement->form == Form::Let ? *statement->last : *statement).form != Form::Declare)
        code_.structs.Release(mark);
    }
    code_.structs.Release(outer);
    return goesOn;
  }

  bool Chain(const Node& chain) {
    const LabelId end = code_.NewLabel();
    bool reachesEnd = ConditionOf(*chain.last) != nullptr;
    const auto writeArm = [&](const Node& arm) {
      const LabelId next = arm.next ? code_.NewLabel() : end;
      if (&arm != chain.first) code_.MarkStatement(arm.position);
      if (const Node* condition = ConditionOf(arm)) expressions_.BranchIf(*condition, false, next);
      const bool goesToEnd = Branch(*arm.last);
      if (goesToEnd && arm.next) code_.Jump(end);
      if (arm.next) code_.Bind(next);
      reachesEnd = reachesEnd || goesToEnd;
    };
    writeArm(*chain.first);
    context_.checked.Conditionally([&] {
      for (const Node* arm = chain.first->next; arm && !code_.MustStop(); arm = arm->next) writeArm(*arm);
    });
    if (reachesEnd) code_.Bind(end);
    return reachesEnd;
  }

  Emitter code_;
  ExpressionCode expressions_;
  CodeContext& context_;
  LoopCode loops_;
};

}  // namespace scriptengine::detail::daedalus::edition2
