// Reads a program's files, following .src lists as they are saved on Windows: any separator, any letter case, and
// wildcards in the file name. Each file is read once.
#pragma once

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "support/compile_log.h"
#include "support/files.h"

namespace scriptengine::detail::daedalus {

inline std::string UpperCased(std::string_view text) {
  std::string upper(text);
  for (char& character : upper) character = AsciiUpper(character);
  return upper;
}

inline bool IsList(std::string_view path) {
  return path.size() >= 4 && EqualIgnoringCase(path.substr(path.size() - 4), ".src");
}

// Both are in capitals; '*' stands for any run of characters.
inline bool MatchesPattern(std::string_view name, std::string_view pattern) {
  std::size_t star = pattern.find('*');
  if (star == pattern.npos) return name == pattern;
  if (!StartsWith(name, pattern.substr(0, star))) return false;
  for (name.remove_prefix(star);; name.remove_prefix(name.find(pattern.substr(0, star)) + star)) {
    pattern.remove_prefix(star + 1);
    star = pattern.find('*');
    if (star == pattern.npos)
      return name.size() >= pattern.size() && name.substr(name.size() - pattern.size()) == pattern;
    if (name.find(pattern.substr(0, star)) == name.npos) return false;
  }
}

class SourceReader {
 public:
  SourceReader(const Options& options, HostGuard& guard, Sources& sources, CompileLog& log,
               Vector<SourceFile>& programFiles)
      : options_(options), guard_(guard), sources_(sources), log_(log), programFiles_(programFiles) {}

  // A text that is not read from a file is never a list.
  void Add(std::string_view name, std::string_view text) {
    const Result<SourceFile> file = sources_.Add(name, text, options_.limits);
    file ? programFiles_.push_back(*file) : log_.Error(kNowhere, file.Propagate());
  }

  void Read(const std::string& path, Position listedAt = kNowhere, int depth = 0) {
    if (log_.Stopped() || !seen_.insert(Identity(path)).second) return;
    const Result<std::string> text = ReadSource(options_, guard_, path);
    if (!text) return log_.Error(listedAt, text.Propagate());
    const Result<SourceFile> file = sources_.Add(path, *text, options_.limits);
    if (!file) return log_.Error(listedAt, file.Propagate());
    if (!IsList(path)) return programFiles_.push_back(*file);
    if (depth < options_.limits.nesting) return Follow(*file, depth + 1);
    log_.Error(listedAt, Join("lists nest too deeply (limits.nesting is ", options_.limits.nesting, ")"),
               ErrorKind::Limit);
  }

 private:
  using Listing = std::multimap<std::string, std::string>;  // By upper-cased name.

  // The same for every spelling of a path.
  static std::string Identity(const std::string& path) {
    std::string identity;
    const std::string plain = UpperCased(WithPlainSeparators(path)) + '/';
    for (std::size_t at = 0, end = 0; (end = plain.find('/', at)) != plain.npos; at = end + 1) {
      Append(identity, std::string_view(plain).substr(at, end - at));
    }
    return identity;
  }

  // Goes one step from a folder that is empty or ends in '/'. An archive knows nothing of '..'.
  static void Append(std::string& folder, std::string_view part) {
    if (part == ".") return;
    const std::size_t above =
        folder.empty() ? 0 : FolderOf(std::string_view(folder).substr(0, folder.size() - 1)).size();
    const std::string_view last = std::string_view(folder).substr(above);
    if (part == ".." && last.size() > 1 && last != "../" && last != "./") return folder.resize(above);
    folder.append(part) += '/';
  }

  void Follow(const SourceFile& list, int depth) {
    for (std::string_view rest = list.text; !rest.empty() && !log_.Stopped();) {
      std::string_view line = rest.substr(0, rest.find_first_of("\r\n"));
      rest.remove_prefix(std::min(rest.size(), line.size() + 1));
      line = line.substr(0, line.find("//"));
      while (!line.empty() && static_cast<unsigned char>(line.front()) <= ' ') line.remove_prefix(1);
      while (!line.empty() && static_cast<unsigned char>(line.back()) <= ' ') line.remove_suffix(1);
      if (line.empty()) continue;
      const Position position = list.PositionOf(line.data());
      for (const std::string& path : Expand(FolderOf(list.name), line, position)) Read(path, position, depth);
    }
  }

  std::vector<std::string> Expand(std::string_view from, std::string_view line, Position position) {
    const std::string path = WithPlainSeparators(line);
    std::string folder(IsAbsolute(path) ? "" : from);
    std::string_view name = path;
    for (std::size_t slash = 0; (slash = name.find('/')) != name.npos; name.remove_prefix(slash + 1)) {
      Append(folder, Spelled(folder, name.substr(0, slash)));
    }
    if (name.find('*') == name.npos) return {folder + Spelled(folder, name)};
    const Result<Listing>& listing = List(folder);
    if (!listing) return log_.Error(position, listing.Propagate()), std::vector<std::string>();
    const std::string pattern = UpperCased(name);
    std::vector<std::string> paths;
    for (const auto& [upper, spelled] : *listing) {
      if (MatchesPattern(upper, pattern)) paths.push_back(folder + spelled);
    }
    return paths;
  }

  // The name as the folder spells it, or else as it was given.
  std::string Spelled(const std::string& folder, std::string_view name) {
    const Result<Listing>& listing = List(folder);
    if (!listing) return std::string(name);
    const auto [first, end] = listing->equal_range(UpperCased(name));
    const bool exact = std::any_of(first, end, [&](const auto& entry) { return entry.second == name; });
    return exact || first == end ? std::string(name) : first->second;
  }

  const Result<Listing>& List(const std::string& folder) {
    if (const auto known = listings_.find(folder); known != listings_.end()) return known->second;
    const Result<std::vector<std::string>> names = ListFolder(options_, guard_, folder);
    Result<Listing> listing = names ? Result<Listing>(Listing()) : names.Propagate();
    for (std::size_t index = 0; names && index < names->size(); ++index) {
      listing->emplace(UpperCased((*names)[index]), (*names)[index]);
    }
    return listings_.emplace(folder, std::move(listing)).first->second;
  }

  const Options& options_;
  HostGuard& guard_;
  Sources& sources_;
  CompileLog& log_;
  Vector<SourceFile>& programFiles_;
  std::set<std::string> seen_;
  std::map<std::string, Result<Listing>> listings_;
};

}  // namespace scriptengine::detail::daedalus
