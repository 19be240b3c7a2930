// Parses blocks and statements. After a syntax error it skips to the start of the next statement, and goes on.
#pragma once

#include <utility>

#include "daedalus/syntax/variable_parser.h"

namespace scriptengine::detail::daedalus {

class StatementParser {
 public:
  // Locals are declared when a file is first read. A later reading has no `variables`, and passes over them.
  StatementParser(TokenStream& tokens, ExpressionParser& expressions, VariableParser* variables)
      : tokens_(tokens), expressions_(expressions), variables_(variables) {}

  Node& Block() {
    Node& block = tokens_.NewNode(Form::Block);
    if (!tokens_.Expect(Token::OpenBrace, "'{'") || !tokens_.Descend()) return block;
    while (!tokens_.Is(Token::CloseBrace) && !unclosed_ && !tokens_.Stopped()) {
      if (tokens_.Is(Token::End) || tokens_.AtDeclaration()) {
        if (!tokens_.IsAbandoned()) tokens_.Error(tokens_.lexer.AfterPrevious(), "expected '}' to close the block");
        unclosed_ = true;
        break;
      }
      Statement(block);
      if (tokens_.IsLost() && !tokens_.Stopped()) SkipStatement();
    }
    tokens_.inFor = false;
    tokens_.Accept(Token::CloseBrace);
    tokens_.Ascend();
    return tokens_.Finish(block);
  }

  // Recovers from an error. Blocks on the way are parsed, so that their locals are declared and their errors found.
  void SkipStatement() {
    tokens_.Recover();
    const auto atBlockEnd = [&] { return tokens_.Is(Token::End) || tokens_.Is(Token::CloseBrace); };
    // The semicolons in the head of a `for` end no statement.
    while (tokens_.inFor && !atBlockEnd() && !tokens_.Is(Token::OpenBrace)) tokens_.lexer.Advance();
    while (!atBlockEnd() && !tokens_.Accept(Token::Semicolon) && !unclosed_ && !tokens_.Stopped()) {
      if (tokens_.Is(Token::OpenBrace) && !tokens_.inValueList) {
        Block();
        if (!tokens_.Is(Token::Else)) break;
      }
      tokens_.lexer.Advance();
    }
    if (std::exchange(tokens_.inValueList, false)) tokens_.Accept(Token::CloseBrace);
  }

 private:
  // Appends what it finds to the block. That is nothing for a declaration, and may be several chains of `if`.
  void Statement(Node& block) {
    tokens_.latestString = {};
    tokens_.inFor = tokens_.IsName("FOR");
    if (IsSoftKeyword(tokens_.lexer.Kind())) SettleSoftKeyword(tokens_, true);
    switch (tokens_.lexer.Kind()) {
      case Token::If: return IfChains(block);
      case Token::OpenBrace: return block.Append(Block());
      case Token::While: return block.Append(While());
      case Token::Semicolon: break;
      case Token::Var:
      case Token::Const: Locals(); break;
      case Token::Break: block.Append(tokens_.TakeNode(Form::Break)); break;
      case Token::Continue: block.Append(tokens_.TakeNode(Form::Continue)); break;
      case Token::Return: block.Append(Return()); break;
      default: block.Append(AssignmentOrExpression());
    }
    tokens_.ExpectSemicolon();
  }

  void Locals() {
    if (variables_) return variables_->List(VariableParser::Where::Body);
    while (!tokens_.Is(Token::Semicolon)) tokens_.lexer.Advance();
  }

  Node& While() {
    Node& loop = tokens_.TakeNode(Form::While);
    loop.Append(expressions_.Expression());
    loop.Append(Body());
    return tokens_.Finish(loop);
  }

  Node& Return() {
    Node& node = tokens_.TakeNode(Form::Return);
    if (!tokens_.Is(Token::Semicolon) && !tokens_.Is(Token::CloseBrace)) node.Append(expressions_.Expression());
    return tokens_.Finish(node);
  }

  Node& AssignmentOrExpression() {
    Node& node = tokens_.NewNode(Form::Evaluate);
    Node& first = expressions_.Target();
    node.Append(first);
    if (tokens_.IsLost()) return node;
    if (IsDoubledSign(first)) {
      tokens_.leniency.Report(node.position, kNoIncrement, "this does nothing");
    } else if (IsAssignment(tokens_.lexer.Kind())) {
      if (!IsAccess(first)) tokens_.Error(node.position, "only a variable or a member can be assigned to");
      node.form = Form::Assign;
      expressions_.AssignedValue(node);
    } else if (tokens_.Is(Token::Name) && IsAccess(first) && !tokens_.lexer.StartsLine()) {
      tokens_.Expected("';' (a declaration starts with 'var' or 'const')");
    }
    return tokens_.Finish(node);
  }

  // The block of an `if` or a `while`.
  Node& Body() {
    if (!tokens_.Is(Token::OpenBrace)) {
      tokens_.Expected(tokens_.Is(Token::Assign) ? "'{' (to compare, write '==')" : "'{' (a body needs braces)");
    }
    return Block();
  }

  // `if a {} else if b {} else {}`.
  Node& IfChain() {
    Node& chain = tokens_.NewNode(Form::If);
    do {
      Node& arm = tokens_.NewNode(Form::Arm);
      if (tokens_.Accept(Token::If)) arm.Append(expressions_.Expression());
      arm.Append(Body());
      chain.Append(tokens_.Finish(arm));
    } while (ConditionOf(*chain.last) && !tokens_.Stopped() && tokens_.Accept(Token::Else));
    return tokens_.Finish(chain);
  }

  // In the games, chains that follow each other without a semicolon are one chain if the last of them ends in one.
  void IfChains(Node& block) {
    Node& first = IfChain();
    block.Append(first);
    while (ConditionOf(*block.last->last) && tokens_.Is(Token::If) && !tokens_.IsLost() && !tokens_.Stopped()) {
      block.Append(IfChain());
    }
    if (!tokens_.Is(Token::Semicolon) || tokens_.IsLost()) return;
    JoinChains(first);
    block.last = &first;
  }

  // Moves the arms of all the chains after this one into it. So in `if a {} else if b {} if c {};` the arm for `a`
  // skips the one for `c`, while the arm for `b` runs on into it.
  void JoinChains(Node& first) const {
    const Node* unexamined = first.first;
    for (; first.next; first.next = first.next->next) {
      const Node& later = *first.next;
      bool skips = false;
      for (; unexamined != first.last; unexamined = unexamined->next) skips = skips || !EndsInReturn(*unexamined->last);
      if (skips && tokens_.context.log) {
        tokens_.context.log->Warning(
            later.position,
            "this 'if' joins the chain before it, so that chain's earlier arms skip it; end the chain with ';'");
      }
      first.last->runsOn = true;
      first.last->next = later.first;
      first.last = later.last;
      first.end = later.end;
      unexamined = later.first;
    }
  }

  static bool EndsInReturn(const Node& block) { return block.last && block.last->form == Form::Return; }

  TokenStream& tokens_;
  ExpressionParser& expressions_;
  VariableParser* variables_;
  bool unclosed_ = false;  // A closing brace is missing, so all the open blocks end here.
};

// Reads text again whose syntax is known to be right.
class Reparser {
 public:
  Reparser(const Sources& sources, Position from, const ParseContext& context)
      : tokens_(sources.FileAt(from), from, context), expressions_(tokens_) {}

  Node& Block() { return StatementParser(tokens_, expressions_, nullptr).Block(); }
  Node& Expression() { return expressions_.Expression(); }
  bool AcceptComma() { return tokens_.Accept(Token::Comma); }

 private:
  TokenStream tokens_;
  ExpressionParser expressions_;
};

}  // namespace scriptengine::detail::daedalus
