// What the tokens of a Daedalus file say about the place of a cursor. It works on text that does not parse.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "analysis.h"
#include "daedalus/syntax/lexer.h"

namespace lsp {

class DaedalusCursor {
 public:
  DaedalusCursor(const scriptengine::detail::SourceFile& file, Position position,
                 scriptengine::detail::daedalus::Edition edition);

  // The text of the file with the rest of the body replaced by one statement: the receiver, if any, and then `name`.
  // Whatever is half typed there is gone, so the checker gets that far. Only inside a body.
  std::string WithBodyEndingIn(std::string_view name) const;

  std::string_view word;      // The name that the cursor is in or at the end of.
  bool followsDot = false;    // That name does.
  std::string_view receiver;  // The operand and suffixes before that dot.
  bool isInComment = false;   // Or in the text of a string.
  Position body = 0;          // The brace that opens the body which the cursor is in, or 0.
  Position statement = 0;     // Where the statement starts.
  std::optional<OpenCall> call;

 private:
  void ReadUpToCursor(scriptengine::detail::daedalus::Lexer& lexer);
  void FindEndOfBody(scriptengine::detail::daedalus::Lexer& lexer);
  void FindWord(bool isEdition2);

  const scriptengine::detail::SourceFile& file_;
  Position position_;
  std::size_t openBraces_ = 0;  // Of the body.
  bool isBetweenCases_ = false;
  Position endOfBody_ = 0;
};

}  // namespace lsp
