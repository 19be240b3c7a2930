// scriptengine.json, which says what belongs together, and the reading of files in its encoding.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ScriptEngine.h"

namespace lsp {

constexpr const char* kProjectFile = "scriptengine.json";

// Its paths are absolute.
struct Project {
  std::string file;  // Empty for the defaults of a file that is in no project.
  std::string api;
  std::optional<std::vector<std::string>> programs;
  std::string encoding;  // Empty for UTF-8.
  bool lenient = false;
  scriptengine::Diagnostic problem;  // Its message is empty unless the file is wrong. Then the rest has the defaults.
};

// Absolute, with '/', and without "." or "..". A folder has no separator at its end.
std::string PlainPath(const std::string& path);
std::string FolderOf(const std::string& path);
bool IsFolder(const std::string& path);

// From the nearest scriptengine.json in that folder or above it.
Project FindProject(const std::string& folder);

struct DecodedText {
  std::string text;     // In UTF-8.
  bool isWhole = true;  // Otherwise U+FFFD stands for some bytes.
};

scriptengine::Result<DecodedText> ReadDecoded(const std::string& path, const std::string& encoding);

// The files with that extension in a folder and below it, sorted. Hidden folders and node_modules are passed over.
std::vector<std::string> FindFiles(const std::string& folder, std::string_view extension);

}  // namespace lsp
