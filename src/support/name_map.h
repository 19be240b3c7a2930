// A flat hash map from names to small values. It does not own the names: they point into a source that outlives it.
#pragma once

#include <cstdint>
#include <string_view>
#include <utility>

#include "support/config.h"
#include "support/memory.h"
#include "support/text.h"
#include "support/vector.h"

namespace scriptengine::detail {

enum class LetterCase { Exact, Ignored };

template <class T, LetterCase kCase = LetterCase::Exact>
class NameMap {
 public:
  explicit NameMap(Memory& memory) : entries_(memory) {}

  bool IsEmpty() const { return count_ == 0; }

  // The pointer is good until the next Insert.
  SCRIPTENGINE_NOINLINE T* Find(std::string_view name) {
    if (entries_.empty()) return nullptr;
    Entry& entry = Probe(name, Hash(name));
    return entry.name ? &entry.value : nullptr;
  }
  const T* Find(std::string_view name) const { return const_cast<NameMap*>(this)->Find(name); }

  struct Inserted {
    T* value;  // The one under that name.
    bool isNew;
  };

  SCRIPTENGINE_NOINLINE Inserted Insert(std::string_view name, T value) {
    if (count_ * 2 >= entries_.size()) Grow();
    const std::uint32_t hash = Hash(name);
    Entry& entry = Probe(name, hash);
    if (entry.name) return {&entry.value, false};
    entry = {name.empty() ? "" : name.data(), Count(name), hash, std::move(value)};
    ++count_;
    return {&entry.value, true};
  }

  template <class Visit>
  void ForEach(Visit&& visit) const {
    for (const Entry& entry : entries_) {
      if (entry.name) visit(std::string_view(entry.name, entry.length), entry.value);
    }
  }

 private:
  struct Entry {
    const char* name = nullptr;
    std::uint32_t length = 0;
    std::uint32_t hash = 0;
    T value{};
  };

  static std::uint32_t Hash(std::string_view name) {
    // Without the bit that tells small letters from capitals, a word of eight bytes is the same in any case.
    constexpr std::uint64_t kMask = kCase == LetterCase::Ignored ? 0xDFDFDFDFDFDFDFDF : ~std::uint64_t{0};
    std::uint64_t hash = 0;
    for (; name.size() >= sizeof hash; name.remove_prefix(sizeof hash)) {
      hash = (hash ^ (LoadUnaligned<std::uint64_t>(name.data()) & kMask)) * 0xD6E8FEB86659FD93;
      hash ^= hash >> 32;
    }
    for (const char character : name) hash = hash * 33 + (static_cast<unsigned char>(character) & kMask);
    return static_cast<std::uint32_t>((hash * 0x9E3779B97F4A7C15ULL) >> 32);
  }

  SCRIPTENGINE_NOINLINE Entry& Probe(std::string_view name, std::uint32_t hash) {
    const std::size_t mask = entries_.size() - 1;
    for (std::size_t at = hash & mask;; at = (at + 1) & mask) {
      Entry& entry = entries_[at];
      if (!entry.name) return entry;
      if (entry.hash != hash) continue;
      const std::string_view stored(entry.name, entry.length);
      if (SameText(stored, name) || (kCase == LetterCase::Ignored && EqualIgnoringCase(stored, name))) return entry;
    }
  }

  SCRIPTENGINE_NOINLINE void Grow() {
    Vector<Entry> old(entries_.empty() ? 16 : entries_.size() * 2, entries_.get_allocator());
    old.swap(entries_);
    for (Entry& entry : old) {
      if (entry.name) Probe({entry.name, entry.length}, entry.hash) = std::move(entry);
    }
  }

  Vector<Entry> entries_;
  std::size_t count_ = 0;
};

}  // namespace scriptengine::detail
