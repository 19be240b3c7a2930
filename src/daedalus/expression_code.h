// The code of expressions and conditions, in the games' order: arguments from the left, operands from the right.
#pragma once

#include <cstddef>

#include "daedalus/call_code.h"
#include "daedalus/constants.h"
#include "daedalus/place_code.h"

namespace scriptengine::detail::daedalus {

class ExpressionCode final : public Emitter {
 public:
  ExpressionCode(Unit& owner, Body& body, bool runsOften)
      : Emitter(owner, body), places(*this, runsOften), calls_(*this), pending_(state.GetMemory()) {}

  Operand Evaluate(const Node& node) override {
    if (SCRIPTENGINE_UNLIKELY(MustStop())) return Zero(node.wanted);
    const Operand value = Natural(node);
    return node.type == node.wanted ? value : Converted(node, value);
  }

  // Goes to the label if the node's truth is `truth`.
  void BranchIf(const Node& node, bool truth, LabelId label) {
    if (SCRIPTENGINE_UNLIKELY(MustStop())) return;
    if (node.form == Form::Unary && node.operation == Token::Not) return BranchIf(*node.first, !truth, label);
    const Token joiner = node.form == Form::Run ? node.first->next->joiner : Token::End;
    if (IsLogical(joiner) && !(node.effects & kCalls)) return ShortCircuit(node, nullptr, truth, label);
    Test test;
    if (IsComparison(joiner)) {
      Combine(node, &test);
    } else {
      test.left = Evaluate(node);
      test.right = Constant(test.left.type, 0);
    }
    if (!MustStop()) BranchOn(test, truth, label, node.position);
  }

  // Gives the place that it has written.
  SCRIPTENGINE_NOINLINE PlaceCode::Place Assignment(const Node& node) {
    const Node& target = *node.first;
    const std::uint32_t held = roots;
    Operand value = Evaluate(*node.second);
    if (target.effects & kCollects) Hold(*node.second, value);
    const PlaceCode::Place place = places.Locate(target, true);
    if (node.operation != Token::Assign) value = Apply(node.operation, node.joinerPosition, places.Read(place), value);
    places.Write(place, value);
    roots = held;
    return place;
  }

  // `left` `joiner` `right`, for an operator on numbers.
  SCRIPTENGINE_NOINLINE Operand Apply(Token joiner, Position position, Operand left, Operand right) {
    Balance(left, right);
    At(position);
    return IsComparison(joiner) ? Compare(ConditionFor(joiner), left, right) : Binary(OperatorFor(joiner), left, right);
  }

  PlaceCode places;

 private:
  struct Test {
    Condition condition = Condition::NotEqual;
    Operand left;
    Operand right;
  };
  struct Pending {
    const Node* node;
    Operand value;  // Empty until it has been evaluated.
    bool mustPrecede;
  };

  Operand Natural(const Node& node) {
    switch (node.form) {
      case Form::Number: return Constant(ScalarFor(node.type), node.bits);
      case Form::Text: return Text(node);
      case Form::Access: return Fetch(node);
      case Form::Call: return calls_.Call(node);
      case Form::Unary: return Unary(node.operation, Evaluate(*node.first));
      case Form::Run: return IsLogical(node.first->next->joiner) ? Logical(node) : Combine(node, nullptr);
      case Form::Assign: return InnerAssignment(node);
      default: return Zero(node.type);
    }
  }

  SCRIPTENGINE_NOINLINE Operand InnerAssignment(const Node& node) {
    Assignment(node);
    return Constant(0);
  }

  SCRIPTENGINE_NOINLINE Operand Converted(const Node& node, Operand value) {
    if (node.wanted == DataType::Presence) {
      return node.form == Form::Null ? Constant(kPointerScalar, 0) : LoadPart(value, &Record::shape);
    }
    if (node.type == DataType::Reference) return LoadPart(value, &Record::number);
    return Convert(ScalarFor(node.wanted), value);
  }

  SCRIPTENGINE_NOINLINE Operand Text(const Node& node) { return Constant(&Literal(node.text)); }

  SCRIPTENGINE_NOINLINE Operand Fetch(const Node& access) { return places.Read(places.Locate(access, false)); }

  SCRIPTENGINE_NOINLINE Operand Unary(Token operation, Operand value) {
    if (operation == Token::Not) return Compare(Condition::Equal, value, Constant(value.type, 0));
    if (operation == Token::Tilde) return Binary(Operator::Xor, value, Constant(-1));
    return operation == Token::Minus ? Negate(value) : value;
  }

  void Balance(Operand& left, Operand& right) {
    const Scalar type = CommonType(left.type, right.type);
    left = Convert(type, left);
    right = Convert(type, right);
  }

  SCRIPTENGINE_NOINLINE void BranchOn(const Test& test, bool truth, LabelId label, Position position) {
    At(position);
    if (truth || !IsFloat(test.left.type) || test.condition <= Condition::NotEqual) {
      return Branch(truth ? test.condition : Negated(test.condition), test.left, test.right, label);
    }
    const LabelId holds = NewLabel();  // A NaN fails an ordering and its opposite.
    Branch(test.condition, test.left, test.right, holds);
    Jump(label);
    Bind(holds);
  }

  // Evaluates from the right those operands for which the order can be seen. The others wait until they are needed, so
  // that a long sum takes few registers. Gives where they start in `pending_`.
  SCRIPTENGINE_NOINLINE std::size_t ListOperands(const Node* operand) {
    const std::size_t first = pending_.size();
    for (bool changes = false; operand; operand = operand->next) {
      pending_.push_back({operand, {}, changes});
      changes = changes || (operand->effects & kCollects);
    }
    return first;
  }

  // With `test`, the last comparison is described there and not made.
  SCRIPTENGINE_NOINLINE Operand Combine(const Node& run, Test* test) {
    const std::size_t first = ListOperands(run.first);
    const std::uint32_t held = roots;
    for (std::size_t at = pending_.size(); at-- > first;) {
      const Node& operand = *pending_[at].node;
      if (!pending_[at].mustPrecede && !operand.effects) continue;
      const Operand value = Evaluate(operand);
      if (pending_[at].mustPrecede) Hold(operand, value);
      pending_[at].value = value;
    }
    Operand left;
    for (std::size_t at = first; at < pending_.size(); ++at) {
      const Operand right = pending_[at].value ? pending_[at].value : Evaluate(*pending_[at].node);
      left = left && !MustStop() ? Step(*pending_[at].node, left, right, test) : right;
    }
    pending_.resize(first);
    roots = held;
    return left;
  }

  SCRIPTENGINE_NOINLINE Operand Step(const Node& operand, Operand left, Operand right, Test* test) {
    if (!test || operand.next) return Apply(operand.joiner, operand.joinerPosition, left, right);
    Balance(left, right);
    *test = {ConditionFor(operand.joiner), left, right};
    return left;
  }

  // The operands of a logical run before `end`.
  SCRIPTENGINE_NOINLINE void ShortCircuit(const Node& run, const Node* end, bool truth, LabelId label) {
    const bool decisive = run.first->next->joiner == Token::OrOr;
    const LabelId decided = truth == decisive ? label : NewLabel();
    const Node* operand = run.first;
    for (; operand->next != end; operand = operand->next) BranchIf(*operand, decisive, decided);
    BranchIf(*operand, truth, label);
    if (decided != label) Bind(decided);
  }

  SCRIPTENGINE_NOINLINE Operand Truth(const Node& node) {
    const Operand value = Evaluate(node);
    const Token joiner = node.form == Form::Run ? node.first->next->joiner : Token::End;
    if (IsLogical(joiner) || IsComparison(joiner) || (node.form == Form::Unary && node.operation == Token::Not))
      return value;
    return Compare(Condition::NotEqual, value, Constant(value.type, 0));
  }

  // From the first operand that holds a call on, each operator has a call on one side and evaluates both.
  SCRIPTENGINE_NOINLINE Operand Logical(const Node& run) {
    const Node* eager = run.first;
    while (eager && !(eager->effects & kCalls)) eager = eager->next;
    if (eager == run.first->next) eager = run.first;
    const Operator operation = OperatorFor(run.first->next->joiner);
    Operand result;
    for (const std::size_t first = ListOperands(eager); pending_.size() > first; pending_.pop_back()) {
      const Operand truth = Truth(*pending_.back().node);
      result = result && !MustStop() ? Binary(operation, result, truth) : truth;
    }
    if (eager == run.first) return result;
    const Operand lazy = NewRegister(Scalar::I32);
    const LabelId done = NewLabel();
    Move(lazy, Constant(0));
    ShortCircuit(run, eager, false, done);
    Move(lazy, Constant(1));
    Bind(done);
    return result ? Binary(operation, result, lazy) : lazy;
  }

  CallCode calls_;
  Vector<Pending> pending_;  // The operands of the runs that are being compiled, innermost last.
};

}  // namespace scriptengine::detail::daedalus
