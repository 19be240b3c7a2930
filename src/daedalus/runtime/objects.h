// The collected objects that hold a module's data: variables, class layouts and instances. They refer to no Symbol,
// so old and new code share them across a reload.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <string>

#include "daedalus/runtime/containers.h"
#include "daedalus/symbols/symbol.h"
#include "runtime/host_objects.h"

namespace scriptengine::detail::daedalus {

// One member of a class. It is bound if it lies in the host's struct.
struct Field {
  bool IsBound() const { return hostType != nullptr; }
  bool IsHostString() const { return IsBound() && type == TypeId::String; }
  // Whether the host's member is a number of another kind, so that code cannot work on it in place.
  bool IsConverted() const {
    if (!IsBound() || !IsNumber(type)) return false;
    const Type& host = Innermost(*hostType);
    return host.size != BytesOf(type) || type == TypeId::Bool;
  }
  std::int32_t Offset() const { return IsBound() ? hostOffset : offset; }

  String* name;
  DataType type;  // Of an element, as Lasting gives it.
  bool isArray;
  std::uint32_t count;
  std::int32_t offset;          // In Record::fields.
  std::int32_t hostOffset = 0;  // In the host's struct, where a string is a std::string.
  const Type* hostType = nullptr;
  std::int32_t firstValue = -1;  // Where its elements start in ClassShape::initialValues. -1 if they start as zero.
};

// A member of the host's struct, as Module::Bind was given it. A reload binds the new class by the same list.
struct StructMember {
  String* name;
  const Type* type;
  std::int32_t offset;
  bool isOptional;
};

// A base of a host's class that lies at the same distance in each of its objects.
struct KnownBase {
  const void* identity;  // Type::Identity.
  std::uint32_t nameHash;
  std::ptrdiff_t offset;
};

// The routine that the calls of one overridden method have led to, for the objects of one class.
struct CachedMethod {
  std::uintptr_t key;  // See Unit::KeyOf. Only code with that key uses the routine, so it keeps nothing alive.
  Routine* routine;
};

// The layout of a class. Its fields start with those of its base.
class ClassShape final : public RecordLayout {
 public:
  ClassShape(Memory& memory, Native& owner)
      : RecordLayout(memory),
        module(owner),
        fields(memory),
        initialValues(memory),
        structMembers(memory),
        knownBases(memory) {
    lineage[0] = this;
  }

  void Trace(Heap& heap) override {
    heap.Mark(&module);
    heap.Mark(name);
    heap.Mark(base);
    for (const Field& field : fields) {
      heap.Mark(field.name);
      const bool isValue = field.type == TypeId::Value;
      if (field.firstValue < 0 || !(isValue || IsCollected(field.type))) continue;
      std::for_each_n(initialValues.begin() + field.firstValue, field.count,
                      [&](Slot value) { heap.Mark(isValue ? ArrayOfValue(value) : FromSlot<Object*>(value)); });
    }
    for (const StructMember& member : structMembers) heap.Mark(member.name);
  }

  bool Is(const ClassShape& other) const { return this == &other || (base && base->Is(other)); }

  void SetBase(ClassShape& shape) {
    base = &shape;
    depth = shape.depth + 1;
    lineage = shape.lineage;
    if (depth < lineage.size()) lineage[depth] = this;
  }

  void BindTo(const Type& type, bool polymorphic) {
    host = &type;
    isPolymorphic = polymorphic;
    while (type.size >> hostShift > 1) ++hostShift;
  }

  Native& module;  // The State.
  String* name = nullptr;
  ClassShape* base = nullptr;
  std::size_t depth = 0;  // How many bases it has.
  // Its first bases and then itself, each at its depth. So code can test for a base with one comparison.
  std::array<ClassShape*, 8> lineage = {};
  std::int32_t number = 0;  // Of its symbol.
  std::array<CachedMethod, 32> methods = {};
  Vector<Field> fields;
  Vector<Slot> initialValues;  // A list or a map among them is copied for each instance.
  Vector<StructMember> structMembers;
  const Type* host = nullptr;  // The struct that it is bound to.
  std::int32_t hostShift = 0;  // Structs that lie side by side have different addresses after a shift by this.
  bool isPolymorphic = false;  // That struct has virtual functions.
  // It is no class of the program, but stands for `host` itself. See runtime/host_classes.h.
  bool isRegistered = false;
  bool knowsDynamicType = false;
  Vector<KnownBase> knownBases;
};

// An instance is a Record, and a reference is its address. Null for the null reference. The record's number is that of
// the instance that it was made from, or 0 if the host merely handed it over.
inline ClassShape* ShapeIn(const Record& record) { return static_cast<ClassShape*>(record.layout); }

// Only for an instance of a class that is bound.
inline char* HostStructOf(const Record& record) { return static_cast<const HostedRecord&>(record).host; }

inline char* AddressOfField(const Record& record, const Field& field) {
  return field.IsBound() ? HostStructOf(record) + field.hostOffset : record.fields + field.offset;
}

// Makes room for one more value at the end, and gives its offset. The caller has seen that it is not too large.
inline std::int32_t AddToLayout(RecordLayout& layout, DataType type) {
  const std::size_t offset = AlignUp(layout.size, AlignmentOf(type.Element()));
  layout.size = offset + BytesOf(type);
  if (IsCollected(type.Element())) layout.AddReferences(static_cast<std::uint32_t>(offset), type.Count());
  return static_cast<std::int32_t>(offset);
}

// A variable's value lies in an Array, its cell.
inline Array& CellOf(const Symbol& symbol) { return *static_cast<Array*>(symbol.object); }

inline char* AddressInCell(const Symbol& symbol, std::size_t index = 0) {
  return CellOf(symbol).Bytes() + index * BytesOf(symbol.type.Element());
}

// A body that keeps locals marks here the outermost run that is inside it. The body of an instance shares its cell with
// the instance's reference, so the mark comes after that.
constexpr std::size_t kEntryMarkOffset = 8;
inline const RunLink*& EntryMarkOf(const Symbol& body) {
  return *reinterpret_cast<const RunLink**>(CellOf(body).Bytes() + kEntryMarkOffset);
}

inline ClassShape& ShapeOf(const Symbol& symbol) { return *static_cast<ClassShape*>(symbol.object); }
inline const String& StringIn(Slot slot) { return *FromSlot<const String*>(slot); }

}  // namespace scriptengine::detail::daedalus
