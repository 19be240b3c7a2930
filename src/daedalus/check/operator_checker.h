// Gives a unary or binary operator its type. Its operands have been checked.
#pragma once

#include "daedalus/check/conversions.h"

namespace scriptengine::detail::daedalus {

class OperatorChecker {
 public:
  explicit OperatorChecker(CheckContext& context) : context_(context) {}

  SCRIPTENGINE_NOINLINE void Unary(Node& node) {
    context_.advisor.Unary(node);
    if (IsNot(node)) {
      UseAsCondition(context_, *node.first);
      node.type = TypeId::Int;
    } else {
      node.type = UseAsNumber(*node.first, node.unary != UnaryOperator::Complement);
    }
  }

  SCRIPTENGINE_NOINLINE void Binary(Node& chain) {
    chain.type = TypeId::Int;
    if (IsLogical(chain)) {
      for (Node& operand : Children(chain)) UseAsCondition(context_, operand);
      return;
    }
    Node& left = *chain.first;
    Node& right = *left.next;
    if (IsComparison(chain)) context_.advisor.Comparison(left, right);
    const bool comparesObjects = IsComparison(chain) && ComparesObjects(left, right);
    if (!comparesObjects) {
      if (left.type == TypeId::Dynamic && IsNumber(right.type)) Coerce(left, Wider(TypeId::Int, right.type));
      chain.type = UseAsNumber(left, right.joiner->TakesFloats());
    }
    for (Node& operand : Siblings<Node>(comparesObjects ? right.next : &right)) {
      if (chain.type != TypeId::Error) Extend(chain, operand);
    }
  }

  // `wanted` is "numbers" or "ints".
  SCRIPTENGINE_COLD void ReportNotANumber(Position position, const Node& operand, const char* wanted) {
    context_.Error(position, "this operator takes ", wanted, ", but got ", Described(operand),
                   operand.type == TypeId::String
                       ? "; only a host function can join or order strings, unless the file starts with 'edition 2;'"
                       : "");
  }

 private:
  // Gives the type that it is computed in, or Error.
  DataType UseAsNumber(Node& node, bool takesFloats) {
    if (node.type == TypeId::Error) return node.type;
    const bool isTaken = takesFloats ? IsNumber(node.type) : IsInteger(node.type);
    const DataType type = isTaken ? Wider(TypeId::Int, node.type) : TypeId::Int;
    if (Coerce(node, type)) return type;
    ReportNotANumber(node.position, node, takesFloats ? "numbers" : "ints");
    return TypeId::Error;
  }

  // The chain has the type of everything before the operand, and gets that of everything up to it.
  void Extend(Node& chain, Node& operand) {
    const BinaryOperator& joiner = *operand.joiner;
    if (!IsInteger(chain.type) && !joiner.TakesFloats()) {
      context_.Error(operand.joinerPosition, "this operator takes ints, but got ", TypeName(chain.type));
      chain.type = TypeId::Error;
      return;
    }
    if (operand.type == TypeId::Dynamic) Coerce(operand, chain.type);
    chain.type = Wider(chain.type, UseAsNumber(operand, joiner.TakesFloats()));
    if (joiner.IsComparison()) chain.type = TypeId::Int;
    if (joiner.Divides()) chain.effects |= kMayFail;
  }

  // Checks a comparison of two strings, or of a reference and NULL. False if it is neither, and so compares numbers.
  bool ComparesObjects(Node& left, Node& right) {
    const bool withNull = left.form == Form::Null || right.form == Form::Null;
    const bool withString = left.type == TypeId::String || right.type == TypeId::String;
    if (right.joiner->kind != OperatorKind::Equality || (!withNull && !withString)) {
      if (left.type == TypeId::Reference && right.type == TypeId::Reference && !withNull) {
        context_.Warn(right.joinerPosition,
                      "this compares the numbers of two symbols, not the objects that they refer to");
      }
      return false;
    }
    const DataType type = withNull ? TypeId::Reference : TypeId::String;
    for (Node* side : {&left, &right}) {
      if (!Coerce(*side, type)) ReportMismatch(context_, *side, type, "a comparison");
      if (withNull) side->wanted = TypeId::Presence;
    }
    return true;
  }

  CheckContext& context_;
};

}  // namespace scriptengine::detail::daedalus
