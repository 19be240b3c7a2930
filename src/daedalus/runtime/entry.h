// A module's function as a value with a C++ signature. It finds its code by name on the first call after each reload.
// Its thunk never changes, since the code of other scripts holds that. A compile lists the entries that lead to it, so
// one that nothing else holds goes with that compile.
#pragma once

#include <algorithm>
#include <string>

#include "daedalus/runtime/dispatch.h"
#include "daedalus/runtime/host_containers.h"
#include "daedalus/runtime/invocation.h"
#include "daedalus/runtime/tasks/operations.h"
#include "ir/outermost_call.h"
#include "support/ranges.h"
#include "values/stack_access.h"

namespace scriptengine::detail::daedalus {

class Entry final : public RoutineFunction {
 public:
  // The one for this signature. `named` is a function or an alias of one. Null leaves a failure pending.
  static Entry* For(Unit& unit, Symbol& named, const Signature& wanted) {
    if (!Fits(unit.state, *FunctionOf(unit, named), wanted)) return nullptr;
    for (TypedFunction* known : unit.entries.ValuesOf(&named)) {
      auto* entry = static_cast<Entry*>(known);
      if (entry->isTyped_ && SameSlots(*entry->signature, wanted) && entry->CopiesAs(wanted)) return entry;
    }
    Entry* entry = Make(unit, named);
    if (entry) entry->SetSignature(wanted);
    return entry;
  }

  // A new one for a method with its object. No compile lists it, so it goes when the host drops it.
  static Entry* ForMethod(Unit& unit, Symbol& method, Object* receiver, const Signature& wanted) {
    Entry* entry = Fits(unit.state, method, wanted, true) ? Make(unit, method, receiver) : nullptr;
    if (entry) entry->SetSignature(wanted);
    return entry;
  }

  // The one with the function's own types. If C++ has no type for one of them, it can be called only through the stack.
  static Entry* Natural(Unit& unit, Symbol& named) {
    State& state = unit.state;
    const Symbol& function = *FunctionOf(unit, named);
    Vector<const Type*> parameters(state.GetMemory());
    for (const Symbol* parameter = function.first; parameters.size() < function.parameterCount;
         parameter = parameter->next) {
      parameters.push_back(NaturalType(state, *parameter));
    }
    const Signature natural = {function.isTask ? TypeOf<Pause>() : NaturalType(state, function), parameters.data(),
                               function.parameterCount};
    const bool typed = natural.result && std::count(parameters.begin(), parameters.end(), nullptr) == 0;
    if (typed && function.parameterCount <= kMostSlots / 2) return For(unit, named, natural);
    for (TypedFunction* known : unit.entries.ValuesOf(&named)) {
      if (auto* entry = static_cast<Entry*>(known); !entry->isTyped_) return entry;
    }
    return Make(unit, named);
  }

  // The function that a symbol is, or that a `const func` holds now. Null if there is none.
  static Symbol* FunctionOf(const Unit& unit, Symbol& named) {
    Symbol* function = named.IsAlias() ? unit.symbols.Numbered(FromSlot<std::int32_t>(ValueOf(named))) : &named;
    return function && function->kind == Kind::Function ? function : nullptr;
  }

  // Whether the value is a function of some module, which has that name there.
  static bool IsNamed(const Value& value, std::string_view name) {
    const Role kind = RoleOf(value);
    const bool isEntry =
        kind == Role::StackOnlyFunction || (kind == Role::TypedFunction && AsTypedFunction(value)->thunk == &Enter);
    return isEntry && EqualIgnoringCase(static_cast<const Entry*>(AsNative(value))->name_->View(), name);
  }

  // After the compile's code has been retired, or the compile replaced.
  static void UnlinkAll(const Unit& unit) {
    unit.entries.ForEach([&](TypedFunction* known) {
      auto& entry = *static_cast<Entry*>(known);
      entry.code_ = nullptr;
      entry.lean_ = nullptr;
      entry.DropTarget();
      entry.shortcut = Shortcut::None;
      entry.isListed_ = unit.state.current == &unit;
    });
  }

  explicit Entry(State& state)
      : RoutineFunction({&Enter, nullptr, nullptr, &signature_, nullptr, false, true, true}, state.runtime),
        state_(state),
        parameters_(state.GetMemory()) {
    role = static_cast<std::uint8_t>(Role::StackOnlyFunction);
  }

  void Trace(Heap& heap) override {
    heap.Mark(&state_);
    heap.Mark(name_);
    heap.Mark(privateName_);
    heap.Mark(receiver_);
  }

  Origin GetOrigin() const override { return {receiver_ ? receiver_ : &state_, privateName_ ? privateName_ : name_}; }

  // The function's own types are only one of the signatures that it fits: a string also takes a const char*.
  TypedFunction* CallableAs(const Signature& wanted) override {
    if (SameSlots(*signature, wanted)) return this;
    Unit& unit = Unit::Current(state_);
    Symbol* named = receiver_ ? nullptr : NamedIn(unit);
    const Symbol* function = named ? FunctionOf(unit, *named) : nullptr;
    if (!function || wanted.variadic || !Matches(*function, wanted, Toward::Script) || runtime->state.failed) {
      return nullptr;
    }
    Entry* entry = For(unit, *named, wanted);
    if (!entry) runtime->TakeFailure();  // Memory has run out, and the caller words its own failure.
    return entry;
  }

  int Call(Stack& stack) override {
    const Value result = CallWithStack(stack);
    if (runtime->state.failed) return StackAccess::Raise(stack, runtime->TakeFailure());
    StackAccess::Push(stack, result);
    return givesValue_ ? 1 : 0;
  }

 private:
  static const Type* NaturalType(State& state, const Symbol& symbol) {
    if (symbol.type == TypeId::String) return TypeOf<std::string_view>();
    if (symbol.type == TypeId::Pointer) return TypeOf<void*>();
    if (const NamedType* named = symbol.type.Host()) {
      return named->facts.isClass ? &state.runtime.types.PointerTo(*named->type, symbol.type.Info().isConst)
                                  : named->type;
    }
    if (!IsCollected(symbol.type)) return NumberType(HostScalarFor(symbol.type));
    const Type* host = symbol.type.Class() ? ShapeOf(*symbol.type.Class()).host : nullptr;
    return host ? &state.runtime.types.PointerTo(*host, false) : nullptr;
  }

  static bool Fits(State& state, const Symbol& function, const Signature& wanted, bool hasReceiver = false) {
    const bool isHostsTask = function.isTask && function.external;
    if (!wanted.variadic && !isHostsTask && Matches(function, wanted, Toward::Script, hasReceiver)) return true;
    state.runtime.Fail(Join(DeclarationText(function), " cannot be called as ", SignatureText("", wanted),
                            function.isTask ? "; it is a task, so use Module::Start" : ""),
                       ErrorKind::Usage);
    return false;
  }

  static Entry* Make(Unit& unit, Symbol& named, Object* receiver = nullptr) {
    // A local alias has no name by which to find it again.
    Symbol& global = named.isLocal ? *FunctionOf(unit, named) : named;
    String* name = unit.runtime.NewText(global.Name());
    Entry* entry = name ? unit.runtime.heap.New<Entry>(unit.state) : nullptr;
    if (!entry) {
      unit.runtime.OutOfMemory();
      return nullptr;
    }
    entry->name_ = name;
    entry->receiver_ = receiver;
    if ((global.IsMethod() ? *global.parent : global).isPrivate) {
      const Pinned pinned(unit.runtime.heap, entry);
      entry->privateName_ = unit.runtime.NewText(Join(unit.symbols.FileAt(global.position)->name, ":", global.Name()));
      if (!entry->privateName_) return nullptr;
    }
    entry->List(unit, named);
    return entry;
  }

  void List(Unit& unit, const Symbol& named) {
    if (!isListed_ && !receiver_) unit.entries.Add(&named, this);
    isListed_ = true;
  }

  void SetSignature(const Signature& wanted) {
    HostTypes& types = runtime->types;
    for (std::uint32_t index = 0; index < wanted.count; ++index)
      parameters_.push_back(&types.Own(*wanted.parameters[index]));
    signature_ = {&types.Own(*wanted.result), parameters_.data(), wanted.count};
    role = static_cast<std::uint8_t>(Role::TypedFunction);
    isTyped_ = true;
    takesInstance_ =
        AnyOf(parameters_, [](const Type* type) { return type->IsAddress() && IsRawInstance(*type->element); });
  }

  // The code that copies a container lies in the library that has described it, and that may be unloaded.
  bool CopiesAs(const Signature& wanted) const {
    const auto same = [](const Type& ours, const Type& theirs) {
      const Container* container = ContainerOf(theirs, Toward::Script);
      return !container ||
             (ContainerOf(ours, Toward::Script) && ContainerOf(ours, Toward::Script)->make == container->make);
    };
    return same(*signature_.result, *wanted.result) &&
           std::equal(parameters_.begin(), parameters_.end(), wanted.parameters,
                      [&](const Type* ours, const Type* theirs) { return same(*ours, *theirs); });
  }

  Symbol* NamedIn(const Unit& unit) const {
    const std::string_view path = name_->View();
    if (!privateName_) return unit.symbols.MatchPath(path).Only();
    const FileScope* file =
        unit.symbols.FileNamed(privateName_->View().substr(0, privateName_->length - path.size() - 1));
    const std::size_t dot = path.find('.');
    Symbol* global = file ? file->privates.Find(path.substr(0, dot)) : nullptr;
    if (!global || dot == path.npos) return global;
    return global->kind == Kind::Class ? unit.symbols.ExactMember(global, path.substr(dot + 1)) : nullptr;
  }

  Symbol* Find(Unit& unit) {
    Symbol* named = NamedIn(unit);
    if (Symbol* function = named ? FunctionOf(unit, *named) : nullptr) {
      List(unit, *named);
      varies_ = named->changes || receiver_;
      return function;
    }
    runtime->Fail(named && named->IsAlias() ? Join(Quote(name_->View()), " no longer stands for a function")
                                            : Join("a reload has removed the function ", Quote(name_->View())),
                  ErrorKind::Usage);
    return nullptr;
  }

  SCRIPTENGINE_NOINLINE bool Link(Unit& unit) {
    Symbol* function = Find(unit);
    if (!function || !Fits(state_, *function, signature_, receiver_ != nullptr)) return false;
    code_ = &unit.TargetOf(*function);
    code_->runsOften = true;
    if (HasLeanEntry(*code_->symbol)) LinkLeanEntry(unit);
    if (runtime->state.failed) code_ = nullptr;
    return !runtime->state.failed;
  }

  // Whether compiled code can make all the conversions.
  bool HasLeanEntry(const Symbol& function) const {
    const auto passes = [](DataType ours, const Type& theirs, Toward toward) {
      if (IsCollected(ours) || ours == TypeId::Value) return false;
      if (theirs.kind != TypeKind::Number) return ours == TypeId::Pointer;
      const Scalar to = toward == Toward::Script ? HostScalarFor(ours) : theirs.scalar;
      const Scalar from = toward == Toward::Script ? theirs.scalar : HostScalarFor(ours);
      return IsFloat(from) <= IsFloat(to) && AlwaysFits(to, from);
    };
    if (varies_ || function.isTask || function.IsMethod()) return false;
    if (signature_.result->kind != TypeKind::Void && !passes(function.type, *signature_.result, Toward::Host))
      return false;
    const Symbol* parameter = function.first;
    return AllOf(parameters_, [&](const Type* theirs) {
      const DataType ours = std::exchange(parameter, parameter->next)->type;
      if (ours != TypeId::Reference) return ours == TypeId::String || passes(ours, *theirs, Toward::Script);
      return theirs->IsAddress() && UsualShapeFor(state_, ours, *theirs->element);
    });
  }

  // A failure is left pending.
  void LinkLeanEntry(Unit& unit) {
    Executor& executor = unit.executor;
    if (!lean_) lean_ = &unit.NewLeanEntry(*code_->symbol, signature_, false);
    if (!executor.Translate(*lean_)) return;
    // A C caller may leave anything above a narrow number.
    const bool takesWords = AllOf(
        parameters_, [](const Type* type) { return type->kind == TypeKind::Number && SizeOf(type->scalar) >= 4; });
    const bool takesText =
        AnyOf(parameters_, [](const Type* type) { return type->IsString() || type->IsCharPointer(); });
    Shortcut kind = Shortcut::Leaf;
    address = takesWords ? executor.AsLeaf(*lean_) : nullptr;
    if (!address && lean_->mayHaveShortcut && !takesText && executor.Kind() == Backend::Jit && !runtime->state.failed) {
      kind = Shortcut::MayDecline;
      address = executor.AsLeaf(unit.NewLeanEntry(*code_->symbol, signature_, true));
    }
    if (runtime->state.failed) return;
    shortcut = address ? kind : Shortcut::None;
    Aim(*lean_);
  }

  static Entry& Of(const Callee& callee) { return const_cast<Entry&>(static_cast<const Entry&>(callee)); }

  static Slot Enter(const Callee& callee, const Slot* slots) {
    Entry& entry = Of(callee);
    if (!entry.HasTarget()) return EnterConverting(entry, slots);
    Code& code = *entry.lean_;
    Invocation run(*static_cast<Unit*>(code.program));
    return SCRIPTENGINE_UNLIKELY(!run) ? 0 : run.Execute(code, slots);
  }

  SCRIPTENGINE_NOINLINE static Slot EnterConverting(Entry& entry, const Slot* slots) {
    // Compilers would give a lambda of this size a frame of its own, which shows in the time of each call.
    struct Work {
      SCRIPTENGINE_ALWAYS_INLINE void operator()() { result = entry.ConvertAndRun(run, slots); }

      Entry& entry;
      Invocation& run;
      const Slot* slots;
      Slot result;
    };
    Invocation run(Unit::Current(entry.state_));
    Work work = {entry, run, slots, 0};
    if (run) entry.runtime->Guarding(work);
    return work.result;
  }

  SCRIPTENGINE_ALWAYS_INLINE Slot ConvertAndRun(Invocation& run, const Slot* slots) {
    // An instance may be the result of the call before, which nothing else keeps once a string is made.
    if (takesInstance_ && AsRecord(runtime->fresh)) run.Hold(TypeId::Reference, ToSlot(runtime->fresh.object));
    if ((!code_ || varies_) && !Link(Unit::Current(state_))) return 0;
    if (HasTarget()) return run.Execute(*lean_, slots);
    Code& code = *code_;
    Slot arguments[kMostSlots];
    const Symbol* parameter = code.symbol->first;
    if (SCRIPTENGINE_UNLIKELY(receiver_)) {
      arguments[0] = ToSlot(receiver_);
      run.Hold(TypeId::Reference, arguments[0]);
      parameter = parameter->next;
    }
    for (const Type* type : parameters_) {
      arguments[parameter->index] = ValueFromHost(state_, *type, slots, parameter->type, *parameter);
      run.Hold(parameter->type, arguments[parameter->index]);
      slots += type->IsString() ? 2 : 1;
      parameter = parameter->next;
    }
    if (run) runtime->heap.Step();
    if (SCRIPTENGINE_UNLIKELY(code.symbol->isTask)) return run ? CallTask(*code.symbol, arguments) : 0;
    const Slot result = run ? Execute(run, code, arguments) : 0;
    return run ? ValueToHost(state_, code.symbol->type, *code.symbol, result, *signature_.result) : 0;
  }

  // The task becomes the inner coroutine of the caller, which this suspends as any Pause would.
  SCRIPTENGINE_NOINLINE Slot CallTask(Symbol& function, const Slot* arguments) const {
    const RunningCoroutine* caller = runtime->running;
    if (!caller || caller->link != runtime->state.scope->outer) {
      runtime->Fail(NotFromCoroutine(function), ErrorKind::Usage);
    } else if (Task* task = NewTaskFor(Unit::Current(state_), function, arguments)) {
      caller->coroutine->Await(*task);
      runtime->state.pausing = true;
    }
    return 0;
  }

  SCRIPTENGINE_COLD static std::string NotFromCoroutine(const Symbol& task) {
    return Join(Quote(task.Name()),
                " is a task, and only a coroutine can call it directly; use Script::Start or Module::Start");
  }

  // A call of a method goes by the class of its object.
  SCRIPTENGINE_ALWAYS_INLINE static Slot Execute(Invocation& run, Code& code, const Slot* arguments) {
    if (!SCRIPTENGINE_UNLIKELY(code.symbol->IsMethod())) return run.Execute(code, arguments);
    Unit& unit = *static_cast<Unit*>(code.program);
    Symbol* version = VersionFor(unit, *code.symbol, Record::Of(FromSlot<Object*>(arguments[0])));
    return version ? run.Execute(unit.CodeOf(*version), arguments) : 0;
  }

  Value CallWithStack(Stack& stack) {
    Unit& unit = Unit::Current(state_);
    Invocation run(unit);
    Symbol* function = run ? Find(unit) : nullptr;
    if (function && function->isTask) runtime->Fail(NotFromCoroutine(*function), ErrorKind::Usage);
    if (!run || !RequireStackType(*runtime, function->type)) return {};
    const std::uint32_t first = receiver_ ? 1 : 0;
    const std::uint32_t wanted = function->parameterCount - first;
    const std::size_t count = ArgumentCount(stack, wanted);
    if (count != wanted) {
      runtime->Fail(Join("expected ", Plural(wanted, "argument"), ", but got ", count, " in a call of ",
                         DeclarationText(*function)));
    }
    Slot arguments[kMostSlots];
    if (receiver_) run.Hold(TypeId::Reference, arguments[0] = ToSlot(receiver_));
    for (const Symbol* parameter = receiver_ ? function->first->next : function->first;
         run && parameter && parameter->index < first + count; parameter = parameter->next) {
      const Value value = StackAccess::At(stack, static_cast<int>(parameter->index - first) + 1);
      arguments[parameter->index] = FromStackValue(state_, value, parameter->type, Rules::Stack, parameter->Name());
      run.Hold(parameter->type, arguments[parameter->index]);
    }
    const Slot result = run ? Execute(run, unit.TargetOf(*function), arguments) : 0;
    givesValue_ = function->type != TypeId::Void;
    return run && givesValue_ ? ToStackValue(*runtime, function->type, result) : Value();
  }

  State& state_;
  String* name_ = nullptr;
  String* privateName_ = nullptr;  // "file:name", for a name that several files may have.
  Object* receiver_ = nullptr;
  Code* code_ = nullptr;  // The function's own, in the current compile.
  Code* lean_ = nullptr;  // See code/lean_entry_code.h. It is the target once it is ready to run.
  Vector<const Type*> parameters_;
  Signature signature_;
  bool isTyped_ = false;
  bool takesInstance_ = false;  // As a RawInstance*.
  bool isListed_ = false;       // In the current compile.
  bool varies_ = false;         // It has a receiver, or its name is an alias that something assigns to.
  bool givesValue_ = false;     // The latest call through the stack did.
};

}  // namespace scriptengine::detail::daedalus
