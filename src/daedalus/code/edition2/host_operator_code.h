// The code of the operators of the host's types. check/edition2/host_operators.h has chosen their functions.
#pragma once

#include <utility>

#include "daedalus/code/edition2/context.h"

namespace scriptengine::detail::daedalus::edition2 {

class HostOperatorCode {
 public:
  explicit HostOperatorCode(CodeContext& context) : context_(context), code_(context.code) {}

  // Null if the operator at that place is not the host's.
  const Symbol* FunctionAt(Position position) const { return code_.unit.symbols.hosts.ChoiceAt(position); }

  // Whether the operator before that operand is for this class to write.
  bool Handles(const Node& operand) const {
    return operand.wanted == TypeId::Value || FunctionAt(operand.joinerPosition);
  }

  // The type of what that operator gives.
  DataType ResultOf(const Node& operand) const {
    return operand.joiner->IsComparison() ? TypeId::Bool : FunctionAt(operand.joinerPosition)->type;
  }

  Operand Negate(const Node& node, Operand value) {
    const Argument argument = {value, node.first->wanted};
    code_.At(node.position);
    return context_.hostCalls.Call(*FunctionAt(node.position), node.type, &argument, 1);
  }

  // Applies the operator before that operand, whose value is `right`.
  SCRIPTENGINE_NOINLINE Operand Apply(const Node& operand, Argument left, Operand right) {
    const BinaryOperator& joiner = *operand.joiner;
    Argument arguments[] = {left, {right, operand.wanted}};
    code_.At(operand.joinerPosition);
    if (!joiner.IsComparison())
      return context_.hostCalls.Call(*FunctionAt(operand.joinerPosition), ResultOf(operand), arguments, 2);
    const Condition condition = joiner.condition;
    if (joiner.SwapsOperands()) std::swap(arguments[0], arguments[1]);
    const Operand holds = Compare(operand.joinerPosition, arguments);
    const bool isOpposite =
        condition == Condition::NotEqual || condition == Condition::LessEqual || condition == Condition::GreaterEqual;
    return isOpposite ? code_.Compare(Condition::Equal, holds, Constant(0)) : holds;
  }

  // What the `==` or `<` at that place gives for the two arguments.
  Operand Compare(Position position, const Argument* arguments) {
    if (const Symbol* function = FunctionAt(position))
      return context_.hostCalls.Call(*function, TypeId::Bool, arguments, 2);
    return code_.CallHost(SafeHelper<HaveEqualFields>(),
                          {Constant(&code_.runtime.names), Constant(arguments[0].type.Host()->type), arguments[0].value,
                           arguments[1].value});
  }

 private:
  CodeContext& context_;
  Emitter& code_;
};

}  // namespace scriptengine::detail::daedalus::edition2
