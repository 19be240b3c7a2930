// The first reading of a classic file. It checks the syntax of everything, and hands each declaration to a listener.
// The trees of the bodies are dropped, since their names can be looked up only when all files have been read.
#pragma once

#include "daedalus/syntax/edition_line.h"
#include "daedalus/syntax/statement_parser.h"

namespace scriptengine::detail::daedalus {

class FileParser {
 public:
  // The context must have a log.
  FileParser(const SourceFile& file, Position from, const ParseContext& context, DeclarationListener& listener)
      : tokens_(file, from, context),
        expressions_(tokens_),
        variables_(tokens_, expressions_, listener),
        listener_(listener) {
    tokens_.advise = &AdviseEdition2;
  }

  void File() {
    while (!tokens_.Is(Token::End) && !tokens_.Stopped()) {
      if (tokens_.Accept(Token::Semicolon)) continue;
      tokens_.context.nodes.Reset();
      tokens_.latestString = {};
      tokens_.declaration = tokens_.Where();
      Declaration();
      listener_.OnEnd();
      if (tokens_.IsLost()) SkipDeclaration();
    }
    if (tokens_.IsAbandoned()) listener_.OnSkippedText();
  }

 private:
  using Where = VariableParser::Where;

  bool AtVariables() const { return tokens_.Is(Token::Var) || tokens_.Is(Token::Const); }

  void Declaration() {
    const bool isExtern = tokens_.AcceptName("EXTERN");
    if (AtVariables()) return variables_.List(isExtern ? Where::ExternInFile : Where::File);
    if (tokens_.AcceptName("FUNC")) return Function(isExtern);
    if (isExtern) return tokens_.Expected("'var', 'const' or 'func'");
    if (tokens_.AcceptName("CLASS")) return Class();
    if (tokens_.AcceptName("PROTOTYPE")) return Initialiser(true);
    if (tokens_.AcceptName("INSTANCE")) return Initialiser(false);
    tokens_.Expected("a declaration, which starts with var, const, func, class, prototype or instance");
  }

  // Stops at the next thing that can only start a declaration, or at a `var` that starts a line outside all braces.
  SCRIPTENGINE_COLD void SkipDeclaration() {
    listener_.OnSkippedText();
    tokens_.Recover();
    tokens_.inValueList = false;
    bool atType = false;  // In `var func f`, the word `func` starts no declaration.
    for (int depth = 0; !tokens_.Is(Token::End); tokens_.lexer.Advance()) {
      const bool startsGlobal = depth <= 0 && tokens_.lexer.StartsLine() && !inParameters_;
      if (AtVariables() ? startsGlobal : !atType && tokens_.AtDeclaration()) break;
      atType = AtVariables();
      depth += tokens_.Is(Token::OpenBrace) - tokens_.Is(Token::CloseBrace);
      if (tokens_.Is(Token::OpenBrace)) inParameters_ = false;
    }
    inParameters_ = false;
  }

  void Function(bool isExtern) {
    FunctionDeclaration function;
    function.isExtern = isExtern;
    function.result = ExpectType(tokens_);
    function.name = ExpectNameToDeclare(tokens_);
    if (tokens_.IsLost()) return;
    listener_.OnFunction(function);
    inParameters_ = true;
    const bool hasParameters = tokens_.Expect(Token::OpenParen, "'('") && tokens_.Is(Token::Var);
    if (hasParameters) variables_.List(Where::File);
    const bool isClosed = tokens_.Expect(Token::CloseParen, hasParameters ? "',' or ')'" : "'var' or ')'");
    listener_.OnParametersEnd(isClosed);
    inParameters_ = !isClosed;
    if (isClosed && !isExtern) Body();
  }

  void Body() {
    const int errors = tokens_.ErrorCount();
    const Position brace = StatementParser(tokens_, expressions_, &variables_).Block().position;
    if (tokens_.ErrorCount() == errors && !tokens_.IsAbandoned()) listener_.OnBody(brace);
  }

  void Class() {
    ClassDeclaration declaration;
    declaration.name = tokens_.ExpectName("a name");
    if (tokens_.Accept(Token::OpenParen)) {
      declaration.base = tokens_.ExpectName("the name of a class");
      tokens_.Expect(Token::CloseParen, "')'");
    }
    if (tokens_.IsLost()) return;
    listener_.OnClass(declaration);
    if (tokens_.Expect(Token::OpenBrace, "'{'")) Members();
  }

  void Members() {
    while (!tokens_.Accept(Token::CloseBrace) && !tokens_.Stopped()) {
      if (tokens_.Is(Token::End) || tokens_.AtDeclaration()) return tokens_.Expected("'}'");
      if (AtVariables()) {
        variables_.List(Where::Class);
      } else {
        tokens_.Expected("'var' or '}'");
      }
      tokens_.ExpectSemicolon();
      if (!tokens_.IsLost()) continue;
      listener_.OnSkippedText();
      StatementParser(tokens_, expressions_, &variables_).SkipStatement();
    }
  }

  // `instance a, b(Parent)`, or with the brackets left out `instance a Parent`.
  void Initialiser(bool isPrototype) {
    InitialiserDeclaration initialiser = {isPrototype, Vector<Word>(tokens_.context.nodes.GetMemory())};
    initialiser.names.push_back(ExpectNameToDeclare(tokens_));
    initialiser.isEitherOrder = tokens_.Is(Token::Name) && !tokens_.IsLost();
    if (initialiser.isEitherOrder) {
      initialiser.parent = tokens_.ExpectName("a name");
    } else {
      while (!isPrototype && !tokens_.Stopped() && tokens_.Accept(Token::Comma)) {
        initialiser.names.push_back(ExpectNameToDeclare(tokens_));
      }
      tokens_.Expect(Token::OpenParen, "'('");
      initialiser.parent = tokens_.ExpectName("the name of a class or prototype");
      tokens_.Expect(Token::CloseParen, "')'");
    }
    if (tokens_.IsLost()) return;
    listener_.OnInitialiser(initialiser);
    if (tokens_.Stopped() || (!isPrototype && !tokens_.Is(Token::OpenBrace))) return;
    if (initialiser.names.size() > 1) tokens_.Error(tokens_.Where(), "a list of instances takes no body");
    Body();
  }

  TokenStream tokens_;
  ExpressionParser expressions_;
  VariableParser variables_;
  DeclarationListener& listener_;
  bool inParameters_ = false;
};

}  // namespace scriptengine::detail::daedalus
