// An engine with tight limits that writes down all that a program does, so that the two back ends can be compared.
#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>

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

 private:
  Record& record_;
};

// Plays on a new session of each back end. Gives both records if they differ, or says that memory was not returned.
std::string CompareBackEnds(scriptengine::Options options, const std::function<void(Session&)>& play);

inline bool Mentions(std::string_view text, std::string_view word) { return text.find(word) != std::string_view::npos; }

}  // namespace fuzz
