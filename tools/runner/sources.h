// How the runner's commands find a file's language and text.
#pragma once

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <iostream>
#include <iterator>
#include <string>

#include "ScriptEngine.h"

namespace runner {

inline bool IsDaedalus(const std::string& file) {
  std::string extension = std::filesystem::path(file).extension().string();
  std::transform(extension.begin(), extension.end(), extension.begin(),
                 [](unsigned char letter) { return static_cast<char>(std::tolower(letter)); });
  return extension == ".d" || extension == ".src";
}

inline scriptengine::Result<scriptengine::Script> CompileSequence(scriptengine::Engine& engine,
                                                                  const std::string& file) {
  if (file != "-") return engine.CompileFile(file);
  return engine.Compile(std::string(std::istreambuf_iterator<char>(std::cin), {}), "<stdin>");
}

}  // namespace runner
