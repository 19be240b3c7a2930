// Works out the value of a checked constant expression, by the same arithmetic that running code uses.
#pragma once

#include "daedalus/runtime/unit.h"
#include "daedalus/syntax/tree.h"
#include "support/compile_log.h"
#include "support/optional.h"
#include "support/vector.h"

namespace scriptengine::detail::daedalus {

class ConstantFolder {
 public:
  // Without a log it fails in silence. `used`, if given, gets the named constants that it reads.
  ConstantFolder(Unit& unit, CompileLog* log, UncountedVector<const Symbol*>* used = nullptr)
      : unit_(unit), log_(log), used_(used) {}

  // Empty after an error.
  Optional<Slot> Fold(const Node& node) {
    failed_ = false;
    const Operand value = Converted(node);
    return failed_ ? std::nullopt : Optional(value.bits);
  }

 private:
  static Operand As(Scalar type, Operand value) { return Constant(type, Convert(type, value.type, value.bits)); }
  static bool IsTrue(Operand value) { return !IsZero(value.type, value.bits); }

  // The rest of the expression is still walked, with a value that divides without a second error.
  Operand Failed() {
    failed_ = true;
    return Constant(1);
  }

  SCRIPTENGINE_COLD Operand Refuse(Position position, std::string message) {
    if (!failed_ && log_) log_->Error(position, std::move(message));
    return Failed();
  }

  // Its value in the type that its use wants.
  Operand Converted(const Node& node) {
    if (failed_ || node.type == TypeId::Error) return Failed();
    const Operand value = Natural(node);
    return IsNumber(node.type) && Converts(node.type, node.wanted) ? As(ScalarFor(node.wanted), value) : value;
  }

  // Its value in its own type.
  Operand Natural(const Node& node) {
    if (IsAccess(node)) return Element(node);
    switch (node.form) {
      case Form::Number: return Constant(ScalarFor(node.type), node.bits);
      case Form::Text: return Text(node);
      case Form::Unary: return Unary(node.unary, Converted(*node.first));
      case Form::Binary: return Binary(node);
      default: return Refuse(node.position, "this is not a constant");
    }
  }

  Operand Text(const Node& node) {
    String* text = unit_.runtime.heap.Intern(node.text);
    if (!text && log_) log_->OutOfMemory(node.position);
    failed_ = failed_ || !text;
    unit_.Retain(text);
    return Constant(text);
  }

  Operand Element(const Node& node) {
    const Symbol& symbol = *node.symbol;
    if (symbol.kind != Kind::Constant || symbol.IsHostVariable()) {
      return Refuse(node.position, Join(Quote(node.text), " is not a constant"));
    }
    if (used_) used_->push_back(&symbol);
    const auto index = IndexOf(node) ? FromSlot<std::int32_t>(Converted(*IndexOf(node)).bits) : 0;
    if (static_cast<std::uint32_t>(index) >= symbol.type.Count()) {
      return Refuse(node.position, Join("index ", index, " is out of range for an array of ", symbol.type.Count()));
    }
    return Constant(ScalarFor(symbol.type.Element()), ValueOf(symbol, static_cast<std::size_t>(index)));
  }

  static Operand Unary(UnaryOperator operation, Operand value) {
    switch (operation) {
      case UnaryOperator::Not: return Constant<std::int32_t>(!IsTrue(value));
      case UnaryOperator::Minus: return Constant(value.type, Negate(value.type, value.bits));
      case UnaryOperator::Complement: return Constant(value.type, ~value.bits);
      case UnaryOperator::Plus: break;
    }
    return value;
  }

  Operand Binary(const Node& chain) {
    Operand left = Converted(*chain.first);
    for (const Node& operand : Siblings<const Node>(chain.first->next)) {
      const BinaryOperator& joiner = *operand.joiner;
      if (joiner.IsLogical()) {
        // The right side is skipped only if it holds no call, as it is when code runs.
        const bool isDecided = IsTrue(left) == (joiner.operation == Operator::Or) && !(operand.effects & kCalls);
        left = Constant<std::int32_t>(IsTrue(isDecided ? left : Converted(operand)));
        continue;
      }
      const Operand right = Converted(operand);
      const Scalar type = CommonType(left.type, right.type);
      const Slot a = As(type, left).bits;
      const Slot b = As(type, right).bits;
      if (joiner.IsComparison()) {
        left = Constant<std::int32_t>(Evaluate(joiner.condition, type, a, b));
      } else if (DividesByZero(joiner.operation, type, b)) {
        return Refuse(operand.joinerPosition, "division by zero");
      } else {
        left = Constant(type, Evaluate(joiner.operation, type, a, b));
      }
    }
    return left;
  }

  Unit& unit_;
  CompileLog* log_;
  UncountedVector<const Symbol*>* used_;
  bool failed_ = false;
};

}  // namespace scriptengine::detail::daedalus
