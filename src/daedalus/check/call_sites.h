// Finds the calls of one function, for Module::CallsOf. No tree is kept after a compile, so each body is read again.
#pragma once

#include <algorithm>
#include <string_view>

#include "daedalus/check/checker.h"
#include "support/optional.h"
#include "support/ranges.h"
#include "support/vector.h"

namespace scriptengine::detail::daedalus {

// Finds the `//` comment that ends a line. It reads tokens, since a string or a block comment may hold two slashes too.
class LineComments {
 public:
  explicit LineComments(const Unit& unit) : sources_(unit.sources), symbols_(unit.symbols) {}

  // Of the line on which the call starts or, if that has none, of the line on which it ends. `text` is the outermost
  // `$"..."` around the call, or null. That lies on one line, and the lexer cannot start inside it.
  std::string_view OfCall(const Node& call, const Node* text) {
    if (text) return OfLineFrom(text->position);
    const std::string_view first = OfLineFrom(call.position);
    return first.empty() ? OfLineFrom(call.last->end - 1) : first;
  }

 private:
  static constexpr const char* kLineEnds = "\r\n";

  Lexer LexerAt(Position position) const {
    return {sources_.FileAt(position), position, symbols_.FileAt(position) ? Edition::Second : Edition::Classic};
  }

  // The latest answer is kept, so that a line with many calls is read only once.
  std::string_view OfLineFrom(Position token) {
    if (token >= lineFrom_ && token < lineEnd_) return comment_;
    const SourceFile& file = sources_.FileAt(token);
    const std::string_view rest = file.text.substr(token - file.start);
    const std::string_view line = rest.substr(0, rest.find_first_of(kLineEnds));
    lineFrom_ = token;
    lineEnd_ = token + Count(line);
    Lexer lexer = LexerAt(token);
    while (lexer.Where() < lineEnd_) lexer.Advance();
    comment_ = CommentIn(line.substr(std::min<std::size_t>(lexer.AfterPrevious() - token, line.size())));
    return comment_;
  }

  // The text holds only blanks and comments.
  static std::string_view CommentIn(std::string_view text) {
    for (text = Trimmed(text); StartsWith(text, "/*");) {
      const std::size_t close = text.find("*/", 2);
      text = close == text.npos ? std::string_view() : Trimmed(text.substr(close + 2));
    }
    return text.empty() ? text : Trimmed(text.substr(2));
  }

  const Sources& sources_;
  const SymbolTable& symbols_;
  Position lineFrom_ = kNowhere;
  Position lineEnd_ = kNowhere;
  std::string_view comment_;
};

// The value of an argument that is the same in every call.
inline Optional<Slot> FixedValueOf(Unit& unit, const Node& argument) {
  UncountedVector<const Symbol*> constants;
  const Optional<Slot> value = unit.symbols.FileAt(argument.position)
                                   ? edition2::ConstantFolder(unit, nullptr, &constants).Fold(argument)
                                   : ConstantFolder(unit, nullptr, &constants).Fold(argument);
  const bool varies = AnyOf(constants, [](const Symbol* constant) { return constant->changes || constant->standsIn; });
  return varies ? std::nullopt : value;
}

template <class Visit>
void ForEachCallIn(const Node& node, const Node* text, const Visit& visit) {
  if (IsCall(node) && node.symbol) visit(node, text);
  if (!text && node.form == Form::Interpolation) text = &node;
  for (const Node& inner : Children(node)) ForEachCallIn(inner, text, visit);
}

// Gives `visit` each checked call of a function with that name, in the order of the source, with the body and any
// `$"..."` that hold it. It stops, with a failure pending, if there is too little memory or native stack.
template <class Visit>
void ForEachCallOf(Unit& unit, std::string_view name, const Visit& visit) {
  const DefaultFloatModes floatModes;  // Numbers are read and folded as they are in a compile.
  CheckContext context(unit, nullptr, nullptr);
  Checker checker(context);
  for (Symbol* owner : unit.symbols.bodies) {
    const Node* block = checker.Check(*owner);
    if (!block) return unit.runtime.Fail(context.resources.Refusal());
    ForEachCallIn(*block, nullptr, [&](const Node& call, const Node* text) {
      // A declared function is asked for by its own spelling, and a registered one in any.
      const bool isDeclared = call.symbol->number != 0;
      if (isDeclared ? call.symbol->Name() == name : EqualIgnoringCase(call.symbol->Name(), name))
        visit(*owner, call, text);
    });
  }
}

}  // namespace scriptengine::detail::daedalus
