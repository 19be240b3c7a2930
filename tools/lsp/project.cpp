// Reads project files with nlohmann/json, and decodes text with iconv.
#include "project.h"

#include <iconv.h>

#include <algorithm>
#include <filesystem>
#include <memory>
#include <nlohmann/json.hpp>
#include <stdexcept>

#include "support/files.h"
#include "support/sources.h"

namespace lsp {
namespace {

using namespace scriptengine;
using namespace scriptengine::detail;
namespace fs = std::filesystem;

using Decoder = std::unique_ptr<void, int (*)(iconv_t)>;

// Null if iconv does not know the encoding.
Decoder OpenDecoder(const std::string& encoding) {
  iconv_t decoder = iconv_open("UTF-8", encoding.empty() ? "UTF-8" : encoding.c_str());
  return {reinterpret_cast<std::intptr_t>(decoder) == -1 ? nullptr : decoder, iconv_close};
}

void ReadKeys(const nlohmann::json& keys, Project& project) {
  const auto textOf = [](const std::string& key, const nlohmann::json& value) {
    if (!value.is_string())
      throw std::runtime_error(Join(Quote(key), key == "programs" ? " is a list of paths" : " is a string"));
    return value.get<std::string>();
  };
  const auto fromProject = [&](const std::string& path) {
    return PlainPath(PathText(NativePath(FolderOf(project.file)) / NativePath(WithPlainSeparators(path))));
  };
  if (!keys.is_object()) throw std::runtime_error("a project is one JSON object");
  for (const auto& [key, value] : keys.items()) {
    if (key == "api") {
      project.api = fromProject(textOf(key, value));
    } else if (key == "programs") {
      if (!value.is_array()) throw std::runtime_error("'programs' is a list of paths");
      project.programs.emplace();
      for (const nlohmann::json& path : value) project.programs->push_back(fromProject(textOf(key, path)));
    } else if (key == "encoding") {
      project.encoding = textOf(key, value);
      if (!OpenDecoder(project.encoding))
        throw std::runtime_error("iconv does not know the encoding " + Quote(project.encoding));
    } else if (key == "lenient") {
      if (!value.is_boolean()) throw std::runtime_error("'lenient' is true or false");
      project.lenient = value.get<bool>();
    } else if (key != "$schema") {
      throw std::runtime_error(Join("unknown key ", Quote(key), "; there are api, programs, encoding and lenient"));
    }
  }
}

Project ReadProject(const std::string& file) {
  Project project;
  project.file = file;
  try {
    const Result<std::string> text = ReadFromDisk(file, Limits().sourceBytes);
    if (!text) throw std::runtime_error(text.Error().message);
    Project read = project;
    ReadKeys(nlohmann::json::parse(*text, nullptr, true, true), read);
    return read;
  } catch (const std::exception& error) {
    project.problem.file = file;
    project.problem.kind = ErrorKind::File;
    project.problem.message = Escaped(error.what());
    return project;
  }
}

}  // namespace

std::string PlainPath(const std::string& path) {
  fs::path plain = fs::absolute(NativePath(path)).lexically_normal();
  if (!plain.has_filename()) plain = plain.parent_path();
  const auto text = plain.generic_u8string();
  return {text.begin(), text.end()};
}

std::string FolderOf(const std::string& path) { return PlainPath(PathText(NativePath(path).parent_path())); }

bool IsFolder(const std::string& path) {
  std::error_code unknown;
  return fs::is_directory(NativePath(path), unknown);
}

Project FindProject(const std::string& folder) {
  const std::string file = PlainPath(Join(folder, "/", kProjectFile));
  if (std::error_code unknown; fs::is_regular_file(NativePath(file), unknown)) return ReadProject(file);
  return FolderOf(folder) == folder ? Project() : FindProject(FolderOf(folder));
}

Result<DecodedText> ReadDecoded(const std::string& path, const std::string& encoding) {
  if (std::error_code unknown; fs::is_other(NativePath(path), unknown))
    return Fail(ErrorKind::File, "it is no plain file");
  Result<std::string> bytes = ReadFromDisk(path, Limits().sourceBytes);
  if (!bytes) return bytes.Propagate();
  const bool isAscii = std::all_of(bytes->begin(), bytes->end(), [](char byte) { return byte > 0 && byte < 127; });
  // A byte order mark says more about one file than the project does. The compiler has a message for that of UTF-16.
  const bool isUtf8 = encoding.empty() || StartsWith(*bytes, "\xEF\xBB\xBF");
  if (isAscii || (isUtf8 && (StartsWith(*bytes, "\xFF\xFE") || StartsWith(*bytes, "\xFE\xFF"))))
    return DecodedText{std::move(*bytes)};
  const Decoder decoder = OpenDecoder(isUtf8 ? "" : encoding);
  if (!decoder) return Fail(ErrorKind::File, "iconv cannot decode it");
  constexpr std::string_view kReplacement = "\xEF\xBF\xBD";
  DecodedText decoded = {std::string(4 * bytes->size(), '\0')};
  char* input = bytes->data();
  char* output = decoded.text.data();
  std::size_t unread = bytes->size();
  std::size_t room = decoded.text.size();
  while (iconv(decoder.get(), &input, &unread, &output, &room) == SIZE_MAX && unread > 0 &&
         room >= kReplacement.size()) {
    output = std::copy(kReplacement.begin(), kReplacement.end(), output);
    room -= kReplacement.size();
    ++input;
    --unread;
    decoded.isWhole = false;
  }
  decoded.isWhole = decoded.isWhole && unread == 0;
  decoded.text.resize(decoded.text.size() - room);
  return decoded;
}

std::vector<std::string> FindFiles(const std::string& folder, std::string_view extension) {
  std::vector<std::string> files;
  std::error_code error;
  fs::recursive_directory_iterator entry(NativePath(folder), fs::directory_options::skip_permission_denied, error);
  for (; !error && entry != fs::recursive_directory_iterator(); entry.increment(error)) {
    const std::string name = PathText(entry->path().filename());
    if (name[0] == '.' || name == "node_modules") entry.disable_recursion_pending();
    std::error_code unknown;
    if (EqualIgnoringCase(PathText(entry->path().extension()), extension) && entry->is_regular_file(unknown))
      files.push_back(PlainPath(PathText(entry->path())));
  }
  std::sort(files.begin(), files.end());
  return files;
}

}  // namespace lsp
