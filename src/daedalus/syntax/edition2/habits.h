// Recognises what people write out of habit from C++, C# and Lua, and says how edition 2 spells it. Each function gives
// nothing if it sees no such habit.
#pragma once

#include <string>
#include <string_view>

#include "daedalus/syntax/lexer.h"

namespace scriptengine::detail::daedalus::edition2 {

struct Habit {
  std::string_view written;  // Words, each with a blank on both sides.
  const char* advice;
};

template <std::size_t kCount>
SCRIPTENGINE_COLD std::string AdviceFor(const Habit (&habits)[kCount], std::string_view word) {
  const std::string wanted = Join(" ", word, " ");
  for (const Habit& habit : habits) {
    if (habit.written.find(wanted) != std::string_view::npos) return habit.advice;
  }
  return {};
}

// For a name that nothing declares.
SCRIPTENGINE_COLD inline std::string HabitBehindName(std::string_view name) {
  static constexpr Habit kHabits[] = {
      {" nullptr nil None undefined ", "write 'NULL'"},
      {" True TRUE ", "write 'true'"},
      {" False FALSE ", "write 'false'"},
      {" self ", "write 'this'"},
      {" base ", "write 'super'"},
      {" math Math Mathf std ", "the library has no prefix; write 'Sqrt(x)' or 'Max(a, b)'"},
      {" pairs ipairs ", "write 'for key, value in x { }'"},
      {" range ", "write 'for i in 0 .. n { }'"},
      {" len strlen sizeof ", "write 'x.Length'"},
      {" tostring to_string str ", "write 'string(x)' or $\"{x}\""},
      {" tonumber atoi stoi ", "write 'text.ToInt(0)' or 'text.ToFloat(0.0)'"},
      {" rand ", "write 'Random(low, high)'"},
      {" throw ", "write 'Error(\"why\")'"},
  };
  return AdviceFor(kHabits, name);
}

SCRIPTENGINE_COLD inline std::string HabitBehindType(std::string_view name) {
  static constexpr Habit kHabits[] = {
      {" list vector List array Array ", "write 'list<int>'"},
      {" map unordered_map Map Dictionary dict table ", "write 'map<string, int>'"},
      {" boolean Boolean ", "write 'bool'"},
      {" String str ", "write 'string'"},
      {" short char byte uint unsigned size_t int32_t uint32_t integer ", "write 'int'"},
      {" int64 int64_t uint64_t ulong ", "write 'long'"},
      {" number ", "write 'int' or 'float'"},
      {" auto ", "leave the type out, as in 'var n = 1;'"},
  };
  return AdviceFor(kHabits, name);
}

// For a member that a string, an array, a list or a map does not have.
SCRIPTENGINE_COLD inline std::string HabitBehindMember(TypeId owner, std::string_view name) {
  static constexpr Habit kHabits[] = {
      {" size Size length len count Count ", "write '.Length'"},
      {" empty isEmpty IsEmpty ", "write '.Length == 0'"},
  };
  static constexpr Habit kOfStrings[] = {
      {" substr substring Substring sub ", "write '.Slice(from, to)'"},
      {" IndexOf indexOf ", "write '.Find(part)'"},
      {" ToUpper ", "write '.Upper()'"},
      {" ToLower ", "write '.Lower()'"},
  };
  static constexpr Habit kOfLists[] = {
      {" push_back emplace_back push Push append Append ", "write '.Add(x)'"},
      {" pop_back ", "write '.Pop()'"},
      {" erase ", "write '.RemoveAt(i)'"},
      {" find Find ", "write '.IndexOf(x)'"},
      {" at front back ", "write '[i]'"},
  };
  static constexpr Habit kOfMaps[] = {
      {" ContainsKey has Has find ", "write '.Contains(key)'"},
      {" Add insert Insert emplace put set Set ", "write 'm[key] = value;'"},
      {" erase ", "write '.Remove(key)'"},
      {" TryGetValue at ", "write '.Get(key, fallback)'"},
      {" Values values ", "write 'for key, value in m { }'"},
  };
  std::string advice = AdviceFor(kHabits, name);
  if (!advice.empty() || owner == TypeId::Array) return advice;
  return owner == TypeId::String ? AdviceFor(kOfStrings, name)
         : owner == TypeId::List ? AdviceFor(kOfLists, name)
                                 : AdviceFor(kOfMaps, name);
}

// For a token that does not fit where it stands.
SCRIPTENGINE_COLD inline std::string HabitAt(const Lexer& lexer) {
  static constexpr Habit kHabits[] = {
      {" .. ", "'..' is a range, and only in a 'for'; to join strings, write 'a + b'"},
      {" ++ -- ", "'x++;' and 'x--;' are statements of their own, and give no value"},
      {" and ", "write '&&' for 'and'"},
      {" or ", "write '||' for 'or'"},
      {" then do end ", "a body stands in braces, as in 'if x > 0 { }'"},
      {" elseif elif ", "write 'else if'"},
      {" is instanceof ", "write 'x as Wolf != NULL'"},
  };
  const SourceFile& file = lexer.File();
  const std::string_view rest = file.text.substr(lexer.Where() - file.start);
  if (StartsWith(rest, "~=")) return "write '!=' for '~='";
  if (StartsWith(rest, "::")) return "write '.' for '::'";
  if (StartsWith(rest, ">") && lexer.Follows("-")) return "write '.' for '->'";
  if (StartsWith(rest, "=") && (lexer.Follows("==") || lexer.Follows("!=")))
    return "write '==' or '!=', with one '=' less";
  if (StartsWith(rest, "*") && lexer.Follows("*")) return "write 'Pow(a, b)' for '**'";
  const std::size_t end = lexer.AfterPrevious() - file.start;
  const bool followsNot =
      lexer.Follows("not") && (end == 3 || !kNameBytes[static_cast<unsigned char>(file.text[end - 4])]);
  if (followsNot && lexer.Where() > lexer.AfterPrevious()) return "write '!' for 'not'";
  return AdviceFor(kHabits, lexer.Spelling());
}

// For a word that starts a statement or a declaration, and has no place there.
SCRIPTENGINE_COLD inline std::string HabitBehindKeyword(std::string_view word) {
  static constexpr Habit kHabits[] = {
      {" local let auto ", "a variable is declared with 'var', as in 'var n = 1;'"},
      {" function def fn ", "a function is declared as 'func int Name(int n) { }'"},
      {" struct ", "write 'class' for 'struct'"},
      {" public protected static virtual ",
       "there is no such word; whatever is not 'private' is public, and every method can be overridden"},
      {" foreach ", "write 'for x in xs { }'"},
      {" elseif elif ", "write 'else if'"},
      {" do repeat until ", "the loops are 'while' and 'for'"},
      {" end ", "a body ends with '}'"},
      {" throw ", "write 'Error(\"why\");'"},
      {" delete ", "there is no 'delete'; an object goes when nothing refers to it"},
      {" import using require include ", "there are no imports; list the program's files in a .src file"},
      {" edition ", "'edition 2;' must be the first thing in its file"},
  };
  return AdviceFor(kHabits, word);
}

}  // namespace scriptengine::detail::daedalus::edition2
