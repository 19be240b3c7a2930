// Which of a module's classes are bound to the host's structs, and which instances live in such structs.
#pragma once

#include <cstdint>

#include "daedalus/runtime/objects.h"
#include "support/ranges.h"

namespace scriptengine::detail::daedalus {

struct Bindings {
  static constexpr std::int32_t kRecent = 256;

  explicit Bindings(Memory& memory) : classes(memory), recent(memory) {}

  void Trace(Heap& heap) const {
    for (ClassShape* shape : classes) heap.Mark(shape);
    heap.Mark(newest);
  }

  bool Any() const { return !classes.empty(); }

  // Whether a reference of that class may lead to a struct of the host's.
  bool MayBeBound(const ClassShape& declared) const {
    return AnyOf(classes, [&](const ClassShape* shape) { return shape->Is(declared); });
  }

  // Whether it may lead to one in which that field is converted.
  bool MayConvert(const ClassShape& declared, std::uint32_t field) const {
    return AnyOf(classes,
                 [&](const ClassShape* shape) { return shape->Is(declared) && shape->fields[field].IsConverted(); });
  }

  // The class that is bound to exactly that type, or null.
  ClassShape* BoundTo(const Type& element) const {
    for (ClassShape* shape : classes) {
      if (SameType(*shape->host, element)) return shape;
    }
    return nullptr;
  }

  // `null` is the module's null reference, which fills the empty cache.
  void Add(ClassShape& shape, Record* null) {
    classes.push_back(&shape);
    recent.resize(kRecent, null);
  }

  // The entry of the cache for a struct at that address. Compiled code works this out in line.
  Object*& RecentFor(void* pointer, const ClassShape& shape) {
    return recent[static_cast<std::uint32_t>(ToSlot(pointer)) >> shape.hostShift & (kRecent - 1)];
  }

  // An instance in a struct has members of its own and a number, so the module keeps it until the host calls Forget.
  void Retain(HostEntry& entry) {
    entry.older = newest;
    if (newest) newest->newer = &entry;
    newest = &entry;
  }

  template <class Visit>
  void ForEachInstance(const Visit& visit) const {
    for (HostEntry* entry = newest; entry; entry = static_cast<HostEntry*>(entry->older)) visit(*entry);
  }

  void Release(Heap& heap, HostEntry& entry) {
    auto* older = static_cast<HostEntry*>(std::exchange(entry.older, nullptr));
    if (older) older->newer = entry.newer;
    if (entry.newer) {
      entry.newer->older = older;
      heap.collector.NoteStore(entry.newer, older);
    } else {
      newest = older;
    }
  }

  Vector<ClassShape*> classes;
  Vector<Object*> recent;       // A cache in front of the engine's HostObjects. It is empty until a class is bound.
  HostEntry* newest = nullptr;  // Of the instances in structs.
};

}  // namespace scriptengine::detail::daedalus
