// One compile of a module: its sources, its symbols and its routines. It keeps no tree, since a body is parsed again
// when its code is first wanted. It is an object of the collector, so after a reload it lives until its last run has
// ended.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <utility>

#include "daedalus/runtime/host_structs.h"
#include "daedalus/runtime/tasks/plan.h"
#include "daedalus/symbols/symbol_table.h"
#include "support/multi_map.h"

namespace scriptengine::detail::daedalus {

class Task;

// The routine of a function, a prototype or an instance.
struct Code : Routine {
  Symbol* symbol = nullptr;
  // The rest is only for the code that an Entry has for itself. See code/lean_entry_code.h.
  const Signature* hostSignature = nullptr;
  bool isShortcut = false;
  bool mayHaveShortcut = false;  // Known once it has been translated.
};

// A place where a reference is passed to the host as a pointer. It is checked when the reference's class is bound.
struct PointerUse {
  const Type* element;
  Position position;
};

SCRIPTENGINE_COLD inline std::string NullUseText(const Symbol& member) {
  return Join(member.IsMethod() ? "the method " : "the member ", Quote(member.Name()),
              " is used through a null reference");
}

SCRIPTENGINE_COLD inline std::string WrongClassText(const Symbol& member, const ClassShape& declared,
                                                    const ClassShape& actual) {
  return Join(member.IsMethod() ? "the method " : "the member ", Quote(member.OwnName()), " of ",
              Quote(declared.name->View()), " is used through an instance of ", Quote(actual.name->View()));
}

class Unit : public Program {
 public:
  explicit Unit(State& owner)
      : Program(owner.runtime, owner.executor),
        state(owner),
        symbols(owner.GetMemory()),
        checks(owner.GetMemory()),
        entries(owner.GetMemory()),
        literals(owner.GetMemory()),
        plans(owner.GetMemory()),
        pointerUses(owner.GetMemory()),
        markedBodies_(owner.GetMemory()),
        nullUses_(owner.GetMemory()),
        warned_(owner.GetMemory()),
        codes_(owner.GetMemory()),
        methodKeys_(owner.GetMemory()) {
    hostRun.context = &owner;
  }
  ~Unit() override {
    codes_.ForEach([&](Code& code) { executor.Release(code); });
  }

  static Unit& Current(const State& state) { return *static_cast<Unit*>(state.current); }

  std::string_view NameAt(const Routine& routine, Position) const override {
    return static_cast<const Code&>(routine).symbol->Name();
  }

  void Trace(Heap& heap) override {
    Program::Trace(heap);
    heap.Mark(&state);
    symbols.ForEach([&](const Symbol& symbol) { heap.Mark(symbol.object); });
    entries.ForEach([&](TypedFunction* entry) { heap.Mark(entry); });
    for (Object* literal : literals) heap.Mark(literal);
    for (auto* plan = plans.First(); plan; plan = plans.Next(plan)) heap.Mark(plan->value.shape);
  }

  // The host's check for the results of that function which the program ignores, or null.
  TypedFunction* CheckOf(const Symbol& function) const {
    if (function.isChosen) return FromSlot<TypedFunction*>(function.bits);
    TypedFunction* const* check = function.external ? checks.Find(function.Name()) : nullptr;
    return check ? *check : nullptr;
  }

  // What an element of a variable or constant holds until something changes it.
  Slot InitialValue(const Symbol& symbol, std::size_t index) const {
    const bool isArray = symbol.type.IsArray();
    if ((symbol.kind != Kind::Constant && !symbol.hasValue) || (isArray && symbol.standsIn))
      return state.Zero(symbol.type.Element());
    return isArray ? symbols.initialValues[static_cast<std::size_t>(symbol.bits) + index] : symbol.bits;
  }

  // The routine is translated only when it is first called.
  Code& CodeOf(Symbol& symbol) {
    if (!symbol.code) {
      symbol.code = &codes_.New();
      symbol.code->program = this;
      symbol.code->symbol = &symbol;
      symbol.code->parameterCount = symbol.isTask ? 2 : symbol.parameterCount;  // See code/edition2/task_code.h.
    }
    return *symbol.code;
  }

  // The signature must last for as long as the routine may be translated.
  Code& NewLeanEntry(Symbol& function, const Signature& signature, bool isShortcut) {
    Code& code = codes_.New();
    code.program = this;
    code.symbol = &function;
    code.hostSignature = &signature;
    code.isShortcut = isShortcut;
    code.isEntryOnly = true;
    code.parameterCount = isShortcut ? 1 : signature.count;
    for (std::uint32_t index = 0; !isShortcut && index < signature.count; ++index)
      code.parameterCount += signature.parameters[index]->IsString() ? 1U : 0U;
    return code;
  }

  // The routine that a call of the function leads to, which is a mod's if one overrides it.
  Code& TargetOf(Symbol& function) { return CodeOf(symbols.Newest(function)); }

  const TaskPlan& PlanOf(const Symbol& task) const { return plans.Find(&task)->value; }

  // What the code that is now made knows a method by in ClassShape::methods. No other code or method has the same.
  std::uintptr_t KeyOf(const Symbol& method) {
    std::uintptr_t& key = methodKeys_.Insert(&method, 0);
    return key != 0 ? key : key = ++state.lastMethodKey;
  }

  // The symbol of a class, or null if this compile does not have it.
  Symbol* SymbolOf(const ClassShape& shape) const {
    Symbol* symbol = symbols.Numbered(shape.number);
    return symbol && symbol->object == &shape ? symbol : nullptr;
  }

  // From now on every body is translated afresh. Runs in progress keep the code that they have. Without any, it is
  // freed.
  void RetireCode(bool isRunning) {
    codes_.ForEach([](const Code& code) { code.symbol->code = nullptr; });
    for (Symbol* symbol : symbols.declared) symbol->folded = false;
    for (auto* entry = methodKeys_.First(); entry; entry = methodKeys_.Next(entry)) entry->value = 0;
    generation = state.lastGeneration += 2;
    hasRetiredCode = isRunning;
    if (isRunning) return;
    codes_.ForEach([&](Code& code) { executor.Release(code); });
    codes_.Reset();
    ForgetInlinedSites();
    literals.clear();
  }

  // Leaves ClassShape::mayHaveInstances set only in the classes whose instances something can still reach.
  void FindClassesInUse() const {
    runtime.fresh = {};
    runtime.heap.Collect();
    for (const Symbol* symbol : symbols.declared) {
      if (symbol->kind == Kind::Class) ShapeOf(*symbol).mayHaveInstances = false;
    }
    runtime.heap.Collect();
  }

  // In edition 2 it is an error. In a classic file each place warns once. The host's handler may do anything, so it
  // hears of that only when the run is over.
  void NoteNullUse(const Symbol& member, Position position) {
    if (symbols.FileAt(position)) return runtime.Fail(NullUseText(member));
    if (std::exchange(warned_.Insert(position, false), true)) return;
    nullUses_.push_back({&member, position});
    hasWarnings = runtime.state.mayHaveWarnings = true;
  }

  // Undoes what failed code could not, and gives the run's warnings. The handler that hears them may run scripts, so a
  // failure steps aside for it.
  SCRIPTENGINE_COLD void EndRun(const RunLink& link) {
    if (!runtime.state.failed) return WarnOfNullUses();
    for (const Symbol* body : markedBodies_) {
      if (EntryMarkOf(*body) == &link) EntryMarkOf(*body) = nullptr;
    }
    Failure failure = runtime.TakeFailure();
    WarnOfNullUses();
    runtime.Fail(std::move(failure));
  }

  void Conclude(const RunLink& link) override { EndRun(link); }

  // The members of a class, in the order of its fields.
  virtual Vector<const Symbol*> FieldsOf(const Symbol& ofClass) const {
    Vector<const Symbol*> members(ShapeOf(ofClass).fields.size(), nullptr, state.GetMemory());
    for (const Symbol* owner = &ofClass; owner; owner = owner->parent) {
      for (const Symbol& member : Children(*owner)) {
        if (member.kind == Kind::Member) members[member.index] = &member;
      }
    }
    return members;
  }

  // Whether an element of a variable or constant that has a cell differs from what it started as.
  bool IsChanged(const Symbol& symbol, std::size_t index) const {
    return !IsCopyOf(symbol.type.Element(), ValueOf(symbol, index), InitialValue(symbol, index));
  }
  bool IsChanged(const Symbol& symbol) const {
    std::size_t index = 0;
    while (index < symbol.type.Count() && !IsChanged(symbol, index)) ++index;
    return index < symbol.type.Count();
  }

  // Visits each variable, constant and instance whose value lies in a cell of the module's, and lasts between calls. No
  // later call can see what a parameter was left with, or a local that is always written first.
  template <class Visit>
  void ForEachKeptValue(const Visit& visit) const {
    const auto consider = [&](Symbol& symbol) {
      const bool lasts = symbol.isLocal ? symbol.inMemory && !symbol.IsParameter() : symbol.HoldsValue();
      if (lasts && symbol.object && !symbol.external && !symbol.IsFixed()) visit(symbol);
    };
    for (Symbol* global : symbols.declared) {
      consider(*global);
      for (Symbol* local = global->HasCode() ? global->first : nullptr; local; local = local->next) consider(*local);
    }
  }

  // A reload has replaced this compile while the task was running in it, and the task has now begun to wait.
  virtual void CatchUp(Task& /*task*/) {}

  State& state;
  SymbolTable symbols;
  std::string_view mainFile;  // As `sources` names it.
  Vector<SourceFile> programFiles =
      Vector<SourceFile>(state.GetMemory());  // All but the lists, in the order of reading.
  std::size_t apiFiles = 0;                   // How many of those, at the start, describe the host's API.
  // The host's types, FailOn and NeverNull as they stood at the compile, since a body's code is made later.
  NameMap<TypedFunction*> checks;
  std::size_t typeCount = runtime.names.Table() ? runtime.names.Table()->types.size() : 0;
  std::size_t baseCount = runtime.types.BaseCount();
  std::size_t neverNullCount = runtime.names.NeverNullCount();
  MultiMap<const Symbol*, TypedFunction*> entries;       // By the function or alias that each is named after.
  Vector<Object*> literals;                              // The strings and function values that its code holds.
  CountedMap<const Symbol*, TaskPlan> plans;             // Of each task that has a body.
  MultiMap<const Symbol*, PointerUse> pointerUses;       // By the class.
  std::uint64_t generation = state.lastGeneration += 2;  // Of the code that it now makes. No other code has the same.
  bool hasRetiredCode = false;  // A run was in progress when code was retired, so that code has not been freed.

 protected:
  // Gives a cell to each local of the body that is in memory. A body that may be entered while it is running gets one
  // too, in which it marks that it is. False leaves a failure pending.
  bool AllocateLocals(Symbol& owner, bool mayBeReentered) {
    for (Symbol& local : Children(owner)) {
      if (local.inMemory && !EnsureSharedCell(local)) return false;
    }
    if (!mayBeReentered || owner.hasEntryMark) return true;
    if (!EnsureSharedCell(owner)) return false;
    markedBodies_.push_back(&owner);
    owner.hasEntryMark = true;
    return true;
  }

 private:
  // A run that began before a reload may be the first to call a function. The new code must find the same cells.
  bool EnsureSharedCell(Symbol& symbol) {
    Symbol* successor = symbol.object ? nullptr : Current(state).symbols.Numbered(symbol.number);
    Symbol& holder = successor && SameStorage(*successor, symbol) ? *successor : symbol;
    if (!EnsureCell(state, holder)) {
      runtime.OutOfMemory();
      return false;
    }
    symbol.object = holder.object;
    return true;
  }

  SCRIPTENGINE_COLD void WarnOfNullUses() {
    hasWarnings = false;
    const auto uses = std::exchange(nullUses_, decltype(nullUses_)(nullUses_.get_allocator()));
    for (const auto& [member, position] : uses) {
      Diagnostic diagnostic;
      diagnostic.severity = Severity::Warning;
      diagnostic.message = NullUseText(*member);
      sources.Locate(diagnostic, position);
      runtime.heap.GetReporter().Report(diagnostic);
    }
  }

  Vector<const Symbol*> markedBodies_;  // Code that fails cannot clear its entry mark, so EndRun looks through these.
  Vector<std::pair<const Symbol*, Position>> nullUses_;
  CountedMap<Position, bool> warned_;
  Pool<Code> codes_;
  CountedMap<const Symbol*, std::uintptr_t> methodKeys_;
};

}  // namespace scriptengine::detail::daedalus
