// Reads a file with the compiler's lexer up to a cursor, and counts its brackets.
#include "daedalus_cursor.h"

#include <algorithm>
#include <vector>

namespace lsp {
namespace {

using namespace scriptengine::detail;
using daedalus::Lexer;
using daedalus::Token;

bool StartsDeclaration(const Lexer& lexer) {
  Lexer ahead = lexer;
  ahead.Advance();
  if (!lexer.StartsLine() || (ahead.Kind() != Token::Name && ahead.Kind() != Token::Var)) return false;
  const auto words = {"FUNC", "TASK", "CLASS", "ENUM", "INSTANCE", "PROTOTYPE", "EXTERN", "PRIVATE", "OVERRIDE"};
  return std::any_of(words.begin(), words.end(),
                     [&](const char* word) { return daedalus::IsWord(lexer.Spelling(), word); }) &&
         !StartsWith(lexer.Spelling(), "Task");
}

// The text holds only blanks and comments.
bool EndsInComment(std::string_view gap) {
  for (std::size_t start = 0; (start = gap.find('/')) != gap.npos;) {
    const std::size_t end = gap.substr(start, 2) == "//" ? gap.find_first_of("\r\n", start) : gap.find("*/", start + 2);
    if (end == gap.npos) return true;
    gap.remove_prefix(end + (gap[end] == '*' ? 2 : 1));
  }
  return false;
}

// Where the bracket opens that the text ends by closing.
std::size_t StartOfBrackets(std::string_view text) {
  int depth = 0;
  for (std::size_t at = text.size(); at-- > 0;) {
    depth += (text[at] == ')' || text[at] == ']') - (text[at] == '(' || text[at] == '[');
    if (depth == 0) return at;
  }
  return 0;
}

}  // namespace

DaedalusCursor::DaedalusCursor(const SourceFile& file, Position position, daedalus::Edition edition)
    : statement(file.start), file_(file), position_(position) {
  Lexer lexer(file, file.start, edition);
  ReadUpToCursor(lexer);
  FindEndOfBody(lexer);
  FindWord(lexer.IsEdition2());
}

void DaedalusCursor::ReadUpToCursor(Lexer& lexer) {
  std::vector<OpenCall> brackets;
  std::vector<bool> opensCases;  // For each brace of the body.
  std::string_view keyword;      // `class`, `enum` or `switch`, until its brace comes.
  Position name = 0;
  for (; lexer.Kind() != Token::End && lexer.Where() < position_; lexer.Advance()) {
    const Token token = lexer.Kind();
    const std::string_view before = lexer.Spelling().substr(0, position_ - lexer.Where());
    if (token == Token::Text || token == Token::Interpolation || token == Token::Bad) {
      const bool isInHole = StartsWith(before, "$") && before.rfind('{') + 1 > before.rfind('}') + 1;
      isInComment = (before.size() < lexer.Spelling().size() ||
                     (token == Token::Bad && before.size() == position_ - lexer.Where())) &&
                    !isInHole;
    }
    if (StartsDeclaration(lexer)) opensCases.clear();
    if (token == Token::Switch || daedalus::IsWord(before, "CLASS") || before == "enum") keyword = before;
    if (token == Token::OpenParen || token == Token::OpenBracket)
      brackets.push_back({token == Token::OpenParen ? name : 0, 0});
    if ((token == Token::CloseParen || token == Token::CloseBracket) && !brackets.empty()) brackets.pop_back();
    if (token == Token::Comma && !brackets.empty()) ++brackets.back().argument;
    if (token == Token::OpenBrace && (keyword.empty() || !opensCases.empty())) {
      if (opensCases.empty()) body = lexer.Where();
      opensCases.push_back(keyword == "switch");
    }
    if (token == Token::CloseBrace && !opensCases.empty()) opensCases.pop_back();
    if (token == Token::OpenBrace || token == Token::CloseBrace || token == Token::Semicolon) {
      statement = lexer.Where() + 1;
      brackets.clear();
      keyword = {};
    }
    name = token == Token::Name ? lexer.Where() : 0;
  }
  if (const Position gap = lexer.AfterPrevious(); gap < position_)
    isInComment = EndsInComment(file_.text.substr(gap - file_.start, position_ - gap));
  const auto named =
      std::find_if(brackets.rbegin(), brackets.rend(), [](const OpenCall& open) { return open.name != 0; });
  if (named != brackets.rend()) call = *named;
  openBraces_ = opensCases.size();
  isBetweenCases_ = !opensCases.empty() && opensCases.back();
  if (opensCases.empty()) body = 0;
}

void DaedalusCursor::FindEndOfBody(Lexer& lexer) {
  for (std::size_t open = openBraces_; open > 0 && lexer.Kind() != Token::End && !StartsDeclaration(lexer);
       lexer.Advance()) {
    if (lexer.Kind() == Token::OpenBrace) ++open;
    if (lexer.Kind() == Token::CloseBrace) --open;
  }
  endOfBody_ = std::max(position_, lexer.AfterPrevious());
}

// This goes by the characters, so that it also works in a hole of `$"..."`.
void DaedalusCursor::FindWord(bool isEdition2) {
  const std::string_view text = file_.text;
  const auto isLetter = [&](char character) {
    return daedalus::kNameBytes[static_cast<unsigned char>(character)] && !(isEdition2 && character == '^');
  };
  const auto startOfName = [&](std::size_t end) {
    while (end > 0 && isLetter(text[end - 1])) --end;
    return end;
  };
  const std::size_t first = statement - file_.start;
  const auto dotBefore = [&](std::size_t start) {
    const std::size_t dot = start == 0 ? text.npos : text.find_last_not_of(" \t\r\n", start - 1);
    return dot != text.npos && dot > first && text[dot] == '.' && text[dot - 1] != '.' ? dot : text.npos;
  };
  std::size_t end = position_ - file_.start;
  const std::size_t start = startOfName(end);
  while (end < text.size() && isLetter(text[end])) ++end;
  word = text.substr(start, end - start);
  const std::size_t lastDot = dotBefore(start);
  followsDot = lastDot != text.npos;
  std::size_t from = lastDot;
  for (std::size_t dot = lastDot; dot != text.npos; dot = dotBefore(from)) {
    from = std::max(first, text.find_last_not_of(" \t\r\n", dot - 1) + 1);
    while (from > first && (text[from - 1] == ')' || text[from - 1] == ']'))
      from = first + StartOfBrackets(text.substr(first, from - first));
    const bool isString = from > first + 1 && text[from - 1] == '"';
    from = std::max(first, isString ? std::min(from, text.rfind('"', from - 2)) : startOfName(from));
  }
  if (followsDot) receiver = Trimmed(text.substr(from, lastDot - from));
}

std::string DaedalusCursor::WithBodyEndingIn(std::string_view name) const {
  const std::string last = Join(receiver, followsDot ? "." : "", name, ";");
  return Join(file_.text.substr(0, statement - file_.start), isBetweenCases_ ? Join("case 0 {", last, "}") : last,
              std::string(openBraces_, '}'), file_.text.substr(endOfBody_ - file_.start));
}

}  // namespace lsp
