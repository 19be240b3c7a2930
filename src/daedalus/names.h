// Looks a name up from inside a body: local, member of the class being initialised, global, registered name.
#pragma once

#include <string>
#include <string_view>

#include "daedalus/imports.h"
#include "daedalus/parser.h"
#include "support/nearest_name.h"

namespace scriptengine::detail::daedalus {

class Names final : public DeclaredNames {
 public:
  // Without `imports`, only the registered names that have been found before are seen.
  Names(Unit& unit, Imports* imports)
      : locals(unit.state.GetMemory()),
        unit_(unit),
        imports_(imports),
        missedNames_(unit.state.GetMemory()),
        missedTypes_(unit.state.GetMemory()),
        missedParents_(unit.state.GetMemory()),
        missedMembers_(unit.state.GetMemory()) {}

  // Null for the top level of a file.
  void Enter(Symbol* body) {
    owner_ = body;
    initialised_ = body && body->kind != Kind::Function ? body->ofClass : nullptr;
    locals.Open(body);
  }

  Symbol* Owner() const { return owner_; }
  Symbol* Initialised() const { return initialised_; }

  Symbol* FindInBody(std::string_view name) const {
    Symbol* local = locals.Find(name);
    return local ? local : unit_.MemberOf(initialised_, name);
  }

  Symbol* FindOutside(std::string_view name, Position position) const {
    if (Symbol* global = unit_.Global(name)) return global;
    if (Symbol* const* imported = unit_.imports.Find(name)) return *imported;
    return imports_ ? imports_->Import(name, position) : nullptr;
  }

  // What the host registers never takes the place of a keyword.
  bool IsDeclared(std::string_view name, Position position) const override {
    return FindInBody(name) || (IsDigit(name[0]) ? FindOutside(name, position) : unit_.Global(name));
  }

  // Each is true only the first time, since one mistake deserves one message.
  bool FirstMissOfName(std::string_view name) { return missedNames_.Insert(name, true).second; }
  bool FirstMissOfType(std::string_view name, bool asParent) {
    return (asParent ? missedParents_ : missedTypes_).Insert(name, true).second;
  }
  bool FirstMissOfMember(const Symbol& ofClass, std::string_view name) {
    return std::exchange(*missedMembers_.Insert(name, nullptr).first, &ofClass) != &ofClass;
  }

  // What to do about an unknown name. Only with `suggests` are the known ones searched.
  SCRIPTENGINE_COLD std::string AdviceOn(std::string_view name, bool inConstant, bool suggests) const {
    if (IsDigit(name[0])) return "; it is no number, since integers are decimal and a float has a point";
    if (name.find('^') != name.npos) return "; '^' is part of a name, and there is no operator for exclusive or";
    std::string advice = suggests ? Nearest(name) : "";
    if (inConstant) advice += " (a constant can only use what is declared before it)";
    return advice.empty() ? "; declare it, or have the host register it before compiling" : advice;
  }

  SCRIPTENGINE_COLD std::string NoType(std::string_view name, bool orPrototype) const {
    NearestName nearest(name);
    for (const Symbol* known : unit_.declared) {
      if (known->kind == Kind::Class || (orPrototype && known->kind == Kind::Prototype))
        nearest.Consider(known->Name());
    }
    return Join(Quote(name), " is not ", orPrototype ? "a class or prototype" : "a type",
                " that has been declared before this", nearest.Suggestion());
  }

  SCRIPTENGINE_COLD static std::string NoMember(const Symbol& ofClass, std::string_view name) {
    NearestName nearest(name);
    OfferMembers(&ofClass, nearest);
    return Join("the class ", Quote(ofClass.Name()), " has no member ", Quote(name), nearest.Suggestion());
  }

  Scope locals;

 private:
  std::string Nearest(std::string_view name) const {
    NearestName nearest(name);
    for (const Symbol* local = owner_ ? owner_->first : nullptr; local; local = local->next) {
      nearest.Consider(local->Name());
    }
    OfferMembers(initialised_, nearest);
    unit_.globals.ForEach([&](std::string_view known, const Symbol*) { nearest.Consider(known); });
    unit_.runtime.heap.ForEach(unit_.state.environment, [&](const Value& key, const Value&) {
      if (key.tag == Tag::String) nearest.Consider(static_cast<const String*>(key.object)->View());
    });
    return nearest.Suggestion();
  }

  static void OfferMembers(const Symbol* ofClass, NearestName& nearest) {
    for (; ofClass; ofClass = ofClass->parent) {
      for (const Symbol& member : Inside(*ofClass)) nearest.Consider(member.Name());
    }
  }

  Unit& unit_;
  Imports* imports_;
  Symbol* owner_ = nullptr;
  Symbol* initialised_ = nullptr;
  NameMap<bool, LetterCase::Ignored> missedNames_;
  NameMap<bool, LetterCase::Ignored> missedTypes_;
  NameMap<bool, LetterCase::Ignored> missedParents_;
  NameMap<const Symbol*, LetterCase::Ignored> missedMembers_;  // The class that last lacked each.
};

}  // namespace scriptengine::detail::daedalus
