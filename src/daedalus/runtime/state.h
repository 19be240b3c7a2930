// The part of a module that a reload leaves in place. A Module's handle points to this, and this to the current
// compile.
#pragma once

#include <algorithm>

#include "daedalus/runtime/bindings.h"
#include "daedalus/runtime/byte_stack.h"
#include "daedalus/runtime/tasks/scheduler.h"
#include "ir/program.h"
#include "runtime/convert.h"

namespace scriptengine::detail::daedalus {

// A variable that points to an object while that is being created, and what it held before.
struct Redirection {
  Array* cell;  // The one that the variable lies in, or null if it is the host's.
  void* variable;
  Slot before;
};

// An object whose bodies are running. See runtime/creation.h.
struct Creation {
  Redirection name;
  Redirection current;  // `this`.
  Redirection self;
};

// A value type of the host's. Lists and classes that hold it outlast a compile, and so this does too.
struct ValueType {
  TypeInfo info;
  Vector<char> zeros;  // With room to align them.
};

class State final : public Native {
 public:
  State(Runtime& owner, Executor& backend, Table* names)
      : runtime(owner),
        executor(backend),
        environment(names),
        savedNumbers(GetMemory()),
        savedObjects(GetMemory()),
        text(GetMemory()),
        creations(GetMemory()),
        bindings(GetMemory()),
        hostClasses(GetMemory()),
        valueTypes(GetMemory()) {}

  void Trace(Heap& heap) override {
    for (Object* object :
         std::initializer_list<Object*>{environment, current, empty, null, noFunction, instanceMetatable, name, api}) {
      heap.Mark(object);
    }
    heap.Mark(fallback);
    heap.Mark(doNothing);
    savedNumbers.FreeIfEmpty();
    savedObjects.FreeIfEmpty();
    text.FreeIfEmpty();
    for (const Creation& creation : creations) {
      for (const Redirection& one : {creation.name, creation.current, creation.self}) {
        heap.Mark(one.cell);
        if (one.cell) heap.Mark(FromSlot<Object*>(one.before));
      }
    }
    std::for_each_n(reinterpret_cast<Object* const*>(savedObjects.bytes), savedObjects.top / sizeof(void*),
                    [&](Object* object) { heap.Mark(object); });
    bindings.Trace(heap);
    tasks.Trace(heap);
    for (ClassShape* shape : hostClasses) heap.Mark(shape);
  }

  Memory& GetMemory() const { return runtime.heap.GetMemory(); }

  // The engine's, which OpenModule has made.
  RecordPages& Pages() const { return *static_cast<RecordPages*>(runtime.heap.records); }
  HostObjects& Hosted() const { return *static_cast<HostObjects*>(runtime.hostObjects); }

  // What a variable of this type starts as. Not for a list or a map, since each variable needs its own.
  Slot Zero(DataType type) const {
    if (type == TypeId::String) return ToSlot(empty);
    if (type == TypeId::Function) return ToSlot<Object*>(noFunction);
    if (type == TypeId::Value) return ToSlot(type.Info().zero);
    return type == TypeId::Reference || type == TypeId::Task ? ToSlot<Object*>(null) : 0;
  }

  Runtime& runtime;
  Executor& executor;
  Table* environment;  // Where it finds the host's names.
  Program* current = nullptr;
  String* empty = nullptr;
  HostedRecord* null = nullptr;
  FunctionValue* noFunction = nullptr;
  Table* instanceMetatable = nullptr;
  Value fallback;   // Called for an external that nobody registered, with its name first.
  Value doNothing;  // Called instead for an external of the API file, if there is no fallback.
  ByteStack savedNumbers;
  ByteStack savedObjects;
  ByteStack text;              // See runtime/library/text_builder.h.
  Vector<Creation> creations;  // The innermost is the last.
  Bindings bindings;
  Scheduler tasks;
  // It is sequence::NewCalledCoroutine, which this part of the engine may not name.
  CoroutineBase* (*newSequenceRun)(Runtime& runtime, std::uint32_t count) = nullptr;
  Vector<ClassShape*> hostClasses;  // See runtime/host_classes.h.
  StableList<ValueType> valueTypes;
  String* name = nullptr;       // Of its main file or text.
  String* api = nullptr;        // The path of its API file, or empty.
  Slot scratch = 0;             // Code that uses a member of null reads and writes this instead.
  std::uint64_t random = 0;     // The state of the generator.
  std::uint64_t forgotten = 0;  // How many instances the host has taken away.
  std::uint64_t lastGeneration = 0;
  std::uintptr_t lastMethodKey = 0;
  bool seesHostClasses = false;  // Some compile of it has used a class that the host has registered.
  bool isFile = false;
  bool isBusy = false;    // See BusyScope.
  bool optimises = true;  // Only tests turn it off, to compare the code with and without.
};

// While it lasts, the module cannot be reloaded, bound, updated, saved or loaded.
class BusyScope {
 public:
  explicit BusyScope(State& state) : state_(state) { state.isBusy = true; }
  BusyScope(const BusyScope&) = delete;
  BusyScope& operator=(const BusyScope&) = delete;
  ~BusyScope() { state_.isBusy = false; }

 private:
  State& state_;
};

}  // namespace scriptengine::detail::daedalus
