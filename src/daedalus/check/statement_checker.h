// Checks the statements of the body that the context's names have entered.
#pragma once

#include "daedalus/check/expression_checker.h"

namespace scriptengine::detail::daedalus {

class StatementChecker {
 public:
  explicit StatementChecker(CheckContext& context) : context_(context), expressions_(context) {}

  void Statement(Node& node) {
    if (SCRIPTENGINE_UNLIKELY(context_.resources.IsExhausted())) return;
    switch (node.form) {
      case Form::Assign: expressions_.Assignment(node); break;
      case Form::Evaluate: Evaluate(node); break;
      case Form::Return: Return(node); break;
      case Form::Break:
      case Form::Continue:
        if (loops_ == 0) context_.Error(node.position, Quote(node.text), " is not inside a loop");
        break;
      case Form::Arm: Conditional(node); break;
      case Form::While:
        ++loops_;
        Conditional(node);
        --loops_;
        break;
      default:
        SCRIPTENGINE_ASSERT(node.form == Form::Block || node.form == Form::If);
        for (Node& inner : Children(node)) Statement(inner);
    }
    GatherEffects(node);
  }

 private:
  void Conditional(Node& node) {
    if (Node* condition = ConditionOf(node)) expressions_.Condition(*condition);
    Statement(*node.last);
  }

  void Evaluate(Node& node) {
    if (!IsDoubledSign(*node.first)) return expressions_.Dropped(*node.first);
    // The parser has reported the `++`. Without one sign, the checker does not report it again.
    node.first = node.last = node.first->first;
    expressions_.Expression(*node.first);
  }

  void Return(Node& node) {
    const Symbol& owner = *context_.names.Owner();
    const DataType type = owner.kind == Kind::Function ? owner.type : TypeId::Void;
    if (type == TypeId::Void) {
      if (node.first) context_.Error(node.first->position, Quote(owner.Name()), " returns no value");
    } else if (node.first) {
      expressions_.Require(*node.first, type, "the result of ", owner.Name());
    } else if (type != TypeId::Error) {
      ReportMissingResult(node, owner);
    }
  }

  SCRIPTENGINE_COLD void ReportMissingResult(const Node& node, const Symbol& function) const {
    const char* zero = "0";
    if (function.type == TypeId::String) zero = "\"\"";
    if (function.type == TypeId::Reference) zero = "null";
    context_.leniency.Report(node.position, Join(Quote(function.Name()), " must return ", TypeName(function.type)),
                             Join("this gives ", zero));
  }

  CheckContext& context_;
  ExpressionChecker expressions_;
  int loops_ = 0;  // How many loops the current statement is inside.
};

}  // namespace scriptengine::detail::daedalus
