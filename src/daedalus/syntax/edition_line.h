// Reads the `edition 2;` that a file may start with, and tells the author of a classic file when that is what it lacks.
#pragma once

#include <string>

#include "daedalus/syntax/edition2/file_parser.h"
#include "support/optional.h"

namespace scriptengine::detail::daedalus {

struct EditionLine {
  Edition edition;
  Position rest;  // Where the declarations start.
};

// Empty, after an error, if the file is of no edition that this engine knows.
inline Optional<EditionLine> ReadEditionLine(const SourceFile& file, const ParseContext& context) {
  TokenStream tokens(file, file.start, context);
  if (!tokens.AcceptName("EDITION")) return EditionLine{Edition::Classic, file.start};
  const Slot number = tokens.Is(Token::Integer) ? tokens.lexer.Bits() : 0;
  if (number != 1 && number != 2) {
    tokens.Error(tokens.Where(), Join("this engine knows 'edition 1;' and 'edition 2;', but not the edition ",
                                      Quote(tokens.lexer.Spelling())));
    return {};
  }
  tokens.lexer.Advance();
  if (!tokens.Accept(Token::Semicolon)) tokens.Error(tokens.lexer.AfterPrevious(), "expected ';'");
  return EditionLine{static_cast<Edition>(number), tokens.lexer.AfterPrevious()};
}

// For a syntax error in a classic file. It reads the declaration again as edition 2, which must get past that line.
SCRIPTENGINE_COLD inline std::string AdviseEdition2(const TokenStream& tokens, Position error) {
  const ParseContext& context = tokens.context;
  const SourceFile& file = tokens.lexer.File();
  if (IsWord(Lexer(file, tokens.declaration).Spelling(), "EDITION"))
    return " (the line 'edition 2;' must be the first thing in its file)";
  Pool<Node> nodes(context.nodes.GetMemory());
  edition2::FileParser parser(file, tokens.declaration,
                              {nodes, context.resources, context.names, context.options, nullptr});
  parser.Next();
  const std::size_t lineEnd = file.text.find_first_of("\r\n", error - file.start);
  const bool passes =
      parser.FirstError() == kNowhere || (lineEnd != file.text.npos && parser.FirstError() - file.start > lineEnd);
  return passes ? kAddEditionLine : "";
}

}  // namespace scriptengine::detail::daedalus
