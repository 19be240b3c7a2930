// The members of Engine and of its builders by which the host describes its types.
#pragma once

#include <string>
#include <string_view>
#include <utility>

#include "engine/core.h"
#include "engine/engine.h"
#include "runtime/identities.h"
#include "runtime/offered_values.h"
#include "runtime/type_registry.h"
#include "sequence/overload_choice.h"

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

SCRIPTENGINE_API void TypeBuilder::AddField(std::string_view name, const Type* type, std::size_t offset, bool isConst) {
  AddMember("field", name, [&](TypeRegistry& registry) {
    return type ? registry.AddField(*type_, name, *type, offset, isConst) : Fail(ErrorKind::Usage, "it is null");
  });
}

SCRIPTENGINE_API void TypeBuilder::AddFunction(std::string_view name, FunctionKind kind, const Offer& offer) {
  const char* word = kind == FunctionKind::Method ? "method" : kind == FunctionKind::Operator ? "operator" : "property";
  AddMember(word, name, [&](TypeRegistry& registry) -> Result<> {
    const Result<Value> function = ValueOfOffer(RuntimeOf(registry_), offer);
    if (!function) return function.Propagate();
    return registry.AddFunction(*type_, name, kind, *AsTypedFunction(*function), sequence::OverloadChooser());
  });
}

// A new set of the functions that have this name now, and the one that is offered.
inline Result<Value> WithOverload(Runtime& runtime, std::string_view name, const Offer& offer) {
  Heap& heap = runtime.heap;
  Result<Value> added = ValueOfOffer(runtime, offer);
  if (!added) return added;
  const Heap::Pin pin(heap, *added);
  auto* all = heap.New<Overloads>(runtime, sequence::OverloadChooser());
  if (!all) return heap.GetMemory().Exhausted();
  const Value earlier = heap.RawGet(heap.Globals(), name);
  if (const Overloads* set = AsOverloads(earlier)) {
    all->functions = set->functions;
  } else if (RoleOf(earlier) == Role::TypedFunction) {
    all->functions.push_back(AsTypedFunction(earlier));
  } else if (!earlier.IsNil()) {
    return Fail(ErrorKind::Usage, Join("the name stands for ", ValueText(runtime, earlier),
                                       " without a signature; Register replaces that"));
  }
  TypedFunction& function = *AsTypedFunction(*added);
  for (const TypedFunction* other : all->functions) {
    if (SameParameters(*other->signature, *function.signature)) return Fail(ErrorKind::Usage, kSameParameters);
  }
  if (all->functions.empty()) return added;
  all->functions.push_back(&function);
  return Value::Of(Tag::Function, all);
}

SCRIPTENGINE_API void TypeBuilder::AddConstant(std::string_view name, Slot bits) {
  AddMember("value", name, [&](TypeRegistry& registry) { return registry.AddConstant(*type_, name, bits); });
}

}  // namespace detail

SCRIPTENGINE_API detail::TypeBuilder Engine::AddType(std::string_view name, const detail::Type& type,
                                                     detail::TypeFacts facts) {
  using namespace detail;
  const Result<Runtime*> runtime = GetCore().Open();
  if (!runtime) return TypeBuilder(runtime.Propagate());
  Handle handle;
  NamedType* named = nullptr;
  const Result<> added = ChangeRegistry(**runtime, Quote(name), [&](TypeRegistry& registry) -> Result<> {
    const Result<NamedType*> made = registry.AddType(name, type, facts);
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

SCRIPTENGINE_API void Engine::AddIdentity(const detail::Type& type, const detail::Offer& toId,
                                          const detail::Offer& toObject) {
  using namespace detail;
  const Result<Runtime*> opened = GetCore().Open();
  if (!opened) return;
  Runtime& runtime = **opened;
  ChangeRegistry(runtime, Join("the identity of ", TypeText(type)), [&](TypeRegistry&) -> Result<> {
    const Result<Value> first = ValueOfOffer(runtime, toId);
    if (!first) return first.Propagate();
    const Heap::Pin firstPin(runtime.heap, *first);
    const Result<Value> second = ValueOfOffer(runtime, toObject);
    if (!second) return second.Propagate();
    const Heap::Pin secondPin(runtime.heap, *second);
    if (Identities::Add(runtime, {&runtime.types.Own(type), AsTypedFunction(*first), AsTypedFunction(*second)}))
      return {};
    return runtime.heap.GetMemory().Exhausted();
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
