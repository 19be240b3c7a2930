// Looks a name up as a classic body sees it. In order, it may be a local, a member of the class that the body
// initialises, a global, or a name that the host has registered.
#pragma once

#include <string>
#include <string_view>

#include "daedalus/check/imports.h"
#include "daedalus/symbols/library.h"
#include "daedalus/syntax/token_stream.h"

namespace scriptengine {
class Module;
}

namespace scriptengine::detail::daedalus {

// For tools. It hears of each name in the source, once, with the symbol that the name stands for.
class NameObserver {
 public:
  enum class Role { Declaration, Use };

  virtual void OnName(Word name, const Symbol& symbol, Role role) = 0;

  // These two are only for edition 2. The name follows a dot and a value of that type, which may have no such member.
  virtual void OnMember(Word /*name*/, DataType /*object*/) {}
  // The name means nothing. Those locals are in scope, and the members of that class, which may be null.
  virtual void OnUnknown(Word /*name*/, const Vector<Symbol*>& /*locals*/, const Symbol* /*thisClass*/) {}

 protected:
  ~NameObserver() = default;
};

// Compiler::Analyse on the files that the module is named after. It is here so that a tool need not compile the
// compiler.
Result<Handle> AnalyseFiles(const Module& module, NameObserver& observer);

// Works out the rest of a declaration of edition 2, of which only the name is known so far.
class PendingSymbols {
 public:
  // The symbol stays pending if it is part of a cycle, which is then reported at `use`.
  virtual void Resolve(Symbol& symbol, Position use) = 0;

 protected:
  ~PendingSymbols() = default;
};

// The class of a prototype or an instance, or null after an error. One that has been declared twice has lost its type,
// but still has its parent.
inline Symbol* ClassOf(Symbol* symbol) {
  while (symbol && symbol->kind != Kind::Class && !symbol->type.Class()) symbol = symbol->parent;
  return symbol && symbol->kind != Kind::Class ? symbol->type.Class() : symbol;
}

class Names final : public DeclaredNames {
 public:
  // Without `imports`, only the registered names that have been found before are seen.
  Names(Unit& unit, Imports* imports)
      : locals(unit.state.GetMemory()),
        unit_(unit),
        symbols_(unit.symbols),
        imports_(imports),
        missedNames_(unit.state.GetMemory()),
        missedTypes_(unit.state.GetMemory()),
        missedParents_(unit.state.GetMemory()),
        missedMembers_(unit.state.GetMemory()) {}

  // Null for the top level of a file.
  void Enter(Symbol* body) {
    owner_ = body;
    initialised_ = body && body->kind != Kind::Function ? ClassOf(body) : nullptr;
    locals.Open(body);
  }

  // The function, prototype or instance that has been entered.
  Symbol* Owner() const { return owner_; }
  // The class of `this`. Null unless a prototype or an instance has been entered.
  Symbol* Initialised() const { return initialised_; }

  Symbol* FindInBody(std::string_view name) const {
    Symbol* local = locals.Find(name);
    return local ? local : symbols_.MemberOf(initialised_, name);
  }

  Symbol* FindOutside(std::string_view name, Position position) const {
    const NameMatch global = symbols_.MatchGlobal(name);
    return global.symbol ? global.Only() : FindRegistered(name, position, Edition::Classic);
  }

  Symbol* FindRegistered(std::string_view name, Position position, Edition edition) const {
    const NameMap<Symbol*>& known = edition == Edition::Classic ? symbols_.imports : symbols_.exactImports;
    if (Symbol* const* imported = known.Find(name)) return *imported;
    return imports_ ? imports_->Import(name, position, edition) : nullptr;
  }

  // Call it before looking at more of a symbol than its name and kind. False if that cannot be known.
  bool Resolve(Symbol& symbol, Position use) const {
    if (symbol.isPending) pending->Resolve(symbol, use);
    return !symbol.isPending;
  }

  // Empty unless the name could mean two things.
  SCRIPTENGINE_COLD std::string AmbiguityOf(std::string_view name) const {
    const NameMatch member = symbols_.MatchMember(initialised_, name);
    return AmbiguityText(name, member.rival ? member : symbols_.MatchGlobal(name));
  }

  void OfferRegistered(NearestName& nearest) const {
    unit_.runtime.heap.ForEach(unit_.state.environment, [&](const Value& key, const Value&) {
      if (key.tag == Tag::String) nearest.Consider(AsString(key)->View());
    });
  }

  // What the host registers never takes the place of a keyword.
  bool IsDeclared(std::string_view name, Position position) const override {
    return FindInBody(name) || (IsDigit(name[0]) ? FindOutside(name, position) : symbols_.Global(name));
  }

  bool IsTypeName(std::string_view name) const override {
    const Symbol* global = symbols_.Global(name);
    return BasicTypeNamed(name) != TypeId::Error || (global && global->kind == Kind::Class);
  }

  void NoteUse(Word name, const Symbol& symbol) const {
    if (observer) observer->OnName(name, symbol, NameObserver::Role::Use);
  }
  void NoteDeclaration(const Symbol& symbol) const {
    if (observer) observer->OnName({symbol.Name(), symbol.position}, symbol, NameObserver::Role::Declaration);
  }
  void NoteMember(const Node& suffix, DataType object) const {
    if (observer) observer->OnMember({suffix.text, suffix.position}, object);
  }

  // Each is true only the first time, since one mistake deserves one message.
  bool FirstMissOfName(std::string_view name) { return missedNames_.Insert(name, true).isNew; }
  bool FirstMissOfType(std::string_view name, bool asParent) {
    return (asParent ? missedParents_ : missedTypes_).Insert(name, true).isNew;
  }
  bool FirstMissOfMember(const Symbol& ofClass, std::string_view name) {
    return std::exchange(*missedMembers_.Insert(name, nullptr).value, &ofClass) != &ofClass;
  }

  // What to do about an unknown name. Only with `suggests` are the known ones searched.
  SCRIPTENGINE_COLD std::string AdviceOn(std::string_view name, bool inConstant, bool suggests) const {
    if (IsDigit(name[0])) {
      const bool isNumber = Lexer({"", name, 1}, 1, Edition::Second).Kind() != Token::Bad;
      return Join("; it is no number, since integers are decimal and a float has a point",
                  isNumber ? kAddEditionLine : "");
    }
    if (name.find('^') != name.npos)
      return Join("; '^' is part of a name, and there is no operator for exclusive or", kAddEditionLine);
    const bool isEdition2 = edition2::KeywordFor(name) != Token::Name || FindInLibrary(TypeId::Void, name) ||
                            name == "PI" || BasicTypeNamed(name, Edition::Second) != TypeId::Error;
    if (isEdition2)
      return "; declare it, or have the host register it before compiling (or make 'edition 2;' the first line of the "
             "file)";
    std::string advice = suggests ? Nearest(name) : "";
    if (inConstant) advice += " (a constant can only use what is declared before it)";
    return advice.empty() ? "; declare it, or have the host register it before compiling" : advice;
  }

  SCRIPTENGINE_COLD std::string NoTypeText(std::string_view name, bool orPrototype) const {
    NearestName nearest(name);
    for (const Symbol* known : symbols_.declared) {
      const bool wouldDo = known->kind == Kind::Class || (orPrototype && known->kind == Kind::Prototype);
      if (wouldDo) nearest.Consider(known->Name());
    }
    const NameMatch match = symbols_.MatchGlobal(name);
    if (match.rival) return AmbiguityText(name, match);
    const bool isBasic =
        BasicTypeNamed(name) == TypeId::Error && BasicTypeNamed(name, Edition::Second) != TypeId::Error;
    if (!orPrototype && (match.symbol ? match.symbol->kind == Kind::Enum : isBasic)) {
      return Join(Quote(name), " is not a type of classic Daedalus", kAddEditionLine);
    }
    return Join(Quote(name), " is not ", orPrototype ? "a class or prototype" : "a type",
                " that has been declared before this", nearest.Suggestion());
  }

  Scope locals;
  NameObserver* observer = nullptr;
  PendingSymbols* pending = nullptr;  // Set while the program is being declared.

 private:
  std::string Nearest(std::string_view name) const {
    NearestName nearest(name);
    for (const Symbol* local = owner_ ? owner_->first : nullptr; local; local = local->next) {
      nearest.Consider(local->Name());
    }
    OfferMembers(initialised_, nearest);
    symbols_.OfferGlobals(nearest);
    OfferRegistered(nearest);
    return nearest.Suggestion();
  }

  Unit& unit_;
  const SymbolTable& symbols_;
  Imports* imports_;
  Symbol* owner_ = nullptr;
  Symbol* initialised_ = nullptr;
  NameMap<bool, LetterCase::Ignored> missedNames_;
  NameMap<bool, LetterCase::Ignored> missedTypes_;
  NameMap<bool, LetterCase::Ignored> missedParents_;
  NameMap<const Symbol*, LetterCase::Ignored> missedMembers_;  // The class that last lacked each.
};

}  // namespace scriptengine::detail::daedalus
