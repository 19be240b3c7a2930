// Reads a program's files, following .src lists as they are saved on Windows: any separator, any letter case, and
// wildcards in the file name. Each file is read once.
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "daedalus/syntax/leniency.h"
#include "support/compile_log.h"
#include "support/files.h"
#include "support/folder_listing.h"
#include "support/optional.h"
#include "support/ordered_map.h"
#include "support/vector.h"

namespace scriptengine::detail::daedalus {

inline bool IsList(std::string_view path) {
  return path.size() >= 4 && EqualIgnoringCase(path.substr(path.size() - 4), ".src");
}

class SourceReader {
 public:
  SourceReader(const Options& options, HostGuard& guard, Sources& sources, CompileLog& log,
               Vector<SourceFile>& programFiles, const std::string& workingFolder = {})
      : limits_(options.limits),
        files_(options, guard, workingFolder),
        sources_(sources),
        log_(log),
        leniency_(options, &log),
        programFiles_(programFiles) {}

  // A text that is not read from a file is never a list.
  void Add(std::string_view name, std::string_view text) {
    const Result<SourceFile> file = sources_.Add(name, text, limits_);
    if (!file) return log_.Error(kNowhere, file.Propagate());
    programFiles_.push_back(*file);
  }

  void Read(const std::string& path) {
    const std::string folder = files_.FolderOf(path);
    Read(FolderAt(folder), path.substr(folder.size()), Found::AsWritten, {kNowhere, 0});
  }

 private:
  struct Folder {
    std::string path;
    std::string identity;
    std::optional<Result<FolderListing>> listing = {};
    OrderedMap<std::string, bool> finishedPatterns = {};
  };

  // The line of a list that is being followed.
  struct Mention {
    Position position;
    int depth;
  };

  enum class Found { AsWritten, InListing, ByPattern };

  void Read(const Folder& folder, const std::string& name, Found found, Mention mention) {
    const std::string identity = folder.identity + name;
    if (log_.Stopped() || std::exchange(seen_.Insert(identity, false), true)) return;
    const std::string path = folder.path + name;
    const Result<std::string> text = log_.AsHost([&] { return files_.Read(path); });
    if (found == Found::AsWritten && IsAnotherSpelling(identity, text)) return;
    if (!text && found == Found::ByPattern && HoldsFiles(path + '/')) return;
    if (!text) return RefuseUnread(path, text.Propagate(), mention);
    const Result<SourceFile> file = sources_.Add(path, *text, limits_);
    if (!file) return log_.Error(mention.position, file.Propagate());
    textsInAnyCase_.Insert(UpperCased(identity), file->text);
    if (!IsList(path)) return programFiles_.push_back(*file);
    if (mention.depth < limits_.nesting) return Follow(*file, folder, mention.depth + 1);
    log_.Error(mention.position, Join("lists nest too deeply (limits.nesting is ", limits_.nesting, ")"),
               ErrorKind::Limit);
  }

  // Lists of mods often name files that the mod has dropped. One that is there but cannot be read is never skipped.
  void RefuseUnread(const std::string& path, const Failure& failure, Mention mention) {
    const Diagnostic& cause = DiagnosticOf(failure);
    const bool isMissing = mention.position != kNowhere && cause.kind == ErrorKind::File &&
                           !log_.AsHost([&] { return files_.IsThere(path); });
    if (!isMissing) return log_.Error(mention.position, failure);
    leniency_.Report(mention.position, cause.message, "the line is skipped", ErrorKind::File);
  }

  // Without a listing, only its text can show that a name in another letter case is that of another file.
  bool IsAnotherSpelling(const std::string& identity, const Result<std::string>& text) const {
    const auto* earlier = textsInAnyCase_.Find(UpperCased(identity));
    return earlier && (!text || WithoutByteOrderMark(*text) == earlier->value);
  }

  // A loader need not mark the folders in a listing.
  bool HoldsFiles(const std::string& folder) {
    const Result<std::vector<std::string>> names = log_.AsHost([&] { return files_.List(folder); });
    return names && !names->empty();
  }

  void Follow(const SourceFile& list, const Folder& folder, int depth) {
    for (std::string_view rest = list.text; !rest.empty() && !log_.Stopped();) {
      std::string_view line = rest.substr(0, rest.find_first_of("\r\n"));
      rest.remove_prefix(std::min(rest.size(), line.size() + 1));
      line = Trimmed(line.substr(0, line.find("//")));
      if (!line.empty()) FollowLine(folder.path, WithPlainSeparators(line), {list.PositionOf(line.data()), depth});
    }
  }

  void FollowLine(const std::string& from, const std::string& path, Mention mention) {
    Folder* folder = &FolderAt(files_.IsAbsolute(path) ? "" : from);
    std::string_view rest = path;
    for (std::size_t slash = 0; (slash = rest.find('/')) != rest.npos; rest.remove_prefix(slash + 1)) {
      std::string step(rest.substr(0, slash));
      if (!Respell(*folder, step, mention)) return;
      folder = &FolderAt(files_.Enter(folder->path, step));
    }
    std::string name(rest);
    if (name.find('*') != name.npos) return ReadMatches(*folder, name, mention);
    if (const Optional<Found> found = Respell(*folder, name, mention)) Read(*folder, name, *found, mention);
  }

  void ReadMatches(Folder& folder, const std::string& pattern, Mention mention) {
    if (pattern.find('\0') != pattern.npos) return Read(folder, pattern, Found::AsWritten, mention);  // It is refused.
    Result<FolderListing>& listing = ListingOf(folder);
    if (!listing) return RefuseUnread(folder.path, listing.Propagate(), mention);
    if (folder.finishedPatterns.Find(UpperCased(pattern))) return;
    for (const FolderListing::Entry* entry : listing->Match(pattern)) {
      Read(folder, entry->name, Found::ByPattern, mention);
    }
    folder.finishedPatterns.Insert(UpperCased(pattern), true);
  }

  // Spells the name as the folder does, if it is listed there. Gives nothing after an error.
  Optional<Found> Respell(Folder& folder, std::string& name, Mention mention) {
    const Result<FolderListing>& listing = ListingOf(folder);
    if (!listing) return Found::AsWritten;
    const UncountedVector<const FolderListing::Entry*> entries = listing->Find(name);
    if (entries.empty()) return Found::AsWritten;
    if (entries.size() == 1) {
      name = entries[0]->name;
      return Found::InListing;
    }
    log_.Error(mention.position,
               Join(Quote(name), " could be ", Quote(entries[0]->name), " or ", Quote(entries[1]->name),
                    ", which differ only in letter case; spell it as one of them"),
               ErrorKind::File);
    return std::nullopt;
  }

  Folder& FolderAt(const std::string& path) {
    if (auto* known = folders_.Find(path)) return known->value;
    return folders_.Insert(path, Folder{path, files_.IdentityOf(path)});
  }

  Result<FolderListing>& ListingOf(Folder& folder) {
    if (folder.listing) return *folder.listing;
    const Result<std::vector<std::string>> names = log_.AsHost([&] { return files_.List(folder.path); });
    return names ? folder.listing.emplace(FolderListing(*names)) : folder.listing.emplace(names.Propagate());
  }

  const Limits& limits_;
  const FileAccess files_;
  Sources& sources_;
  CompileLog& log_;
  Leniency leniency_;
  Vector<SourceFile>& programFiles_;
  OrderedMap<std::string, Folder> folders_;
  OrderedMap<std::string, bool> seen_;
  OrderedMap<std::string, std::string_view> textsInAnyCase_;
};

}  // namespace scriptengine::detail::daedalus
