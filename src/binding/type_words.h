// The words for types that scripts and signatures in text share.
#pragma once

#include <cstdint>
#include <string_view>

#include "binding/describe.h"
#include "support/text.h"

namespace scriptengine::detail {

struct TypeWord {
  char word[12];  // A pointer would give each host a relocation for every row.
  const Type* type;
};

inline constexpr TypeWord kTypeWords[] = {
    {"bool", TypeOf<bool>()},
    {"char", TypeOf<char>()},
    {"uchar", TypeOf<unsigned char>()},
    {"short", TypeOf<short>()},
    {"ushort", TypeOf<unsigned short>()},
    {"int", TypeOf<int>()},
    {"uint", TypeOf<unsigned>()},
    {"long", TypeOf<long>()},
    {"ulong", TypeOf<unsigned long>()},
    {"int8", TypeOf<std::int8_t>()},
    {"uint8", TypeOf<std::uint8_t>()},
    {"int16", TypeOf<std::int16_t>()},
    {"uint16", TypeOf<std::uint16_t>()},
    {"int32", TypeOf<std::int32_t>()},
    {"uint32", TypeOf<std::uint32_t>()},
    {"int64", TypeOf<std::int64_t>()},
    {"uint64", TypeOf<std::uint64_t>()},
    {"size_t", TypeOf<std::size_t>()},
    {"float", TypeOf<float>()},
    {"double", TypeOf<double>()},
    {"pointer", TypeOf<void*>()},
};

constexpr bool IsWordCharacter(char character) {
  const char upper = AsciiUpper(character);
  return (upper >= 'A' && upper <= 'Z') || IsDigit(upper) || upper == '_' || static_cast<unsigned char>(upper) > 127;
}

// Null if it is no such word.
inline const Type* TypeOfWord(std::string_view word) {
  for (const TypeWord& known : kTypeWords) {
    if (known.word == word) return known.type;
  }
  return nullptr;
}

}  // namespace scriptengine::detail
