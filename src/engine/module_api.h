// The members of Module and Instance, and those of Engine that compile Daedalus. Each first asks whether its engine is
// still open.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "daedalus/check/call_sites.h"
#include "daedalus/compile.h"
#include "daedalus/runtime/exports.h"
#include "daedalus/runtime/forgetting.h"
#include "daedalus/runtime/host_access.h"
#include "daedalus/runtime/instances.h"
#include "engine/core.h"
#include "engine/engine.h"
#include "engine/module.h"
#include "engine/script_api.h"
#include "runtime/offered_values.h"
#include "sequence/called_coroutine.h"
#include "support/optional.h"

namespace scriptengine {
namespace detail::daedalus {

inline Result<Module> CompileModule(Core& core, std::string_view name, Optional<std::string_view> text,
                                    const ModuleOptions& options) {
  const Result<Runtime*> runtime = core.Open();
  if (!runtime) return runtime.Propagate();
  const Result<Executor*> executor = core.OpenBackend();
  if (!executor) return executor.Propagate();
  const Result<Table*> environment = core.Environment(options.environment);
  if (!environment) return environment.Propagate();
  Heap& heap = (*runtime)->heap;
  auto* state = heap.New<State>(**runtime, **executor, *environment);
  if (!state) return ReportExhausted(heap);
  Handle handle = heap.Hold(Value::Of(Tag::Userdata, state));
  if (!OpenModule(*state, name, options.api)) return ReportExhausted(heap);
  state->isFile = !text;
  state->newSequenceRun = &sequence::NewCalledCoroutine;
  if (const Result<> compiled = Compiler::Compile(*state, text, Losses::Refuse); !compiled) return compiled.Propagate();
  return Access::Make<Module>(std::move(handle));
}

SCRIPTENGINE_API Result<Handle> AnalyseFiles(const Module& module, NameObserver& observer) {
  return Compiler::Analyse(*Access::HandleOf(module).As<State>(), std::nullopt, observer);
}

// Gives `work` the module's current compile, and reports the failure that it leaves pending. The host may drop its last
// handle meanwhile.
template <class T, class Work>
Result<T> WithUnit(const State& state, const Work& work) {
  Runtime& runtime = state.runtime;
  Unit& unit = Unit::Current(state);
  const Heap::Pin pin(runtime.heap, Value::Of(Tag::Userdata, &unit));
  if constexpr (std::is_void_v<T>) {
    runtime.Guarding([&] { work(unit); });
    return OutcomeOfRun(runtime);
  } else {
    T value = T();
    runtime.Guarding([&] { value = work(unit); });
    if (runtime.state.failed) return ReportFailedRun(runtime);
    return value;
  }
}

template <class T, class Work>
Result<T> WithUnit(const Handle& handle, const Work& work) {
  const auto* state = handle.As<State>();
  return state ? WithUnit<T>(*state, work) : handle.WhyEmpty();
}

// As WithUnit, for a member of an instance.
template <class T, class Work>
Result<T> WithMember(const Handle& handle, std::string_view member, int index, const Work& work) {
  auto* record = handle.As<Record>();
  if (!record) return handle.WhyEmpty();
  if (!record->layout) return handle.Owner()->GetReporter().Report(Fail(ErrorKind::Usage, kInstanceIsGone));
  const auto& state = static_cast<State&>(ShapeIn(*record)->module);
  const Heap::Pin pin(state.runtime.heap, Value::Of(Tag::Userdata, record));
  return WithUnit<T>(state, [&](Unit&) { return work(Element::OfMember(*record, member, index)); });
}

inline Symbol* Find(const Unit& unit, SymbolKey key) {
  return key.isNumber ? unit.symbols.Numbered(key.number) : unit.symbols.MatchPath(key.name).Only();
}

// Null, here and below, leaves a failure pending.
inline Symbol* Require(const Unit& unit, SymbolKey key) {
  if (Symbol* symbol = Find(unit, key)) return symbol;
  if (const std::string ambiguity = AmbiguityText(key.name, unit.symbols.MatchPath(key.name)); !ambiguity.empty()) {
    unit.runtime.Fail(ambiguity, ErrorKind::Usage);
    return nullptr;
  }
  NearestName nearest(key.name);
  for (const Symbol* known : unit.symbols.declared) {
    if (!known->isPrivate) nearest.Consider(known->Name());
  }
  for (const Symbol* known : unit.symbols.bodies) {
    if (known->IsMethod()) nearest.Consider(known->Name());
  }
  unit.runtime.Fail(key.isNumber ? Join("no symbol has the number ", key.number)
                                 : Join("there is no symbol named ", Quote(key.name), nearest.Suggestion()),
                    ErrorKind::Usage);
  return nullptr;
}

// For a function, an alias of one will do.
inline Symbol* Require(const Unit& unit, SymbolKey key, Kind kind) {
  Symbol* symbol = Require(unit, key);
  if (!symbol || symbol->kind == kind || (kind == Kind::Function && Entry::FunctionOf(unit, *symbol))) return symbol;
  unit.runtime.Fail(Join(Quote(symbol->Name()), " is ", KindName(symbol->kind), ", not ", KindName(kind)),
                    ErrorKind::Usage);
  return nullptr;
}

// Whether the host has given what the instance's class needs: an object that holds its struct, or none.
inline bool IsHomeFor(const Unit& unit, const Symbol& instance, const Type* type, void* object) {
  const Type* host = ShapeOf(*instance.type.Class()).host;
  if (host ? object && unit.runtime.types.Converts(*type, *host) : !type) return true;
  unit.runtime.Fail(Join("cannot create ", Quote(instance.Name()),
                         type ? Join(" in a ", object ? "" : "null ", TypeText(*type)) : " without a struct",
                         ": its class is ", host ? Join("bound to ", TypeText(*host)) : "not bound"),
                    ErrorKind::Usage);
  return false;
}

static_assert(static_cast<int>(Kind::Enum) == static_cast<int>(SymbolKind::Enum));

inline SymbolType SymbolTypeOf(DataType type) {
  switch (type.Id()) {
    case TypeId::Int: return SymbolType::Int;
    case TypeId::Float: return SymbolType::Float;
    case TypeId::String: return SymbolType::String;
    case TypeId::Func: return SymbolType::Func;
    case TypeId::Reference: return SymbolType::Reference;
    case TypeId::Bool: return SymbolType::Bool;
    case TypeId::Long: return SymbolType::Long;
    case TypeId::Double: return SymbolType::Double;
    case TypeId::Enum: return SymbolType::Enum;
    case TypeId::List: return SymbolType::List;
    case TypeId::Map: return SymbolType::Map;
    case TypeId::Function: return SymbolType::Function;
    case TypeId::Task: return SymbolType::Task;
    case TypeId::Pointer: return SymbolType::Pointer;
    case TypeId::Value: return SymbolType::Value;
    case TypeId::Array: return SymbolTypeOf(type.Element());
    case TypeId::Void:
    case TypeId::Dynamic:
    case TypeId::Boxed:
    case TypeId::Presence:
    case TypeId::Error: break;
  }
  return SymbolType::Void;
}

inline SymbolInfo InfoOf(const Unit& unit, const Symbol& symbol) {
  SymbolInfo info;
  info.number = symbol.number;
  info.name = symbol.Name();
  info.kind = static_cast<SymbolKind>(symbol.kind);
  info.type = SymbolTypeOf(symbol.type);
  info.typeName = TypeName(symbol.type.Element());
  info.edition = symbol.isEdition2 ? 2 : 1;
  info.isPrivate = symbol.isPrivate;
  info.isTask = symbol.isTask;
  if (const Symbol* ofClass = symbol.type.Element().Class()) info.className = ofClass->Name();
  if (symbol.type.Element().IsHostClass()) info.className = symbol.type.Element().Host()->name;
  if (symbol.type.IsArray()) info.arraySize = static_cast<int>(symbol.type.Count());
  if (symbol.parent) info.parent = symbol.parent->number;
  info.external = symbol.external || symbol.standsIn;
  info.hasBody = symbol.HasBody();
  if (symbol.position != kNowhere) {
    info.file = unit.sources.FileAt(symbol.position).name;
    info.line = unit.sources.LineAt(symbol.position);
  }
  if (symbol.kind == Kind::Class && symbol.parent) info.parts = InfoOf(unit, *symbol.parent).parts;
  for (const Symbol& part : Children(symbol)) {
    if (!part.isLocal || part.IsParameter())
      (part.IsMethod() ? info.methods : info.parts).push_back(InfoOf(unit, part));
  }
  return info;
}

inline CallArgument ArgumentOf(Unit& unit, const Node& node) {
  CallArgument argument;
  const bool isName = node.form == Form::Number || node.form == Form::Name || node.form == Form::FunctionValue;
  if (isName && node.symbol) argument.name = node.symbol->Name();
  if (node.form == Form::Text) {
    argument.type = SymbolType::String;
    argument.text = unit.symbols.FileAt(node.position) ? edition2::Unescaped(node.text, false) : std::string(node.text);
  } else if (!IsNumber(node.wanted) && node.wanted != TypeId::String) {
    return argument;
  } else if (const Optional<Slot> value = FixedValueOf(unit, node)) {
    argument.type = SymbolTypeOf(node.wanted);
    if (node.wanted == TypeId::String) argument.text = StringIn(*value).View();
    if (node.wanted == TypeId::Float) argument.real = FromSlot<float>(*value);
    if (node.wanted == TypeId::Double) argument.doubleReal = FromSlot<double>(*value);
    if (node.wanted == TypeId::Long) argument.longInteger = FromSlot<std::int64_t>(*value);
    if (ScalarFor(node.wanted) == Scalar::I32) argument.integer = FromSlot<std::int32_t>(*value);
  }
  return argument;
}

// The name of a function that the program declares or the host has registered. Empty leaves a failure pending.
inline std::string_view RequireCallable(Unit& unit, SymbolKey key) {
  if (!key.isNumber && !unit.symbols.MatchPath(key.name).symbol) {
    bool isKnown = !unit.runtime.heap.RawGet(unit.state.environment, key.name).IsNil();
    const auto note = [&](std::string_view name, const Symbol* imported) {
      isKnown = isKnown || (imported && EqualIgnoringCase(name, key.name));
    };
    unit.symbols.imports.ForEach(note);
    unit.symbols.exactImports.ForEach(note);
    if (isKnown) return key.name;
  }
  Symbol* named = Require(unit, key, Kind::Function);
  return named ? unit.symbols.Aliased(named)->Name() : std::string_view();
}

inline std::vector<CallSite> CallsOf(Unit& unit, SymbolKey key) {
  std::vector<CallSite> sites;
  const std::string_view name = RequireCallable(unit, key);
  if (name.empty()) return sites;
  LineComments comments(unit);
  ForEachCallOf(unit, name, [&](const Symbol& caller, const Node& call, const Node* text) {
    CallSite& site = sites.emplace_back();
    site.file = unit.sources.FileAt(call.position).name;
    site.line = unit.sources.LineAt(call.position);
    site.caller = caller.Name();
    for (const Node& argument : ArgumentsOf(call)) site.arguments.push_back(ArgumentOf(unit, argument));
    site.comment = comments.OfCall(call, text);
  });
  return sites;
}

}  // namespace detail::daedalus

SCRIPTENGINE_API Result<Module> Engine::CompileDaedalus(std::string_view source, std::string_view name,
                                                        const ModuleOptions& options) {
  detail::Core& core = GetCore();
  return core.reporter.ReportingNoMemory([&] { return detail::daedalus::CompileModule(core, name, source, options); });
}

SCRIPTENGINE_API Result<Module> Engine::CompileDaedalusFile(const std::string& path, const ModuleOptions& options) {
  detail::Core& core = GetCore();
  return core.reporter.ReportingNoMemory([&] { return detail::daedalus::CompileModule(core, path, {}, options); });
}

SCRIPTENGINE_API Result<detail::Handle> Module::FindFunction(SymbolKey key, const detail::Signature& signature,
                                                             const detail::Callee*& callee) {
  using namespace detail::daedalus;
  return WithUnit<detail::Handle>(handle_, [&](Unit& unit) {
    Symbol* function = Require(unit, key, Kind::Function);
    Entry* entry = function ? Entry::For(unit, *function, signature) : nullptr;
    callee = entry;
    return entry ? unit.runtime.heap.Hold(entry->AsValue()) : detail::Handle();
  });
}

SCRIPTENGINE_API Result<detail::Slot> Module::Read(SymbolKey key, int index, const detail::Type& type) const {
  using namespace detail::daedalus;
  return WithUnit<detail::Slot>(handle_,
                                [&](Unit& unit) { return Element(unit, Require(unit, key), index).Get(type); });
}

SCRIPTENGINE_API Result<> Module::Write(SymbolKey key, int index, const detail::Type& type, const detail::Slot* slots) {
  using namespace detail::daedalus;
  return WithUnit<void>(handle_, [&](Unit& unit) { Element(unit, Require(unit, key), index).Set(type, slots); });
}

SCRIPTENGINE_API Result<> Module::BindMembers(SymbolKey key, const detail::Type& type, bool isPolymorphic,
                                              const std::vector<detail::HostMember>& members) {
  using namespace detail::daedalus;
  return WithUnit<void>(handle_, [&](Unit& unit) {
    const Symbol* ofClass = Require(unit, key, Kind::Class);
    if (!ofClass) return;
    if (const Result<> bound = BindClass(unit, *ofClass, type, isPolymorphic, members); !bound)
      unit.runtime.Fail(bound.Propagate());
  });
}

SCRIPTENGINE_API Result<Instance> Module::CreateIn(SymbolKey key, const detail::Type* type, void* object) {
  using namespace detail::daedalus;
  const detail::Handle held = handle_;
  Result<Instance> created = WithUnit<Instance>(held, [&](Unit& unit) {
    Symbol* instance = Require(unit, key, Kind::Instance);
    if (!instance || !IsHomeFor(unit, *instance, type, object)) return Instance();
    std::optional<detail::HostObject> whole;
    if (type)
      whole.emplace(object, type->kind == detail::TypeKind::Object ? *type : *ShapeOf(*instance->type.Class()).host);
    return Instance(reinterpret_cast<RawInstance*>(CreateInstance(unit, *instance, whole)));
  });
  // Finalisers run last. One may Forget the object and free it, which works only once the module knows of it.
  if (held.Owner()) held.Owner()->Step();
  return created;
}

SCRIPTENGINE_API void Module::ForgetObject(const void* object, const detail::Type& type) {
  auto* state = handle_.As<detail::daedalus::State>();
  if (state && object) detail::daedalus::Forget(state->Hosted(), state, {object, type});
}

SCRIPTENGINE_API void Engine::ForgetObject(const void* object, const detail::Type& type) {
  detail::Core* core = core_.load();
  const detail::Runtime* runtime = core && object ? core->IfOpen() : nullptr;
  if (!runtime || !runtime->hostObjects) return;
  detail::daedalus::Forget(*static_cast<const detail::HostObjects*>(runtime->hostObjects), nullptr, {object, type});
}

SCRIPTENGINE_API Result<> Module::OnMissingExternal(std::function<int(Stack&)> handler) {
  using namespace detail;
  return daedalus::WithUnit<void>(handle_, [&](daedalus::Unit& unit) {
    const Result<Value> value = handler ? ValueOfOffer(unit.runtime, OfferFunctionObject(std::move(handler))) : Value();
    if (!value) return unit.runtime.Fail(value.Propagate());
    unit.state.fallback = *value;
  });
}

SCRIPTENGINE_API Result<> Module::Export(SymbolKey function, std::string_view name) {
  using namespace detail::daedalus;
  return WithUnit<void>(handle_, [&](Unit& unit) {
    Symbol* symbol = Require(unit, function, Kind::Function);
    if (symbol) detail::daedalus::Export(unit, *symbol, name.empty() ? symbol->Name() : name);
  });
}

SCRIPTENGINE_API Result<> Module::ExportAll() {
  return detail::daedalus::WithUnit<void>(handle_, &detail::daedalus::ExportAll);
}

SCRIPTENGINE_API std::vector<SymbolInfo> Module::Symbols() const {
  using namespace detail::daedalus;
  std::vector<SymbolInfo> symbols;
  const auto* state = handle_.As<State>();
  if (!state) return symbols;
  const Unit& unit = Unit::Current(*state);
  const bool fits = detail::WithinSystemMemory([&] {
    symbols.reserve(unit.symbols.declared.size());
    for (const Symbol* symbol : unit.symbols.declared) symbols.push_back(InfoOf(unit, *symbol));
  });
  if (fits) return symbols;
  symbols = std::vector<SymbolInfo>();
  detail::ReportExhausted(state->runtime.heap);
  return symbols;
}

SCRIPTENGINE_API std::optional<SymbolInfo> Module::FindSymbol(SymbolKey symbol) const {
  using namespace detail::daedalus;
  const auto* state = handle_.As<State>();
  std::optional<SymbolInfo> info;
  const auto describe = [&] {
    if (const Symbol* found = Find(Unit::Current(*state), symbol)) info = InfoOf(Unit::Current(*state), *found);
  };
  if (state && !detail::WithinSystemMemory(describe)) detail::ReportExhausted(state->runtime.heap);
  return info;
}

SCRIPTENGINE_API Result<std::vector<CallSite>> Module::CallsOf(SymbolKey function) const {
  using namespace detail::daedalus;
  return WithUnit<std::vector<CallSite>>(handle_,
                                         [&](Unit& unit) { return detail::daedalus::CallsOf(unit, function); });
}

SCRIPTENGINE_API std::vector<std::string> Module::Files() const {
  std::vector<std::string> names;
  const auto* state = handle_.As<detail::daedalus::State>();
  const auto list = [&] {
    for (const detail::SourceFile& file : state->current->sources.Files()) names.emplace_back(file.name);
  };
  if (!state || detail::WithinSystemMemory(list)) return names;
  detail::ReportExhausted(state->runtime.heap);
  return {};
}

SCRIPTENGINE_API Result<> Module::TranslateAll() {
  using namespace detail::daedalus;
  return WithUnit<void>(handle_, [](Unit& unit) {
    detail::Vector<detail::Routine*> routines(unit.state.GetMemory());
    for (Symbol* symbol : unit.symbols.bodies) routines.push_back(&unit.CodeOf(*symbol));
    unit.executor.TranslateEach(routines);
  });
}

SCRIPTENGINE_API Result<> Module::Reload(Losses losses) {
  using namespace detail;
  const Handle held = handle_;
  auto* state = held.As<daedalus::State>();
  if (!state) return handle_.WhyEmpty();
  if (state->isFile) return daedalus::Compiler::Compile(*state, std::nullopt, losses);
  return state->runtime.heap.GetReporter().Report(
      Fail(ErrorKind::Usage, Join(Quote(state->name->View()), " did not come from a file; give Reload the new text")));
}

SCRIPTENGINE_API Result<> Module::Reload(std::string_view source, Losses losses) {
  const detail::Handle held = handle_;
  auto* state = held.As<detail::daedalus::State>();
  return state ? detail::daedalus::Compiler::Compile(*state, source, losses) : handle_.WhyEmpty();
}

SCRIPTENGINE_API Backend Module::UsedBackend() const {
  const auto* state = handle_.As<detail::daedalus::State>();
  return state ? state->executor.Kind() : Backend::Auto;
}

SCRIPTENGINE_API Instance::Instance(RawInstance* raw) {
  using namespace detail::daedalus;
  auto* record = reinterpret_cast<detail::Record*>(raw);
  if (!record || !record->layout) return;
  detail::Runtime& runtime = static_cast<State&>(ShapeIn(*record)->module).runtime;
  handle_ = runtime.heap.Hold(ToStackValue(runtime, TypeId::Reference, detail::ToSlot<detail::Object*>(record)));
}

SCRIPTENGINE_API RawInstance* Instance::Raw() const {
  auto* record = handle_.As<detail::Record>();
  return record && !detail::daedalus::IsNull(record) ? reinterpret_cast<RawInstance*>(record) : nullptr;
}

SCRIPTENGINE_API int Instance::Number() const { return Raw() ? handle_.As<detail::Record>()->Number() : 0; }

SCRIPTENGINE_API void* Instance::StructAs(const detail::Type& pointer) const {
  if (!Raw()) return nullptr;
  const auto& record = *handle_.As<detail::Record>();
  const detail::HostTypes& types = detail::Runtime::Of(*handle_.Owner()).types;
  const detail::Type* host = detail::daedalus::ShapeIn(record)->host;
  const bool fits = host && (record.writable || pointer.toConst || detail::daedalus::IsRegistered(record)) &&
                    types.Converts(*host, *pointer.element);
  return fits ? types.Upcast(*host, *pointer.element, detail::daedalus::HostStructOf(record)) : nullptr;
}

SCRIPTENGINE_API Result<detail::Slot> Instance::Read(std::string_view member, int index,
                                                     const detail::Type& type) const {
  using namespace detail::daedalus;
  return WithMember<detail::Slot>(handle_, member, index, [&](Element element) { return element.Get(type); });
}

SCRIPTENGINE_API Result<> Instance::Write(std::string_view member, int index, const detail::Type& type,
                                          const detail::Slot* slots) {
  using namespace detail::daedalus;
  return WithMember<void>(handle_, member, index, [&](Element element) { element.Set(type, slots); });
}

}  // namespace scriptengine
