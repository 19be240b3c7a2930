// One compile of a module: its sources, symbols and routines. It keeps no tree; a body is parsed again when its code is
// first wanted.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <string_view>

#include "daedalus/host_structs.h"
#include "daedalus/pool.h"
#include "daedalus/tree.h"
#include "support/name_map.h"

namespace scriptengine::detail::daedalus {

using SymbolMap = NameMap<Symbol*, LetterCase::Ignored>;

struct Code : Routine {
  Symbol* symbol = nullptr;
};

// The parameters and locals of one body. Most have so few that a search beats a table.
class Scope {
 public:
  explicit Scope(Memory& memory) : memory_(memory), table_(memory) {}

  void Open(const Symbol* owner) {
    if (count_ > kFew) table_ = SymbolMap(memory_);
    count_ = 0;
    for (Symbol* local = owner ? owner->first : nullptr; local; local = local->next) Add(*local);
  }

  void Add(Symbol& local) {
    if (count_ < kFew) {
      few_[count_] = &local;
    } else {
      table_.Insert(local.Name(), &local);
    }
    ++count_;
  }

  Symbol* Find(std::string_view name) const {
    for (std::uint32_t index = 0; index < std::min(count_, kFew); ++index) {
      if (EqualIgnoringCase(few_[index]->Name(), name)) return few_[index];
    }
    Symbol* const* found = table_.Find(name);
    return found ? *found : nullptr;
  }

  std::uint32_t Size() const { return count_; }

 private:
  static constexpr std::uint32_t kFew = 12;

  Memory& memory_;
  Symbol* few_[kFew] = {};
  SymbolMap table_;
  std::uint32_t count_ = 0;
};

// A reference that is passed to the host as a pointer, to be checked when its class is bound.
struct PointerUse {
  const Type* element;
  Position position;
};

class Unit : public Program {
 public:
  explicit Unit(State& owner)
      : Program(owner.runtime, owner.executor),
        state(owner),
        symbols(owner.GetMemory()),
        numbered(owner.GetMemory()),
        declared(owner.GetMemory()),
        globals(owner.GetMemory()),
        imports(owner.GetMemory()),
        checks(owner.GetMemory()),
        members(owner.GetMemory()),
        initialValues(owner.GetMemory()),
        entries(owner.GetMemory()),
        literals(owner.GetMemory()),
        guards(owner.GetMemory()),
        pointerUses(owner.GetMemory()),
        nullUses(owner.GetMemory()),
        warned_(owner.GetMemory()),
        codes_(owner.GetMemory()) {
    context = &owner;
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
    for (const auto& entry : entries) heap.Mark(entry.second);
    for (String* literal : literals) heap.Mark(literal);
  }

  // The host's check for the results of that function which the program ignores, or null.
  TypedFunction* CheckOf(const Symbol& function) const {
    TypedFunction* const* check = function.external ? checks.Find(function.Name()) : nullptr;
    return check ? *check : nullptr;
  }

  Symbol& NewSymbol(Kind kind, std::string_view name, Position position) {
    Symbol& symbol = symbols.New();
    symbol.kind = kind;
    symbol.characters = name.data();
    symbol.length = Count(name);
    symbol.position = position;
    return symbol;
  }

  Symbol* Global(std::string_view name) const {
    Symbol* const* found = globals.Find(name);
    return found ? *found : nullptr;
  }

  Symbol* MemberOf(const Symbol* ofClass, std::string_view name) const {
    for (; ofClass; ofClass = ofClass->parent) {
      if (Symbol* const* found = members[ofClass->index].Find(name)) return *found;
    }
    return nullptr;
  }

  Symbol* Numbered(std::int32_t number) const {
    const std::size_t guess = static_cast<std::uint32_t>(number) - 1U;  // Right until a reload removes a symbol.
    if (guess < numbered.size() && numbered[guess]->number == number) return numbered[guess];
    const auto found =
        std::lower_bound(numbered.begin(), numbered.end(), number,
                         [](const Symbol* symbol, std::int32_t wanted) { return symbol->number < wanted; });
    return found != numbered.end() && (*found)->number == number ? *found : nullptr;
  }

  // The function that a `const func` stands for; any other symbol stands for itself.
  Symbol* Aliased(Symbol* symbol) const {
    if (!symbol || !symbol->IsAlias()) return symbol;
    Symbol* target = Numbered(FromSlot<std::int32_t>(symbol->bits));
    return target && target->kind == Kind::Function ? target : symbol;
  }

  // What an element of a variable or constant holds until something changes it.
  Slot InitialValue(const Symbol& symbol, std::size_t index) const {
    if (symbol.kind != Kind::Constant || (symbol.isArray && symbol.standsIn)) return state.Zero(symbol.type);
    return symbol.isArray ? initialValues[static_cast<std::size_t>(symbol.bits) + index] : symbol.bits;
  }

  Code& CodeOf(Symbol& symbol) {
    if (!symbol.code) {
      symbol.code = &codes_.New();
      symbol.code->program = this;
      symbol.code->symbol = &symbol;
      symbol.code->parameterCount = symbol.kind == Kind::Function ? symbol.count : 0;
    }
    return *symbol.code;
  }

  // From now on every body is translated afresh. Runs in progress keep the code that they have; without any, it is
  // freed.
  void RetireCode(bool isRunning) {
    codes_.ForEach([](const Code& code) { code.symbol->code = nullptr; });
    for (Symbol* symbol : declared) symbol->folded = false;
    hasRetiredCode = isRunning;
    if (isRunning) return;
    codes_.ForEach([&](Code& code) { executor.Release(code); });
    codes_.Reset();
    literals.clear();
  }

  // Leaves ClassShape::inhabited set only in the classes whose instances something can still reach.
  void FindInhabited() const {
    runtime.fresh = {};
    runtime.heap.Collect();
    for (const Symbol* symbol : declared) {
      if (symbol->kind == Kind::Class) ShapeOf(*symbol).inhabited = false;
    }
    runtime.heap.Collect();
  }

  // The handler may do anything, so it hears of this only when the run is over.
  void NoteNullUse(const Symbol& member, Position position) {
    if (std::exchange(warned_.Insert(position, false), true)) return;
    nullUses.push_back({&member, position});
    hasWarnings = true;
  }

  // Undoes what failed code could not, and gives the run's warnings. The handler that hears them may run scripts, so a
  // failure steps aside for it.
  SCRIPTENGINE_COLD void EndRun(const RunLink& link) {
    if (!runtime.state.failed) return WarnOfNullUses();
    for (Cell* guard : guards) {
      if (guard->activeIn == &link) guard->activeIn = nullptr;
    }
    Failure failure = runtime.TakeFailure();
    WarnOfNullUses();
    runtime.Fail(std::move(failure));
  }

  void Conclude(const RunLink& link) override {
    EndRun(link);
    state.roots.SetDepth(0);
  }

  SCRIPTENGINE_COLD void WarnOfNullUses() {
    hasWarnings = false;
    const auto uses = std::exchange(nullUses, decltype(nullUses)(nullUses.get_allocator()));
    for (const auto& [member, position] : uses) {
      Diagnostic diagnostic;
      diagnostic.severity = Severity::Warning;
      diagnostic.message = Join("the member ", Quote(member->Name()), " is used through a null reference");
      sources.Locate(diagnostic, position);
      runtime.heap.GetReporter().Report(diagnostic);
    }
  }

  State& state;
  Pool<Symbol> symbols;
  Vector<Symbol*> numbered;  // In the order of their numbers.
  Vector<Symbol*> declared;  // The globals, in the order of the source.
  SymbolMap globals;
  NameMap<Symbol*> imports;  // Registered names as the program spells them; null for one that is not there.
  // FailOn and NeverNull as they stood at the compile, since a body's code is made later.
  NameMap<TypedFunction*> checks;
  std::size_t neverNullCount = runtime.names.NeverNullCount();
  Vector<SymbolMap> members;  // Of each class.
  Symbol* thisSymbol = nullptr;
  Symbol* importedSelf = nullptr;
  std::int32_t lastNumber = 0;
  Vector<Slot> initialValues;                       // Of the constant arrays, as the source gives them.
  MultiMap<const Symbol*, TypedFunction*> entries;  // By the function or alias that each is named after.
  Vector<String*> literals;                         // The strings that its code holds.
  bool hasRetiredCode = false;  // A run was in progress when it was retired, so it has not been freed.
  Vector<Cell*> guards;         // Each whose `activeIn` some code sets.
  MultiMap<const Symbol*, PointerUse> pointerUses;  // By the class.
  Vector<std::pair<const Symbol*, Position>> nullUses;

 private:
  CountedMap<Position, bool> warned_;
  Pool<Code> codes_;
};

// A constant's element, as it is now.
inline Slot ValueOf(const Symbol& symbol, std::size_t index = 0) {
  return symbol.object ? LoadScalar(ScalarFor(symbol.type), CellOf(symbol).At(index)) : symbol.bits;
}

inline const Field& FieldOf(const ClassShape& shape, const Symbol& member) { return shape.fields[member.index]; }

}  // namespace scriptengine::detail::daedalus
