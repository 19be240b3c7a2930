// The names in one folder, to be found in any letter case or by a pattern with '*'. A search reads only the names that
// hold the rarest piece of its pattern, so many searches of a large folder do not take quadratic time.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "support/ranges.h"
#include "support/text.h"
#include "support/vector.h"

namespace scriptengine::detail {

inline std::string UpperCased(std::string_view text) {
  std::string upper(text);
  for (char& character : upper) character = AsciiUpper(character);
  return upper;
}

class FolderListing {
 public:
  struct Entry {
    std::string name;
    std::string key;  // The name in capitals between two zero bytes, which let a search find its start and its end.
    bool isFolder;
  };

  FolderListing() = default;
  // A name that ends in '/' is a folder's.
  explicit FolderListing(const std::vector<std::string>& names) {
    for (std::string name : names) {
      const bool isFolder = !name.empty() && name.back() == '/';
      if (isFolder) name.pop_back();
      entries_.push_back({name, KeyOf(name), isFolder});
    }
    Sort(entries_.begin(), entries_.end(),
         [](const Entry& a, const Entry& b) { return a.key != b.key ? a.key < b.key : a.name < b.name; });
    const auto same = [](const Entry& a, const Entry& b) { return a.name == b.name; };
    entries_.erase(std::unique(entries_.begin(), entries_.end(), same), entries_.end());
  }

  // The entry of exactly that name, or else all that differ from it only in letter case.
  UncountedVector<const Entry*> Find(std::string_view name) const {
    const std::string key = KeyOf(name);
    UncountedVector<const Entry*> found;
    auto entry = std::partition_point(entries_.begin(), entries_.end(), [&](const Entry& e) { return e.key < key; });
    for (; entry != entries_.end() && entry->key == key; ++entry) {
      if (entry->name == name) return {&*entry};
      found.push_back(&*entry);
    }
    return found;
  }

  // The files that match, in the order of their upper-cased names. As in a shell, a name that starts with a dot is
  // matched only by a pattern that does: editors and archivers leave such files beside the real ones.
  UncountedVector<const Entry*> Match(std::string_view pattern) {
    const std::string key = KeyOf(pattern);
    UncountedVector<std::string_view> pieces;
    for (std::size_t at = 0, end = 0; at < key.size(); at = end + 1) {
      end = std::min(key.find('*', at), key.size());
      pieces.push_back(std::string_view(key).substr(at, end - at));
    }
    UncountedVector<const Entry*> found = Candidates(pieces);
    namesCompared_ += found.size();
    const auto misses = [&](const Entry* entry) {
      return entry->isFolder || (StartsWith(entry->name, ".") && pattern[0] != '.') || !HoldsAll(entry->key, pieces);
    };
    found.erase(std::remove_if(found.begin(), found.end(), misses), found.end());
    return found;
  }

  std::size_t NamesCompared() const { return namesCompared_; }

 private:
  // Sorting all the suffixes costs about as much as this many searches without them.
  static constexpr std::size_t kPlainSearches = 64;

  struct Suffix {
    std::string_view text;
    const Entry* entry;
  };

  static std::string KeyOf(std::string_view name) { return '\0' + UpperCased(name) + '\0'; }

  static bool HoldsAll(std::string_view key, const UncountedVector<std::string_view>& pieces) {
    for (const std::string_view piece : pieces) {
      const std::size_t at = key.find(piece);
      if (at == key.npos) return false;
      key.remove_prefix(at + piece.size());
    }
    return true;
  }

  UncountedVector<const Entry*> Candidates(const UncountedVector<std::string_view>& pieces) {
    UncountedVector<const Entry*> candidates;
    if (namesCompared_ < kPlainSearches * entries_.size()) {
      for (const Entry& entry : entries_) candidates.push_back(&entry);
      return candidates;
    }
    if (suffixes_.empty()) SortSuffixes();
    auto rarest = std::pair(suffixes_.begin(), suffixes_.end());
    for (const std::string_view piece : pieces) {
      const auto range = std::equal_range(suffixes_.begin(), suffixes_.end(), Suffix{piece, nullptr},
                                          [&](const Suffix& a, const Suffix& b) {
                                            return a.text.substr(0, piece.size()) < b.text.substr(0, piece.size());
                                          });
      if (range.second - range.first < rarest.second - rarest.first) rarest = range;
    }
    for (auto suffix = rarest.first; suffix != rarest.second; ++suffix) candidates.push_back(suffix->entry);
    Sort(candidates.begin(), candidates.end());
    candidates.erase(std::unique(candidates.begin(), candidates.end()), candidates.end());
    return candidates;
  }

  void SortSuffixes() {
    for (const Entry& entry : entries_) {
      for (std::string_view text = entry.key; !text.empty(); text.remove_prefix(1)) suffixes_.push_back({text, &entry});
    }
    Sort(suffixes_.begin(), suffixes_.end(), [](const Suffix& a, const Suffix& b) { return a.text < b.text; });
  }

  UncountedVector<Entry> entries_;
  UncountedVector<Suffix> suffixes_;  // Of all the keys, in order.
  std::size_t namesCompared_ = 0;
};

}  // namespace scriptengine::detail
