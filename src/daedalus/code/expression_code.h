// The code of classic expressions and conditions. It keeps the games' order: arguments are evaluated from the left, but
// the operands of an operator from the right.
#pragma once

#include <cstddef>

#include "daedalus/code/call_code.h"
#include "daedalus/code/location_code.h"

namespace scriptengine::detail::daedalus {

class ExpressionCode final : public ExpressionEmitter {
 public:
  ExpressionCode(Emitter& emitter, bool runsOften)
      : locations(emitter, *this, runsOften),
        code_(emitter),
        calls_(emitter, *this),
        pending_(emitter.state.GetMemory()) {}

  Operand Evaluate(const Node& node) override {
    if (SCRIPTENGINE_UNLIKELY(code_.MustStop())) return code_.Zero(node.wanted);
    const Operand value = Natural(node);
    return node.type == node.wanted.Id() ? value : Converted(node, value);
  }

  // Goes to the label if the node's truth is `truth`.
  void BranchIf(const Node& node, bool truth, LabelId label) {
    if (SCRIPTENGINE_UNLIKELY(code_.MustStop())) return;
    if (IsNot(node)) return BranchIf(*node.first, !truth, label);
    if (IsLogical(node) && !(node.effects & kCalls)) return ShortCircuit(node, nullptr, truth, label);
    Test test;
    if (IsComparison(node)) {
      Combine(node, &test);
    } else {
      test.left = Evaluate(node);
      test.right = Constant(test.left.type, 0);
    }
    code_.At(node.position);
    if (!code_.MustStop()) code_.BranchOn(test, truth, label);
  }

  SCRIPTENGINE_NOINLINE void Assignment(const Node& node) {
    const Node& source = *node.last;
    Operand value = Evaluate(source);
    const Location location = locations.Locate(*node.first, true);
    if (source.joiner) value = Apply(source, locations.storage.Read(location), value);
    locations.storage.Write(location, location.type == TypeId::Bool ? code_.ConvertTo(location.type, value) : value);
  }

  LocationCode locations;

 private:
  // An operand of a chain of operators.
  struct Pending {
    const Node* node;
    Operand value;       // Empty until it has been evaluated.
    bool precedesCalls;  // An operand to its left, which runs later, may change its value.
  };

  // Its value in its own type.
  Operand Natural(const Node& node) {
    switch (node.form) {
      case Form::Number: return Constant(ScalarFor(node.type), node.bits);
      case Form::Text: return Constant(&code_.Literal(node.text));
      case Form::Name:
      case Form::Postfix: return IsCall(node) ? calls_.Call(node) : Fetch(node);
      case Form::Unary: return Unary(node.unary, Evaluate(*node.first));
      case Form::Binary: return IsLogical(node) ? Logical(node) : Combine(node, nullptr);
      case Form::Assign: return InnerAssignment(node);
      default: SCRIPTENGINE_ASSERT(node.form == Form::Null); return code_.Zero(node.type);
    }
  }

  SCRIPTENGINE_NOINLINE Operand InnerAssignment(const Node& node) {
    Assignment(node);
    return Constant(0);
  }

  SCRIPTENGINE_NOINLINE Operand Converted(const Node& node, Operand value) {
    if (node.wanted == TypeId::Presence) {
      // A reference is null if its object has no shape.
      return node.form == Form::Null ? Constant(kPointerScalar, 0) : code_.LoadShape(value, false);
    }
    if (node.type == TypeId::Reference) value = code_.Convert(Scalar::I32, code_.LoadPart(value, &Object::objectWord));
    return code_.ConvertTo(node.wanted, value);
  }

  SCRIPTENGINE_NOINLINE Operand Fetch(const Node& access) {
    return locations.storage.Read(locations.Locate(access, false));
  }

  SCRIPTENGINE_NOINLINE Operand Unary(UnaryOperator operation, Operand value) {
    switch (operation) {
      case UnaryOperator::Not: return code_.Compare(Condition::Equal, value, Constant(value.type, 0));
      case UnaryOperator::Complement: return code_.Binary(Operator::Xor, value, Constant(value.type, ~Slot{0}));
      case UnaryOperator::Minus: return code_.Negate(value);
      case UnaryOperator::Plus: break;
    }
    return value;
  }

  void ConvertToCommonType(Operand& left, Operand& right) {
    const Scalar type = CommonType(left.type, right.type);
    left = code_.Convert(type, left);
    right = code_.Convert(type, right);
  }

  // Applies the operator before that operand, whose value is `right`.
  SCRIPTENGINE_NOINLINE Operand Apply(const Node& operand, Operand left, Operand right) {
    const BinaryOperator& joiner = *operand.joiner;
    ConvertToCommonType(left, right);
    code_.At(operand.joinerPosition);
    return joiner.IsComparison() ? code_.Compare(joiner.condition, left, right)
                                 : code_.Binary(joiner.operation, left, right);
  }

  // Adds this operand and those after it to `pending_`, and gives where they start.
  SCRIPTENGINE_NOINLINE std::size_t ListOperands(const Node* operand) {
    const std::size_t first = pending_.size();
    for (bool afterCall = false; operand; operand = operand->next) {
      pending_.push_back({operand, {}, afterCall});
      afterCall = afterCall || (operand->effects & kCollects);
    }
    return first;
  }

  // A chain of operators on numbers. First it evaluates, from the right, the operands whose order a script could
  // notice. Then it applies the operators from the left. The other operands wait until then, so that a long sum takes
  // few registers. With `test`, the last comparison is described there and not made.
  Operand Combine(const Node& chain, Test* test) {
    const std::size_t first = ListOperands(chain.first);
    for (std::size_t at = pending_.size(); at-- > first;) {
      const Node& operand = *pending_[at].node;
      if (!pending_[at].precedesCalls && !operand.effects) continue;
      const Operand value = Evaluate(operand);
      pending_[at].value = value;
    }
    Operand left;
    for (std::size_t at = first; at < pending_.size(); ++at) {
      const Operand right = pending_[at].value ? pending_[at].value : Evaluate(*pending_[at].node);
      left = left && !code_.MustStop() ? ApplyOrDescribe(*pending_[at].node, left, right, test) : right;
    }
    pending_.resize(first);
    return left;
  }

  SCRIPTENGINE_NOINLINE Operand ApplyOrDescribe(const Node& operand, Operand left, Operand right, Test* test) {
    if (!test || operand.next) return Apply(operand, left, right);
    ConvertToCommonType(left, right);
    *test = {operand.joiner->condition, left, right};
    return left;
  }

  // As BranchIf, for the operands of a logical chain that come before `end`.
  SCRIPTENGINE_NOINLINE void ShortCircuit(const Node& chain, const Node* end, bool truth, LabelId label) {
    const bool decisive = OperatorOf(chain)->operation == Operator::Or;  // The truth that settles the whole chain.
    const LabelId decided = truth == decisive ? label : code_.NewLabel();
    const Node* operand = chain.first;
    for (; operand->next != end; operand = operand->next) BranchIf(*operand, decisive, decided);
    BranchIf(*operand, truth, label);
    if (decided != label) code_.Bind(decided);
  }

  // The node's truth as 0 or 1.
  SCRIPTENGINE_NOINLINE Operand Truth(const Node& node) {
    const Operand value = Evaluate(node);
    if (IsLogical(node) || IsComparison(node) || IsNot(node)) return value;
    return code_.Compare(Condition::NotEqual, value, Constant(value.type, 0));
  }

  // The games evaluate both sides of `&&` and `||`. Here a side is skipped only if neither side holds a call. So in
  // `a && b && F() && c`, first `c` and `F()` are evaluated, and then `a && b` as C would.
  Operand Logical(const Node& chain) {
    const Node* eager = chain.first;
    while (eager && !(eager->effects & kCalls)) eager = eager->next;
    if (eager == chain.first->next) eager = chain.first;
    const Operator operation = OperatorOf(chain)->operation;
    Operand result;
    for (const std::size_t first = ListOperands(eager); pending_.size() > first; pending_.pop_back()) {
      const Operand truth = Truth(*pending_.back().node);
      result = result && !code_.MustStop() ? code_.Binary(operation, result, truth) : truth;
    }
    if (eager == chain.first) return result;
    const Operand lazy = code_.NewRegister(Scalar::I32);
    const LabelId done = code_.NewLabel();
    code_.Move(lazy, Constant(0));
    ShortCircuit(chain, eager, false, done);
    code_.Move(lazy, Constant(1));
    code_.Bind(done);
    return result ? code_.Binary(operation, result, lazy) : lazy;
  }

  Emitter& code_;
  CallCode calls_;
  InlineVector<Pending> pending_;  // The operands of the chains that are being compiled, the innermost last.
};

}  // namespace scriptengine::detail::daedalus
