// Checks the operators of edition 2. In a chain, each operand after the first is converted to the type in which its
// operator works, and so is everything before it. Only a shift leaves its two sides as they are.
#pragma once

#include "daedalus/check/edition2/conversions.h"
#include "daedalus/check/edition2/host_members.h"
#include "daedalus/check/edition2/host_operators.h"
#include "daedalus/check/edition2/types.h"

namespace scriptengine::detail::daedalus::edition2 {

class OperatorChecker {
 public:
  explicit OperatorChecker(Context& context) : context_(context) {}

  SCRIPTENGINE_NOINLINE void Unary(Node& node, DataType expected) {
    Node& operand = *node.first;
    if (IsNot(node)) {
      RequireCondition(context_, operand);
      node.type = TypeId::Bool;
      return;
    }
    context_.Check(operand, IsReal(expected) ? expected : TypeId::Void);
    if (operand.type == TypeId::Dynamic) Coerce(context_, operand, TypeId::Int);
    const bool flipsBits = node.unary == UnaryOperator::Complement;
    if (operand.type == TypeId::Error) return;
    if (node.unary == UnaryOperator::Minus && HostOperators::HasOperators(operand.type)) {
      if (const DataType type = HostOperators(context_).Negation(operand, node.position); type != TypeId::Void) {
        node.type = type;
        return;
      }
    }
    if (flipsBits ? !IsInteger(operand.type) : !IsArithmetic(operand.type)) {
      context_.Error(operand.position, "this operator takes ", flipsBits ? "an integer" : "a number", ", but got ",
                     WhatIs(operand));
      return;
    }
    node.type = operand.type == TypeId::Enum ? operand.type : CommonNumber(operand.type, operand.type);
    if (!IsLiteralNumber(operand)) {
      Coerce(context_, operand, node.type);
      return;
    }
    const Slot negated = Negate(LiteralScalar(operand), operand.bits);
    BecomeLiteral(node, node.type,
                  flipsBits                            ? ~operand.bits
                  : node.unary == UnaryOperator::Minus ? negated
                                                       : operand.bits);
  }

  SCRIPTENGINE_NOINLINE void Binary(Node& chain, DataType expected) {
    if (IsLogical(chain)) {
      for (Node& operand : Children(chain)) RequireCondition(context_, operand);
      chain.type = TypeId::Bool;
      return;
    }
    for (Node& operand : Children(chain))
      context_.Check(operand, expected == TypeId::Double && !IsComparison(chain) ? expected : TypeId::Void);
    Node& first = *chain.first;
    while (first.next && FoldLiterals(first, *first.next)) first.next = first.next->next;
    if (!first.next) return BecomeLiteral(chain, first.type, first.bits);
    DataType type = first.type;
    for (Node& operand : Siblings<Node>(first.next))
      type = Step(&operand == first.next ? &first : nullptr, type, operand);
    chain.type = type;
  }

  // The type of `left <the right one's joiner> right`. `left` is given if it is one node, which is then converted.
  DataType Step(Node* left, DataType type, Node& right) {
    if (left && type == TypeId::Dynamic) type = Adopt(*left, right.type);
    if (right.type == TypeId::Dynamic) Adopt(right, type);
    if (type == TypeId::Error || right.type == TypeId::Error) return TypeId::Error;
    const BinaryOperator& joiner = *right.joiner;
    if (HostOperators::HasOperators(type) || HostOperators::HasOperators(right.type)) {
      if (const DataType result = OfHost(left, type, right); result != TypeId::Void) return result;
    }
    const DataType common = OperandType(joiner, left, type, right);
    if (common == TypeId::Void) return Refuse(left, type, right);
    if (left) Coerce(context_, *left, common);
    Coerce(context_, right, joiner.Shifts() ? CommonNumber(right.type, right.type) : common);
    return joiner.IsComparison() ? TypeId::Bool : common;
  }

  SCRIPTENGINE_NOINLINE void Choice(Node& node, DataType expected) {
    Node& yes = *node.first->next;
    Node& no = *node.last;
    RequireCondition(context_, *node.first);
    // An empty list takes its type from the other side.
    const bool startsEmpty = yes.form == Form::List && !yes.first;
    Node& leader = startsEmpty ? no : yes;
    context_.Check(leader, expected);
    context_.Check(startsEmpty ? yes : no,
                   expected == TypeId::Void && IsContainer(leader.type) ? leader.type : expected);
    if (expected == TypeId::Void && yes.type == TypeId::Dynamic && no.type == TypeId::Dynamic) Settle(context_, yes);
    DataType type = Unified(context_, yes.type, yes.form == Form::Null, no);
    const bool areNumbers = (expected == TypeId::Int || expected == TypeId::Func) && HasSymbolNumber(yes);
    const bool areNull = yes.form == Form::Null && no.form == Form::Null;
    const bool areBits = expected == TypeId::Long && IsWhole(type);
    if (expected != TypeId::Void && (type == TypeId::Void || areNumbers || areNull || areBits)) type = expected;
    if (type == TypeId::Void) {
      context_.Error(node.position, "the two sides of '?:' have no type in common; they are ", WhatIs(yes), " and ",
                     WhatIs(no));
      return;
    }
    const auto isOpen = [](const Node& side) {
      return side.Has(kIsLoose) || (IsLiteralNumber(side) && IsWhole(side.type));
    };
    if (type == TypeId::Float && isOpen(yes) && isOpen(no)) {
      node.marks |= kIsLoose;
    } else if (!Fit(context_, yes, type, "this side of '?:'") || !Fit(context_, no, type, "this side of '?:'")) {
      return;
    }
    node.type = type;
  }

  SCRIPTENGINE_NOINLINE void As(Node& node) {
    Node& value = *node.first;
    context_.Check(value, TypeId::Reference);
    if (const DataType host = context_.HostTypeNamed(*node.last); host != TypeId::Error) {
      node.type = HostMembers(context_).As(value, host, node.last->position);
      return;
    }
    const bool isReference = Fit(context_, value, TypeId::Reference, "the value before 'as'");
    const Symbol* ofClass = TypeChecker(context_).ClassNamed(*node.last);
    if (!isReference || !ofClass) return;
    const Symbol* known = value.type.Class();
    node.type = context_.symbols.TypeNamedBy(*ofClass);
    if (!known || context_.shared.isIncomplete || DerivesFrom(known, ofClass) || DerivesFrom(ofClass, known)) return;
    context_.Error(node.last->position, "a ", Quote(known->Name()), " can never be a ", Quote(ofClass->Name()));
  }

 private:
  SCRIPTENGINE_NOINLINE DataType OfHost(Node* left, DataType type, Node& right) {
    Node& result = context_.NewNode(Form::Binary, right);  // It stands for what is before the operator.
    result.type = result.wanted = type;
    return HostOperators(context_).Binary(left ? *left : result, right);
  }

  static Scalar LiteralScalar(const Node& literal) {
    return literal.Has(kIsLoose) ? Scalar::F64 : ScalarFor(literal.type);
  }

  static void BecomeLiteral(Node& node, DataType type, Slot bits) {
    BecomeConstant(node, type, type == TypeId::Float ? bits : Extended(ScalarFor(type), bits));
    if (type == TypeId::Float) node.marks = kIsLoose;
  }

  // Literals alone are worked out at once, and floats among them in double. The result takes the left one's place.
  static bool FoldLiterals(Node& left, const Node& right) {
    if (!IsLiteralNumber(left) || !IsLiteralNumber(right)) return false;
    const BinaryOperator& joiner = *right.joiner;
    const Scalar scalar = CommonType(LiteralScalar(left), LiteralScalar(right));
    const auto valueOf = [&](const Node& side) {
      return side.Has(kIsBitPattern) && scalar == Scalar::I64 ? side.bits
                                                              : Convert(scalar, LiteralScalar(side), side.bits);
    };
    const Slot a = valueOf(left);
    const Slot b = valueOf(right);
    if (joiner.IsComparison()) {
      BecomeLiteral(left, TypeId::Bool, Evaluate(joiner.condition, scalar, a, b));
      return true;
    }
    const bool isArithmetic = joiner.kind == OperatorKind::Arithmetic || joiner.Divides();
    if (!isArithmetic || DividesByZero(joiner.operation, scalar, b)) return false;
    BecomeLiteral(left, CommonNumber(left.type, right.type), Evaluate(joiner.operation, scalar, a, b));
    return true;
  }

  // The result of a stack function is taken to be what stands beside it, or else an int.
  DataType Adopt(Node& dynamic, DataType beside) {
    Coerce(context_, dynamic, IsPrintable(beside) || beside == TypeId::Reference ? beside : TypeId::Int);
    return dynamic.type;
  }

  // Void if the operator does not take the two.
  DataType OperandType(const BinaryOperator& joiner, const Node* left, DataType type, const Node& right) const {
    const DataType other = right.type;
    const bool takesWhole = joiner.Shifts() || joiner.kind == OperatorKind::Bitwise;
    const bool keepsType = type.Is(other) && (type == TypeId::Bool || type == TypeId::Enum);
    if (keepsType && (joiner.IsComparison() || joiner.kind == OperatorKind::Bitwise)) return type;
    if (takesWhole ? IsWhole(type) && IsWhole(other) : IsArithmetic(type) && IsArithmetic(other))
      return CommonNumber(type, joiner.Shifts() ? type : other);
    if (type == TypeId::String && other == TypeId::String && (joiner.IsComparison() || joiner.spelling == "+"))
      return type;
    if (joiner.kind != OperatorKind::Equality) return TypeId::Void;
    const bool namesSymbol =
        (type == TypeId::Func && HasSymbolNumber(right)) || (other == TypeId::Func && left && HasSymbolNumber(*left));
    if (namesSymbol) return TypeId::Func;
    const DataType common = Unified(context_, type, left && left->form == Form::Null, right);
    if (common == TypeId::Void && type.IsHostClass() && other.IsHostClass() &&
        context_.hosts.MayBeBoth(*type.Host(), *other.Host()))
      return type;
    return IsCollected(common) || common == TypeId::Pointer ? common : TypeId::Void;
  }

  SCRIPTENGINE_COLD DataType Refuse(const Node* left, DataType type, const Node& right) const {
    const char* advice = "";
    const auto either = [&](auto holds) { return holds(type) || holds(right.type); };
    if (right.joiner->spelling == "+" && either([](DataType side) { return side == TypeId::String; })) {
      advice = "; write $\"text {x}\" or 'string(x)'";
    } else if (either([](DataType side) { return side == TypeId::Enum; })) {
      advice = "; to count with an enum, write 'int(x)'";
    } else if (right.form == Form::FunctionValue || (left && left->form == Form::FunctionValue)) {
      advice = "; a call needs its brackets";
    } else if (HasSymbolNumber(right) && IsWhole(type)) {
      advice = "; an instance's number is written 'int(Name)'";
    } else if (right.form == Form::Null && (IsContainer(type) || type == TypeId::String)) {
      advice = "; it is never null, so write 'x.Length == 0'";
    }
    return context_.Error(right.joinerPosition, Quote(right.joiner->spelling), " does not take ",
                          left ? WhatIs(*left) : TypeName(type), " and ", WhatIs(right), advice);
  }

  Context& context_;
};

}  // namespace scriptengine::detail::daedalus::edition2
