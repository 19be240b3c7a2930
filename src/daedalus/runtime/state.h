// The part of a module that a reload leaves in place. A Module's handle points to this, and this to the current
// compile.
#pragma once

#include <algorithm>

#include "daedalus/runtime/bindings.h"
#include "daedalus/runtime/saved_locals.h"
#include "ir/program.h"
#include "runtime/convert.h"

namespace scriptengine::detail::daedalus {

class State final : public Native {
 public:
  State(Runtime& owner, Executor& backend, Table* names)
      : runtime(owner),
        executor(backend),
        environment(names),
        savedNumbers(GetMemory()),
        savedObjects(GetMemory()),
        bindings(GetMemory()) {}

  void Trace(Heap& heap) override {
    for (Object* object :
         std::initializer_list<Object*>{environment, current, empty, null, instanceMetatable, name, api}) {
      heap.Mark(object);
    }
    heap.Mark(fallback);
    heap.Mark(doNothing);
    savedNumbers.FreeIfEmpty();
    savedObjects.FreeIfEmpty();
    std::for_each_n(reinterpret_cast<Object* const*>(savedObjects.bytes), savedObjects.top / sizeof(void*),
                    [&](Object* object) { heap.Mark(object); });
    bindings.Trace(heap);
  }

  Memory& GetMemory() const { return runtime.heap.GetMemory(); }

  // The engine's, which OpenModule has made.
  RecordPages& Pages() const { return *static_cast<RecordPages*>(runtime.heap.records); }
  HostObjects& Hosted() const { return *static_cast<HostObjects*>(runtime.hostObjects); }

  // What a variable of this type starts as.
  Slot Zero(DataType type) const {
    if (type == TypeId::String) return ToSlot(empty);
    return type == TypeId::Reference ? ToSlot<Object*>(null) : 0;
  }

  Runtime& runtime;
  Executor& executor;
  Table* environment;  // Where it finds the host's names.
  Program* current = nullptr;
  String* empty = nullptr;
  HostedRecord* null = nullptr;
  Table* instanceMetatable = nullptr;
  Value fallback;   // Called for an external that nobody registered, with its name first.
  Value doNothing;  // Called instead for an external of the API file, if there is no fallback.
  SavedBytes savedNumbers;
  SavedBytes savedObjects;
  Bindings bindings;
  String* name = nullptr;  // Of its main file or text.
  String* api = nullptr;   // The path of its API file, or empty.
  Slot scratch = 0;        // Code that uses a member of null reads and writes this instead.
  bool isFile = false;
  bool isCompiling = false;
};

}  // namespace scriptengine::detail::daedalus
