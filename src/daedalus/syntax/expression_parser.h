// Parses expressions, by precedence climbing: it reads an operand, and then the operators after it for as long as they
// bind at least as tightly as its caller asks.
#pragma once

#include <utility>

#include "daedalus/syntax/soft_keywords.h"

namespace scriptengine::detail::daedalus {

class ExpressionParser {
 public:
  explicit ExpressionParser(TokenStream& tokens) : tokens_(tokens) {}

  // `weakest` is the lowest precedence that it takes an operator of.
  Node& Expression(int weakest = 1) {
    Node& first = Operand();
    if (tokens_.Is(Token::Operator)) return Operations(first, weakest);
    const bool assigns = IsAssignment(tokens_.lexer.Kind()) && !inTarget_ && !tokens_.inFor && !tokens_.IsLost();
    return assigns && IsAccess(first) ? InnerAssignment(first) : first;
  }

  // The expression that a statement starts with. It stops at an assignment's operator.
  Node& Target() {
    inTarget_ = true;
    Node& target = Expression();
    inTarget_ = false;
    return target;
  }

  // At the operator of an assignment that is a statement. Adds the value to the node, which has the target.
  void AssignedValue(Node& assignment) {
    const Joiner joiner = TakeJoiner();
    joiner.Append(assignment, Expression());
  }

 private:
  // An operator that has been consumed, and waits for the operand after it.
  struct Joiner {
    void Append(Node& parent, Node& operand) const {
      operand.joiner = operation;
      operand.joinerPosition = position;
      parent.Append(operand);
    }

    const BinaryOperator* operation;  // Null for a plain `=`.
    Position position;
  };

  // Most expressions are one operand, and need not pay for the frame of this.
  SCRIPTENGINE_NOINLINE Node& Operations(Node& first, int weakest) {
    Node* left = &first;
    for (int level = Precedence(); level >= weakest; level = Precedence()) {
      Node& chain = tokens_.NodeAround(Form::Binary, *left);
      while (Precedence() == level) {
        const Joiner joiner = TakeJoiner();
        joiner.Append(chain, Expression(level + 1));
      }
      left = &tokens_.Finish(chain);
    }
    return *left;
  }

  Joiner TakeJoiner() {
    const Joiner joiner = {tokens_.Is(Token::Assign) ? nullptr : tokens_.lexer.GetOperator(), tokens_.Where()};
    tokens_.lexer.Advance();
    return joiner;
  }

  // Of the current token. 0 unless it is a binary operator.
  int Precedence() const {
    return tokens_.Is(Token::Operator) && !tokens_.IsLost() ? tokens_.lexer.GetOperator()->precedence : 0;
  }

  // Stands in for an operand after an error.
  Node& Missing() { return tokens_.NewNode(Form::Number); }

  // An expression in brackets of any kind.
  Node& Nested() {
    if (!tokens_.Descend()) return Missing();
    const bool wasInTarget = std::exchange(inTarget_, false);
    Node& inner = Expression();
    inTarget_ = wasInTarget;
    tokens_.Ascend();
    return inner;
  }

  // An assignment that stands where a value is wanted. Its value takes the rest of the expression.
  SCRIPTENGINE_COLD Node& InnerAssignment(Node& target) {
    const char* advice = tokens_.Is(Token::Assign) ? " (to compare, write '==')" : "";
    tokens_.leniency.Report(tokens_.Where(), Join("an assignment is no value", advice),
                            "this one assigns, and gives 0");
    Node& assignment = tokens_.NodeAround(Form::Assign, target);
    const Joiner joiner = TakeJoiner();
    joiner.Append(assignment, Nested());
    return tokens_.Finish(assignment);
  }

  Node& Operand() {
    // Asking whether to stop takes as long as reading a name, so the two commonest operands ask only now and then.
    constexpr unsigned kOperandsUnasked = 16;
    if (++operands_ % kOperandsUnasked != 0 && !tokens_.IsLost()) {
      if (tokens_.Is(Token::Integer)) return Number(TypeId::Int, tokens_.lexer.Bits());
      if (tokens_.Is(Token::Name) && !IsDigit(tokens_.lexer.Spelling()[0])) return NameAndSuffixes();
    }
    return AnyOperand();
  }

  SCRIPTENGINE_NOINLINE Node& AnyOperand() {
    if (tokens_.IsLost() || tokens_.Stopped()) {
      tokens_.Lose();
      return Missing();
    }
    Lexer& lexer = tokens_.lexer;
    if (IsSoftKeyword(lexer.Kind())) SettleSoftKeyword(tokens_, false);
    if (lexer.MayStartFloat()) SettleFloat();
    switch (lexer.Kind()) {
      case Token::Integer: return Number(TypeId::Int, lexer.Bits());
      case Token::Float: return Number(TypeId::Float, lexer.Bits());
      case Token::NoFunc: return Number(TypeId::Func, ToSlot(-1));
      case Token::Null: return tokens_.TakeNode(Form::Null);
      case Token::Text: return Text();
      case Token::Name:
      case Token::This: return NameAndSuffixes();
      case Token::OpenParen: return Bracketed();
      case Token::Not: return Unary(UnaryOperator::Not);
      case Token::Tilde: return Unary(UnaryOperator::Complement);
      default: break;
    }
    if (lexer.Spelling() == "+") return Unary(UnaryOperator::Plus);
    if (lexer.Spelling() == "-") return Unary(UnaryOperator::Minus);
    tokens_.Expected("a value");
    return Missing();
  }

  // `.5` is a float, and so is `2e+6` unless the program has declared the name `2e`.
  SCRIPTENGINE_COLD void SettleFloat() {
    Lexer& lexer = tokens_.lexer;
    if (tokens_.Is(Token::Dot) || !tokens_.context.names.IsDeclared(lexer.Spelling(), lexer.Where())) {
      lexer.RereadAsFloat();
    }
  }

  Node& Number(TypeId type, Slot bits) {
    Node& node = tokens_.TakeNode(Form::Number);
    node.type = type;
    node.bits = bits;
    return node;
  }

  Node& Text() {
    Node& node = tokens_.TakeNode(Form::Text);
    node.text = node.text.substr(1, node.text.size() - 2);
    tokens_.latestString = {node.text, node.position};
    return node;
  }

  Node& Bracketed() {
    tokens_.lexer.Advance();
    Node& inner = Nested();
    tokens_.Expect(Token::CloseParen, tokens_.Is(Token::Assign) ? "')' (to compare, write '==')" : "')'");
    return inner;
  }

  Node& Unary(UnaryOperator operation) {
    Node& node = tokens_.TakeNode(Form::Unary);
    node.unary = operation;
    if (!tokens_.Descend()) return Missing();
    node.Append(Expression(kUnaryPrecedence));
    tokens_.Ascend();
    return tokens_.Finish(node);
  }

  // The tree allows any suffixes on any operand. The games' grammar has only a call of a name, or else a name with
  // members and at most one index.
  Node& NameAndSuffixes() {
    const bool isThis = tokens_.Is(Token::This);
    Node& name = tokens_.TakeNode(Form::Name);
    name.isThis = isThis;
    const bool isCall = !isThis && tokens_.Is(Token::OpenParen);
    return isCall || tokens_.Is(Token::Dot) || tokens_.Is(Token::OpenBracket) ? Suffixes(name, isCall) : name;
  }

  SCRIPTENGINE_NOINLINE Node& Suffixes(Node& name, bool isCall) {
    Node& chain = tokens_.NodeAround(Form::Postfix, name);
    if (isCall) {
      chain.Append(CallSuffix());
    } else {
      while (tokens_.Accept(Token::Dot)) chain.Append(MemberSuffix());
      if (tokens_.Is(Token::OpenBracket) && !tokens_.IsLost()) chain.Append(IndexSuffix());
    }
    return tokens_.Finish(chain);
  }

  Node& MemberSuffix() {
    if (tokens_.AtSoftKeywordAsName()) tokens_.lexer.RereadAsName();
    if (tokens_.Is(Token::Name) && !tokens_.Stopped()) return tokens_.TakeNode(Form::Member);
    tokens_.Expected("the name of a member");
    return Missing();
  }

  Node& IndexSuffix() {
    Node& suffix = tokens_.TakeNode(Form::Index);
    suffix.Append(Nested());
    tokens_.Expect(Token::CloseBracket, "']'");
    return tokens_.Finish(suffix);
  }

  Node& CallSuffix() {
    Node& suffix = tokens_.TakeNode(Form::Call);
    if (!tokens_.Accept(Token::CloseParen)) {
      do {
        suffix.Append(Nested());
      } while (tokens_.Accept(Token::Comma));
      tokens_.Expect(Token::CloseParen, "',' or ')'");
    }
    return tokens_.Finish(suffix);
  }

  TokenStream& tokens_;
  unsigned operands_ = 0;
  bool inTarget_ = false;  // Before the statement's own assignment operator, and outside all brackets.
};

}  // namespace scriptengine::detail::daedalus
