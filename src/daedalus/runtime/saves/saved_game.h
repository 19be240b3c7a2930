// A saved game that has been read. It has the form of a compile without any code: symbols, classes and cells. So a load
// can treat it as a reload treats the old program, and a tool can show it without the program or the host.
#pragma once

#include <cstdint>
#include <string_view>

#include "daedalus/runtime/tasks/task.h"
#include "support/stable_list.h"

namespace scriptengine::detail::daedalus {

// An object of the host's.
struct SavedHostObject {
  Record* standIn;             // It has the members that live in the engine.
  const Symbol* ofClass;       // Null if its class is one that the host has registered.
  std::string_view className;  // Of such a class.
  bool isConst;
  bool isWeak;
  std::int64_t id = 0;
};

// Its Task counts as ended until a load makes it the module's.
struct SavedTask {
  Task* task;
  bool isBlocked;
};

// Its names point into the saved bytes, and must not be used once those are gone.
class SavedGame final : public Unit {
 public:
  explicit SavedGame(State& owner)
      : Unit(owner),
        records(owner.GetMemory()),
        hostObjects(owner.GetMemory()),
        tasks(owner.GetMemory()),
        members(owner.GetMemory()),
        hostTypes(owner.GetMemory()),
        valueTypes(owner.GetMemory()),
        infos(owner.GetMemory()) {}

  void Trace(Heap& heap) override {
    Unit::Trace(heap);
    for (Record* record : records) heap.Mark(record);
  }

  bool Build(Routine&, Body&) override { return false; }

  Vector<const Symbol*> FieldsOf(const Symbol& ofClass) const override { return members.Find(&ofClass)->value; }

  std::uint64_t random = 0;
  double clock = 0;
  std::int64_t lastTaskId = 0;
  Vector<Record*> records;  // All objects, in the order in which they are first met.
  Vector<SavedHostObject> hostObjects;
  Vector<SavedTask> tasks;                                   // Oldest first.
  CountedMap<const Symbol*, Vector<const Symbol*>> members;  // Of each class.

  // These describe the host's types as they were. A value type has its numbers in a row, whatever its layout was.
  StableList<Type> hostTypes;
  StableList<NamedType> valueTypes;
  StableList<TypeInfo> infos;
};

}  // namespace scriptengine::detail::daedalus
