// Parses the blocks and statements of edition 2. After a syntax error it skips to the next statement, and goes on.
#pragma once

#include <string>
#include <utility>

#include "daedalus/syntax/edition2/variable_parser.h"

namespace scriptengine::detail::daedalus::edition2 {

// No statement starts so. That finds the next declaration even where a brace is missing.
inline bool AtDeclaration(const TokenStream& tokens) {
  if (!tokens.Is(Token::Name)) return false;
  for (const std::string_view word :
       {"func", "task", "class", "enum", "instance", "prototype", "extern", "private", "override"}) {
    if (!tokens.IsSpelt(word)) continue;
    const Token next = tokens.Peek();
    if (word == "task" && next == Token::Name) {
      Lexer ahead = tokens.lexer;
      ahead.Advance();
      return ahead.Spelling() != "as";
    }
    return next == Token::Name || next == Token::Var || next == Token::Const;
  }
  return false;
}

class StatementParser {
 public:
  explicit StatementParser(TokenStream& tokens) : tokens_(tokens), expressions_(tokens) {}

  Node& Block() {
    Node& block = tokens_.NewNode(Form::Block);
    if (!tokens_.Expect(Token::OpenBrace, "'{'") || !tokens_.Descend()) return block;
    while (!AtBlockEnd()) {
      Statement(block);
      if (tokens_.IsLost() && !tokens_.Stopped()) SkipStatement();
    }
    tokens_.Accept(Token::CloseBrace);
    tokens_.Ascend();
    return tokens_.Finish(block);
  }

  // Recovers from an error. Blocks on the way are parsed, so that their errors are found.
  void SkipStatement() {
    tokens_.Recover();
    const bool inHead = std::exchange(inHead_, false);
    while (!tokens_.Is(Token::End) && !unclosed_ && !tokens_.Stopped()) {
      if (tokens_.Is(Token::CloseBrace) && !std::exchange(tokens_.inValueList, false)) break;
      if (tokens_.Is(Token::OpenBrace) && !tokens_.inValueList) {
        Block();
        if (!tokens_.Is(Token::Else)) break;
      }
      // A string that is not closed has swallowed the semicolon.
      const bool isLast = tokens_.Is(Token::Bad) || (tokens_.Is(Token::Semicolon) && !inHead);
      const bool isSemicolon = tokens_.Is(Token::Semicolon);
      tokens_.lexer.Advance();
      if (isLast && (isSemicolon || tokens_.lexer.StartsLine())) break;
    }
    tokens_.inValueList = false;
  }

 private:
  bool AtBlockEnd() {
    if (tokens_.Is(Token::CloseBrace) || unclosed_ || tokens_.Stopped()) return true;
    if (!tokens_.Is(Token::End) && !AtDeclaration(tokens_)) return false;
    if (!tokens_.IsAbandoned()) tokens_.Error(tokens_.lexer.AfterPrevious(), "expected '}' to close the block");
    unclosed_ = true;
    return true;
  }

  void Statement(Node& block) {
    switch (tokens_.lexer.Kind()) {
      case Token::If: return block.Append(If());
      case Token::OpenBrace: return block.Append(Block());
      case Token::While: return block.Append(While());
      case Token::For: return block.Append(For());
      case Token::Switch: return block.Append(Switch());
      case Token::Semicolon: break;
      case Token::Var:
      case Token::Const: VariableParser(tokens_, expressions_).List(block, 0); break;
      case Token::Break: block.Append(tokens_.TakeNode(Form::Break)); break;
      case Token::Continue: block.Append(tokens_.TakeNode(Form::Continue)); break;
      case Token::Return: block.Append(Return()); break;
      case Token::Step:
        return tokens_.Refuse(tokens_.Where(),
                              tokens_.IsSpelt("++")
                                  ? "'++' follows its variable, as in 'x++;'"
                                  : "'--' follows its variable, as in 'x--;', and a comment starts with '//'");
      default: block.Append(AssignmentOrExpression());
    }
    tokens_.ExpectSemicolon();
  }

  Node& Return() {
    Node& node = tokens_.TakeNode(Form::Return);
    if (!tokens_.Is(Token::Semicolon) && !tokens_.Is(Token::CloseBrace)) node.Append(expressions_.Expression());
    return tokens_.Finish(node);
  }

  Node& AssignmentOrExpression() {
    Node& node = tokens_.NewNode(Form::Evaluate);
    if (tokens_.Is(Token::Name) && !expressions_.AtStart()) RefuseHabit();
    node.Append(expressions_.Expression());
    if (tokens_.IsLost()) return node;
    if (IsAssignment(tokens_.lexer.Kind()) || tokens_.Is(Token::Step)) {
      node.form = Form::Assign;
      expressions_.AssignedValue(node);
    } else if (tokens_.Is(Token::Colon)) {
      tokens_.Expected("';' (a method is called as 'object.Name()')");
    } else if (tokens_.Is(Token::OpenBrace) || (node.first->form == Form::Name && !tokens_.Is(Token::Semicolon))) {
      if (std::string habit = HabitBehindKeyword(node.first->text); !habit.empty())
        tokens_.Refuse(node.position, std::move(habit));
    }
    return tokens_.Finish(node);
  }

  // Only a few tokens can follow the type in a declaration, and that spares most statements the closer look.
  void RefuseHabit() {
    const Token next = tokens_.Peek();
    if (next != Token::Name && next != Token::Operator && next != Token::Colon && next != Token::OpenBracket) return;
    if (std::string habit = HabitBehindDeclaration(tokens_.lexer); !habit.empty())
      tokens_.Refuse(tokens_.Where(), std::move(habit));
  }

  // The block of an `if` or a loop.
  Node& Body() {
    if (!tokens_.Is(Token::OpenBrace)) {
      tokens_.Expected(tokens_.Is(Token::Assign) ? "'{' (to compare, write '==')" : "'{' (a body needs braces)");
    }
    return Block();
  }

  Node& If() {
    Node& chain = tokens_.NewNode(Form::If);
    do {
      Node& arm = tokens_.NewNode(Form::Arm);
      if (tokens_.Accept(Token::If)) arm.Append(expressions_.Expression());
      arm.Append(Body());
      chain.Append(tokens_.Finish(arm));
    } while (ConditionOf(*chain.last) && !tokens_.Stopped() && tokens_.Accept(Token::Else));
    return tokens_.Finish(chain);
  }

  Node& While() {
    Node& loop = tokens_.TakeNode(Form::While);
    loop.Append(expressions_.Expression());
    loop.Append(Body());
    return tokens_.Finish(loop);
  }

  Node& For() {
    Node& loop = tokens_.TakeNode(Form::ForEach);
    if (tokens_.Is(Token::Name)) loop.Append(tokens_.TakeNode(Form::Declare));
    if (loop.first && tokens_.Accept(Token::Comma)) loop.Append(NameToDeclare(tokens_, Form::Declare));
    const bool hasOneName = loop.first == loop.last;
    if (!loop.first || !tokens_.IsSpelt("in")) {
      inHead_ = true;
      tokens_.Refuse(loop.position,
                     "a loop is written 'for i in 0 .. n { }' or 'for x in xs { }', without brackets or types");
    }
    tokens_.Accept(Token::Name);
    loop.Append(expressions_.Expression());
    if (tokens_.Accept(Token::Range)) {
      if (!hasOneName) tokens_.Error(loop.position, "a loop over a range has one variable");
      loop.form = Form::ForRange;
      loop.Append(expressions_.Expression());
    }
    loop.Append(Body());
    return tokens_.Finish(loop);
  }

  Node& Switch() {
    Node& node = tokens_.TakeNode(Form::Switch);
    node.Append(expressions_.Expression());
    if (!tokens_.Expect(Token::OpenBrace, "'{'") || !tokens_.Descend()) return node;
    while (!AtBlockEnd()) {
      if (!tokens_.Accept(Token::Semicolon)) node.Append(Case());
      if (tokens_.IsLost()) SkipCases();
    }
    tokens_.Accept(Token::CloseBrace);
    tokens_.Ascend();
    return tokens_.Finish(node);
  }

  Node& Case() {
    Node& node = tokens_.NewNode(Form::Case);
    if (!tokens_.Accept(Token::Default) && tokens_.Expect(Token::Case, "'case', 'default' or '}'")) {
      do {
        node.Append(expressions_.Expression());
      } while (tokens_.Accept(Token::Comma));
    }
    if (tokens_.Is(Token::Colon))
      tokens_.Refuse(tokens_.Where(), "a case has braces and no colon or 'break', as in 'case 1, 2 { }'");
    node.Append(Block());
    return tokens_.Finish(node);
  }

  // Goes to the brace that ends the switch, since its other cases are likely to have the same mistake.
  void SkipCases() {
    tokens_.Recover();
    for (int depth = 0; !tokens_.Is(Token::End) && (depth > 0 || !tokens_.Is(Token::CloseBrace));
         tokens_.lexer.Advance()) {
      depth += tokens_.Is(Token::OpenBrace) - tokens_.Is(Token::CloseBrace);
    }
  }

  TokenStream& tokens_;
  ExpressionParser expressions_;
  bool unclosed_ = false;  // A closing brace is missing, so all the open blocks end here.
  bool inHead_ = false;    // The error lies in the head of a `for`, whose semicolons end no statement.
};

}  // namespace scriptengine::detail::daedalus::edition2
