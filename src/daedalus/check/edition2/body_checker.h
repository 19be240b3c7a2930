// Checks the statements of a body of edition 2, declares its locals, and finds out whether its end can be reached.
#pragma once

#include <cstddef>
#include <utility>

#include "daedalus/check/body_summary.h"
#include "daedalus/check/edition2/expression_checker.h"
#include "daedalus/check/edition2/switch_checker.h"
#include "daedalus/check/edition2/variable_checker.h"
#include "daedalus/check/edition2/wait_hoisting.h"

namespace scriptengine::detail::daedalus::edition2 {

class BodyChecker {
 public:
  explicit BodyChecker(CheckContext& shared) : expressions_(shared, shared.nodes), context_(expressions_.context) {}

  // The locals last until the next body is checked.
  void Check(Symbol& owner, Node& block) {
    context_.locals.Reset();
    context_.owner = &owner;
    context_.self = owner.IsMethod() ? owner.first : nullptr;
    for (Symbol& parameter : Children(owner)) context_.locals.Add(parameter);
    if (owner.kind != Kind::Function) {
      context_.self = &context_.locals.New(Kind::Variable, "this", owner.position);
      Declare(*context_.self, owner.type);
      context_.self->isReadOnly = true;
    }
    const DataType result = ResultType();
    if (!Statement(block) || result == TypeId::Void || result == TypeId::Error) return;
    context_.Error(owner.position, Quote(owner.Name()), " must return ", TypeName(result),
                   ", but a path reaches its end without a 'return'");
  }

  void Summarise(BodySummary& summary) const {
    summary.self = context_.self;
    summary.localCount = context_.locals.Count();
  }

  // After Check, for a task without errors. It rewrites the tree.
  void HoistWaits(Node& block) { WaitHoisting(context_).Body(block); }

 private:
  DataType ResultType() const { return context_.owner->kind == Kind::Function ? context_.owner->type : TypeId::Void; }

  // This and the functions like it give whether the statement after it can be reached.
  bool Statement(Node& node) {
    if (SCRIPTENGINE_UNLIKELY(context_.shared.resources.IsExhausted())) return false;
    switch (node.form) {
      case Form::Block: return Block(node);
      case Form::Declare: Local(node); break;
      case Form::Assign: Assignment(node); break;
      case Form::Evaluate: return Dropped(*node.first);
      case Form::Return: Return(node); break;
      case Form::If: return If(node);
      case Form::Switch: return Switch(node);
      case Form::While: return While(node);
      case Form::ForRange:
      case Form::ForEach: For(node); break;
      default:
        SCRIPTENGINE_ASSERT(node.form == Form::Break || node.form == Form::Continue);
        if (!isLeft_)
          context_.Error(node.position, Quote(node.text), " is not inside a loop",
                         inSwitch_ && node.form == Form::Break ? "; a case needs no 'break'" : "");
        if (isLeft_ && node.form == Form::Break) *isLeft_ = true;
    }
    return !Leaves(node.form);
  }

  bool Block(Node& block) {
    const std::size_t outer = context_.locals.EnterBlock();
    bool goesOn = true;
    for (Node& statement : Children(block)) goesOn = Statement(statement) && goesOn;
    context_.locals.LeaveBlock(outer);
    return goesOn;
  }

  bool If(Node& chain) {
    bool goesOn = ConditionOf(*chain.last) != nullptr;
    for (Node& arm : Children(chain)) {
      if (Node* condition = ConditionOf(arm)) RequireCondition(context_, *condition);
      goesOn = Statement(*arm.last) || goesOn;
    }
    return goesOn;
  }

  bool Switch(Node& node) {
    bool goesOn = !SwitchChecker(context_).Check(node);
    const bool wasInSwitch = std::exchange(inSwitch_, true);
    for (Node& arm : Siblings<Node>(node.first->next)) goesOn = Statement(*arm.last) || goesOn;
    inSwitch_ = wasInSwitch;
    return goesOn;
  }

  // It gives whether a `break` leaves the loop.
  bool LoopBody(Node& block) {
    bool isLeft = false;
    bool* const outer = std::exchange(isLeft_, &isLeft);
    Statement(block);
    isLeft_ = outer;
    return isLeft;
  }

  bool While(Node& loop) {
    Node& condition = *loop.first;
    RequireCondition(context_, condition);
    const bool isEndless = IsLiteralNumber(condition) && condition.bits != 0;
    return LoopBody(*loop.last) || !isEndless;
  }

  void For(Node& loop) {
    const std::size_t outer = context_.locals.EnterBlock();
    if (loop.form == Form::ForRange) {
      RangeHead(loop);
    } else {
      EachHead(loop);
    }
    LoopBody(*loop.last);
    context_.locals.LeaveBlock(outer);
  }

  SCRIPTENGINE_NOINLINE void RangeHead(Node& loop) {
    Node& from = *loop.first->next;
    Node& to = *from.next;
    context_.Check(from);
    context_.Check(to);
    const DataType type = from.type == TypeId::Long || to.type == TypeId::Long ? TypeId::Long : TypeId::Int;
    Fit(context_, from, type, "the start of a range");
    Fit(context_, to, type, "the end of a range");
    NewLocal(*loop.first, Kind::Variable, type).isReadOnly = true;
  }

  SCRIPTENGINE_NOINLINE void EachHead(Node& loop) {
    Node* second = loop.first->next->form == Form::Declare ? loop.first->next : nullptr;
    Node& walked = *(second ? second : loop.first)->next;
    context_.Check(walked);
    const DataType type = walked.type;
    const bool hasItems = IsContainer(type) || type.IsArray();
    if (!hasItems && type != TypeId::Error) {
      const char* advice = type == TypeId::String ? "; write 'for i in 0 .. text.Length'"
                           : IsWhole(type)        ? "; write 'for i in 0 .. n'"
                                                  : "";
      context_.Error(walked.position, "'for' walks a list, a map, an array or a range, but this is ", WhatIs(walked),
                     advice);
    }
    const DataType item = hasItems ? type.Item() : TypeId::Error;
    const DataType key = type == TypeId::Map ? type.Key() : hasItems ? TypeId::Int : TypeId::Error;
    NewLocal(*loop.first, Kind::Variable, second || type == TypeId::Map ? key : item).isReadOnly = true;
    if (second) NewLocal(*second, Kind::Variable, item).isReadOnly = true;
  }

  // Those that a tool hears of last as long as the compile.
  Symbol& NewLocal(Node& declare, Kind kind, DataType type) {
    const Names& names = context_.shared.names;
    Symbol& local = names.observer ? context_.symbols.New(kind, declare.text, declare.position)
                                   : context_.locals.New(kind, declare.text, declare.position);
    declare.symbol = &local;
    Declare(local, type);
    names.NoteDeclaration(local);
    return local;
  }

  void Declare(Symbol& local, DataType type) {
    local.type = type;
    local.parent = context_.owner;
    local.isLocal = local.isEdition2 = true;
    if (const Symbol* rival = context_.locals.Add(local)) {
      context_.Error(local.position, Quote(local.Name()), " is already declared, at ", context_.shared.PlaceOf(*rival),
                     "; a local cannot hide another");
    }
  }

  SCRIPTENGINE_NOINLINE void Local(Node& declare) {
    // `const Entity who` is a variable through which scripts can only read.
    if (Node* spelt = TypeIn(declare);
        spelt && declare.Has(kIsConstant) && context_.HostTypeNamed(*spelt).IsHostClass()) {
      spelt->marks |= kIsConstant;
      declare.marks &= static_cast<std::uint16_t>(~kIsConstant);
    }
    VariableChecker variables(context_);
    const DataType type = variables.Check(declare);
    if (!declare.Has(kIsConstant)) {
      NewLocal(declare, Kind::Variable, type);
      return;
    }
    Vector<Slot> values(context_.unit.state.GetMemory());
    const bool isKnown = variables.InitialValues(declare, type, values);
    Symbol& constant = NewLocal(declare, Kind::Constant, isKnown ? type : TypeId::Error);
    if (isKnown && !type.IsArray()) constant.bits = values[0];
    if (!isKnown || !type.IsArray()) return;
    if (!EnsureCell(context_.unit.state, constant)) {
      constant.type = TypeId::Error;
      return context_.shared.log ? context_.shared.log->OutOfMemory(declare.position)
                                 : context_.unit.runtime.OutOfMemory();
    }
    context_.unit.Retain(constant.object);
    for (std::size_t index = 0; index < values.size(); ++index)
      WriteCell(context_.unit.runtime.heap, constant, index, values[index]);
  }

  SCRIPTENGINE_NOINLINE void Assignment(Node& node) {
    Node& target = *node.first;
    Node& value = *node.last;
    context_.target = value.joiner ? nullptr : &target;
    context_.Check(target);
    context_.target = nullptr;
    const DataType type =
        target.type != TypeId::Error && Assignability(context_, target).Require() ? target.type : TypeId::Error;
    context_.Check(value, type);
    const Type* host = type != TypeId::Error ? HostTypeOfTarget(target) : nullptr;
    const bool isOfMember = host && (IndexOf(target) ? *target.first : target).form != Form::Name;
    // At the host's boundary a double also goes to a float.
    const auto narrows = [&](DataType given) { return host && type == TypeId::Float && given == TypeId::Double; };
    if (!value.joiner && isOfMember) {
      FitToHost(context_, value, *host, "the value for '", target.text, "'");
    } else if (!value.joiner) {
      const bool fits = narrows(value.type) || Fit(context_, value, type, "the value for '", target.text, "'");
      if (fits && host) RequireRange(context_, value, *host, "the value for '", target.text, "'");
    } else if (host && target.Has(kIsHostProperty) && !Crosses(type, *host, Toward::Host)) {
      context_.Error(value.joinerPosition, Quote(target.text), " gives ", TypeName(type), ", but its setter takes ",
                     TypeText(*host));
    } else if (node.Has(kIsStep) && type != TypeId::Error && (!IsArithmetic(type) || type == TypeId::Bool)) {
      context_.Error(value.joinerPosition, "'++' and '--' take a number, but this is ", TypeName(type));
    } else if (const DataType result = OperatorChecker(context_).Step(nullptr, type, value);
               result != TypeId::Error && !Widens(result, type) && !narrows(result)) {
      context_.Error(value.joinerPosition, "this gives ", TypeName(result), ", which ", Quote(target.text), " of type ",
                     TypeName(type), " cannot hold",
                     type == TypeId::Bool ? "" : Join("; convert the right side with '", TypeName(type), "(x)'"));
    }
  }

  SCRIPTENGINE_NOINLINE bool Dropped(Node& node) {
    const bool isCall = IsCall(node) || node.form == Form::New || node.form == Form::Start;
    const bool compares = OperatorOf(node) && OperatorOf(node)->spelling == "==";
    context_.Check(node);
    if (IsCall(node)) DropResult(context_.shared, node);
    if (!isCall && node.type != TypeId::Error) {
      const char* advice = compares                        ? "; to assign, write '='"
                           : node.type == TypeId::Function ? "; a call needs its brackets"
                                                           : "";
      context_.Error(node.position, "this statement does nothing with its value", advice);
    }
    return node.form != Form::Library || FromSlot<LibraryId>(node.bits) != LibraryId::Error;
  }

  SCRIPTENGINE_NOINLINE void Return(Node& node) {
    const std::string_view name = context_.owner->Name();
    const DataType type = ResultType();
    if (type == TypeId::Void) {
      if (node.first) context_.Error(node.first->position, Quote(name), " returns no value");
    } else if (node.first) {
      Require(context_, *node.first, type, "the result of '", name, "'");
    } else if (type != TypeId::Error) {
      context_.Error(node.position, Quote(name), " must return ", TypeName(type));
    }
  }

  ExpressionChecker expressions_;
  Context& context_;
  bool* isLeft_ = nullptr;  // Whether a `break` leaves the innermost loop. Null outside all loops.
  bool inSwitch_ = false;
};

}  // namespace scriptengine::detail::daedalus::edition2
