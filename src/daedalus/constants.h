// Works out the value of a checked constant expression, by the same arithmetic that running code uses.
#pragma once

#include <optional>
#include <vector>

#include "daedalus/unit.h"
#include "support/compile_log.h"

namespace scriptengine::detail::daedalus {

constexpr Operator OperatorFor(Token token) {
  switch (token) {
    case Token::Plus:
    case Token::AddAssign: return Operator::Add;
    case Token::Minus:
    case Token::SubtractAssign: return Operator::Subtract;
    case Token::Star:
    case Token::MultiplyAssign: return Operator::Multiply;
    case Token::Percent: return Operator::Modulo;
    case Token::And:
    case Token::AndAnd: return Operator::And;
    case Token::Or:
    case Token::OrOr: return Operator::Or;
    case Token::ShiftLeft: return Operator::ShiftLeft;
    case Token::ShiftRight: return Operator::ShiftRight;
    default: return Operator::Divide;
  }
}

constexpr Condition ConditionFor(Token token) {
  return static_cast<Condition>(static_cast<int>(token) - static_cast<int>(Token::Equal));
}
static_assert(ConditionFor(Token::GreaterEqual) == Condition::GreaterEqual);

class ConstantFolder {
 public:
  // Without a log it fails in silence. `used`, if given, gets the named constants that it reads.
  ConstantFolder(Unit& unit, CompileLog* log, std::vector<const Symbol*>* used = nullptr)
      : unit_(unit), log_(log), used_(used) {}

  // Empty after an error.
  std::optional<Slot> Fold(const Node& node) {
    failed_ = false;
    const Operand value = Converted(node);
    return failed_ ? std::nullopt : std::optional(value.bits);
  }

 private:
  static Operand As(Scalar type, Operand value) { return Constant(type, Convert(type, value.type, value.bits)); }
  static bool IsTrue(Operand value) { return !IsZero(value.type, value.bits); }

  SCRIPTENGINE_COLD Operand Refuse(Position position, std::string message) {
    if (!std::exchange(failed_, true) && log_) log_->Error(position, std::move(message));
    return Constant(1);
  }

  Operand Converted(const Node& node) {
    if (failed_ || node.type == DataType::Mistake) return failed_ = true, Constant(1);
    const Operand value = Natural(node);
    return node.wanted == DataType::Float ? As(Scalar::F32, value) : value;
  }

  Operand Natural(const Node& node) {
    switch (node.form) {
      case Form::Number: return Constant(ScalarFor(node.type), node.bits);
      case Form::Text: return Text(node);
      case Form::Access: return Element(node);
      case Form::Run: return Run(node);
      case Form::Unary: {
        const Operand value = Converted(*node.first);
        if (node.operation == Token::Not) return Constant<std::int32_t>(!IsTrue(value));
        if (node.operation == Token::Minus) return Constant(value.type, Negate(value.type, value.bits));
        return node.operation == Token::Tilde ? Constant(value.type, ~value.bits) : value;
      }
      default: return Refuse(node.position, "this is not a constant");
    }
  }

  Operand Text(const Node& node) {
    String* text = unit_.runtime.heap.Intern(node.text);
    if (!text && log_) log_->OutOfMemory(node.position);
    failed_ = failed_ || !text;
    unit_.Keep(text);
    return Constant(text);
  }

  Operand Element(const Node& node) {
    const Symbol& symbol = *node.symbol;
    if (symbol.kind != Kind::Constant || node.first || (symbol.external && symbol.object)) {
      return Refuse(node.position, Join(Quote(node.text), " is not a constant"));
    }
    if (used_) used_->push_back(&symbol);
    const auto index = node.second ? FromSlot<std::int32_t>(Converted(*node.second).bits) : 0;
    if (static_cast<std::uint32_t>(index) >= symbol.Elements()) {
      return Refuse(node.position, Join("index ", index, " is out of range for an array of ", symbol.Elements()));
    }
    return Constant(ScalarFor(symbol.type), ValueOf(symbol, static_cast<std::size_t>(index)));
  }

  Operand Run(const Node& run) {
    Operand left = Converted(*run.first);
    for (const Node* operand = run.first->next; operand; operand = operand->next) {
      const Token joiner = operand->joiner;
      if (IsLogical(joiner)) {
        const bool decided = IsTrue(left) == (joiner == Token::OrOr) && !(operand->effects & kCalls);
        left = Constant<std::int32_t>(IsTrue(decided ? left : Converted(*operand)));
        continue;
      }
      const Operand right = Converted(*operand);
      const Scalar type = CommonType(left.type, right.type);
      const Slot a = As(type, left).bits;
      const Slot b = As(type, right).bits;
      if (IsComparison(joiner)) {
        left = Constant<std::int32_t>(Evaluate(ConditionFor(joiner), type, a, b));
      } else if (DividesByZero(OperatorFor(joiner), type, b)) {
        return Refuse(operand->joinerPosition, "division by zero");
      } else {
        left = Constant(type, Evaluate(OperatorFor(joiner), type, a, b));
      }
    }
    return left;
  }

  Unit& unit_;
  CompileLog* log_;
  std::vector<const Symbol*>* used_;
  bool failed_ = false;
};

}  // namespace scriptengine::detail::daedalus
