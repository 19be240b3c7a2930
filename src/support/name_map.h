// A hash map from names to small values. It does not own the names: they point into a source that outlives it.
//
// The entries lie in the order in which they were added, and the hash table holds only their numbers. Code mostly uses
// names that are declared near it, so in a large program both stay in the processor's cache.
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

// The part of a NameMap that does not depend on its values. It numbers names from 0, in the order of their adding.
template <LetterCase kCase>
class NameIndex {
 public:
  static constexpr std::uint32_t kAbsent = ~std::uint32_t{0};

  explicit NameIndex(Memory& memory) : names_(memory), slots_(memory) {}

  std::string_view NameOf(std::uint32_t number) const { return {names_[number].text, names_[number].length}; }

  // It has at least one name.
  SCRIPTENGINE_NOINLINE std::uint32_t Find(std::string_view name) const {
    return NumberIn(slots_[Probe(name, Hash(name))]);
  }

  // The number of the name, which is the next one if it is new.
  SCRIPTENGINE_NOINLINE std::uint32_t Add(std::string_view name) {
    if (names_.size() * 2 >= slots_.size()) Grow();
    const std::uint32_t hash = Hash(name);
    std::uint32_t& slot = slots_[Probe(name, hash)];
    if (slot == 0) {
      names_.push_back({name.data(), Count(name), hash});
      slot = (hash & ~Mask()) | Count(names_);
    }
    return NumberIn(slot);
  }

 private:
  struct Name {
    const char* text;
    std::uint32_t length;
    std::uint32_t hash;
  };

  std::uint32_t Mask() const { return Count(slots_) - 1; }
  std::uint32_t NumberIn(std::uint32_t slot) const { return (slot & Mask()) - 1; }

  static std::uint32_t Hash(std::string_view name) {
    // Without the bit that tells small letters from capitals, a word of eight bytes is the same in any case.
    constexpr std::uint64_t kMask = kCase == LetterCase::Ignored ? 0xDFDFDFDFDFDFDFDF : ~std::uint64_t{0};
    std::uint64_t hash = name.size() * std::uint64_t{0x2545F4914F6CDD1D};
    for (; name.size() > sizeof hash; name.remove_prefix(sizeof hash)) {
      hash = (hash ^ (LoadUnaligned<std::uint64_t>(name.data()) & kMask)) * 0xD6E8FEB86659FD93;
      hash ^= hash >> 32;
    }
    hash = (hash ^ (PackBytes(name.data(), name.size()) & kMask)) * 0xD6E8FEB86659FD93;
    return static_cast<std::uint32_t>(((hash ^ hash >> 32) * 0x9E3779B97F4A7C15ULL) >> 32);
  }

  // The slot of that name, or the free one that it would take.
  std::uint32_t Probe(std::string_view name, std::uint32_t hash) const {
    const std::uint32_t mask = Mask();
    for (std::uint32_t at = hash & mask;; at = (at + 1) & mask) {
      const std::uint32_t slot = slots_[at];
      if (slot == 0) return at;
      if (((slot ^ hash) & ~mask) != 0) continue;
      const std::string_view stored = NameOf(NumberIn(slot));
      if (SameText(stored, name) || (kCase == LetterCase::Ignored && EqualIgnoringCase(stored, name))) return at;
    }
  }

  SCRIPTENGINE_NOINLINE void Grow() {
    const std::size_t size = slots_.empty() ? 16 : slots_.size() * 2;
    names_.reserve(size / 2);
    slots_.reserve(size);  // Before they are cleared, since it may throw.
    slots_.assign(size, 0);
    const std::uint32_t mask = Mask();
    std::uint32_t count = 0;
    for (const Name& name : names_) {
      std::uint32_t at = name.hash & mask;
      while (slots_[at] != 0) at = (at + 1) & mask;
      slots_[at] = (name.hash & ~mask) | ++count;
    }
  }

  Vector<Name> names_;
  // At most half are in use, and the rest are 0. Under Mask, one holds a name's number plus 1, and above that the same
  // bits of its hash.
  Vector<std::uint32_t> slots_;
};

template <class T, LetterCase kCase = LetterCase::Exact>
class NameMap {
 public:
  explicit NameMap(Memory& memory) : index_(memory), values_(memory) {}

  bool IsEmpty() const { return values_.empty(); }

  // The pointer is good until the next Insert.
  T* Find(std::string_view name) {
    const std::uint32_t number = IsEmpty() ? index_.kAbsent : index_.Find(name);
    return number != index_.kAbsent ? &values_[number] : nullptr;
  }
  const T* Find(std::string_view name) const { return const_cast<NameMap*>(this)->Find(name); }

  struct Inserted {
    T* value;  // The one under that name.
    bool isNew;
  };

  SCRIPTENGINE_NOINLINE Inserted Insert(std::string_view name, T value) {
    // The room comes first, so that a throw cannot leave a name without its value.
    if (values_.size() == values_.capacity()) values_.reserve(IsEmpty() ? 8 : 2 * values_.size());
    const std::uint32_t number = index_.Add(name);
    const bool isNew = number == values_.size();
    if (isNew) values_.push_back(std::move(value));
    return {&values_[number], isNew};
  }

  // In the order of their adding.
  template <class Visit>
  void ForEach(Visit&& visit) const {
    for (std::uint32_t number = 0; number < Count(values_); ++number) visit(index_.NameOf(number), values_[number]);
  }

 private:
  NameIndex<kCase> index_;
  Vector<T> values_;
};

}  // namespace scriptengine::detail
