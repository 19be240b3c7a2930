// The part of a module that a reload leaves in place: its instances, its bindings and what the host holds of it.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <utility>

#include "binding/convert.h"
#include "daedalus/run_stacks.h"
#include "daedalus/struct_index.h"
#include "ir/program.h"

namespace scriptengine::detail::daedalus {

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
        recent(GetMemory()),
        hosted(GetMemory()) {}

  void Trace(Heap& heap) override {
    for (Object* object :
         std::initializer_list<Object*>{environment, current, empty, null, instanceMetatable, name, api}) {
      heap.Mark(object);
    }
    heap.Mark(fallback);
    heap.Mark(doNothing);
    roots.Trace(heap);
    savedNumbers.FreeIfEmpty();
    savedObjects.FreeIfEmpty();
    MarkEach(heap, savedObjects.bytes, savedObjects.top / sizeof(void*));
    for (ClassShape* shape : bound) heap.Mark(shape);
    hosted.Trace(heap);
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

  // An instance in the host's struct, or with `data` null in the engine's memory. It is safe until the next is made.
  // Null leaves a failure pending.
  Record* NewRecord(ClassShape& shape, void* data) {
    Heap& heap = runtime.heap;
    heap.StepWithoutFinalizers();
    Record* record = heap.New<Record>(GetMemory(), *this);
    if (record) runtime.fresh = Value::Of(Tag::Userdata, record);
    if (!record || !record->storage.Allocate(heap, shape.size)) return runtime.OutOfMemory(), nullptr;
    record->metatable = instanceMetatable;
    record->own = record->storage.Bytes();
    record->data = data ? static_cast<char*>(data) : record->own;
    record->shape = record->writable = &shape;
    shape.inhabited = true;
    for (const Field& field : shape.fields) Clear(field.type, record->own + field.offset, field.count);
    return record;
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

  Object*& RecentFor(void* pointer, const ClassShape& shape) {
    return recent[static_cast<std::uint32_t>(ToSlot(pointer)) >> shape.hostShift & (kRecent - 1)];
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
  Value fallback;   // Called for an external that nobody registered, with its name first.
  Value doNothing;  // Called instead for an external of the API file, if there is no fallback.
  RootStack roots;
  SavedBytes savedNumbers;
  SavedBytes savedObjects;
  Vector<ClassShape*> bound;
  Vector<Object*> recent;  // Instances in the host's structs, by their addresses. Empty until a class is bound.
  StructIndex hosted;      // All of those.
  String* name = nullptr;  // Of its main file or text.
  String* api = nullptr;
  Slot scratch = 0;  // Stands in for a member of null.
  bool isFile = false;
  bool reloading = false;
};

}  // namespace scriptengine::detail::daedalus
