// An engine with tight limits that writes down all that a program does, so that the two back ends can be compared.
#pragma once

#include <cmath>
#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <utility>

#include "ScriptEngine.h"

namespace fuzz {

struct Record {
  std::string seen;           // All that was printed and reported.
  bool comparable = true;     // False once memory or native stack has run out, which the back ends use differently.
  std::size_t heldBytes = 0;  // Of the allocator's.
};

class Session : public scriptengine::Engine {
 public:
  // Unless the options have a file loader, every file is missing.
  Session(Record& record, scriptengine::Options options);

  void Note(std::string_view text) { record_.seen.append(text).push_back('\n'); }
  // The sign of a NaN is the processor's choice.
  void NoteNumber(double number) { Note(std::isnan(number) ? "nan" : std::to_string(number)); }

 private:
  Record& record_;
};

// Plays on a new session of each back end. Gives both records if they differ, or says that memory was not returned.
std::string CompareBackEnds(scriptengine::Options options, const std::function<void(Session&)>& play);

// What stands before the first line of "%%", and what follows it.
inline std::pair<std::string_view, std::string_view> SplitParts(std::string_view input) {
  const std::size_t split = input.find("\n%%\n");
  return {input.substr(0, split), split == std::string_view::npos ? "" : input.substr(split + 4)};
}

inline bool Mentions(std::string_view text, std::string_view word) { return text.find(word) != std::string_view::npos; }

}  // namespace fuzz
