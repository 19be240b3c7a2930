// What an Engine is behind its pointer. The settings and the words that Interrupt writes last as long as the Engine;
// the heap and the back end are made on first use and go with Close.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "engine/script_files.h"
#include "interpreter/interpreter.h"
#include "ir/program.h"
#include "runtime/closure.h"
#include "runtime/runtime.h"
#include "sequence/builtin.h"
#include "sequence/standard.h"
#include "support/options.h"
#include "support/reporter.h"
#include "values/heap.h"
#include "values/stack_access.h"

namespace scriptengine::detail {

class Core final {
 public:
  explicit Core(bool isGlobal) : isGlobal_(isGlobal) {}

  Failure Report(Failure failure) const { return reporter.Report(std::move(failure)); }
  Failure Misuse(std::string message) const { return Report(Fail(ErrorKind::Usage, std::move(message))); }

  // A file loader may be running before there is a heap.
  bool IsInUse() const { return world_ || reporter.Guard().Busy(); }

  // A failure has been reported, here and below.
  Result<Runtime*> Open() {
    Runtime* runtime = IfOpen();
    return SCRIPTENGINE_UNLIKELY(!runtime || world_->memory.InAllocator()) ? MakeOrRefuse() : runtime;
  }

  // Null unless the engine is open. It reports nothing, so a destructor may ask at any time.
  Runtime* IfOpen() { return world_ && world_->heap.owner ? &Runtime::Of(world_->heap) : nullptr; }

  // Only after Open.
  SCRIPTENGINE_COLD Result<Executor*> OpenBackend() {
    World& world = *world_;
    if (world.executor) return world.executor.get();
    Runtime& runtime = Runtime::Of(world.heap);
    if (options.backend == Backend::Interpreter) {
      interpreterReason = "Options::backend asks for the interpreter";
    } else if (!jitFactory) {
      interpreterReason = "the program was built without SCRIPTENGINE_JIT";
    } else if (Result<std::unique_ptr<Executor>> jit = jitFactory(runtime)) {
      interpreterReason.clear();
      return Install(std::move(*jit));
    } else if (jit.Error().kind == ErrorKind::Memory) {
      return Report(jit.Propagate());
    } else {
      interpreterReason = jit.Error().message;
    }
    if (options.backend == Backend::Jit) return Misuse(Join("the JIT cannot be used: ", interpreterReason));
    return Install(std::unique_ptr<Executor>(new interpreter::Interpreter(runtime)));
  }

  // The back end, if a run is in progress and its frames can be walked. They cannot from inside the allocator or the
  // collector, which may have interrupted anything, nor from another fibre.
  Executor* RunningBackend() {
    if (!world_ || !world_->heap.owner || world_->memory.InAllocator() || world_->heap.collector.IsRunning())
      return nullptr;
    const RunLink* run = state.scope;
    return run && reporter.Guard().nesting.IsInside(StackAddress(), run->frame) ? world_->executor.get() : nullptr;
  }

  // The table at an index of the main stack, for a compile. Only after Open.
  Result<Table*> Environment(int index) {
    const Value table = StackAccess::At(world_->heap.MainStack(), index);
    if (table.tag == Tag::Table) return AsTable(table);
    return Misuse(Join("an environment must be a table, and there is none at index ", index, " of the main stack"));
  }

  // False, with an error reported, while something is running.
  bool Close() {
    if (world_ && !IsRunning()) world_->heap.finalizers.RunAll();
    // This is asked again because a finaliser may have switched to another fibre, which has begun a call of its own.
    if (IsRunning()) {
      Misuse("an engine cannot be closed while it is in use by a script or a callback");
      return false;
    }
    if (world_) world_->heap.Close();
    world_.reset();
    // The destructor of a function object may have done the same, and left that fibre inside the error handler.
    return !IsRunning();
  }

  // If the engine cannot open, the host gets a stack that belongs to nothing.
  Stack& MainStack() {
    if (world_ || Open()) return world_->heap.MainStack();
    if (!spare_) (spare_ = std::make_unique<World>(Options(), reporter))->heap.Open();
    return spare_->heap.MainStack();
  }

  // Stores a new built-in under its own name, unless the host has taken that. False when out of memory.
  bool Offer(sequence::Builtin* builtin) {
    Heap& heap = world_->heap;
    if (!builtin) return false;
    const std::string_view name = FormOf(builtin->id).name;
    return !heap.RawGet(heap.Globals(), name).IsNil() ||
           heap.SetField(heap.Globals(), name, Value::Of(Tag::Function, builtin));
  }

  SCRIPTENGINE_COLD void DestroyFunctionObjects() {
    Closure::DestroyEach(state);
    printer = nullptr;
    reporter.SetHandler(nullptr);
    // With no loader at all, scripts would be read from the disk, which the host may have meant to withhold.
    if (options.files.read)
      options.files.read = [](const std::string&) { return scriptengine::Fail(kDestroyedAtExit); };
    options.files.list = nullptr;
  }

  Options options;
  Reporter reporter;
  RunState state;
  sequence::Printer printer;
  std::string interpreterReason;

 private:
  // In the order that lets programs hand their code back to the executor, and that its memory to the allocator.
  struct World {
    World(const Options& settings, Reporter& messages)
        : memory(settings.allocator, settings.limits.memoryBytes), heap(memory, messages, settings.limits) {}

    Memory memory;
    std::unique_ptr<Executor> executor;
    Heap heap;
  };

  SCRIPTENGINE_COLD Executor* Install(std::unique_ptr<Executor> backend) {
    const MonitorSwitch wanted = options.debug ? options.debug : options.profile ? options.profile : options.coverage;
    world_->executor.reset(wanted ? wanted.addMonitor(Runtime::Of(world_->heap), backend.release())
                                  : backend.release());
    return world_->executor.get();
  }

  bool IsRunning() {
    if (reporter.Guard().Busy()) return true;
    return world_ && (world_->memory.InAllocator() || world_->heap.Busy() || state.scope);
  }

  SCRIPTENGINE_COLD Result<Runtime*> MakeOrRefuse() {
    if (!world_ && !TryToMake()) return Report(Abandon());
    if (world_->memory.InAllocator()) return Misuse(kInAllocator);
    if (!world_->heap.owner) return Misuse("the engine is closing");
    return &Runtime::Of(world_->heap);
  }

  SCRIPTENGINE_NOINLINE bool TryToMake() {
    bool made = false;
    return WithinSystemMemory([&] { made = (this->*make_)(); }) && made;
  }

  SCRIPTENGINE_COLD bool Make() {
    using sequence::Builtin;
    using sequence::BuiltinId;
    Heap& heap = world_.emplace(options, reporter).heap;
    state.last = {};
    Runtime* runtime = heap.Open() ? heap.New<Runtime>(heap, state, options) : nullptr;
    heap.owner = runtime;
    if (runtime) runtime->lastsUntilExit = isGlobal_;
    return runtime && (runtime->thread = runtime->firstThread = heap.NewThread()) != nullptr &&
           Offer(heap.New<Builtin>(BuiltinId::Declare)) && Offer(heap.New<Builtin>(BuiltinId::NewVar)) &&
           Offer(heap.New<Builtin>(BuiltinId::Compile, &Helper<CompileAndName>()));
  }

  SCRIPTENGINE_COLD Failure Abandon() {
    Failure failure = world_ ? world_->memory.Exhausted() : SystemMemoryExhausted();
    world_.reset();
    return failure;
  }

  bool (Core::*make_)() = &Core::Make;  // As for Engine::maker_.
  bool isGlobal_;
  std::optional<World> world_;
  std::unique_ptr<World> spare_;
};

}  // namespace scriptengine::detail
