// A table's layout and searches. Keys 1 to arraySize are in the array, all others in a hash part with linear probing
// that always has an empty node. A node whose value is nil keeps its key, so that Next can go on from it; that key
// may have been collected, so it is compared by address and never followed.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "support/config.h"
#include "values/hash.h"
#include "values/object.h"
#include "values/value.h"

namespace scriptengine::detail {

constexpr double kTwoToThe63 = 9223372036854775808.0;

// A whole number is always an Integer as a key, so that 1 and 1.0 are the same.
inline Value NormalKey(const Value& key) {
  if (key.tag != Tag::Real || !(key.real >= -kTwoToThe63 && key.real < kTwoToThe63)) return key;
  const auto whole = static_cast<std::int64_t>(key.real);
  return static_cast<double>(whole) == key.real ? Value::Integer(whole) : key;
}

inline bool IsValidKey(const Value& key) { return !key.IsNil() && (key.tag != Tag::Real || key.real == key.real); }

inline String* AsString(const Value& value) { return static_cast<String*>(value.object); }

struct TableNode {
  Value key;
  Value value;
};

struct Table : Traced {
  Table() : Traced(ObjectKind::Table) {}

  static std::uint32_t HashOf(const Value& key) {
    return key.tag == Tag::String ? AsString(key)->Hash() : HashBits(key.bits);
  }

  // The node that holds a normal key, or else the empty one where it would go. There must be a hash part.
  SCRIPTENGINE_ALWAYS_INLINE TableNode* Probe(Tag tag, std::uint64_t bits, std::uint32_t hash) const {
    for (;; ++hash) {
      TableNode* node = nodes + (hash & (nodeCount - 1));
      if ((node->key.bits == bits && node->key.tag == tag) || node->key.IsNil()) return node;
    }
  }

  // Each Find gives the place of the key's value, which may hold nil, or null if the key has no place.
  SCRIPTENGINE_ALWAYS_INLINE Value* FindHashed(Tag tag, std::uint64_t bits, std::uint32_t hash) const {
    if (!nodes) return nullptr;
    TableNode* node = Probe(tag, bits, hash);
    return node->key.IsNil() ? nullptr : &node->value;
  }
  bool InArray(std::int64_t key) const { return static_cast<std::uint64_t>(key) - 1 < arraySize; }
  Value* FindInteger(std::int64_t key) const {
    if (InArray(key)) return array + (key - 1);
    return FindHashed(Tag::Integer, static_cast<std::uint64_t>(key), HashBits(static_cast<std::uint64_t>(key)));
  }
  SCRIPTENGINE_ALWAYS_INLINE Value* FindString(String* key) const {
    return FindHashed(Tag::String, Value::Of(Tag::String, key).bits, key->Hash());
  }
  Value* Find(const Value& key) const {
    if (key.tag == Tag::String) return FindString(AsString(key));
    if (key.tag == Tag::Integer) return FindInteger(key.integer);
    const Value normal = NormalKey(key);
    if (normal.tag == Tag::Integer) return FindInteger(normal.integer);
    return FindHashed(key.tag, key.bits, HashBits(key.bits));
  }

  // Searches by the bytes, which saves interning them. It finds only values that are not nil.
  SCRIPTENGINE_ALWAYS_INLINE Value* FindName(std::string_view name, std::uint32_t hash) const {
    if (!nodes) return nullptr;
    for (std::uint32_t at = hash;; ++at) {
      TableNode& node = nodes[at & (nodeCount - 1)];
      if (node.key.tag == Tag::String && !node.value.IsNil()) {
        const String* key = AsString(node.key);
        if (key->Hash() == hash && SameText(key->View(), name)) return &node.value;
      } else if (node.key.IsNil()) {
        return nullptr;
      }
    }
  }

  // A border: 0 or a key that has a value, such that the next key has none.
  std::int64_t Length() const {
    const auto has = [this](std::int64_t key) {
      const Value* value = FindInteger(key);
      return value && !value->IsNil();
    };
    std::int64_t present = 0;
    std::int64_t absent = arraySize;
    if (absent == 0 || has(absent)) {
      present = absent++;
      for (; has(absent); absent = absent > INT64_MAX / 2 ? INT64_MAX : absent * 2) {
        present = absent;
        if (present == INT64_MAX) return present;
      }
    }
    while (absent - present > 1) {
      const std::int64_t middle = present + (absent - present) / 2;
      (has(middle) ? present : absent) = middle;
    }
    return present;
  }

  // Positions count through the array and then the nodes. Moves past the next entry; false if there is none.
  bool Advance(std::size_t& position, Value& key, Value& value) const {
    while (position < std::size_t{arraySize} + nodeCount) {
      const std::size_t at = position++;
      value = at < arraySize ? array[at] : nodes[at - arraySize].value;
      if (value.IsNil()) continue;
      key = at < arraySize ? Value::Integer(static_cast<std::int64_t>(position)) : nodes[at - arraySize].key;
      return true;
    }
    return false;
  }

  // The position after a key, or after nothing for nil; false if the key has no place here.
  bool PositionAfter(const Value& key, std::size_t& position) const {
    const Value normal = NormalKey(key);
    position = 0;
    if (normal.IsNil()) return true;
    if (normal.tag == Tag::Integer && InArray(normal.integer)) {
      position = static_cast<std::size_t>(normal.integer);
      return true;
    }
    if (!nodes) return false;
    const TableNode* node = Probe(normal.tag, normal.bits, HashOf(normal));
    position = arraySize + static_cast<std::size_t>(node - nodes) + 1;
    return !node->key.IsNil();
  }

  std::size_t Bytes() const { return sizeof(Table) + arraySize * sizeof(Value) + nodeCount * sizeof(TableNode); }

  Table* metatable = nullptr;
  Value* array = nullptr;
  TableNode* nodes = nullptr;
  std::uint32_t arraySize = 0;
  std::uint32_t nodeCount = 0;  // 0 or a power of two.
  std::uint32_t room = 0;       // How many more empty nodes may be taken.
};

inline Table* AsTable(const Value& value) { return static_cast<Table*>(value.object); }

}  // namespace scriptengine::detail
