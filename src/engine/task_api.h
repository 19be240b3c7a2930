// The members of Module and Engine that deal with tasks and saved games.
#pragma once

#include <string>
#include <vector>

#include "daedalus/load.h"
#include "daedalus/runtime/saves/writer.h"
#include "engine/module_api.h"

namespace scriptengine {

namespace detail::daedalus {

// An object of the host's that has a name is given by reference, and a value is copied from that.
inline const Type& TypeGivenFor(const Symbol& parameter, const Type& given) {
  return given.kind == TypeKind::Reference && parameter.type == TypeId::Value ? *given.element : given;
}

// Whether the host's arguments fit the function. Those that it leaves out must have defaults.
inline bool MayStart(const Unit& unit, const Symbol& function, const Signature& given) {
  bool fits = given.count <= function.parameterCount;
  for (const Symbol& parameter : Children(function)) {
    if (!function.isTask) break;
    fits = fits &&
           (parameter.index < given.count
                ? Crosses(parameter.type, TypeGivenFor(parameter, *given.parameters[parameter.index]), Toward::Script)
                : parameter.hasValue);
  }
  if (!function.isTask || function.external) {
    unit.runtime.Fail(Join(Quote(function.Name()),
                           " is no task of the program; declare it with 'task', or call it through GetFunction"),
                      ErrorKind::Usage);
  } else if (!fits) {
    std::string types;
    for (std::uint32_t index = 0; index < given.count; ++index)
      types += Join(index > 0 ? ", " : "", TypeText(*given.parameters[index]));
    unit.runtime.Fail(Join(DeclarationText(function), " cannot be started with (", types, ")"), ErrorKind::Usage);
  }
  return !unit.runtime.state.failed;
}

inline Handle StartForHost(Unit& unit, Symbol& function, const Signature& given, const Slot* slots) {
  State& state = unit.state;
  Invocation run(unit);
  if (AsRecord(unit.runtime.fresh)) run.Hold(TypeId::Reference, ToSlot(unit.runtime.fresh.object));
  Slot arguments[kMostSlots];
  for (const Symbol& parameter : Children(function)) {
    if (!run) break;
    Slot& value = arguments[parameter.index];
    if (parameter.index < given.count) {
      const Type& type = TypeGivenFor(parameter, *given.parameters[parameter.index]);
      value = ValueFromHost(state, type, slots, parameter.type, parameter);
      slots += type.IsString() ? 2 : 1;
    } else {
      value = OwnValue(state, parameter.type, parameter.bits);
    }
    run.Hold(parameter.type, value);
  }
  Task* task = run ? NewTaskFor(unit, function, arguments) : nullptr;
  if (!task) return {};
  Handle handle = unit.runtime.heap.Hold(task->AsValue());
  state.tasks.Sleep(*task, 0);
  return handle;
}

}  // namespace detail::daedalus

SCRIPTENGINE_API Result<Coroutine> Module::StartWith(SymbolKey key, const detail::Signature& given,
                                                     const detail::Slot* slots) {
  using namespace detail::daedalus;
  return WithUnit<Coroutine>(handle_, [&](Unit& unit) {
    Symbol* named = Require(unit, key, Kind::Function);
    Symbol* function = named ? Entry::FunctionOf(unit, *named) : nullptr;
    if (!function || !MayStart(unit, *function, given)) return Coroutine();
    return detail::Access::Make<Coroutine>(StartForHost(unit, *function, given, slots));
  });
}

SCRIPTENGINE_API Result<> Module::Update(double seconds) {
  const detail::Handle held = handle_;  // A task may replace this handle.
  auto* state = held.As<detail::daedalus::State>();
  return state ? detail::daedalus::UpdateTasks(*state, seconds) : handle_.WhyEmpty();
}

SCRIPTENGINE_API std::vector<Coroutine> Module::Tasks() const {
  using namespace detail::daedalus;
  if (!handle_.Owner()) return {};
  using List = std::vector<Coroutine>;
  Result<List> listed = WithUnit<List>(handle_, [](Unit& unit) {
    List tasks;
    for (Task* task : TasksOf(unit.state)) {
      // One that another coroutine has called is only a part of that.
      if (!task->outer) tasks.push_back(detail::Access::Make<Coroutine>(unit.runtime.heap.Hold(task->AsValue())));
    }
    return tasks;
  });
  return std::move(*listed);
}

SCRIPTENGINE_API Result<std::string> Module::Save() const {
  using namespace detail::daedalus;
  return WithUnit<std::string>(
      handle_, [](Unit& unit) { return RequireIdle(unit.state, "Save") ? SaveWriter(unit).Write() : std::string(); });
}

SCRIPTENGINE_API Result<> Module::Load(std::string_view saved, Losses losses) {
  using namespace detail::daedalus;
  return WithUnit<void>(handle_, [&](Unit& unit) {
    if (!RequireIdle(unit.state, "Load")) return;
    if (const Result<> loaded = Loader::Load(unit, saved, losses); !loaded) unit.runtime.Fail(loaded.Propagate());
  });
}

SCRIPTENGINE_API Result<> Module::Refresh(SymbolKey instance) {
  using namespace detail::daedalus;
  return WithUnit<void>(handle_, [&](Unit& unit) {
    if (Symbol* symbol = Require(unit, instance, Kind::Instance)) RefreshInstance(unit, *symbol);
  });
}

SCRIPTENGINE_API Coroutine Engine::CurrentCoroutine() {
  detail::Core* core = core_.load();
  detail::Runtime* runtime = core ? core->IfOpen() : nullptr;
  if (!runtime || !runtime->running) return {};
  return detail::Access::Make<Coroutine>(runtime->heap.Hold(runtime->running->coroutine->Outermost().AsValue()));
}

}  // namespace scriptengine
