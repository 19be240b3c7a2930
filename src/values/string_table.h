// Finds a heap's string by its text. It is a hash table whose chains run through the strings themselves. It keeps none
// of them alive: a string removes itself when it is freed.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>
#include <utility>

#include "support/memory.h"
#include "values/hash.h"
#include "values/object.h"

namespace scriptengine::detail {

class StringTable {
 public:
  explicit StringTable(Memory& memory) : memory_(memory) {}

  // False if there is no memory.
  bool Open() {
    Resize(kFewestBuckets);
    return buckets_ != nullptr;
  }

  // All its strings have been removed.
  void Close() { memory_.Release(std::exchange(buckets_, nullptr), std::exchange(bucketCount_, 0) * sizeof(void*)); }

  String* Find(std::string_view text, std::uint32_t hash) const {
    String* known = BucketFor(hash);
    while (known && (known->Hash() != hash || !SameText(known->View(), text))) known = known->nextInBucket;
    return known;
  }

  void Add(String* string) {
    string->nextInBucket = std::exchange(BucketFor(string->Hash()), string);
    if (++count_ > bucketCount_) Resize(bucketCount_ * 2);
  }

  void Remove(const String* string) {
    String** link = &BucketFor(string->Hash());
    while (*link != string) link = &(*link)->nextInBucket;
    *link = string->nextInBucket;
    --count_;
  }

  // Gives back buckets that many freed strings have left empty.
  void Shrink() {
    std::size_t buckets = bucketCount_;
    while (buckets > kFewestBuckets && count_ < buckets / 8) buckets /= 2;
    if (buckets != bucketCount_) Resize(buckets);
  }

 private:
  static constexpr std::size_t kFewestBuckets = 128;

  String*& BucketFor(std::uint32_t hash) const { return buckets_[hash & (bucketCount_ - 1)]; }

  // It never collects. If memory is refused, the old buckets serve on.
  SCRIPTENGINE_NOINLINE void Resize(std::size_t count) {
    auto** resized = static_cast<String**>(memory_.Allocate(count * sizeof(void*)));
    if (!resized) return;
    std::uninitialized_fill_n(resized, count, nullptr);
    for (std::size_t at = 0; at < bucketCount_; ++at) {
      while (String* string = buckets_[at]) {
        buckets_[at] = string->nextInBucket;
        string->nextInBucket = std::exchange(resized[string->Hash() & (count - 1)], string);
      }
    }
    memory_.Release(std::exchange(buckets_, resized), std::exchange(bucketCount_, count) * sizeof(void*));
  }

  Memory& memory_;
  String** buckets_ = nullptr;
  std::size_t bucketCount_ = 0;  // A power of two.
  std::size_t count_ = 0;
};

}  // namespace scriptengine::detail
