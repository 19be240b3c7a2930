// Lets a new compile take over the shapes of the classes that have stayed as they were, so that their objects and the
// code that is running need not change. A class that has changed keeps its binding. Until Commit only the new compile
// is changed.
#pragma once

#include <algorithm>
#include <utility>

#include "daedalus/runtime/class_binding.h"
#include "daedalus/runtime/unit.h"
#include "support/compile_log.h"

namespace scriptengine::detail::daedalus {

class ClassAdoption {
 public:
  ClassAdoption(Unit& next, CompileLog& log)
      : next_(next), log_(log), bound_(next.state.GetMemory()), fresh_(next.state.GetMemory()) {}

  // For a reload, where a name has kept its number.
  void FromEdited(const Unit& old) {
    for (Symbol* symbol : next_.symbols.classes) {
      const Symbol* before = old.symbols.Numbered(symbol->number);
      const bool wasClass = before && before->kind == Kind::Class;
      Adopt(*symbol, wasClass ? before : nullptr, wasClass && SameMembers(*symbol, *before));
    }
  }

  // For a compile of the same text with other numbers. Only what the host has registered since can make it differ.
  void FromRenumbered(const Unit& old) {
    for (std::size_t index = 0; index < next_.symbols.classes.size(); ++index)
      Adopt(*next_.symbols.classes[index], old.symbols.classes[index], true);
  }

  // A shape with the same layout, and with the initial values of the new compile.
  ClassShape& PatternFor(ClassShape& shape) const {
    const auto* entry = fresh_.Find(&shape);
    return entry ? *entry->value : shape;
  }

  void Commit() {
    next_.state.bindings.classes = std::move(bound_);
    for (auto* entry = fresh_.First(); entry; entry = fresh_.Next(entry)) {
      ClassShape& kept = *entry->key;
      ClassShape& made = *entry->value;
      kept.number = made.number;
      kept.name = made.name;
      kept.initialValues = std::move(made.initialValues);
      for (std::size_t index = 0; index < kept.fields.size(); ++index)
        kept.fields[index].firstValue = std::exchange(made.fields[index].firstValue, -1);
    }
  }

 private:
  static bool SameLayout(const ClassShape& left, const ClassShape& right) {
    const auto same = [](const Field& a, const Field& b) {
      return EqualIgnoringCase(a.name->View(), b.name->View()) && a.type.Is(b.type) && a.isArray == b.isArray &&
             a.count == b.count;
    };
    return left.base == right.base &&
           std::equal(left.fields.begin(), left.fields.end(), right.fields.begin(), right.fields.end(), same);
  }

  // A layout knows only the sort of each type. A reference's class is checked at each use, so that may differ.
  static bool SameMembers(const Symbol& now, const Symbol& before) {
    const Symbol* old = before.first;
    for (const Symbol& member : Children(now)) {
      if (member.kind != Kind::Member) continue;
      while (old && old->kind != Kind::Member) old = old->next;
      if (!old || member.number != old->number) return false;
      const bool isChecked =
          member.type.Element() == TypeId::Reference && !member.type.Element().Host() && !old->type.Element().Host();
      if (!isChecked && !Succeeds(member.type, old->type)) return false;
      old = old->next;
    }
    return true;
  }

  void Adopt(Symbol& symbol, const Symbol* before, bool hasSameMembers) {
    ClassShape& shape = ShapeOf(symbol);
    if (symbol.parent) shape.SetBase(ShapeOf(*symbol.parent));
    if (!before) return;
    ClassShape& old = ShapeOf(*before);
    if (hasSameMembers && SameLayout(shape, old)) {
      next_.Retain(&shape);
      fresh_.Insert(&old, &shape);
      symbol.object = &old;
    }
    if (!old.host) return;
    bound_.push_back(&ShapeOf(symbol));
    Report(CheckPointerUses(next_, symbol, *old.host));
    if (symbol.object == &old) return;
    shape.BindTo(*old.host, old.isPolymorphic);
    shape.structMembers = old.structMembers;
    for (const StructMember& member : shape.structMembers) Report(BindMember(next_, symbol, shape.fields, member));
  }

  void Report(const Result<>& result) {
    if (!result) log_.Error(kNowhere, result.Propagate());
  }

  Unit& next_;
  CompileLog& log_;
  Vector<ClassShape*> bound_;                   // The classes of the new compile that are bound.
  CountedMap<ClassShape*, ClassShape*> fresh_;  // For each shape that stays, the one that the new compile had made.
};

}  // namespace scriptengine::detail::daedalus
