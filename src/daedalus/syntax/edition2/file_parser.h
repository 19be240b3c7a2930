// The first reading of a file of edition 2. It checks the syntax of everything, and gives a tree for each declaration.
// Those trees last until all files have been declared, since a declaration may use a later one. The trees of the bodies
// are dropped.
#pragma once

#include <cstdint>
#include <string>
#include <utility>

#include "daedalus/syntax/edition2/statement_parser.h"

namespace scriptengine::detail::daedalus::edition2 {

class FileParser {
 public:
  // The trees go into the context's pool.
  FileParser(const SourceFile& file, Position from, const ParseContext& context)
      : tokens_(file, from, context, Edition::Second),
        expressions_(tokens_),
        variables_(tokens_, expressions_),
        bodyNodes_(context.nodes.GetMemory()) {}

  // Gives a Block of what the next declaration declares, which after an error may be nothing. Null at the end.
  Node* Next() {
    if (tokens_.IsLost()) SkipDeclaration();
    while (tokens_.Accept(Token::Semicolon)) {
    }
    if (tokens_.Is(Token::End) || tokens_.Stopped()) return nullptr;
    Node& declared = tokens_.NewNode(Form::Block);
    Declaration(declared);
    return &declared;
  }

  // Whether text has been skipped that may have declared something.
  bool HasSkippedText() const { return hasSkipped_ || tokens_.IsAbandoned(); }
  Position FirstError() const { return tokens_.FirstError(); }

 private:
  bool AtVariables() const { return tokens_.Is(Token::Var) || tokens_.Is(Token::Const); }
  bool AcceptWord(std::string_view word) { return tokens_.IsSpelt(word) && tokens_.Accept(Token::Name); }

  int Modifiers() {
    int marks = 0;
    for (;;) {
      const int mark = AcceptWord("private")    ? kIsPrivate
                       : AcceptWord("override") ? kIsOverride
                       : AcceptWord("extern")   ? kIsExtern
                                                : 0;
      if (mark == 0) return marks;
      marks |= mark;
    }
  }

  // Gives the marks that are allowed.
  int Allow(int marks, int allowed, const char* what) {
    if (const int wrong = marks & ~allowed) {
      tokens_.Error(tokens_.Where(), Join(what, " cannot be ",
                                          wrong & kIsPrivate    ? "'private'"
                                          : wrong & kIsOverride ? "'override'"
                                                                : "'extern'"));
    }
    return marks & allowed;
  }

  void Declaration(Node& parent) {
    int marks = Modifiers();
    if (marks & kIsOverride) marks = Allow(marks, kIsOverride, "an override");
    if (AtVariables()) return Variables(parent, Allow(marks, kIsPrivate | kIsExtern, "a variable or a constant"));
    if (AcceptWord("func")) return Function(parent, Form::Function, marks);
    if (AcceptWord("task")) return Function(parent, Form::Task, marks);
    if (AcceptWord("class")) return Class(parent, Allow(marks, kIsPrivate, "a class"));
    if (AcceptWord("enum")) return Enum(parent, Allow(marks, kIsPrivate, "an enum"));
    if (AcceptWord("prototype"))
      return Initialiser(parent, Form::Prototype, Allow(marks, kIsPrivate | kIsOverride, "a prototype"));
    if (AcceptWord("instance"))
      return Initialiser(parent, Form::Instance, Allow(marks, kIsPrivate | kIsOverride, "an instance"));
    RefuseStart("a declaration, which starts with var, const, func, task, class, enum, prototype or instance");
  }

  SCRIPTENGINE_COLD void RefuseStart(const char* what) {
    std::string habit = HabitBehindKeyword(tokens_.lexer.Spelling());
    for (const std::string_view word :
         {"func", "task", "var", "const", "class", "enum", "prototype", "instance", "extern"}) {
      if (EqualIgnoringCase(word, tokens_.lexer.Spelling()) && !tokens_.IsSpelt(word))
        habit = Join("in edition 2, keywords are lower case; write '", word, "'");
    }
    if (habit.empty() && tokens_.Is(Token::Name) && !AtDeclaration(tokens_))
      habit = HabitBehindDeclaration(tokens_.lexer);
    if (!habit.empty()) tokens_.Refuse(tokens_.Where(), std::move(habit));
    tokens_.Expected(what);
    if (!tokens_.Is(Token::OpenBrace)) tokens_.lexer.Advance();
  }

  bool AtLikelyStart() const {
    const bool followsEnd = tokens_.lexer.Follows(";") || tokens_.lexer.Follows("}");
    if (AtVariables() || AtDeclaration(tokens_)) return followsEnd || tokens_.lexer.StartsLine();
    return tokens_.Is(Token::Name) && followsEnd && tokens_.lexer.StartsLine();
  }

  // Stops outside all braces.
  SCRIPTENGINE_COLD void SkipDeclaration(bool inClass = false) {
    hasSkipped_ = true;
    tokens_.Recover();
    int depth = std::exchange(tokens_.inValueList, false) && !tokens_.Is(Token::OpenBrace) ? 1 : 0;
    for (; !tokens_.Is(Token::End); tokens_.lexer.Advance()) {
      if (depth <= 0 && (AtLikelyStart() || (inClass && tokens_.Is(Token::CloseBrace)))) break;
      depth += tokens_.Is(Token::OpenBrace) - tokens_.Is(Token::CloseBrace);
    }
  }

  void Variables(Node& parent, int marks) {
    variables_.List(parent, marks);
    if (!tokens_.lexer.Follows("}")) tokens_.ExpectSemicolon();
  }

  // Null after an error.
  Node* Named(Node& parent, Form form, int marks) {
    Node& node = NameToDeclare(tokens_, form);
    if (tokens_.IsLost()) return nullptr;
    node.marks = static_cast<std::uint16_t>(marks);
    parent.Append(node);
    return &node;
  }

  void Function(Node& parent, Form form, int marks) {
    if (tokens_.Is(Token::Name) && !tokens_.IsSpelt("func") && tokens_.Peek() == Token::OpenParen) {
      return tokens_.Refuse(
          tokens_.Where(),
          Join("the result's type comes before the name, as in ",
               Quote(Join(form == Form::Task ? "task" : "func", " void ", tokens_.lexer.Spelling(), "()"))));
    }
    Node& result = expressions_.types.Type(true);
    Node* function = Named(parent, form, marks);
    if (!function) return;
    function->Append(result);
    const int errors = tokens_.ErrorCount();
    if (tokens_.Expect(Token::OpenParen, "'('")) variables_.Parameters(*function);
    if (tokens_.ErrorCount() != errors || tokens_.IsLost()) function->marks |= kIsMalformed;
    if (tokens_.IsLost()) return;
    if (marks & kIsExtern) return tokens_.ExpectSemicolon();
    Body(*function);
  }

  void Body(Node& owner) {
    const int errors = tokens_.ErrorCount();
    bodyNodes_.Reset();
    Pool<Node>* const lasting = std::exchange(tokens_.nodes, &bodyNodes_);
    const Position brace = StatementParser(tokens_).Block().position;
    tokens_.nodes = lasting;
    if (tokens_.ErrorCount() == errors && !tokens_.IsAbandoned()) owner.bits = brace;
  }

  void Class(Node& parent, int marks) {
    Node* node = Named(parent, Form::Class, marks);
    if (!node) return;
    if (tokens_.Is(Token::Colon) || tokens_.IsSpelt("extends")) {
      return tokens_.Refuse(tokens_.Where(),
                            Join("the base stands in brackets, as in ", Quote(Join("class ", node->text, "(Base)"))));
    }
    if (tokens_.Accept(Token::OpenParen)) {
      Node& base = expressions_.types.Name("the name of a class");
      if (tokens_.Expect(Token::CloseParen, "')'")) node->Append(base);
    }
    if (!tokens_.Expect(Token::OpenBrace, "'{'")) return;
    while (!tokens_.Accept(Token::CloseBrace) && !tokens_.Stopped()) {
      const bool isMember = tokens_.IsSpelt("func") || tokens_.IsSpelt("task") || tokens_.IsSpelt("private") ||
                            tokens_.IsSpelt("override") || tokens_.IsSpelt("extern");
      if (tokens_.Is(Token::End) || (!isMember && AtDeclaration(tokens_))) return tokens_.Expected("'}'");
      if (!tokens_.Accept(Token::Semicolon)) Member(*node);
      if (tokens_.IsLost()) SkipDeclaration(true);
    }
  }

  void Member(Node& ofClass) {
    const int marks = Modifiers();
    if (tokens_.Is(Token::Const))
      tokens_.Error(tokens_.Where(), "a class has no constants; declare this one outside it");
    if (AtVariables()) return Variables(ofClass, Allow(marks, kIsPrivate, "a member"));
    if (const Form form = tokens_.IsSpelt("task") ? Form::Task : Form::Function;
        AcceptWord("func") || AcceptWord("task"))
      return Function(ofClass, form, Allow(marks, kIsPrivate | kIsOverride, "a method"));
    if (tokens_.IsSpelt(ofClass.text) && tokens_.Peek() == Token::OpenParen) {
      tokens_.Refuse(tokens_.Where(), Join("a class has no constructor; give its members values, or write ",
                                           Quote(Join("new ", ofClass.text, "(name: value)"))));
    }
    RefuseStart("'var', 'func', 'task' or '}'");
  }

  void Enum(Node& parent, int marks) {
    if (tokens_.IsSpelt("class") && tokens_.Peek() == Token::Name) {
      tokens_.Error(tokens_.Where(), "write 'enum' without 'class'");
      tokens_.lexer.Advance();
    }
    Node* node = Named(parent, Form::Enum, marks);
    if (!node || !tokens_.Expect(Token::OpenBrace, "'{'")) return;
    while (!tokens_.Is(Token::CloseBrace) && !tokens_.Stopped()) {
      Node* value = Named(*node, Form::Declare, kIsConstant);
      if (value && tokens_.Accept(Token::Assign)) value->Append(expressions_.Expression());
      if (value && tokens_.IsLost()) value->marks |= kIsMalformed;
      if (!tokens_.Accept(Token::Comma)) break;
    }
    tokens_.Expect(Token::CloseBrace, "',' or '}'");
  }

  // `instance a, b(Parent)`, `instance Parent a`, or for an override only the name.
  void Initialiser(Node& parent, Form form, int marks) {
    Node* node = Named(parent, form, marks);
    if (node && !(marks & kIsOverride)) node = ParentOf(parent, form, marks);
    if (tokens_.IsLost() || tokens_.Stopped()) {
      for (Node& declared : Children(parent)) declared.marks |= kIsMalformed;
    } else if (form == Form::Instance && !(marks & kIsOverride) && !tokens_.Is(Token::OpenBrace)) {
      tokens_.ExpectSemicolon();
    } else {
      if (parent.first != parent.last) tokens_.Error(tokens_.Where(), "a list of instances takes no body");
      if ((marks & kIsOverride) && tokens_.Is(Token::OpenParen)) tokens_.Expected("'{' (an override names no parent)");
      Body(*node);
    }
  }

  // Gives the last of the names.
  Node* ParentOf(Node& names, Form form, int marks) {
    const bool hasBrackets = !tokens_.Is(Token::Name);
    while (hasBrackets && form == Form::Instance && !tokens_.Stopped() && tokens_.Accept(Token::Comma))
      Named(names, form, marks);
    if (hasBrackets) tokens_.Expect(Token::OpenParen, "'('");
    Node& parent = expressions_.types.Name("the name of a class or prototype");
    if (hasBrackets) {
      tokens_.Expect(Token::CloseParen, "')'");
    } else {
      // Without brackets the parent comes first.
      std::swap(parent.text, names.first->text);
      std::swap(parent.position, names.first->position);
    }
    for (Node& name : Children(names)) name.Append(tokens_.nodes->New(parent));
    return names.last;
  }

  TokenStream tokens_;
  ExpressionParser expressions_;
  VariableParser variables_;
  Pool<Node> bodyNodes_;
  bool hasSkipped_ = false;
};

}  // namespace scriptengine::detail::daedalus::edition2
