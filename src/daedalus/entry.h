// A module's function as a value with a C++ signature. It finds its code by name on the first call after each reload.
#pragma once

#include <algorithm>
#include <string>

#include "daedalus/run.h"
#include "values/stack_access.h"

namespace scriptengine::detail::daedalus {

class Entry final : public TypedFunction {
 public:
  // The one for this function and signature. Null leaves a failure pending.
  static Entry* For(State& state, const Symbol& function, const Signature& wanted) {
    if (!Fits(state, function, wanted)) return nullptr;
    for (auto [known, end] = state.entries.equal_range(function.number); known != end; ++known) {
      auto* entry = static_cast<Entry*>(known->second);
      if (entry->isTyped_ && SameSlots(*entry->signature, wanted)) return entry;
    }
    Entry* entry = Make(state, function);
    if (entry) entry->Adopt(wanted);
    return entry;
  }

  // The one with the function's own types. If C++ has no type for one of them, it can be called only through the stack.
  static Entry* Natural(State& state, const Symbol& function) {
    Vector<const Type*> parameters(state.GetMemory());
    for (const Symbol* parameter = function.first; parameters.size() < function.count; parameter = parameter->next) {
      parameters.push_back(NaturalType(state, *parameter));
    }
    const Signature natural = {NaturalType(state, function), parameters.data(), function.count};
    const bool typed = natural.result && std::count(parameters.begin(), parameters.end(), nullptr) == 0;
    if (typed && function.count <= kMostSlots / 2) return For(state, function, natural);
    for (auto [known, end] = state.entries.equal_range(function.number); known != end; ++known) {
      if (auto* entry = static_cast<Entry*>(known->second); !entry->isTyped_) return entry;
    }
    return Make(state, function);
  }

  // After the module's code has been replaced.
  static void UnlinkAll(State& state) {
    for (const auto& known : state.entries) {
      auto& entry = *static_cast<Entry*>(known.second);
      entry.code_ = nullptr;
      entry.address = nullptr;
      entry.thunk = &EnterConverting;
      entry.fromHost = &CallFromHost;
    }
  }

  explicit Entry(State& state)
      : TypedFunction({&EnterConverting, nullptr, nullptr, &signature_, nullptr, false, true, true}, state.runtime),
        state_(state),
        parameters_(state.GetMemory()) {
    role = static_cast<std::uint8_t>(Role::Other);
  }

  void Trace(Heap& heap) override {
    heap.Mark(&state_);
    heap.Mark(name_);
  }

  int Call(Stack& stack) override {
    const Value result = CallWithStack(stack);
    if (runtime->state.failed) return StackAccess::Raise(stack, runtime->TakeFailure());
    StackAccess::Push(stack, result);
    return givesValue_ ? 1 : 0;
  }

 private:
  static const Type* NaturalType(State& state, const Symbol& symbol) {
    if (symbol.type == DataType::String) return TypeOf<std::string_view>();
    if (symbol.type != DataType::Reference) return NumberType(ScalarFor(symbol.type));
    const Type* host = symbol.ofClass ? ShapeOf(*symbol.ofClass).host : nullptr;
    return host ? &state.runtime.types.PointerTo(*host, false) : nullptr;
  }

  static bool Fits(State& state, const Symbol& function, const Signature& wanted) {
    if (!wanted.variadic && Matches(function, wanted, Toward::Script)) return true;
    state.runtime.Fail(Join(Declaration(function), " cannot be called as ", SignatureText("", wanted)),
                       ErrorKind::Usage);
    return false;
  }

  static Entry* Make(State& state, const Symbol& function) {
    String* name = state.runtime.NewText(function.Name());
    Entry* entry = name ? state.runtime.heap.New<Entry>(state) : nullptr;
    if (!entry) return state.runtime.OutOfMemory(), nullptr;
    entry->name_ = name;
    state.entries.emplace(function.number, entry);
    return entry;
  }

  void Adopt(const Signature& wanted) {
    parameters_.assign(wanted.parameters, wanted.parameters + wanted.count);
    signature_ = {wanted.result, parameters_.data(), wanted.count};
    role = static_cast<std::uint8_t>(Role::TypedFunction);
    isTyped_ = true;
  }

  Symbol* Find(const Unit& unit) const {
    Symbol* function = unit.Aliased(unit.Global(name_->View()));
    if (function && function->kind == Kind::Function) return function;
    runtime->Fail(Join("a reload has removed the function ", Quote(name_->View())), ErrorKind::Usage);
    return nullptr;
  }

  SCRIPTENGINE_NOINLINE bool Link(Unit& unit) {
    Symbol* function = Find(unit);
    if (!function || !Fits(state_, *function, signature_)) return false;
    code_ = &unit.CodeOf(*function);
    const auto same = [](const Symbol& ours, const Type& theirs) {
      return !IsCollected(ours.type) && ScalarFor(ours.type) == theirs.scalar;
    };
    bool plain = same(*function, *signature_.result);
    const Symbol* parameter = function->first;
    for (const Type* type : parameters_) plain = plain && same(*std::exchange(parameter, parameter->next), *type);
    if (!plain) return true;
    if (!unit.executor.Translate(*code_)) return code_ = nullptr, false;
    executor_ = &unit.executor;
    thunk = &EnterPlain;
    fromHost = code_->isLeaf ? &LeafFromHost : &PlainFromHost;
    address = unit.executor.AsLeaf(*code_);
    return !runtime->state.failed;
  }

  static Entry& Of(const Callee& callee) { return const_cast<Entry&>(static_cast<const Entry&>(callee)); }

  static CallOutcome LeafFromHost(const Callee& callee, const Slot* slots) {
    return Of(callee).executor_->RunLeaf(*Of(callee).code_, slots);
  }

  static CallOutcome PlainFromHost(const Callee& callee, const Slot* slots) {
    if (SCRIPTENGINE_UNLIKELY(callee.runtime->scope)) return CallFromHost(callee, slots);
    return Of(callee).executor_->Call(*Of(callee).code_, slots);
  }

  // The slots are the routine's own.
  static Slot EnterPlain(const Callee& callee, const Slot* slots) {
    Code& code = *Of(callee).code_;
    Run run(*static_cast<Unit*>(code.program));
    return SCRIPTENGINE_UNLIKELY(!run) ? 0 : run.Execute(code, slots);
  }

  static Slot EnterConverting(const Callee& callee, const Slot* slots) {
    Entry& entry = Of(callee);
    State& state = entry.state_;
    Run run(Unit::Current(state));
    if (!run || (!entry.code_ && !entry.Link(Unit::Current(state)))) return 0;
    Code& code = *entry.code_;
    Slot arguments[kMostSlots];
    const Symbol* parameter = code.symbol->first;
    for (const Type* type : entry.parameters_) {
      arguments[parameter->index] = FromHost(state, *type, slots, parameter->type);
      run.Hold(parameter->type, arguments[parameter->index]);
      slots += type->IsString() ? 2 : 1;
      parameter = parameter->next;
    }
    if (run) state.runtime.heap.Step();
    const Slot result = run ? run.Execute(code, arguments) : 0;
    return run ? ToHost(state, code.symbol->type, result, *entry.signature_.result) : 0;
  }

  Value CallWithStack(Stack& stack) {
    Unit& unit = Unit::Current(state_);
    Run run(unit);
    Symbol* function = run ? Find(unit) : nullptr;
    if (!function) return {};
    const std::size_t count = ArgumentCount(stack, function->count);
    if (count != function->count) {
      runtime->Fail(Join("expected ", Plural(function->count, "argument"), ", but got ", count, " in a call of ",
                         Declaration(*function)));
    }
    Slot arguments[kMostSlots];
    for (const Symbol* parameter = function->first; run && parameter && parameter->index < count;
         parameter = parameter->next) {
      const Value value = StackAccess::At(stack, static_cast<int>(parameter->index) + 1);
      arguments[parameter->index] = FromStackValue(state_, value, parameter->type, Rules::Stack, parameter->Name());
      run.Hold(parameter->type, arguments[parameter->index]);
    }
    const Slot result = run ? run.Execute(unit.CodeOf(*function), arguments) : 0;
    givesValue_ = function->type != DataType::Void;
    return run && givesValue_ ? ToStackValue(*runtime, function->type, result) : Value();
  }

  State& state_;
  String* name_ = nullptr;
  Code* code_ = nullptr;  // Of the current compile.
  Executor* executor_ = nullptr;
  Vector<const Type*> parameters_;
  Signature signature_;
  bool isTyped_ = false;
  bool givesValue_ = false;  // The latest call through the stack did.
};

}  // namespace scriptengine::detail::daedalus
