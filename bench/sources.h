// The text of the workloads, in each contender's language.
#pragma once

#include <string>
#include <vector>

namespace bench {

enum class Language { Ours, Lua };

// The arguments of the call at one place in a sequence.
constexpr int WholeArgument(int place) { return place % 100; }
constexpr float RealArgument(int place) { return static_cast<float>(place % 8) * 0.25F; }

// Puts a number in place of each '@'.
std::string Numbered(const std::string& pattern, int number);

// That many copies of a pattern, numbered from 0.
std::string Repeated(const std::string& pattern, int count);

// Calls of Move, Hurt (on `hero`) and Turn in rotation, one a line.
std::string SequenceSource(int calls);

// The names that a new engine registers.
const std::vector<std::string>& RegisteredNames();

// A file under programs/.
std::string ReadProgram(const std::string& file);

// The files of a game with that many characters. Its function `Check` takes a number and gives one.
std::vector<std::string> GameSources(Language language, int characters);

std::string Joined(const std::vector<std::string>& texts);

// A temporary folder of that many sequence scripts. Each calls the host, and names the next one in a ring.
class ScriptFolder {
 public:
  explicit ScriptFolder(int files);
  ScriptFolder(const ScriptFolder&) = delete;
  ScriptFolder& operator=(const ScriptFolder&) = delete;
  ~ScriptFolder();

  const std::string& Path() const { return path_; }

 private:
  std::string path_;
};

}  // namespace bench
