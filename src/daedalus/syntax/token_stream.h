// The tokens of one file as the parsers consume them, and what the parsers share about syntax errors.
//
// After an error the stream is "lost": it accepts no token and reports nothing more. So every parsing function runs to
// its end without checks of its own, and one mistake gives one message. The parser of statements or declarations then
// skips to a safe place, and calls Recover. Only a tree that was parsed without an error may be used.
#pragma once

#include <string>
#include <string_view>
#include <utility>

#include "daedalus/syntax/edition2/habits.h"
#include "daedalus/syntax/leniency.h"
#include "daedalus/syntax/lexer.h"
#include "daedalus/syntax/resource_watch.h"
#include "daedalus/syntax/tree.h"
#include "support/compile_log.h"
#include "support/pool.h"

namespace scriptengine::detail::daedalus {

// A parser looks up no name. But some text is a name only if the program has declared it, such as `2e` in `2e+6`, or
// the keyword `break`. About those it asks this.
class DeclaredNames {
 public:
  // Whether a declaration of that name is seen from the body that is being read.
  virtual bool IsDeclared(std::string_view name, Position position) const = 0;
  virtual bool IsTypeName(std::string_view name) const = 0;

 protected:
  ~DeclaredNames() = default;
};

// What parsing needs besides the text.
struct ParseContext {
  Pool<Node>& nodes;
  ResourceWatch& resources;
  const DeclaredNames& names;
  const Options& options;
  CompileLog* log;  // Null when text is read again, and so is known to be well formed.
};

// What a message adds for something that only edition 2 has.
constexpr const char* kAddEditionLine = " (this needs 'edition 2;' as the first line of the file)";

// A name and its place.
struct Word {
  std::string_view text;
  Position position = kNowhere;
};

class TokenStream {
 public:
  TokenStream(const SourceFile& file, Position from, const ParseContext& shared, Edition edition = Edition::Classic)
      : lexer(file, from, edition), context(shared), leniency(shared.options, shared.log), nodes(&shared.nodes) {}

  // Looking at the current token.

  bool Is(Token token) const { return lexer.Kind() == token; }
  // For a word that is special only in some places. `word` is in capitals.
  bool IsName(std::string_view word) const { return Is(Token::Name) && IsWord(lexer.Spelling(), word); }
  // The same in edition 2, where the case matters.
  bool IsSpelt(std::string_view spelling) const { return lexer.Spelling() == spelling; }
  Position Where() const { return lexer.Where(); }

  Token Peek() const {
    Lexer ahead = lexer;
    ahead.Advance();
    return ahead.Kind();
  }

  // For where a name is declared or follows a dot. No keyword can stand there, so a soft one is that name.
  bool AtSoftKeywordAsName() const {
    if (!IsSoftKeyword(lexer.Kind())) return false;
    const Token next = Peek();
    return next != Token::Name && next != Token::End;
  }

  // No statement starts with two names, so this finds the next declaration even where a brace is missing.
  bool AtDeclaration() const {
    if (!Is(Token::Name)) return false;
    const bool keyword =
        IsName("FUNC") || IsName("INSTANCE") || IsName("PROTOTYPE") || IsName("CLASS") || IsName("EXTERN");
    return keyword && Peek() == Token::Name;
  }

  // Consuming it.

  bool Accept(Token token) {
    if (!Is(token) || lost_) return false;
    lexer.Advance();
    return true;
  }

  bool AcceptName(std::string_view word) { return IsName(word) && Accept(Token::Name); }

  // `what` words the token for the message.
  bool Expect(Token token, const char* what) {
    if (Accept(token)) return true;
    Expected(what);
    return false;
  }

  Word ExpectName(const char* what) {
    const Word word = {lexer.Spelling(), Where()};
    Expect(Token::Name, what);
    return word;
  }

  // If only the semicolon at the end of a line is missing, parsing goes on as if it were there.
  void ExpectSemicolon() {
    if (lost_ || Accept(Token::Semicolon)) return;
    if (Is(Token::Bad) || (!Is(Token::CloseBrace) && !lexer.StartsLine())) return Expected("';'");
    Error(lexer.AfterPrevious(), "expected ';'");
  }

  // Making nodes.

  // A node that starts at the current token.
  Node& NewNode(Form form) {
    Node& node = nodes->New(form);
    node.position = Where();
    return node;
  }

  // A node that starts as its first child does.
  Node& NodeAround(Form form, Node& firstChild) {
    Node& node = NewNode(form);
    node.position = firstChild.position;
    node.text = firstChild.text;
    node.Append(firstChild);
    return node;
  }

  // Ends the node with the token that was consumed last.
  Node& Finish(Node& node) const {
    node.end = lexer.AfterPrevious();
    return node;
  }

  // A node for the current token, which it consumes.
  Node& TakeNode(Form form) {
    Node& node = NewNode(form);
    node.text = lexer.Spelling();
    lexer.Advance();
    return Finish(node);
  }

  // Counts one more level of brackets or blocks. If that is allowed, the caller must Ascend afterwards.
  bool Descend() {
    if (nesting_ >= context.options.limits.nesting || context.resources.IsExhausted()) {
      TooDeep();
      return false;
    }
    ++nesting_;
    return true;
  }
  void Ascend() { --nesting_; }

  // Errors.

  bool IsLost() const { return lost_; }
  void Lose() { lost_ = true; }
  void Recover() { lost_ = false; }
  int ErrorCount() const { return errorCount_; }
  Position FirstError() const { return firstError_; }
  // Whether an error has swallowed the rest of the file.
  bool IsAbandoned() const { return abandoned_; }
  // Whether the whole compile has been given up.
  bool Stopped() const { return context.log ? context.log->Stopped() : context.resources.IsExhausted(); }

  // For an error after which the parser still knows where it is.
  SCRIPTENGINE_COLD void Error(Position position, std::string message) {
    if (errorCount_++ == 0) firstError_ = position;
    if (context.log)
      context.log->Error(position, advise ? std::move(message) + advise(*this, position) : std::move(message));
  }

  // For an error after which it does not.
  SCRIPTENGINE_COLD void Refuse(Position position, std::string message) {
    if (!std::exchange(lost_, true) && !abandoned_) Error(position, std::move(message));
  }

  // Reports that the current token does not fit. Where a common mistake explains that, it names the mistake instead.
  SCRIPTENGINE_COLD void Expected(const char* what) {
    if (std::exchange(lost_, true) || abandoned_) return;
    if (std::string habit = lexer.IsEdition2() ? edition2::HabitAt(lexer) : ""; !habit.empty()) {
      Error(Where(), std::move(habit));
    } else if (latestString.text.find_first_of("\r\n") != std::string_view::npos) {
      // From an unclosed string on, text and code have changed places.
      Error(latestString.position, "this string runs on into the next line; is its closing '\"' missing?");
      lexer.SkipRest();
    } else if (inFor) {
      Error(Where(), "Daedalus has no 'for' loop; use 'while'");
    } else if (!lexer.IsEdition2() && (lexer.Follows("++") || lexer.Follows("--"))) {
      Error(lexer.AfterPrevious() - 2, kNoIncrement);
    } else if (Is(Token::Bad)) {
      Error(Where(), lexer.Problem());
    } else {
      Error(Where(),
            Join("expected ", what, ", but found ", Is(Token::End) ? "the end of the file" : Quote(lexer.Spelling())));
    }
    abandoned_ = Is(Token::End) || (Is(Token::Bad) && Peek() == Token::End);
  }

  Lexer lexer;
  const ParseContext context;
  const Leniency leniency;
  Pool<Node>* nodes;  // Where new ones go.
  // If set, it gives what to add to the message for an error at that place.
  std::string (*advise)(const TokenStream& tokens, Position position) = nullptr;

  // The parsers leave these clues, which explain an error or show how far to skip after it.
  Position declaration = kNowhere;  // Where the current one starts.
  Word latestString;                // In the current statement or declaration.
  bool inFor = false;               // The statement starts with `for`, as a loop does in C.
  bool inValueList = false;         // Between the braces of a constant array.

 private:
  SCRIPTENGINE_COLD void TooDeep() {
    ++errorCount_;
    lost_ = true;
    if (!context.log) return;
    if (context.resources.IsExhausted()) return context.log->Error(Where(), context.resources.Refusal());
    context.log->Error(Where(), Join("this nests too deeply (limits.nesting is ", context.options.limits.nesting, ")"),
                       ErrorKind::Limit);
  }

  int nesting_ = 0;
  int errorCount_ = 0;
  Position firstError_ = kNowhere;
  bool lost_ = false;
  bool abandoned_ = false;
};

}  // namespace scriptengine::detail::daedalus
