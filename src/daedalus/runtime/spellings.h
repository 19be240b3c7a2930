// Finds a registered name in any letter case, in constant time. An engine keeps this index for the table that it last
// searched. It holds only positions in that table, so it keeps nothing alive and is safe to read when it is out of
// date.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "runtime/runtime.h"

namespace scriptengine::detail::daedalus {

class Spellings final : public Native {
 public:
  struct Found {
    String* name = nullptr;
    String* rival = nullptr;  // A second name that differs from it only in case.
  };

  explicit Spellings(Memory& memory) : positions_(memory) {}

  // The index of that table, or null if there is no memory. With `mayLag`, the newest names may be missing from it.
  static const Spellings* Of(Runtime& runtime, Table& table, bool mayLag) {
    if (!runtime.spellings) runtime.spellings = runtime.heap.New<Spellings>(runtime.heap.GetMemory());
    auto* index = static_cast<Spellings*>(runtime.spellings);
    if (index && !(mayLag ? index->IsOf(table) : index->IsUpToDate(table))) index->Build(table);
    return index;
  }

  // As Heap::SetField, but the index need not be built again after it.
  static bool Store(Runtime& runtime, Table& table, std::string_view name, const Value& value) {
    auto* index = static_cast<Spellings*>(runtime.spellings);
    const bool wasUpToDate = index && index->IsUpToDate(table);
    if (!runtime.heap.SetField(&table, name, value)) return false;
    if (!wasUpToDate || !index->IsOf(table) || index->count_ >= table.nodeCount) return true;
    if (const Value* place = table.FindName(name, HashText(name))) {
      index->Add(name, static_cast<std::uint32_t>((ToSlot(place) - ToSlot(table.nodes)) / sizeof(TableNode)));
    }
    table.objectWord |= kUnchanged;
    return true;
  }

  Found Find(std::string_view name) const {
    Found found;
    for (std::size_t at = Start(name); positions_[at] != kNone; at = Next(at)) {
      String* key = KeyAt(positions_[at]);
      if (!key || key == found.name || !EqualIgnoringCase(key->View(), name)) continue;
      (found.name ? found.rival : found.name) = key;
    }
    return found;
  }

 private:
  static constexpr std::uint32_t kNone = ~std::uint32_t{0};
  static constexpr std::uint32_t kUnchanged = 1U << 31;  // In Table::objectWord, which every store clears.

  bool IsOf(const Table& table) const {
    return table_ == &table && nodes_ == table.nodes && positions_.size() == SizeFor(table);
  }
  bool IsUpToDate(const Table& table) const { return IsOf(table) && (table.objectWord & kUnchanged); }
  static std::size_t SizeFor(const Table& table) { return 2 * std::size_t{table.nodeCount} + 1; }

  std::size_t Start(std::string_view name) const {
    std::uint64_t hash = 0;
    for (const char character : name) hash = hash * 131 + static_cast<unsigned char>(AsciiUpper(character));
    return HashBits(hash) % positions_.size();
  }
  std::size_t Next(std::size_t at) const { return at + 1 < positions_.size() ? at + 1 : 0; }

  // A key whose value is nil may have been collected.
  String* KeyAt(std::uint32_t position) const {
    const TableNode& node = nodes_[position];
    return node.key.tag == Tag::String && !node.value.IsNil() ? AsString(node.key) : nullptr;
  }

  void Add(std::string_view name, std::uint32_t position) {
    std::size_t at = Start(name);
    while (positions_[at] != kNone && positions_[at] != position) at = Next(at);
    count_ += positions_[at] == kNone;
    positions_[at] = position;
  }

  void Build(Table& table) {
    positions_ = Vector<std::uint32_t>(SizeFor(table), kNone, positions_.get_allocator());
    table_ = &table;
    nodes_ = table.nodes;
    count_ = 0;
    for (std::uint32_t position = 0; position < table.nodeCount; ++position) {
      if (const String* key = KeyAt(position)) Add(key->View(), position);
    }
    table.objectWord |= kUnchanged;
  }

  const Table* table_ = nullptr;  // Only compared.
  const TableNode* nodes_ = nullptr;
  Vector<std::uint32_t> positions_;  // Of nodes, by the hash of their keys in capitals.
  std::uint32_t count_ = 0;
};

}  // namespace scriptengine::detail::daedalus
