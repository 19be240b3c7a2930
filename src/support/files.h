// Reads files and lists folders, through the host's loader if it gave one. Paths are UTF-8 and use '/'.
#pragma once

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

#include "support/options.h"
#include "support/reporter.h"
#include "support/text.h"

namespace scriptengine::detail {

// The folder part of a path with its final separator, or nothing.
inline std::string_view FolderOf(std::string_view path) { return path.substr(0, path.find_last_of("/\\") + 1); }

inline bool IsAbsolute(std::string_view path) { return StartsWith(path, "/") || (path.size() > 1 && path[1] == ':'); }

// A path as a script wrote it, with each run of '/' and '\' as one '/'.
inline std::string WithPlainSeparators(std::string_view path) {
  std::string plain;
  for (const char character : path) {
    const bool separates = character == '/' || character == '\\';
    if (!separates || plain.empty() || plain.back() != '/') plain += separates ? '/' : character;
  }
  return plain;
}

inline std::filesystem::path NativePath(const std::string& path) {
#if defined(__cpp_lib_char8_t)
  return std::u8string(path.begin(), path.end());
#else
  return std::filesystem::u8path(path);
#endif
}

inline Result<std::string> ReadFromDisk(const std::string& path, std::size_t mostBytes) {
  std::ifstream file(NativePath(path), std::ios::binary);
  std::string bytes;
  for (char block[16384]; file && bytes.size() <= mostBytes;) {
    bytes.append(block, static_cast<std::size_t>(file.read(block, sizeof block).gcount()));
  }
  if (!file && !file.eof()) return Fail(ErrorKind::File, std::generic_category().message(errno));
  return bytes;
}

inline Result<std::vector<std::string>> ListOnDisk(const std::string& folder) {
  std::vector<std::string> names;
  std::error_code error;
  std::filesystem::directory_iterator entry(NativePath(folder.empty() ? "." : folder), error);
  for (; !error && entry != std::filesystem::directory_iterator(); entry.increment(error)) {
    const auto name = entry->path().filename().u8string();
    names.emplace_back(name.begin(), name.end());
  }
  if (error) return Fail(ErrorKind::File, error.message());
  return names;
}

template <class T, class Attempt>
Result<T> TryPath(HostGuard& guard, std::string_view verb, const std::string& path, Attempt&& attempt) {
  Result<T> result = T();
  guard.Call([&] { result = attempt(); }, [&](Failure&& failure) { result = std::move(failure); });
  if (result) return result;
  return Fail(ErrorKind::File, Join("cannot ", verb, " '", path, "': ", result.Error().message));
}

// Stops reading a little past limits.sourceBytes, which Sources::Add then refuses.
inline Result<std::string> ReadSource(const Options& options, HostGuard& guard, const std::string& path) {
  return TryPath<std::string>(guard, "read", path, [&] {
    return options.files.read ? options.files.read(path) : ReadFromDisk(path, options.limits.sourceBytes);
  });
}

inline Result<std::vector<std::string>> ListFolder(const Options& options, HostGuard& guard,
                                                   const std::string& folder) {
  return TryPath<std::vector<std::string>>(guard, "list", folder, [&]() -> Result<std::vector<std::string>> {
    if (options.files.list) return options.files.list(folder);
    if (options.files.read) return Fail(ErrorKind::File, "the host's file loader has no list function");
    return ListOnDisk(folder);
  });
}

}  // namespace scriptengine::detail
