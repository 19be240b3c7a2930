// Reads files and lists folders, on disk or through the host's loader. Paths are UTF-8 and keep the spelling that they
// were given, since diagnostics show them. A folder's path is empty or ends in a separator.
#pragma once

#include <cerrno>
#include <filesystem>
#include <fstream>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

#include "support/config.h"
#include "support/host_guard.h"
#include "support/options.h"
#include "support/text.h"

namespace scriptengine::detail {

// A path as a script wrote it, with each run of '/' and '\' as one '/'. Two at the start name a server, and stay.
SCRIPTENGINE_COLD inline std::string WithPlainSeparators(std::string_view path) {
  std::string plain;
  for (const char character : path) {
    const bool separates = character == '/' || character == '\\';
    if (!separates || plain.size() < 2 || plain.back() != '/') plain += separates ? '/' : character;
  }
  return plain;
}

SCRIPTENGINE_COLD inline std::filesystem::path NativePath(const std::string& path) {
#if defined(__cpp_lib_char8_t)
  return std::u8string(path.begin(), path.end());
#else
  return std::filesystem::u8path(path);
#endif
}

SCRIPTENGINE_COLD inline std::string PathText(const std::filesystem::path& path) {
  const auto text = path.u8string();
  return {text.begin(), text.end()};
}

SCRIPTENGINE_COLD inline Result<std::string> ReadFromDisk(const std::string& path, std::size_t mostBytes) {
  std::ifstream file(NativePath(path), std::ios::binary);
  std::string bytes;
  for (char block[16384]; file && bytes.size() <= mostBytes;) {
    bytes.append(block, static_cast<std::size_t>(file.read(block, sizeof block).gcount()));
  }
  const int cause = errno;
  // Some libraries open a folder, and find it empty.
  if (std::error_code unknown; bytes.empty() && std::filesystem::is_directory(NativePath(path), unknown)) {
    return Fail(ErrorKind::File, std::generic_category().message(EISDIR));
  }
  if (!file && !file.eof()) return Fail(ErrorKind::File, std::generic_category().message(cause));
  return bytes;
}

// The name of a folder ends in '/'. Pipes, sockets and devices are left out.
SCRIPTENGINE_COLD inline Result<std::vector<std::string>> ListOnDisk(const std::string& folder) {
  std::vector<std::string> names;
  std::error_code error;
  std::filesystem::directory_iterator entry(NativePath(folder.empty() ? "." : folder), error);
  for (; !error && entry != std::filesystem::directory_iterator(); entry.increment(error)) {
    std::error_code unknown;  // An entry of unknown type is listed, so that reading it gives the reason.
    if (entry->is_other(unknown)) continue;
    names.push_back(PathText(entry->path().filename()) + (entry->is_directory(unknown) ? "/" : ""));
  }
  if (error) return Fail(ErrorKind::File, error.message());
  return names;
}

// The files that one program sees. On disk a path means what it means to the system. A loader's paths are plain text,
// the same on every system, and reach it as they are.
class FileAccess {
 public:
  // On disk, relative paths start from `workingFolder`, or from the process's own if that is empty.
  FileAccess(const Options& options, HostGuard& guard, std::string workingFolder = {})
      : options_(options), guard_(guard), workingFolder_(std::move(workingFolder)) {}

  // What to give the constructor later, so that relative paths go on meaning what they mean now.
  SCRIPTENGINE_COLD std::string WorkingFolder() const {
    if (!workingFolder_.empty()) return workingFolder_;
    return AskDisk<std::string>([](std::error_code& error) { return PathText(std::filesystem::current_path(error)); });
  }

  // Stops reading a little past limits.sourceBytes, which Sources::Add then refuses.
  SCRIPTENGINE_COLD Result<std::string> Read(const std::string& path) const {
    return Attempt<std::string>("read", path, [&] {
      return IsOnDisk() ? ReadFromDisk(Anchored(path), options_.limits.sourceBytes) : options_.files.read(path);
    });
  }

  SCRIPTENGINE_COLD Result<std::vector<std::string>> List(const std::string& folder) const {
    return Attempt<std::vector<std::string>>("list", folder, [&]() -> Result<std::vector<std::string>> {
      if (options_.files.list) return options_.files.list(folder);
      if (!IsOnDisk()) return Fail(ErrorKind::File, "the host's file loader has no list function");
      return ListOnDisk(Anchored(folder));
    });
  }

  // Whether a file that could not be read is there nonetheless. A loader can say so only by listing it.
  SCRIPTENGINE_COLD bool IsThere(const std::string& path) const {
    if (IsOnDisk()) {
      return AskDisk<bool>([&](std::error_code& error) {
        return std::filesystem::symlink_status(NativePath(Anchored(path)), error).type() !=
               std::filesystem::file_type::not_found;
      });
    }
    // This does not go through List, so that a host that lists no folder does not compile the listing of a disk.
    const std::string folder = FolderOf(path);
    if (!options_.files.list || folder.find('\0') != folder.npos) return false;
    bool isListed = false;
    const auto look = [&] {
      const Result<std::vector<std::string>> names = options_.files.list(folder);
      if (!names) return;
      for (const std::string& name : *names) isListed |= name == std::string_view(path).substr(folder.size());
    };
    guard_.Call(look, [](Failure&&) {});
    return isListed;
  }

  SCRIPTENGINE_COLD std::string FolderOf(const std::string& path) const {
    if (!IsOnDisk()) return path.substr(0, path.find_last_of("/\\") + 1);
    return AskDisk<std::string>([&](std::error_code&) { return PathText(NativePath(path).remove_filename()); });
  }

  SCRIPTENGINE_COLD bool IsAbsolute(const std::string& path) const {
    if (!IsOnDisk()) return StartsWith(path, "/") || (path.size() > 1 && path[1] == ':');
    return AskDisk<bool>([&](std::error_code&) { return NativePath(path).has_root_path(); });
  }

  // Goes one step from a folder. An archive knows nothing of "..", so that takes the last step back, unless the step
  // was through a symbolic link: the system then means the folder above the link's target.
  std::string Enter(const std::string& folder, std::string_view step) const {
    if (step == ".") return folder;
    if (step == ".." && !folder.empty()) {
      const std::string inner = folder.substr(0, folder.size() - 1);
      std::string outer = FolderOf(inner);
      const std::string_view last = std::string_view(inner).substr(outer.size());
      if (!last.empty() && last != "." && last != ".." && !IsLink(inner)) return outer;
    }
    return Join(folder, step, '/');
  }

  // The same for each way of reaching a folder, though not for each letter case.
  std::string IdentityOf(const std::string& folder) const {
    std::string identity = AskDisk<std::string>([&](std::error_code& error) {
      return PathText(std::filesystem::canonical(NativePath(Anchored(folder + '.')), error));
    });
    if (!identity.empty()) return identity + '/';
    const std::string plain = WithPlainSeparators(folder);
    for (std::size_t at = 0, end = 0; (end = plain.find('/', at)) != plain.npos; at = end + 1) {
      identity = Enter(identity, std::string_view(plain).substr(at, end - at));
    }
    return identity;
  }

 private:
  bool IsOnDisk() const { return !options_.files.read; }

  bool IsLink(const std::string& path) const {
    return AskDisk<bool>(
        [&](std::error_code& error) { return std::filesystem::is_symlink(NativePath(Anchored(path)), error); });
  }

  SCRIPTENGINE_COLD std::string Anchored(const std::string& path) const {
    if (workingFolder_.empty() || IsAbsolute(path)) return path;
    return PathText(NativePath(workingFolder_) / NativePath(path));
  }

  // Gives T() if there is a loader, or if the path cannot be converted for the system. Reading it then says why.
  template <class T, class Question>
  T AskDisk(Question&& question) const {
    T answer{};
    std::error_code error;
    if (IsOnDisk()) Catching([&] { answer = question(error); }, [](const Failure&) {});
    return answer;
  }

  template <class T, class Body>
  SCRIPTENGINE_COLD Result<T> Attempt(std::string_view verb, const std::string& path, Body&& body) const {
    if (const std::size_t zero = path.find('\0'); zero != path.npos) {
      return Fail(ErrorKind::File,
                  Join("cannot ", verb, " a path with a zero byte after '", path.substr(0, zero), "'"));
    }
    Result<T> result = T();
    guard_.Call([&] { result = body(); }, [&](Failure&& failure) { result = std::move(failure); });
    if (result) return result;
    const ErrorKind kind = result.Error().kind == ErrorKind::Memory ? ErrorKind::Memory : ErrorKind::File;
    return Fail(kind, Join("cannot ", verb, " '", path, "': ", result.Error().message));
  }

  const Options& options_;
  HostGuard& guard_;
  std::string workingFolder_;
};

inline Result<std::string> ReadSource(const Options& options, HostGuard& guard, const std::string& path,
                                      const std::string& workingFolder = {}) {
  return FileAccess(options, guard, workingFolder).Read(path);
}

}  // namespace scriptengine::detail
