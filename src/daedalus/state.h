// The part of a module that a reload leaves in place: its instances, its bindings and what the host holds of it.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <string>
#include <unordered_map>
#include <utility>

#include "binding/convert.h"
#include "daedalus/objects.h"
#include "ir/program.h"

namespace scriptengine {
class RawInstance;
}

namespace scriptengine::detail::daedalus {

template <class Key, class T>
using MultiMap =
    std::unordered_multimap<Key, T, std::hash<Key>, std::equal_to<Key>, ContainerAllocator<std::pair<const Key, T>>>;

inline bool IsRawInstance(const Type& element) { return SameType(element, *TypeOf<RawInstance>()); }

// The strings and references that running code holds only in registers. A routine that needs slots raises `top`, and
// addresses them from it. Slots are not cleared on the way in, so the collector clears those above the top.
struct RootStack {
  explicit RootStack(Memory& memory) : slots(memory) {}

  std::size_t Depth() const { return static_cast<std::size_t>(top - slots.data()); }
  void SetDepth(std::size_t depth) { top = slots.data() + depth; }

  void Grow(std::size_t more) {
    const std::size_t depth = Depth();
    slots.resize(2 * (depth + more));
    SetDepth(depth);
    limit = slots.data() + slots.size();
  }

  void Push(Object* object) {
    if (top == limit) Grow(8);
    *top++ = object;
  }

  void Trace(Heap& heap) {
    std::for_each(slots.data(), top, [&](Object* object) { heap.Mark(object); });
    std::fill(top, limit, nullptr);
  }

  Object** top = nullptr;
  Object** limit = nullptr;
  Vector<Object*> slots;
};

// The kept locals of calls that have been entered again.
struct SavedBytes {
  explicit SavedBytes(Memory& memory) : bytes(memory) {}

  // False if there is no memory.
  bool Push(const Storage& storage) {
    if (const std::size_t wanted = top + storage.Size(); wanted > bytes.size()) {
      Memory& memory = *bytes.get_allocator().memory;
      if (!memory.Charge(2 * wanted)) return false;
      memory.Refund(2 * wanted);
      bytes.resize(2 * wanted);
    }
    std::memcpy(bytes.data() + top, storage.Bytes(), storage.Size());
    top += storage.Size();
    return true;
  }

  Vector<char> bytes;
  std::size_t top = 0;
};

class State final : public Native {
 public:
  State(Runtime& owner, Executor& backend, Table* names)
      : runtime(owner),
        executor(backend),
        environment(names),
        roots(GetMemory()),
        savedNumbers(GetMemory()),
        savedObjects(GetMemory()),
        bound(GetMemory()),
        entries(GetMemory()),
        recent(GetMemory()),
        hosted_(GetMemory()) {}

  void Trace(Heap& heap) override {
    for (Object* object :
         std::initializer_list<Object*>{environment, current, empty, null, instanceMetatable, name, api}) {
      heap.Mark(object);
    }
    heap.Mark(fallback);
    roots.Trace(heap);
    MarkEach(heap, savedObjects.bytes.data(), savedObjects.top / sizeof(void*));
    for (ClassShape* shape : bound) heap.Mark(shape);
    for (const auto& entry : entries) heap.Mark(entry.second);
    for (const auto& entry : hosted_) heap.Mark(entry.second);
  }

  Memory& GetMemory() const { return runtime.heap.GetMemory(); }

  // What a variable of this type starts as.
  Slot Zero(DataType type) const {
    return type == DataType::String ? ToSlot(empty) : type == DataType::Reference ? ToSlot<Object*>(null) : 0;
  }

  void Clear(DataType type, char* bytes, std::size_t count) const {
    if (!IsCollected(type)) return void(std::memset(bytes, 0, count * BytesOf(type)));
    std::fill_n(reinterpret_cast<Object**>(bytes), count, FromSlot<Object*>(Zero(type)));
  }

  // Gives the symbol a cell if it has none. False if there is no memory.
  bool Furnish(Symbol& symbol) const {
    if (symbol.object) return true;
    Heap& heap = runtime.heap;
    Cell* cell = heap.New<Cell>(GetMemory(), symbol.type);
    symbol.object = cell;
    if (!cell || !cell->storage.Allocate(heap, symbol.Elements() * BytesOf(symbol.type))) {
      return symbol.object = nullptr, false;
    }
    Clear(symbol.type, cell->At(0), symbol.Elements());
    if (symbol.kind == Kind::Constant && !symbol.isArray) StoreScalar(ScalarFor(symbol.type), cell->At(0), symbol.bits);
    return true;
  }

  // These leave a failure pending, and give null, if they fail.

  // An instance in the host's struct, or with `data` null in the engine's memory. It is safe until the next is made.
  Record* NewRecord(ClassShape& shape, void* data) {
    Heap& heap = runtime.heap;
    Record* record = heap.New<Record>(GetMemory(), *this);
    if (record) runtime.fresh = Value::Of(Tag::Userdata, record);
    if (!record || !record->storage.Allocate(heap, shape.size)) return runtime.OutOfMemory(), nullptr;
    record->metatable = instanceMetatable;
    record->own = record->storage.Bytes();
    record->data = data ? static_cast<char*>(data) : record->own;
    record->shape = &shape;
    shape.inhabited = true;
    for (const Field& field : shape.fields) Clear(field.type, record->own + field.offset, field.count);
    if (data) hosted_.emplace(data, record);
    return record;
  }

  // The reference for a pointer of the host's.
  Object* Wrap(void* pointer, const Type& element) {
    if (!pointer) return null;
    if (Record* record = FindHosted(pointer, element)) return RecentFor(pointer, *record->shape->host) = record;
    if (IsRawInstance(element)) return Own(*static_cast<Record*>(pointer));
    if (ClassShape* shape = BoundTo(element)) return NewRecord(*shape, pointer);
    return runtime.Fail(Join("no class of this module is bound to ", TypeText(element))), nullptr;
  }

  // The pointer or reference of that type for a reference. Null gives null.
  void* Unwrap(Object* reference, const Type& type) const {
    Record& record = Record::Of(reference);
    const Type& element = *type.element;
    if (!record.shape) {
      if (type.kind == TypeKind::Reference)
        runtime.Fail(Join("expected ", TypeText(type), ", but the reference is null"));
      return nullptr;
    }
    const Type* host = record.shape->host;
    if (host == &element) return record.data;
    if (IsRawInstance(element)) return &record;
    if (host && runtime.types.Converts(*host, element)) return runtime.types.Upcast(*host, element, record.data);
    runtime.Fail(Join("expected ", TypeText(type), ", but got an instance of ", Quote(record.shape->name->View()),
                      host ? Join(", which is bound to ", TypeText(*host)) : ", which is not bound to a struct"));
    return nullptr;
  }

  bool Unwraps(const ClassShape& shape, const Type& element) const {
    return IsRawInstance(element) || (shape.host && runtime.types.Converts(*shape.host, element));
  }

  Object* Own(Record& record) const {
    return &record.module == this ? &record : (runtime.Fail("the instance belongs to another module"), nullptr);
  }

  Record* FindHosted(void* pointer, const Type& element) const {
    for (auto [entry, end] = hosted_.equal_range(pointer); entry != end; ++entry) {
      const Type& host = *entry->second->shape->host;
      if (&host == &element || runtime.types.Converts(host, element)) return entry->second;
    }
    return nullptr;
  }

  ClassShape* BoundTo(const Type& element) const {
    for (ClassShape* shape : bound) {
      if (SameType(*shape->host, element)) return shape;
    }
    return nullptr;
  }

  void AddBound(ClassShape& shape) {
    bound.push_back(&shape);
    recent.resize(kRecent, null);
  }

  // Structs that lie side by side get different places in `recent`.
  static std::int32_t RecentShift(const Type& element) {
    std::int32_t shift = 0;
    while (element.size >> shift > 1) ++shift;
    return shift;
  }

  // Every reference to the struct becomes null.
  void Forget(void* pointer) {
    for (auto [entry, end] = hosted_.equal_range(pointer); entry != end; ++entry) {
      entry->second->number = 0;
      RecentFor(pointer, *std::exchange(entry->second->shape, nullptr)->host) = null;
    }
    hosted_.erase(pointer);
  }

  Slot Read(const Record& record, const Field& field, std::size_t index) const {
    const char* bytes = record.Find(field);
    if (field.type != DataType::String || !field.IsBound()) {
      return LoadScalar(ScalarFor(field.type), bytes + index * BytesOf(field.type));
    }
    return ToSlot(runtime.NewText(reinterpret_cast<const std::string*>(bytes)[index]));
  }

  static void Write(const Record& record, const Field& field, std::size_t index, Slot value) {
    char* bytes = record.Find(field);
    if (field.type != DataType::String || !field.IsBound()) {
      return StoreScalar(ScalarFor(field.type), bytes + index * BytesOf(field.type), value);
    }
    reinterpret_cast<std::string*>(bytes)[index] = StringIn(value).View();
  }

  void ClearMembers(const Record& record) const {
    for (const Field& field : record.shape->fields) {
      for (std::size_t index = 0; index < field.count; ++index) Write(record, field, index, Zero(field.type));
    }
  }

  static constexpr std::int32_t kRecent = 256;

  Runtime& runtime;
  Executor& executor;
  Table* environment;
  Program* current = nullptr;
  String* empty = nullptr;
  Record* null = nullptr;
  Table* instanceMetatable = nullptr;
  Value fallback;  // Called for an external that nobody registered, with its name first.
  RootStack roots;
  SavedBytes savedNumbers;
  SavedBytes savedObjects;
  Vector<ClassShape*> bound;
  MultiMap<std::int32_t, TypedFunction*> entries;  // By the function's number.
  Vector<Object*> recent;  // Instances in the host's structs, by their addresses. Empty until a class is bound.
  String* name = nullptr;  // Of its main file or text.
  String* api = nullptr;
  Slot scratch = 0;  // Stands in for a member of null.
  bool isFile = false;
  bool reloading = false;

 private:
  Object*& RecentFor(void* pointer, const Type& host) {
    return recent[static_cast<std::uint32_t>(ToSlot(pointer)) >> RecentShift(host) & (kRecent - 1)];
  }

  MultiMap<void*, Record*> hosted_;
};

}  // namespace scriptengine::detail::daedalus
