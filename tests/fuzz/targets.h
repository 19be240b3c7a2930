// The fuzz targets. Each takes any bytes, and gives what the engine did wrong with them, or nothing.
#pragma once

#include <string>
#include <string_view>

namespace fuzz {

// A sequence script. After a line of "%%" comes the text of any file that it compiles, and of its reload.
std::string Sequence(std::string_view input);
// A Daedalus program. After a line of "%%" comes the text of its reload.
std::string Daedalus(std::string_view input);
// A .src list. After each line of "%%" come the path and the text of a file.
std::string SourceList(std::string_view input);
// A saved game of tests/saves/world.d. Its mark, version, length and checksum are mended first.
std::string SavedGame(std::string_view input);
// The signature of RegisterAddress.
std::string Signature(std::string_view input);
// Operations of Stack, a byte for each and for each operand.
std::string StackOperations(std::string_view input);

struct Target {
  std::string_view name;
  std::string (*check)(std::string_view input);
};

inline constexpr Target kTargets[] = {{"sequence", Sequence}, {"daedalus", Daedalus},   {"list", SourceList},
                                      {"save", SavedGame},    {"signature", Signature}, {"stack", StackOperations}};

}  // namespace fuzz
