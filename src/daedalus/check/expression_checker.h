// Walks an expression from the bottom up, and gives each node its symbol, type and effects. The rules for accesses,
// calls and operators are in files of their own, none of which recurses.
#pragma once

#include <string_view>

#include "daedalus/check/access_checker.h"
#include "daedalus/check/call_checker.h"
#include "daedalus/check/operator_checker.h"

namespace scriptengine::detail::daedalus {

class ExpressionChecker {
 public:
  explicit ExpressionChecker(CheckContext& context)
      : context_(context), accesses_(context), calls_(context), operators_(context) {}

  void Expression(Node& node) {
    if (SCRIPTENGINE_UNLIKELY(context_.resources.IsExhausted())) return GiveUp(node);
    switch (node.form) {
      case Form::Text: node.type = TypeId::String; break;
      case Form::Null: node.type = TypeId::Reference; break;
      case Form::Name:
      case Form::Postfix: Chain(node, false); break;
      case Form::Assign: InnerAssignment(node); break;
      case Form::Unary:
        Expression(*node.first);
        operators_.Unary(node);
        break;
      case Form::Binary:
        for (Node& operand : Children(node)) Expression(operand);
        operators_.Binary(node);
        break;
      default: SCRIPTENGINE_ASSERT(node.form == Form::Number);  // The parser has given it its type.
    }
    node.wanted = node.type;
    GatherEffects(node);
  }

  // An expression that must give this type. `use` and `name` word the place for a message.
  void Require(Node& node, DataType type, const char* use, std::string_view name = {}) {
    Expression(node);
    if (!Coerce(node, type)) RefuseType(node, type, use, name);
  }

  void Condition(Node& node) {
    Expression(node);
    UseAsCondition(context_, node);
  }

  // An expression that stands as a statement.
  void Dropped(Node& node) {
    Expression(node);
    context_.advisor.Dropped(node);
    if (IsCall(node)) DropResult(context_, node);
  }

  void Assignment(Node& node) {
    Node& target = *node.first;
    Node& value = *node.last;
    Chain(target, true);
    GatherEffects(target);
    target.wanted = target.type;
    if (target.type == TypeId::Error) return Expression(value);
    if (target.form == Form::Number)
      return context_.Error(target.position, "the value of an enum cannot be assigned to");
    NoteWrite(target);
    if (target.type == TypeId::Reference) node.effects |= kRebinds;
    if (value.joiner && IsCollected(target.type)) {
      return operators_.ReportNotANumber(value.joinerPosition, target, "numbers");
    }
    if (target.type == TypeId::Func && TakesCallAsFunction(value)) return;
    Expression(value);
    FitValue(target, value);
  }

 private:
  SCRIPTENGINE_COLD void GiveUp(Node& node) {
    node.type = TypeId::Error;
    if (context_.log) context_.log->Error(node.position, context_.resources.Refusal());
  }

  SCRIPTENGINE_COLD void RefuseType(Node& node, DataType type, const char* use, std::string_view name) {
    ReportMismatch(context_, node, type, Join(use, name.empty() ? "" : Quote(name)));
  }

  // A Name or a Postfix. The expressions in its brackets come first.
  void Chain(Node& node, bool isTarget) {
    for (Node& suffix : Children(node)) {
      for (Node& inner : Children(suffix)) {
        if (suffix.form == Form::Index) {
          Require(inner, TypeId::Int, "an index");
        } else {
          Expression(inner);
        }
      }
    }
    if (IsCall(node)) {
      calls_.Check(node);
    } else {
      accesses_.Check(node, isTarget);
    }
    for (Node& suffix : Children(node)) GatherEffects(suffix);
  }

  void NoteWrite(const Node& target) {
    Symbol& symbol = *target.symbol;
    if (&symbol == context_.symbols.thisSymbol || !IsWritable(symbol)) {
      context_.Error(
          target.position, Quote(target.text), " cannot be assigned to",
          symbol.IsFixed() ? "; the host registered a constant, and a variable is registered by its address" : "");
    } else if (symbol.kind == Kind::Constant && symbol.isEdition2) {
      return context_.Error(target.position, Quote(target.text), " is a constant, and cannot be assigned to");
    } else if (symbol.IsFixed()) {
      context_.Warn(target.position, Quote(target.text),
                    " is a constant; since it is assigned to, it becomes a variable");
    }
    symbol.changes = true;
  }

  // In the games, `use = Drink();` stores the function and does not call it, unless it returns a func. True if the
  // value needs no further check.
  bool TakesCallAsFunction(Node& value) {
    if (!IsCall(value) || value.last->first) return false;
    const CallChecker::Callable callable = calls_.Find(value);
    if (!callable.function) return true;
    if (callable.function->type == TypeId::Func || callable.function->number == 0) return false;
    context_.names.NoteUse({value.text, value.position}, *callable.named);
    BecomeNumberOf(value, *callable.function);
    return true;
  }

  SCRIPTENGINE_NOINLINE void FitValue(const Node& target, Node& value) {
    const Symbol& symbol = *target.symbol;
    const bool replaces = !value.joiner;
    if (replaces && value.type != TypeId::Error) context_.advisor.Assignment(target, value);
    const auto use = [&] { return Join("the value for ", Quote(symbol.Name())); };
    if (!Coerce(value, target.type)) return ReportMismatch(context_, value, target.type, use());
    if (replaces && symbol.IsHostVariable()) context_.ranges.Check(value, *VariableOf(symbol).layout.type, use);
  }

  // It is ordered among the other operands as a call is. Its target stays in memory, since an operand that has been
  // evaluated before it could otherwise be the target's own register.
  SCRIPTENGINE_COLD void InnerAssignment(Node& node) {
    Assignment(node);
    if (Symbol* target = node.first->symbol; target && target->isLocal) target->inMemory = true;
    node.type = TypeId::Int;
    node.effects |= kCalls | kCollects | kMayFail;
  }

  CheckContext& context_;
  AccessChecker accesses_;
  CallChecker calls_;
  OperatorChecker operators_;
};

}  // namespace scriptengine::detail::daedalus
