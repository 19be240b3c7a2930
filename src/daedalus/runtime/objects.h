// The collected objects that hold a module's data: variables, class layouts and instances. They refer to no Symbol,
// so old and new code share them across a reload.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <string>

#include "daedalus/symbols/symbol.h"
#include "runtime/runtime.h"

namespace scriptengine::detail::daedalus {

inline void MarkEach(Heap& heap, const char* bytes, std::size_t count) {
  std::for_each_n(reinterpret_cast<Object* const*>(bytes), count, [&](Object* object) { heap.Mark(object); });
}

// Zeroed bytes of the engine's memory. A single value needs no block of its own.
class Storage {
 public:
  explicit Storage(Memory& memory) : memory_(memory) {}
  Storage(const Storage&) = delete;
  Storage& operator=(const Storage&) = delete;
  ~Storage() {
    if (bytes_ != inline_) memory_.Release(bytes_, size_);
  }

  bool Allocate(Heap& heap, std::size_t size) {
    void* block = size > sizeof inline_ ? heap.AllocateBytes(size) : inline_;
    if (!block) return false;
    bytes_ = static_cast<char*>(std::memset(block, 0, size));
    size_ = size;
    return true;
  }

  char* Bytes() const { return bytes_; }
  std::size_t Size() const { return size_; }

 private:
  Memory& memory_;
  char* bytes_ = inline_;
  std::size_t size_ = 0;
  alignas(void*) char inline_[8] = {};
};

// One variable or array.
class Cell final : public Native {
 public:
  Cell(Memory& memory, TypeId held) : storage(memory), type(held) {}

  void Trace(Heap& heap) override {
    if (IsCollected(type)) MarkEach(heap, storage.Bytes(), storage.Size() / sizeof(void*));
  }

  char* At(std::size_t index) const { return storage.Bytes() + index * BytesOf(type); }
  Slot Read(std::size_t index) const { return LoadScalar(ScalarFor(type), At(index)); }
  void Write(std::size_t index, Slot value) { StoreScalar(ScalarFor(type), At(index), value); }
  Object*& Referent() const { return *reinterpret_cast<Object**>(storage.Bytes()); }

  Storage storage;
  const RunLink* activeIn = nullptr;  // In the cell of a body that keeps locals: the outermost run that is inside it.
  TypeId type;                        // Of an element.
};

// One member of a class. It is bound if it lies in the host's struct.
struct Field {
  bool IsBound() const { return hostType != nullptr; }
  bool IsHostString() const { return IsBound() && type == TypeId::String; }
  std::int32_t Offset() const { return IsBound() ? hostOffset : offset; }

  String* name;
  TypeId type;  // Of an element.
  bool isArray;
  std::uint32_t count;
  std::int32_t offset;          // In Record::own.
  std::int32_t hostOffset = 0;  // In the host's struct, where a string is a std::string.
  const Type* hostType = nullptr;
};

// A member of the host's struct, as Module::Bind was given it. A reload binds the new class by the same list.
struct StructMember {
  String* name;
  const Type* type;
  std::int32_t offset;
  bool isOptional;
};

// The layout of a class. Its fields start with those of its base.
class ClassShape final : public Native {
 public:
  explicit ClassShape(Memory& memory) : fields(memory), structMembers(memory) {}

  void Trace(Heap& heap) override {
    heap.Mark(name);
    heap.Mark(base);
    for (const Field& field : fields) heap.Mark(field.name);
    for (const StructMember& member : structMembers) heap.Mark(member.name);
  }

  bool Is(const ClassShape& other) const { return this == &other || (base && base->Is(other)); }

  void BindTo(const Type& type, bool polymorphic) {
    host = &type;
    isPolymorphic = polymorphic;
    while (type.size >> hostShift > 1) ++hostShift;
  }

  String* name = nullptr;
  ClassShape* base = nullptr;
  Vector<Field> fields;
  Vector<StructMember> structMembers;
  std::size_t size = 0;
  const Type* host = nullptr;     // The struct that it is bound to.
  std::int32_t hostShift = 0;     // Structs that lie side by side have different addresses after a shift by this.
  bool isPolymorphic = false;     // That struct has virtual functions.
  bool mayHaveInstances = false;  // Set when an instance is made, and when the collector meets one.
};

// One instance. A reference is the address of its Object base; the null reference is a record without a shape.
class Record final : public Native {
 public:
  Record(Memory& memory, Native& owner) : storage(memory), module(owner) {
    role = static_cast<std::uint8_t>(Role::Instance);
  }

  static Record& Of(Object* reference) { return *static_cast<Record*>(reference); }

  void Trace(Heap& heap) override {
    heap.Mark(&module);
    if (!shape) return;
    heap.Mark(shape);
    shape->mayHaveInstances = true;
    for (const Field& field : shape->fields) {
      if (IsCollected(field.type)) MarkEach(heap, own + field.offset, field.count);
    }
  }

  void* Address() override { return !shape ? nullptr : shape->host ? static_cast<void*>(data) : this; }

  char* Find(const Field& field) const { return field.IsBound() ? data + field.hostOffset : own + field.offset; }

  ClassShape* shape = nullptr;
  ClassShape* writable = nullptr;  // The same, or null while the host has given its struct only as const.
  char* data = nullptr;            // The host's struct if the class is bound, or else `own`.
  char* own = nullptr;             // The fields that are not bound.
  std::int32_t number = 0;         // Of the instance that it was made from; 0 if the host merely handed it over.
  Storage storage;
  Native& module;  // The State.
};

inline Cell& CellOf(const Symbol& symbol) { return *static_cast<Cell*>(symbol.object); }
inline ClassShape& ShapeOf(const Symbol& symbol) { return *static_cast<ClassShape*>(symbol.object); }
inline const String& StringIn(Slot slot) { return *FromSlot<const String*>(slot); }

}  // namespace scriptengine::detail::daedalus
