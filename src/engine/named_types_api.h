// The members of Engine and of its builders by which the host describes its types.
#pragma once

#include <string>
#include <string_view>
#include <utility>

#include "engine/core.h"
#include "engine/engine.h"
#include "runtime/offered_values.h"
#include "runtime/type_registry.h"

namespace scriptengine {
namespace detail {

// Runs `change`, which gives a Result<>, on the registry. A failure is reported as "cannot register <what>: ...".
template <class Change>
Result<> ChangeRegistry(Runtime& runtime, std::string_view what, const Change& change) {
  Result<> outcome;
  Catching(
      [&] {
        const Result<TypeRegistry*> registry = TypeRegistry::Of(runtime);
        outcome = registry ? change(**registry) : registry.Propagate();
      },
      [&](Failure failure) { outcome = std::move(failure); });
  if (outcome) return {};
  Failure failure = outcome.Propagate();
  DiagnosticOf(failure).message.insert(0, Join("cannot register ", what, ": "));
  return runtime.heap.GetReporter().Report(std::move(failure));
}

template <class Add>
void TypeBuilder::AddMember(const char* kind, std::string_view name, const Add& add) {
  if (!type_) return;
  Result<> added;
  if (!registry_.Owner()) {
    added = registry_.WhyEmpty();
  } else if (Runtime& runtime = RuntimeOf(registry_); runtime.heap.GetMemory().InAllocator()) {
    added = runtime.heap.GetReporter().Report(Fail(ErrorKind::Usage, kInAllocator));
  } else {
    added = ChangeRegistry(runtime, Join("the ", kind, " ", Quote(name), " of ", Quote(type_->name)), add);
  }
  if (outcome_) outcome_ = std::move(added);
}

SCRIPTENGINE_API void TypeBuilder::AddField(std::string_view name, const Type* type, std::size_t offset) {
  AddMember("field", name, [&](TypeRegistry& registry) {
    return type ? registry.AddField(*type_, name, *type, offset) : Fail(ErrorKind::Usage, "it is null");
  });
}

SCRIPTENGINE_API void TypeBuilder::AddConstant(std::string_view name, Slot bits) {
  AddMember("value", name, [&](TypeRegistry& registry) { return registry.AddConstant(*type_, name, bits); });
}

}  // namespace detail

SCRIPTENGINE_API detail::TypeBuilder Engine::AddType(std::string_view name, const detail::Type& type) {
  using namespace detail;
  const Result<Runtime*> runtime = GetCore().Open();
  if (!runtime) return TypeBuilder(runtime.Propagate());
  Handle handle;
  NamedType* named = nullptr;
  const Result<> added = ChangeRegistry(**runtime, Quote(name), [&](TypeRegistry& registry) -> Result<> {
    const Result<NamedType*> made = registry.AddType(name, type);
    if (!made) return made.Propagate();
    named = *made;
    handle = (*runtime)->heap.Hold(Value::Of(Tag::Userdata, &registry));
    return {};
  });
  return added ? TypeBuilder(std::move(handle), *named) : TypeBuilder(added.Propagate());
}

SCRIPTENGINE_API Result<> Engine::AddCheck(const std::string_view* function, const detail::Offer& offer) {
  using namespace detail;
  const Result<Runtime*> runtime = GetCore().Open();
  if (!runtime) return runtime.Propagate();
  const std::string what = function ? Join("the check for ", Quote(*function)) : "the check";
  return ChangeRegistry(**runtime, what, [&](TypeRegistry& registry) -> Result<> {
    if (function && function->empty()) return detail::Fail(ErrorKind::Usage, "the name is empty");
    const Result<Value> check = ValueOfOffer(**runtime, offer);
    if (!check) return check.Propagate();
    registry.AddCheck(function ? *function : "", *AsTypedFunction(*check));
    return {};
  });
}

SCRIPTENGINE_API Result<> Engine::AddNeverNull(const detail::Type& pointee) {
  using namespace detail;
  const Result<Runtime*> runtime = GetCore().Open();
  if (!runtime) return runtime.Propagate();
  return ChangeRegistry(**runtime, "NeverNull", [&](TypeRegistry& registry) {
    registry.AddNeverNull(pointee);
    return Result<>();
  });
}

}  // namespace scriptengine
