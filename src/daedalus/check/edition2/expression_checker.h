// Gives each node of an expression of edition 2 its type. The rules for each kind are in files of their own.
#pragma once

#include "daedalus/check/edition2/call_checker.h"
#include "daedalus/check/edition2/operator_checker.h"
#include "daedalus/check/edition2/task_checker.h"

namespace scriptengine::detail::daedalus::edition2 {

class ExpressionChecker final : public Expressions {
 public:
  // What the checker adds to a tree goes into `nodes`.
  ExpressionChecker(CheckContext& shared, Pool<Node>& nodes) : context(shared, nodes, *this) {}

  void Check(Node& node, DataType expected) override {
    if (SCRIPTENGINE_UNLIKELY(context.shared.resources.IsExhausted())) return GiveUp(node);
    switch (node.form) {
      case Form::Text: node.type = TypeId::String; break;
      case Form::Null: node.type = TypeId::Reference; break;
      case Form::Name: AccessChecker(context).Name(node); break;
      case Form::Postfix: Postfix(node, expected); break;
      case Form::Unary: OperatorChecker(context).Unary(node, expected); break;
      case Form::Binary: OperatorChecker(context).Binary(node, expected); break;
      case Form::Choice: OperatorChecker(context).Choice(node, expected); break;
      case Form::As: OperatorChecker(context).As(node); break;
      case Form::Interpolation: LiteralChecker(context).Interpolation(node); break;
      case Form::List:
      case Form::Map: LiteralChecker(context).ListOrMap(node, expected); break;
      case Form::New: LiteralChecker(context).New(node); break;
      case Form::Start: CheckStart(context, node); break;
      default: SCRIPTENGINE_ASSERT(node.form == Form::Number);  // The parser has given it its type.
    }
    node.wanted = node.type;
  }

  Context context;

 private:
  void Postfix(Node& node, DataType expected) {
    if (IsCall(node)) {
      CallChecker(context).Check(node, expected);
      return RequireTaskIfWaiting(context, node);
    }
    if (node.last->form == Form::Member) return AccessChecker(context).Member(node);
    AccessChecker(context).Index(node);
  }

  SCRIPTENGINE_COLD void GiveUp(Node& node) const {
    node.type = TypeId::Error;
    if (context.shared.log) context.shared.log->Error(node.position, context.shared.resources.Refusal());
  }
};

}  // namespace scriptengine::detail::daedalus::edition2
