// What to write instead of another language's syntax. Almost any run of characters is a name here, so such syntax
// mostly turns up as an unknown name.
#pragma once

#include <string>
#include <string_view>

#include "support/text.h"

namespace scriptengine::detail::sequence {

inline constexpr const char* kAdviceOnOperators =
    "there are no operators: call Add, Subtract, Equal, Less and the like";

// For a buffer whose name ends in '='.
SCRIPTENGINE_COLD inline std::string AdviceOnAssignment(std::string_view name) {
  const std::string_view variable = name.substr(0, name.find_last_not_of("=:+-*/ \t") + 1);
  return Join("; to assign, write Set_p(", variable.empty() ? "variable" : Escaped(variable), ", value)");
}

// Null if the name looks like nothing of the kind.
SCRIPTENGINE_COLD inline const char* AdviceOnForeignSyntax(std::string_view name) {
  for (const char* quote : {"'", "\xE2\x80\x98", "\xE2\x80\x9C", "\xE2\x80\x9E", "\xC2\xAB"}) {
    if (StartsWith(name, quote)) return "text goes in plain double quotes";
  }
  for (const char* keyword : {"if", "else", "while", "for", "goto"}) {
    if (name == keyword) return "to branch or loop, use a <label> with Jump_p, JumpIfZero_p or JumpIfNotZero_p";
  }
  if (StartsWith(name, "/*") || StartsWith(name, "--")) return "a comment starts with '#'";
  if (StartsWith(name, "-")) return "only a number can have a sign; to negate anything else, write Subtract(0, value)";
  if (StartsWith(name, "&")) return "leave out the '&': a variable gives its address wherever a pointer is wanted";
  if (name.find(": ") != name.npos) return "a label is written <Name>";
  if (name.find(" = ") != name.npos) return "to keep a result, follow the call with SaveResult_p(variable)";
  return name.find_first_of("+*/%=!") != name.npos || name.find(" - ") != name.npos ? kAdviceOnOperators : nullptr;
}

}  // namespace scriptengine::detail::sequence
