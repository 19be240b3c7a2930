// Looks a name up from inside a body: local, member of the class being initialised, global, registered name.
#pragma once

#include <string>
#include <string_view>

#include "daedalus/imports.h"
#include "support/nearest_name.h"

namespace scriptengine::detail::daedalus {

class Names {
 public:
  // Without `imports`, only the registered names that have been found before are seen.
  Names(Unit& unit, Imports* imports) : locals(unit.state.GetMemory()), unit_(unit), imports_(imports) {}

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

  SCRIPTENGINE_COLD std::string Unknown(std::string_view name, bool inConstant) const {
    NearestName nearest(name);
    for (const Symbol* local = owner_ ? owner_->first : nullptr; local; local = local->next) {
      nearest.Consider(local->Name());
    }
    OfferMembers(initialised_, nearest);
    unit_.globals.ForEach([&](std::string_view known, const Symbol*) { nearest.Consider(known); });
    unit_.runtime.heap.ForEach(unit_.state.environment, [&](const Value& key, const Value&) {
      if (key.tag == Tag::String) nearest.Consider(static_cast<const String*>(key.object)->View());
    });
    std::string advice = nearest.Suggestion();
    if (inConstant) advice += " (a constant can only use what is declared before it)";
    if (advice.empty()) advice = "; declare it, or have the host register it before compiling";
    if (IsDigit(name[0])) advice = "; it is no number, since integers are decimal and a float has a point";
    return Join("unknown name ", Quote(name), advice);
  }

  SCRIPTENGINE_COLD static std::string NoMember(const Symbol& ofClass, std::string_view name) {
    NearestName nearest(name);
    OfferMembers(&ofClass, nearest);
    return Join("the class ", Quote(ofClass.Name()), " has no member ", Quote(name), nearest.Suggestion());
  }

  Scope locals;

 private:
  static void OfferMembers(const Symbol* ofClass, NearestName& nearest) {
    for (; ofClass; ofClass = ofClass->parent) {
      for (const Symbol& member : Inside(*ofClass)) nearest.Consider(member.Name());
    }
  }

  Unit& unit_;
  Imports* imports_;
  Symbol* owner_ = nullptr;
  Symbol* initialised_ = nullptr;
};

}  // namespace scriptengine::detail::daedalus
