// Parses expressions and statements into a tree. After a syntax error it says no more until it has found the start of
// another statement, so one mistake gives one message. Only a tree parsed without an error may be used.
#pragma once

#include <string>
#include <string_view>
#include <utility>

#include "daedalus/gauge.h"
#include "daedalus/leniency.h"
#include "daedalus/pool.h"
#include "daedalus/tree.h"
#include "support/compile_log.h"

namespace scriptengine::detail::daedalus {

// Some text is a name only if the program has declared it: `2e` in `2e+6`, and a keyword such as `break`.
class DeclaredNames {
 public:
  // Whether a declaration of that name is seen from the body that is being read.
  virtual bool IsDeclared(std::string_view name, Position position) const = 0;

 protected:
  ~DeclaredNames() = default;
};

class Parser {
 public:
  // Without a log, the text must be known to be well formed.
  Parser(const SourceFile& file, Position from, Pool<Node>& nodes, Gauge& gauge, const DeclaredNames& names,
         CompileLog* log, const Options& options)
      : lexer_(file, from),
        nodes_(nodes),
        log_(log),
        mostNesting_(options.limits.nesting),
        leniency_(options, log),
        gauge_(gauge),
        names_(names) {}
  virtual ~Parser() = default;

  Node& Block() {
    Node& block = New(Form::Block);
    if (!Expect(Token::OpenBrace, "'{'") || !Descend()) return block;
    Node** tail = &block.first;
    while (!Is(Token::CloseBrace) && !unclosed_ && !Stopped()) {
      if (Is(Token::End) || AtDeclaration()) {
        if (!abandoned_) Error(lexer_.AfterPrevious(), "expected '}' to close the block");
        unclosed_ = true;
        break;
      }
      for (*tail = Statement(); *tail;) tail = &(*tail)->next;
      if (lost_ && !Stopped()) SkipStatement();
    }
    inFor_ = false;
    Accept(Token::CloseBrace);
    --nesting_;
    return block;
  }

 protected:
  // At `var` or `const` in a body. Locals are declared when the file is first read, so later readings pass over them.
  virtual void Local() {
    while (!Is(Token::Semicolon)) lexer_.Advance();
  }

  bool Is(Token token) const { return lexer_.Kind() == token; }
  bool IsName(std::string_view word) const { return Is(Token::Name) && IsWord(lexer_.Spelling(), word); }
  bool Accept(Token token) { return Is(token) && !lost_ && (lexer_.Advance(), true); }
  bool Expect(Token token, const char* what) { return Accept(token) || (Expected(what), false); }
  bool Stopped() const { return log_ ? log_->Stopped() : gauge_.IsSpent(); }

  Token Peek() const {
    Lexer ahead = lexer_;
    ahead.Advance();
    return ahead.Kind();
  }

  // At a name that is being declared or follows a dot. No keyword can stand there, so a soft one is that name.
  bool AtSoftKeywordAsName() const {
    if (!IsSoftKeyword(lexer_.Kind())) return false;
    const Token next = Peek();
    return next != Token::Name && next != Token::End;
  }

  // No statement starts with two names, so this finds the next declaration even where a brace is missing.
  bool AtDeclaration() const {
    const bool keyword =
        IsName("FUNC") || IsName("INSTANCE") || IsName("PROTOTYPE") || IsName("CLASS") || IsName("EXTERN");
    return keyword && Peek() == Token::Name;
  }

  SCRIPTENGINE_COLD void Error(Position position, std::string message) {
    ++syntaxErrors_;
    if (log_) log_->Error(position, std::move(message));
  }

  SCRIPTENGINE_COLD void Expected(const char* what) {
    if (std::exchange(lost_, true) || abandoned_) return;
    if (lastText_.find_first_of("\r\n") != lastText_.npos) {
      // From an unclosed string on, text and code have changed places.
      Error(lastTextPosition_, "this string runs on into the next line; is its closing '\"' missing?");
      lexer_.SkipRest();
    } else if (inFor_) {
      Error(lexer_.Where(), "Daedalus has no 'for' loop; use 'while'");
    } else if (lexer_.Follows("++") || lexer_.Follows("--")) {
      Error(lexer_.AfterPrevious() - 2, kNoIncrement);
    } else if (Is(Token::Bad)) {
      Error(lexer_.Where(), lexer_.Problem());
    } else {
      Error(lexer_.Where(),
            Join("expected ", what, ", but found ", Is(Token::End) ? "the end of the file" : Quote(lexer_.Spelling())));
    }
    abandoned_ = Is(Token::End) || (Is(Token::Bad) && Peek() == Token::End);
  }

  // At the end of a line, parsing goes on as if the semicolon were there.
  void EndStatement() {
    if (lost_ || Accept(Token::Semicolon)) return;
    if (Is(Token::Bad) || (!Is(Token::CloseBrace) && !lexer_.StartsLine())) return Expected("';'");
    Error(lexer_.AfterPrevious(), "expected ';'");
  }

  void SkipStatement() {
    lost_ = false;
    while (inFor_ && !Is(Token::End) && !Is(Token::OpenBrace) && !Is(Token::CloseBrace)) lexer_.Advance();
    while (!Is(Token::End) && !Is(Token::CloseBrace) && !Accept(Token::Semicolon) && !unclosed_ && !Stopped()) {
      if (Is(Token::OpenBrace) && !inList_) {
        Block();
        if (!Is(Token::Else)) break;
      }
      lexer_.Advance();
    }
    if (std::exchange(inList_, false)) Accept(Token::CloseBrace);
  }

  Node& Expression(int weakest = 1) {
    Node* left = &Unary();
    if (IsAssignment(lexer_.Kind()) && left->form == Form::Access && !inTarget_ && !inFor_ && !lost_)
      return InnerAssignment(*left);
    for (int level = 0; !lost_ && (level = PrecedenceOf(lexer_.Kind())) >= weakest;) {
      Node& run = New(Form::Run);
      run.position = left->position;
      run.first = left;
      for (Node* last = left; !lost_ && PrecedenceOf(lexer_.Kind()) == level; last = last->next) {
        const Token joiner = lexer_.Kind();
        const Position position = lexer_.Where();
        lexer_.Advance();
        last->next = &Expression(level + 1);
        last->next->joiner = joiner;
        last->next->joinerPosition = position;
      }
      left = &run;
    }
    return *left;
  }

  Lexer lexer_;
  Pool<Node>& nodes_;
  CompileLog* log_;
  int mostNesting_;
  Leniency leniency_;
  int syntaxErrors_ = 0;
  bool lost_ = false;       // An error has been reported, and the parser does not know where it is.
  bool inList_ = false;     // Between the braces of a constant array.
  bool unclosed_ = false;   // The open blocks end here, without their braces.
  bool abandoned_ = false;  // An error has swallowed the rest of the file.
  std::string_view lastText_;

 private:
  Node& New(Form form) {
    Node& node = nodes_.New();
    node.form = form;
    node.position = lexer_.Where();
    return node;
  }

  // A node for the current token, which it consumes.
  Node& Take(Form form) {
    Node& node = New(form);
    node.operation = lexer_.Kind();
    node.text = lexer_.Spelling();
    lexer_.Advance();
    return node;
  }

  bool Descend() { return (++nesting_ <= mostNesting_ && !gauge_.IsSpent()) || (TooDeep(), false); }

  SCRIPTENGINE_COLD void TooDeep() {
    --nesting_;
    ++syntaxErrors_;
    lost_ = true;
    if (!log_) return;
    if (gauge_.IsSpent()) return log_->Error(lexer_.Where(), gauge_.Refusal());
    log_->Error(lexer_.Where(), Join("this nests too deeply (limits.nesting is ", mostNesting_, ")"), ErrorKind::Limit);
  }

  Node& Nested() {
    if (!Descend()) return New(Form::Number);
    const bool wasInTarget = std::exchange(inTarget_, false);
    Node& inner = Expression();
    inTarget_ = wasInTarget;
    --nesting_;
    return inner;
  }

  // An assignment that stands where a value is wanted. Its value takes the rest of the expression.
  SCRIPTENGINE_COLD Node& InnerAssignment(Node& target) {
    const char* advice = Is(Token::Assign) ? " (to compare, write '==')" : "";
    leniency_.Report(lexer_.Where(), Join("an assignment is no value", advice), "this one assigns, and gives 0");
    Node& node = Take(Form::Assign);
    node.joinerPosition = std::exchange(node.position, target.position);
    node.first = &target;
    node.second = &Nested();
    return node;
  }

  // Turns a soft keyword into a name if it is one here. The first reading of a file has not seen the later
  // declarations, so in lenient mode a keyword that makes no sense is a name too, which the checker will look up.
  SCRIPTENGINE_NOINLINE void SettleSoftKeyword(bool startsStatement) {
    const bool isDeclared = names_.IsDeclared(lexer_.Spelling(), lexer_.Where());
    if (!isDeclared && !leniency_.IsOn()) return;
    const Token next = Peek();
    const bool isVariable = next == Token::Dot || next == Token::OpenBracket || IsAssignment(next);
    bool isName = true;
    if (Is(Token::This) || Is(Token::Null)) {
      isName = isDeclared || next == Token::OpenParen || (Is(Token::Null) && isVariable);
    } else if (startsStatement && Is(Token::Var)) {
      isName = next != Token::Name;
    } else if (startsStatement && Is(Token::While)) {
      isName = isVariable || next == Token::Semicolon || IsCallStatement();
    } else if (startsStatement) {
      isName = isDeclared || next != Token::Semicolon;
    }
    if (isName) lexer_.RereadAsName();
  }

  // Whether the statement is a word, a list in brackets and a semicolon, which no loop is.
  bool IsCallStatement() const {
    Lexer ahead = lexer_;
    ahead.Advance();
    if (ahead.Kind() != Token::OpenParen) return false;
    int depth = 0;
    do {
      depth += (ahead.Kind() == Token::OpenParen) - (ahead.Kind() == Token::CloseParen);
      ahead.Advance();
    } while (depth > 0 && ahead.Kind() != Token::Semicolon && ahead.Kind() != Token::End);
    return ahead.Kind() == Token::Semicolon;
  }

  Node& Number(DataType type, Slot bits) {
    Node& node = Take(Form::Number);
    node.type = type;
    node.bits = bits;
    return node;
  }

  Node& Unary() {
    if (lost_ || Stopped()) return lost_ = true, New(Form::Number);
    if (IsSoftKeyword(lexer_.Kind())) SettleSoftKeyword(false);
    if (lexer_.MayStartFloat() && (Is(Token::Dot) || !names_.IsDeclared(lexer_.Spelling(), lexer_.Where()))) {
      lexer_.RereadAsFloat();
    }
    switch (lexer_.Kind()) {
      case Token::Integer: return Number(DataType::Int, lexer_.Bits());
      case Token::Float: return Number(DataType::Float, lexer_.Bits());
      case Token::NoFunc: return Number(DataType::Func, ToSlot(-1));
      case Token::Null: return Take(Form::Null);
      case Token::Name:
      case Token::This: return AccessOrCall();
      case Token::Text: {
        Node& node = Take(Form::Text);
        lastText_ = node.text = node.text.substr(1, node.text.size() - 2);
        lastTextPosition_ = node.position;
        return node;
      }
      case Token::OpenParen: {
        lexer_.Advance();
        Node& inner = Nested();
        Expect(Token::CloseParen, Is(Token::Assign) ? "')' (to compare, write '==')" : "')'");
        return inner;
      }
      case Token::Plus:
      case Token::Minus:
      case Token::Not:
      case Token::Tilde: {
        Node& node = Take(Form::Unary);
        if (!Descend()) return node;
        node.first = &Expression(kAboveBinary);
        --nesting_;
        return node;
      }
      default: return Expected("a value"), New(Form::Number);
    }
  }

  Node& AccessOrCall() {
    Node& node = Take(Form::Access);
    Node** tail = &node.first;
    if (node.operation == Token::Name && Accept(Token::OpenParen)) {
      node.form = Form::Call;
      if (Accept(Token::CloseParen)) return node;
      do {
        tail = &(*tail = &Nested())->next;
      } while (Accept(Token::Comma));
      Expect(Token::CloseParen, "',' or ')'");
      return node;
    }
    while (Accept(Token::Dot)) {
      if (AtSoftKeywordAsName()) lexer_.RereadAsName();
      if (!Is(Token::Name) || Stopped()) return Expected("the name of a member"), node;
      tail = &(*tail = &Take(Form::Member))->next;
    }
    if (Accept(Token::OpenBracket)) {
      node.second = &Nested();
      Expect(Token::CloseBracket, "']'");
    }
    return node;
  }

  // A list of statements, which may be empty.
  Node* Statement() {
    lastText_ = {};
    inFor_ = IsName("FOR");
    if (IsSoftKeyword(lexer_.Kind())) SettleSoftKeyword(true);
    Node* node = nullptr;
    switch (lexer_.Kind()) {
      case Token::If: return IfChains();
      case Token::OpenBrace: return &Block();
      case Token::While:
        node = &Take(Form::While);
        node->first = &Expression();
        node->second = &Body();
        return node;
      case Token::Semicolon: break;
      case Token::Var:
      case Token::Const: Local(); break;
      case Token::Break: node = &Take(Form::Break); break;
      case Token::Continue: node = &Take(Form::Continue); break;
      case Token::Return:
        node = &Take(Form::Return);
        if (!Is(Token::Semicolon) && !Is(Token::CloseBrace)) node->first = &Expression();
        break;
      default: node = &AssignmentOrExpression();
    }
    EndStatement();
    return node;
  }

  Node& AssignmentOrExpression() {
    Node& node = New(Form::Evaluate);
    inTarget_ = true;
    node.first = &Expression();
    inTarget_ = false;
    if (lost_) return node;
    if (IsDoubledSign(*node.first)) {
      leniency_.Report(node.position, kNoIncrement, "this does nothing");
    } else if (IsAssignment(lexer_.Kind())) {
      if (node.first->form != Form::Access) Error(node.position, "only a variable or a member can be assigned to");
      node.form = Form::Assign;
      node.operation = lexer_.Kind();
      node.joinerPosition = lexer_.Where();
      lexer_.Advance();
      node.second = &Expression();
    } else if (Is(Token::Name) && node.first->form == Form::Access && !lexer_.StartsLine()) {
      Expected("';' (a declaration starts with 'var' or 'const')");
    }
    return node;
  }

  Node& Body() {
    if (!Is(Token::OpenBrace))
      Expected(Is(Token::Assign) ? "'{' (to compare, write '==')" : "'{' (a body needs braces)");
    return Block();
  }

  // Gives the last arm.
  Node& IfChain(Node& chain) {
    for (Node** tail = &chain.first;; tail = &(*tail)->next) {
      Node& arm = *(*tail = &New(Form::Arm));
      if (Accept(Token::If)) arm.first = &Expression();
      arm.second = &Body();
      if (!arm.first || Stopped() || !Accept(Token::Else)) return arm;
    }
  }

  // Chains that follow each other without a semicolon are one chain if the last ends in one.
  Node* IfChains() {
    Node* const first = &New(Form::If);
    for (Node* chain = first; IfChain(*chain).first && Is(Token::If) && !lost_ && !Stopped();) {
      chain = chain->next = &New(Form::If);
    }
    if (!Is(Token::Semicolon) || lost_) return first;
    bool skips = false;
    for (Node* arm = first->first; first->next; arm = arm->next) {
      for (; arm->next; arm = arm->next) skips = skips || !EndsInReturn(*arm->second);
      if (std::exchange(skips, false) && log_) {
        log_->Warning(
            first->next->position,
            "this 'if' joins the chain before it, so that chain's earlier arms skip it; end the chain with ';'");
      }
      arm->runsOn = true;
      arm->next = first->next->first;
      first->next = first->next->next;
    }
    return first;
  }

  static bool EndsInReturn(const Node& block) {
    bool returns = false;
    for (const Node& statement : Inside(block)) returns = statement.form == Form::Return;
    return returns;
  }

  static constexpr int kAboveBinary = PrecedenceOf(Token::Star) + 1;

  Gauge& gauge_;
  const DeclaredNames& names_;
  Position lastTextPosition_ = kNowhere;
  int nesting_ = 0;
  bool inTarget_ = false;  // Before the statement's own assignment operator, and outside all brackets.
  bool inFor_ = false;     // The statement starts with a word that is a loop in C.
};

}  // namespace scriptengine::detail::daedalus
