// Makes tables, stores into them and resizes them. A store that is refused memory leaves the table as it was.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>

#include "support/config.h"
#include "values/heap.h"
#include "values/heap_objects.h"
#include "values/metamethods.h"

namespace scriptengine::detail {

constexpr std::size_t kLargestTablePartLog2 = 26;  // Keeps a part's bytes within 32 bits.
constexpr std::size_t kLargestTablePart = std::size_t{1} << kLargestTablePartLog2;

// The place of a normal key, which is added if it has none. There is room.
inline Value* AddKey(Table& table, const Value& key) {
  if (key.tag == Tag::Integer && table.InArray(key.integer)) return table.array + (key.integer - 1);
  TableNode* node = table.Probe(key.tag, key.bits, Table::HashOf(key));
  if (node->key.IsNil()) {
    CopyValue(node->key, key);
    --table.room;
  }
  return &node->value;
}

inline bool FitsTable(std::size_t elements, std::size_t fields) {
  return elements <= kLargestTablePart && fields <= kLargestTablePart / 4 * 3;
}

inline std::size_t NodesFor(std::size_t fields) {
  std::size_t count = fields > 0 ? 4 : 0;
  while (count / 4 * 3 < fields) count *= 2;
  return count;
}

// Makes the block the table's hash part, with no keys.
inline void StartNodes(Table& table, void* block, std::size_t count) {
  table.nodes = static_cast<TableNode*>(block);
  table.nodeCount = static_cast<std::uint32_t>(count);
  table.room = table.nodeCount / 4 * 3;
  for (std::size_t at = 0; at < count; ++at) ::new (table.nodes + at) TableNode();
}

// Counts a table's integer keys by their power of two, to find the largest array that would be more than half full.
class KeyCensus {
 public:
  void Count(const Value& key) {
    if (key.tag != Tag::Integer || key.integer < 1 || key.integer > std::int64_t{kLargestTablePart}) return;
    std::size_t bin = 0;
    while (std::int64_t{1} << bin < key.integer) ++bin;
    ++bins_[bin];
    ++total_;
  }

  void CountArray(const Table& table) {
    for (std::size_t at = 0, bin = 0; at < table.arraySize; ++at) {
      if (at >= std::size_t{1} << bin) ++bin;
      if (table.array[at].IsNil()) continue;
      ++bins_[bin];
      ++total_;
    }
  }

  std::size_t Total() const { return total_; }

  // The array's size, and how many of the keys it takes.
  std::pair<std::size_t, std::size_t> BestArray() const {
    std::pair<std::size_t, std::size_t> best;
    std::size_t keys = 0;
    for (std::size_t bin = 0, size = 1; bin < bins_.size() && size / 2 < total_; ++bin, size *= 2) {
      keys += bins_[bin];
      if (keys > size / 2) best = {size, keys};
    }
    return best;
  }

 private:
  std::array<std::uint32_t, kLargestTablePartLog2 + 1> bins_{};
  std::size_t total_ = 0;
};

SCRIPTENGINE_API Table* Heap::NewTable(std::size_t elements, std::size_t fields) {
  auto* table = FitsTable(elements, fields) ? Make<Table>(sizeof(Table)) : nullptr;
  if (!table || (elements == 0 && fields == 0)) return table;
  const Pin pin(*this, Value::Of(Tag::Table, table));
  if (elements > 0) return Resize(table, elements, fields) ? table : nullptr;
  const std::size_t count = NodesFor(fields);
  void* nodes = AllocateBytes(count * sizeof(TableNode));
  if (!nodes) return nullptr;
  StartNodes(*table, nodes, count);
  return table;
}

// The caller keeps the table alive, and `fields` is at least the number of keys that the array will not take.
SCRIPTENGINE_API bool Heap::Resize(Table* table, std::size_t elements, std::size_t fields) {
  if (!FitsTable(elements, fields)) return false;
  const std::size_t nodeCount = NodesFor(fields);

  // Each block ends up with the part that it replaces, or with its own if the other is refused.
  const bool sameArray = elements == table->arraySize;
  Block array{memory_, nullptr, sameArray ? 0 : elements * sizeof(Value)};
  Block nodes{memory_, nullptr, nodeCount * sizeof(TableNode)};
  for (Block* block : {&array, &nodes}) {
    if (block->bytes == 0) continue;
    block->start = AllocateBytes(block->bytes);
    if (!block->start) return false;
  }

  const Value* oldArray = table->array;
  TableNode* const oldNodes = table->nodes;
  const std::size_t oldSize = table->arraySize;
  const std::size_t oldCount = table->nodeCount;
  if (!sameArray) {
    const std::size_t kept = std::min(elements, oldSize);
    array.start = std::exchange(table->array, static_cast<Value*>(array.start));
    array.bytes = oldSize * sizeof(Value);
    table->arraySize = static_cast<std::uint32_t>(elements);
    std::uninitialized_fill_n(std::uninitialized_copy_n(oldArray, kept, table->array), elements - kept, Value());
  }
  StartNodes(*table, std::exchange(nodes.start, oldNodes), nodeCount);
  nodes.bytes = oldCount * sizeof(TableNode);

  for (std::size_t at = elements; at < oldSize; ++at) {
    if (!oldArray[at].IsNil()) *AddKey(*table, Value::Integer(static_cast<std::int64_t>(at) + 1)) = oldArray[at];
  }
  for (std::size_t at = 0; at < oldCount; ++at) {
    if (!oldNodes[at].value.IsNil()) *AddKey(*table, oldNodes[at].key) = oldNodes[at].value;
  }
  return true;
}

SCRIPTENGINE_API bool Heap::GrowAndSet(Table* table, Value key, Value value) {
  KeyCensus census;
  census.Count(key);
  std::size_t fields = 1;
  for (std::size_t at = 0; at < table->nodeCount; ++at) {
    if (table->nodes[at].value.IsNil()) continue;
    census.Count(table->nodes[at].key);
    ++fields;
  }
  std::size_t elements = table->arraySize;
  if (const std::size_t hashed = census.Total(); hashed > 0) {
    census.CountArray(*table);
    const auto [size, keys] = census.BestArray();
    elements = size;
    fields = fields + (census.Total() - hashed) - keys;
  }

  const Pin tablePin(*this, Value::Of(Tag::Table, table));
  const Pin keyPin(*this, key);
  const Pin valuePin(*this, value);
  // The slack keeps a table whose keys come and go from being rebuilt at every store.
  if (!Resize(table, elements, fields + fields / 4)) return false;
  Store(table, AddKey(*table, key), value);
  return true;
}

SCRIPTENGINE_API bool Heap::RawSet(Table* table, const Value& key, const Value& value) {
  const bool mayAdd = table->room > 0 && !value.IsNil();
  Value* place = !mayAdd                ? table->Find(key)
                 : key.tag == Tag::Real ? AddKey(*table, NormalKey(key))
                                        : AddKey(*table, key);
  if (!place) return value.IsNil() || GrowAndSet(table, NormalKey(key), value);
  Store(table, place, value);
  return true;
}

SCRIPTENGINE_API bool Heap::SetField(Table* table, std::string_view name, const Value& value) {
  const Pin tablePin(*this, Value::Of(Tag::Table, table));
  const Pin valuePin(*this, value);
  String* key = Intern(name);
  return key && RawSet(table, Value::Of(Tag::String, key), valuePin.Get());
}

SCRIPTENGINE_API bool Heap::SetMetatable(const Value& value, Table* metatable) {
  const bool own = value.tag == Tag::Table || value.tag == Tag::Userdata;
  if (own && !value.object->hasFinalizer && HandlerIn(metatable, Metamethod::Gc)) {
    const Pin metatablePin(*this, Value::Of(Tag::Table, metatable));
    if (!finalizers.Watch(value)) return false;
  }
  if (Record* record = AsRecord(value)) return records->SetMetatable(*record, metatable);
  MetatablePlace(value) = metatable;
  if (own) Touch(static_cast<Traced*>(value.object));
  return true;
}

SCRIPTENGINE_COLD SCRIPTENGINE_API Table* Heap::NewWeakTable(std::string_view mode) {
  Table* table = NewTable();
  if (!table) return nullptr;
  const Pin pin(*this, Value::Of(Tag::Table, table));
  String* text = Intern(mode);
  const bool made = text && SetField(table, "__mode", Value::Of(Tag::String, text)) && SetMetatable(pin.Get(), table);
  return made ? table : nullptr;
}

SCRIPTENGINE_COLD SCRIPTENGINE_API Result<Value> Heap::Lookup(Table* table, std::string_view name) {
  if (const Value* value = table->FindName(name, HashText(name))) return *value;
  if (!HandlerIn(table->metatable, Metamethod::Index)) return Value();
  if (calls.Failing()) return calls.PeekError();
  const Pin pin(*this, Value::Of(Tag::Table, table));
  String* key = Intern(name);
  if (!key) return memory_.Exhausted();
  const Value value = IndexValue(main_, "GetField", pin.Get(), Value::Of(Tag::String, key));
  if (calls.Failing()) return calls.TakeError();
  return value;
}

}  // namespace scriptengine::detail
