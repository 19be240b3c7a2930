// The members of Script and Coroutine. Each first asks whether its engine is still open.
#pragma once

#include <string>
#include <string_view>

#include "engine/script.h"
#include "runtime/convert.h"
#include "runtime/offered_values.h"
#include "sequence/compile.h"
#include "sequence/coroutine.h"
#include "support/files.h"

namespace scriptengine {
namespace detail {

SCRIPTENGINE_COLD inline Failure ReportFailedRun(Runtime& runtime) {
  return runtime.heap.GetReporter().Report(runtime.TakeFailure());
}

SCRIPTENGINE_ALWAYS_INLINE Result<> OutcomeOfRun(Runtime& runtime) {
  if (SCRIPTENGINE_UNLIKELY(runtime.state.failed)) return ReportFailedRun(runtime);
  return {};
}

SCRIPTENGINE_API Result<bool> ReadLastResult(const Handle& handle, const Type& type, Slot* slots) {
  if (!handle.Owner()) return handle.WhyEmpty();
  Runtime& runtime = Runtime::Of(*handle.Owner());
  const Value& last = RoleOf(handle.Get()->value) == Role::Coroutine ? handle.As<CoroutineBase>()->lastResult
                                                                     : handle.As<sequence::Script>()->lastResult;
  if (FromValue(runtime, last, type, Rules::Stack, slots)) {
    return last.tag == Tag::String || (last.tag == Tag::LightUserdata && runtime.pointees.Lists(last.pointer));
  }
  return runtime.heap.GetReporter().Report(
      Fail(ErrorKind::Usage, Join("LastResult: ", MismatchText(runtime, last, type))));
}

}  // namespace detail

SCRIPTENGINE_API Result<> Script::Run() { return Run({}); }

SCRIPTENGINE_API Result<> Script::Run(std::string_view label) {
  auto* script = handle_.As<detail::sequence::Script>();
  if (SCRIPTENGINE_UNLIKELY(!script)) return handle_.WhyEmpty();
  detail::Runtime& runtime = *script->runtime;
  if (const detail::sequence::Point start = script->Find(label); start.script) script->Run(start);
  return detail::OutcomeOfRun(runtime);
}

SCRIPTENGINE_API void* Script::FindBytes(std::string_view buffer, const detail::Type& type) {
  using namespace detail;
  auto* script = handle_.As<sequence::Script>();
  const auto* found = script ? script->code->buffers.Find(buffer) : nullptr;
  if (!found) return nullptr;
  Variable& variable = *found->variable;
  const Layout layout = variable.Current();
  const bool holdsIt =
      layout.shape == Shape::Raw ||
      (type.kind == TypeKind::Number && layout.shape != Shape::Text && ReadsAlike(type, *layout.type)) ||
      (layout.shape != Shape::Dynamic && AddressFits(script->runtime->types, variable, layout, type));
  if (!holdsIt || variable.size < type.size) return nullptr;
  if (!std::exchange(variable.isFound, true)) script->found.push_back(&variable);
  return script->runtime->types.Upcast(*layout.type, type, variable.bytes);
}

SCRIPTENGINE_API Result<detail::Handle> Script::FindLabel(std::string_view label, const detail::Signature& signature,
                                                          const detail::Callee*& callee) {
  using namespace detail;
  auto* script = handle_.As<sequence::Script>();
  if (!script) return handle_.WhyEmpty();
  Heap& heap = script->runtime->heap;
  if (!script->TargetFor(label, signature).start.script) return ReportFailedRun(*script->runtime);
  return heap.GetReporter().ReportingNoMemory([&]() -> Result<Handle> {
    sequence::EntryPoint* entry = script->EntryPointFor(label, signature);
    if (!entry) return ReportExhausted(heap);
    callee = entry;
    Handle held = heap.Hold(entry->AsValue());
    heap.Step();
    return held;
  });
}

SCRIPTENGINE_API Result<Coroutine> Script::Start(std::string_view label) {
  using namespace detail;
  auto* script = handle_.As<sequence::Script>();
  if (!script) return handle_.WhyEmpty();
  Heap& heap = script->runtime->heap;
  const Heap::Pin held(heap, script->AsValue());  // A finaliser may replace this handle.
  heap.Step();
  const sequence::Point start = script->Find(label);
  if (!start.script) return ReportFailedRun(*script->runtime);
  auto* coroutine = heap.New<sequence::Coroutine>(start);
  if (!coroutine) return ReportExhausted(heap);
  coroutine->id = --script->runtime->lastSequenceId;
  return Access::Make<Coroutine>(heap.Hold(coroutine->AsValue()));
}

SCRIPTENGINE_API Result<> Script::Reload(Losses losses) {
  using namespace detail;
  Script held = *this;  // The host's loader may replace this handle.
  const auto* script = handle_.As<sequence::Script>();
  if (!script) return handle_.WhyEmpty();
  const std::string path(script->code->FileName());
  Reporter& reporter = script->runtime->heap.GetReporter();
  const Result<std::string> source =
      script->isFile
          ? ReadSource(script->runtime->options, reporter.Guard(), path, std::string(script->code->workingFolder))
          : Fail(ErrorKind::Usage, Join(Quote(path), " did not come from a file; give Reload the new text"));
  return source ? held.Reload(*source, losses) : reporter.Report(source.Propagate());
}

SCRIPTENGINE_API Result<> Script::Reload(std::string_view source, Losses losses) {
  using namespace detail;
  auto* script = handle_.As<sequence::Script>();
  if (!script) return handle_.WhyEmpty();
  Heap& heap = script->runtime->heap;
  const Heap::Pin pin(heap, script->AsValue());
  heap.Step();
  const sequence::CompiledScript& old = *script->code;
  return sequence::Compile(*script, {old.executor, old.environment, old.FileName(), source, false, losses});
}

SCRIPTENGINE_API Backend Script::UsedBackend() const {
  const auto* script = handle_.As<detail::sequence::Script>();
  return script ? script->code->executor.Kind() : Backend::Auto;
}

SCRIPTENGINE_API Result<> Coroutine::Resume() {
  if (SCRIPTENGINE_UNLIKELY(!handle_.Owner())) return handle_.WhyEmpty();
  detail::Runtime& runtime = detail::Runtime::Of(*handle_.Owner());
  detail::CallVirtual(&detail::CoroutineBase::Resume, *handle_.As<detail::CoroutineBase>(), runtime, detail::Value());
  return detail::OutcomeOfRun(runtime);
}

SCRIPTENGINE_API Result<> Coroutine::ResumeWith(const detail::Offer& offer) {
  using namespace detail;
  if (!handle_.Owner()) return handle_.WhyEmpty();
  Runtime& runtime = Runtime::Of(*handle_.Owner());
  auto* coroutine = handle_.As<CoroutineBase>();
  const Heap::Pin held(runtime.heap, handle_.Get()->value);  // A finaliser may replace this handle.
  Offer result = offer;                                      // Here a pointer is a value, not a variable to be named.
  if (offer.type && (offer.kind == Offer::Kind::Variable || offer.kind == Offer::Kind::Null))
    result.kind = Offer::Kind::Address;
  const Result<Value> value = ValueOfOffer(runtime, result);
  if (!value)
    return runtime.heap.GetReporter().Report(Fail(value.Error().kind, Join("Resume: ", value.Error().message)));
  const Heap::Pin handed(runtime.heap, *value);
  runtime.heap.Step();
  detail::CallVirtual(&detail::CoroutineBase::Resume, *coroutine, runtime, *value);
  return OutcomeOfRun(runtime);
}

SCRIPTENGINE_API bool Coroutine::Done() const {
  const auto* coroutine = handle_.As<detail::CoroutineBase>();
  return !coroutine || coroutine->HasEnded();
}

SCRIPTENGINE_API void Coroutine::Stop() {
  if (!handle_.Owner()) return;
  detail::Runtime& runtime = detail::Runtime::Of(*handle_.Owner());
  const bool hadFailed = runtime.state.failed;
  handle_.As<detail::CoroutineBase>()->Stop(runtime);
  if (runtime.state.failed && !hadFailed) detail::ReportFailedRun(runtime);
}

SCRIPTENGINE_API std::int64_t Coroutine::Id() const {
  const auto* coroutine = handle_.As<detail::CoroutineBase>();
  return coroutine ? coroutine->id : 0;
}

}  // namespace scriptengine
