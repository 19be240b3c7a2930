// The members of Engine that configure it, register names, and compile and run sequence scripts.
#pragma once

#include <string>
#include <string_view>

#include "daedalus/runtime/spellings.h"
#include "engine/api_file.h"
#include "engine/backtrace.h"
#include "engine/core.h"
#include "engine/engine.h"
#include "engine/named_types_api.h"
#include "engine/script_files.h"
#include "engine/script_folder.h"
#include "jit/install.h"
#include "runtime/offered_values.h"
#include "runtime/signature_text.h"
#include "sequence/coroutine.h"
#include "sequence/variadic_calls.h"

namespace scriptengine {
namespace detail {

// Why the options cannot be used, or null.
inline const char* ProblemWith(const Options& options) {
  if (!options.allocator.allocate != !options.allocator.release) return "an allocator needs both allocate and release";
  const Limits& limits = options.limits;
  const bool negative = limits.nesting < 0 || limits.callDepth < 0 || limits.reentryDepth < 0;
  return negative ? "a limit cannot be negative" : nullptr;
}

SCRIPTENGINE_API const VariadicCompiler& GetVariadicCompiler() {
  static constexpr VariadicCompiler kCompiler = {};
  return kCompiler;
}

SCRIPTENGINE_COLD inline Failure RefuseGlobal(Core& core, std::string_view name, Failure failure) {
  DiagnosticOf(failure).message.insert(0, Join("cannot register ", Quote(name), ": "));
  return core.Report(std::move(failure));
}

// Registers what `make` gives.
template <class Make>
SCRIPTENGINE_NOINLINE Result<> StoreGlobal(Core& core, std::string_view name, const Make& make) {
  const Result<Runtime*> opened = core.Open();
  if (!opened) return opened.Propagate();
  if (name.empty()) return RefuseGlobal(core, name, Fail(ErrorKind::Usage, "the name is empty"));
  Runtime& runtime = **opened;
  std::optional<Failure> refusal;
  const auto store = [&] {
    const Result<Value> value = make(runtime);
    if (!value || value->IsNil()) {
      refusal = value ? Fail(ErrorKind::Usage, "it is null") : value.Propagate();
    } else if (!daedalus::Spellings::Store(runtime, *runtime.heap.Globals(), name, *value)) {
      refusal = runtime.heap.GetMemory().Exhausted();
    }
  };
  Catching(store, [&](Failure failure) { refusal = std::move(failure); });
  if (refusal) return RefuseGlobal(core, name, std::move(*refusal));
  // The step comes last, since a finaliser may change or destroy what the host has offered.
  runtime.heap.Step();
  return Result<>();
}

// To the stack a coroutine is its thread's face.
inline Result<Value> ValueForStack(Runtime& runtime, const Offer& offer) {
  if (offer.kind != Offer::Kind::Held) return ValueOfOffer(runtime, offer);
  Result<Value> value = ValueOfOffer(runtime, offer);
  if (!value || RoleOf(*value) != Role::Coroutine) return value;
  Thread* thread = static_cast<CoroutineBase*>(value->object)->EnsureThread(runtime);
  Thread* face = thread ? runtime.heap.FaceOf(*thread) : nullptr;
  if (!face) return runtime.heap.GetMemory().Exhausted();
  return Value::Of(Tag::Thread, face);
}

inline Result<Script> CompileScript(Core& core, int environment, std::string_view source, std::string_view name,
                                    bool isFile) {
  const Result<Runtime*> runtime = core.Open();
  if (!runtime) return runtime.Propagate();
  const Result<Executor*> executor = core.OpenBackend();
  if (!executor) return executor.Propagate();
  const Result<Table*> table = core.Environment(environment);
  if (!table) return table.Propagate();
  const Result<sequence::Script*> script = NewScript(**runtime, {**executor, *table, name, source}, isFile);
  if (!script) return script.Propagate();
  return Access::Make<Script>((*runtime)->heap.Hold((*script)->AsValue()));
}

}  // namespace detail

SCRIPTENGINE_API Engine::~Engine() {
  // If it is still running, a leak is better than freeing the code under it.
  if (detail::Core* core = core_.load(); core && core->Close()) delete core;
}

SCRIPTENGINE_COLD SCRIPTENGINE_API void detail::MakeCore(Engine& engine) {
  engine.core_.store(new Core(engine.isGlobal_));
  // Function objects may own files that have yet to be flushed. No script or finaliser runs.
  engine.atExit_ = [](Engine& ending) { ending.core_.load()->DestroyFunctionObjects(); };
}

SCRIPTENGINE_API detail::Core& Engine::GetCore() {
  detail::InstallLinkedJit();
  // There is no maker if the global engine lies in a program that includes the header and uses no engine.
  if (SCRIPTENGINE_UNLIKELY(!core_.load(std::memory_order_relaxed))) (maker_ ? *maker_ : detail::coreMaker)(*this);
  return *core_.load(std::memory_order_relaxed);
}

SCRIPTENGINE_API Result<> Engine::Configure(Options options) {
  detail::Core& core = GetCore();
  if (core.IsInUse()) return core.Misuse("Configure must come before the engine's first use, or after Close");
  if (const char* problem = detail::ProblemWith(options)) return core.Misuse(detail::Join("Configure: ", problem));
  core.options = std::move(options);
  return {};
}

SCRIPTENGINE_API void Engine::Close() {
  if (detail::Core* core = core_.load()) core->Close();
}

SCRIPTENGINE_API Result<> Engine::Take(std::string_view name, const detail::Offer& offer) {
  return detail::StoreGlobal(GetCore(), name, [&](detail::Runtime& runtime) { return ValueForStack(runtime, offer); });
}

SCRIPTENGINE_API Result<> Engine::PushOffer(Stack& stack, const detail::Offer& offer) {
  using namespace detail;
  Core& core = GetCore();
  Heap& heap = StackAccess::HeapOf(stack);
  const bool own = &heap.GetReporter() == &core.reporter && heap.owner;
  Result<Value> value = own ? Result<Value>(Value()) : Fail(ErrorKind::Usage, "the stack belongs to another engine");
  if (own)
    Catching([&] { value = ValueForStack(Runtime::Of(heap), offer); },
             [&](Failure failure) { value = std::move(failure); });
  heap.Push(StackAccess::ThreadOf(stack), value ? *value : Value());
  if (!value) heap.calls.Record(Fail(value.Error().kind, Join("Push: ", value.Error().message)));
  Result<> pushed = heap.calls.Conclude();
  if (own && pushed) heap.Step();
  return pushed;
}

SCRIPTENGINE_API Result<> Engine::AddOverload(std::string_view name, const detail::Offer& offer) {
  return detail::StoreGlobal(GetCore(), name,
                             [&](detail::Runtime& runtime) { return WithOverload(runtime, name, offer); });
}

SCRIPTENGINE_API Result<> Engine::RegisterAddress(std::string_view name, void* address, std::string_view signature) {
  return detail::StoreGlobal(GetCore(), name,
                             [&](detail::Runtime& runtime) { return FunctionAtAddress(runtime, address, signature); });
}

SCRIPTENGINE_API void Engine::AddBase(const detail::Type& derived, const detail::Type& base, void* (*upcast)(void*),
                                      void* (*downcast)(void*)) {
  detail::Core& core = GetCore();
  const Result<detail::Runtime*> runtime = core.Open();
  if (runtime)
    core.reporter.ReportingNoMemory([&] {
      (*runtime)->types.AddBase(derived, base, upcast, downcast);
      return Result<>();
    });
}

SCRIPTENGINE_API Result<> Engine::OpenStandard() {
  using namespace detail::sequence;
  detail::Core& core = GetCore();
  const Result<detail::Runtime*> runtime = core.Open();
  if (!runtime) return runtime.Propagate();
  detail::Heap& heap = (*runtime)->heap;
  bool stored = core.Offer(heap.New<Print>(core.printer));
  for (auto id = static_cast<int>(BuiltinId::Add); stored && id < static_cast<int>(BuiltinId::Print); ++id) {
    stored = core.Offer(heap.New<StandardOperator>(static_cast<BuiltinId>(id)));
  }
  return stored ? Result<>() : core.Report(heap.GetMemory().Exhausted());
}

SCRIPTENGINE_API Result<Script> Engine::CompileIn(int environment, std::string_view source, std::string_view name) {
  detail::Core& core = GetCore();
  return core.reporter.ReportingNoMemory([&] { return detail::CompileScript(core, environment, source, name, false); });
}

SCRIPTENGINE_API Result<Script> Engine::CompileFileIn(int environment, const std::string& path) {
  detail::Core& core = GetCore();
  const Result<std::string> source = detail::ReadSource(core.options, core.reporter.Guard(), path);
  if (!source) return core.Report(source.Propagate());
  return core.reporter.ReportingNoMemory([&] { return detail::CompileScript(core, environment, *source, path, true); });
}

SCRIPTENGINE_API Result<std::vector<std::string>> Engine::CompileFolder(const std::string& path,
                                                                        std::string_view extension, Losses losses) {
  detail::Core& core = GetCore();
  const Result<detail::Runtime*> runtime = core.Open();
  if (!runtime) return runtime.Propagate();
  return core.reporter.ReportingNoMemory([&]() -> Result<std::vector<std::string>> {
    const Result<detail::Executor*> executor = core.OpenBackend();
    if (!executor) return executor.Propagate();
    return detail::CompileFolder(**runtime, **executor, path, std::string(extension), losses);
  });
}

SCRIPTENGINE_API Result<> Engine::Run(std::string_view name) {
  using namespace detail;
  Core& core = GetCore();
  const Result<Runtime*> runtime = core.Open();
  if (!runtime) return runtime.Propagate();
  Heap& heap = (*runtime)->heap;
  const Result<Value> found = heap.Lookup(heap.Globals(), name);
  if (!found) return core.Report(found.Propagate());
  if (found->IsNil()) {
    NearestName nearest(name);
    heap.ForEach(heap.Globals(), [&](const Value& key, const Value& value) {
      if (key.tag == Tag::String && value.tag == Tag::Function) nearest.Consider(AsString(key)->View());
    });
    return core.Misuse(Join("there is no entry point named ", Quote(name), nearest.Suggestion()));
  }
  if (found->tag != Tag::Function && !heap.HandlerOf(*found, Metamethod::Call)) {
    return core.Misuse(Join(Quote(name), " cannot be run: it is ", ValueText(**runtime, *found)));
  }
  Thread& thread = heap.MainThread();
  if (heap.calls.Failing()) return heap.calls.PeekError();
  const std::ptrdiff_t top = thread.top - thread.base;
  heap.Push(thread, *found);
  if (!heap.calls.Failing() && heap.calls.Invoke(thread, 0, 0)) return {};
  thread.top = thread.base + top;
  return core.Report(heap.calls.TakeError());
}

SCRIPTENGINE_API void Engine::OnDiagnostic(std::function<void(const Diagnostic&)> handler) {
  GetCore().reporter.SetHandler(std::move(handler));
}

SCRIPTENGINE_API void Engine::OnPrint(std::function<void(std::string_view)> printer) {
  GetCore().printer = std::move(printer);
}

SCRIPTENGINE_API void Engine::Interrupt() {
  if (detail::Core* core = core_.load()) core->state.stackLimit.store(detail::RunState::kInterrupted);
}

SCRIPTENGINE_API std::vector<BacktraceFrame> Engine::Backtrace() {
  detail::Core& core = GetCore();
  detail::Executor* executor = core.RunningBackend();
  if (!executor) return {};
  const detail::Runtime& runtime = **core.Open();
  std::vector<BacktraceFrame> frames;
  if (!detail::WithinSystemMemory([&] { frames = detail::BacktraceMaker::Make(runtime, *executor); })) {
    detail::ReportExhausted(runtime.heap);
  }
  return frames;
}

SCRIPTENGINE_API Stack& Engine::MainStack() { return GetCore().MainStack(); }

SCRIPTENGINE_API std::string Engine::ApiText() {
  detail::Core& core = GetCore();
  return std::move(*core.reporter.ReportingNoMemory([&]() -> Result<std::string> {
    const Result<detail::Runtime*> runtime = core.Open();
    return runtime ? detail::ApiWriter(**runtime).Write() : std::string();
  }));
}

SCRIPTENGINE_API std::string Engine::InterpreterReason() {
  detail::Core& core = GetCore();
  return std::move(*core.reporter.ReportingNoMemory([&]() -> Result<std::string> {
    if (core.Open()) core.OpenBackend();
    return core.interpreterReason;
  }));
}

}  // namespace scriptengine
