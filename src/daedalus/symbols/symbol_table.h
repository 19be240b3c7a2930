// Owns the symbols and types of one compile, and finds a symbol by its name or by its number.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>

#include "daedalus/symbols/name_space.h"
#include "daedalus/symbols/type_table.h"
#include "support/nearest_name.h"
#include "support/ranges.h"

namespace scriptengine::detail::daedalus {

// A file of edition 2.
struct FileScope {
  bool Holds(Position position) const { return position - file.start <= file.text.size(); }

  SourceFile file;
  // Its path from the folder of the main file, so that it is the same wherever the game is installed. Empty for the
  // main file itself.
  std::string_view name;
  NameSpace privates;
};

class SymbolTable {
 public:
  explicit SymbolTable(Memory& memory)
      : types(memory),
        hosts(memory),
        declared(memory),
        bodies(memory),
        classes(memory),
        files(memory),
        imports(memory),
        exactImports(memory),
        initialValues(memory),
        formerNames(memory),
        memory_(memory),
        pool_(memory),
        numbered_(memory),
        globals_(memory),
        named_(memory),
        newest_(memory),
        methodNames_(memory) {}

  // It cannot be found until it has been added.
  Symbol& New(Kind kind, std::string_view name, Position position, const NamedType* hostEnum = nullptr) {
    Symbol& symbol = pool_.New();
    symbol.kind = kind;
    symbol.characters = name.data();
    symbol.length = Count(name);
    symbol.position = position;
    if (kind == Kind::Class || kind == Kind::Enum) {
      symbol.index = Count(named_);
      named_.push_back({types.NewNamed(symbol, hostEnum), NameSpace(memory_)});
    }
    return symbol;
  }

  // "Class.Method", which lasts as long as the table.
  std::string_view MethodName(std::string_view ofClass, std::string_view name) {
    const std::string whole = Join(ofClass, ".", name);
    const Vector<char>& kept = methodNames_.emplace_back(whole.begin(), whole.end(), memory_);
    return {kept.data(), kept.size()};
  }

  Symbol& NewMethod(Symbol& ofClass, std::string_view name, Position position) {
    Symbol& method = New(Kind::Function, MethodName(ofClass.Name(), name), position);
    method.parent = &ofClass;
    return method;
  }

  // Each of these three gives the symbol that already has the name, or null.

  // A private one hides, in its file, what other files call by its name.
  Symbol* AddGlobal(Symbol& symbol) {
    declared.push_back(&symbol);
    if (!symbol.isEdition2) return globals_.Add(symbol);
    FileScope& scope = files[static_cast<std::size_t>(FileAt(symbol.position) - files.data())];
    Symbol* rival = (symbol.isPrivate ? globals_ : scope.privates).RivalOf(symbol);
    if (rival && scope.Holds(rival->position)) return rival;
    return (symbol.isPrivate ? scope.privates : globals_).Add(symbol);
  }
  // Also for the value of an enum.
  Symbol* AddMember(const Symbol& owner, Symbol& member) { return named_[owner.index].members.Add(member); }
  Symbol* InheritedRivalOf(const Symbol& member) const {
    for (const Symbol* base = member.parent->parent; base; base = base->parent) {
      if (Symbol* rival = named_[base->index].members.RivalOf(member)) return rival;
    }
    return nullptr;
  }

  // For a mod's function, prototype or instance, which becomes the newest version of the original.
  void AddOverride(Symbol& original, Symbol& version) {
    version.parent = &Newest(original);
    version.number = original.number;
    original.isExtended = true;
    newest_.Insert(&original, nullptr) = &version;
  }
  Symbol& Newest(Symbol& original) const {
    const auto* entry = original.isExtended ? newest_.Find(&original) : nullptr;
    return entry ? *entry->value : original;
  }

  void SetNumber(Symbol& symbol, std::int32_t number) {
    symbol.number = number;
    numbered_.push_back(&symbol);
  }

  // After a reload, whose symbols do not get their numbers in order.
  void SortByNumber() {
    Sort(numbered_.begin(), numbered_.end(),
         [](const Symbol* left, const Symbol* right) { return left->number < right->number; });
  }

  // As classic code and the host look a name up. The class may be null, and its bases are searched too.

  NameMatch MatchGlobal(std::string_view name) const { return globals_.FindInAnyCase(name); }
  Symbol* Global(std::string_view name) const { return MatchGlobal(name).Only(); }

  NameMatch MatchMember(const Symbol* ofClass, std::string_view name) const {
    NameMatch all;
    for (; ofClass; ofClass = ofClass->parent) {
      const NameMatch own = named_[ofClass->index].members.FindInAnyCase(name);
      if (!own.symbol) continue;
      if (!own.symbol->isEdition2 || own.symbol->OwnName() == name) return own;
      if (!all.symbol) all = own;
      if (all.symbol->OwnName() != own.symbol->OwnName()) all.rival = own.symbol;
    }
    return all;
  }
  // It gives no method.
  Symbol* MemberOf(const Symbol* ofClass, std::string_view name) const {
    Symbol* member = MatchMember(ofClass, name).Only();
    return member && member->kind != Kind::Function ? member : nullptr;
  }

  // For the host, which may also ask for "Class.Method" or "Enum.Value".
  NameMatch MatchPath(std::string_view path) const {
    const std::size_t dot = path.find('.');
    if (dot == path.npos) return MatchGlobal(path);
    const Symbol* owner = Global(path.substr(0, dot));
    const bool hasParts = owner && (owner->kind == Kind::Class || owner->kind == Kind::Enum);
    return MatchMember(hasParts ? owner : nullptr, path.substr(dot + 1));
  }

  // As edition 2 looks a name up.

  Symbol* ExactGlobal(std::string_view name) const { return globals_.Find(name); }
  Symbol* GlobalSeenAt(std::string_view name, Position position) const {
    const FileScope* scope = FileAt(position);
    Symbol* own = scope ? scope->privates.Find(name) : nullptr;
    return own ? own : globals_.Find(name);
  }
  Symbol* ExactMember(const Symbol* ofClass, std::string_view name) const {
    for (; ofClass; ofClass = ofClass->parent) {
      if (Symbol* member = named_[ofClass->index].members.Find(name)) return member;
    }
    return nullptr;
  }

  // Null in a classic file.
  const FileScope* FileAt(Position position) const {
    const FileScope* after =
        std::upper_bound(files.begin(), files.end(), position,
                         [](Position wanted, const FileScope& scope) { return wanted < scope.file.start; });
    return after != files.begin() && after[-1].Holds(position) ? after - 1 : nullptr;
  }

  const FileScope* FileNamed(std::string_view name) const {
    const FileScope* found =
        std::find_if(files.begin(), files.end(), [&](const FileScope& scope) { return scope.name == name; });
    return found == files.end() ? nullptr : found;
  }

  // Gives the first symbol that `find` gives for the symbol's own name, or else for one that it has after `was`.
  template <class Find>
  auto ByAnyName(const Symbol& symbol, const Find& find) const {
    auto found = find(symbol.OwnName());
    for (auto* former = formerNames.FirstFrom({&symbol, kNowhere}); !found && former && former->key.first == &symbol;
         former = formerNames.Next(former))
      found = find(former->value);
    return found;
  }

  // In the order of their numbers.
  const Vector<Symbol*>& AllNumbered() const { return numbered_; }

  Symbol* Numbered(std::int32_t number) const {
    const std::size_t guess = static_cast<std::uint32_t>(number) - 1U;  // Right until a reload removes a symbol.
    if (guess < numbered_.size() && numbered_[guess]->number == number) return numbered_[guess];
    const auto found =
        std::lower_bound(numbered_.begin(), numbered_.end(), number,
                         [](const Symbol* symbol, std::int32_t wanted) { return symbol->number < wanted; });
    return found != numbered_.end() && (*found)->number == number ? *found : nullptr;
  }

  // The function that a `const func` is declared to hold. Any other symbol stands for itself.
  Symbol* Aliased(Symbol* symbol) const {
    if (!symbol || !symbol->IsAlias()) return symbol;
    Symbol* target = Numbered(FromSlot<std::int32_t>(symbol->bits));
    return target && target->kind == Kind::Function ? target : symbol;
  }

  // A reference of a class, or the type of an enum's values.
  DataType TypeNamedBy(const Symbol& symbol) const { return named_[symbol.index].type; }

  // Visits locals, members and imports too.
  template <class Visit>
  void ForEach(const Visit& visit) {
    pool_.ForEach(visit);
  }

  void OfferGlobals(NearestName& nearest) const {
    globals_.ForEachName([&](std::string_view name) { nearest.Consider(name); });
  }

  TypeTable types;
  HostImports hosts;
  Vector<Symbol*> declared;       // The globals, in the order of the source.
  Vector<Symbol*> bodies;         // All that have one, methods and overrides too, in the same order.
  Vector<Symbol*> classes;        // Each comes after its base.
  Vector<FileScope> files;        // In the order of their positions.
  NameMap<Symbol*> imports;       // The registered names as classic files spell them. Null for one that is not there.
  NameMap<Symbol*> exactImports;  // The same for edition 2, which gives them other types.
  Vector<Slot> initialValues;     // Of the arrays that have any, as the source gives them.
  CountedMap<std::pair<const Symbol*, Position>, std::string_view> formerNames;
  Symbol* thisSymbol = nullptr;
  Symbol* importedSelf = nullptr;  // The host's `self`, if the program uses it.
  std::int32_t lastNumber = 0;     // The highest that this compile or an earlier one has given out.

 private:
  struct ClassOrEnum {
    DataType type;
    NameSpace members;  // Without the inherited ones.
  };

  Memory& memory_;
  Pool<Symbol> pool_;
  Vector<Symbol*> numbered_;
  NameSpace globals_;
  Vector<ClassOrEnum> named_;
  CountedMap<const Symbol*, Symbol*> newest_;  // Of each original that a mod overrides.
  Vector<Vector<char>> methodNames_;
};

inline void OfferMembers(const Symbol* ofClass, NearestName& nearest) {
  for (; ofClass; ofClass = ofClass->parent) {
    for (const Symbol& member : Children(*ofClass)) nearest.Consider(member.OwnName());
  }
}

SCRIPTENGINE_COLD inline std::string NoMemberText(const Symbol& owner, std::string_view name) {
  NearestName nearest(name);
  OfferMembers(&owner, nearest);
  const bool isEnum = owner.kind == Kind::Enum;
  return Join(isEnum ? "the enum " : "the class ", Quote(owner.Name()), isEnum ? " has no value " : " has no member ",
              Quote(name), nearest.Suggestion());
}

// The same where SymbolTable::MemberOf has found none.
SCRIPTENGINE_COLD inline std::string NoFieldText(const SymbolTable& symbols, const Symbol& owner,
                                                 std::string_view name) {
  const NameMatch match = symbols.MatchMember(&owner, name);
  if (match.rival) return AmbiguityText(name, match);
  return match.symbol ? Join(Quote(match.symbol->Name()), " is a method, not a variable") : NoMemberText(owner, name);
}

}  // namespace scriptengine::detail::daedalus
