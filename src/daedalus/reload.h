// Hands a module's data from one compile to the next. Only the new compile is changed, so a failure leaves the old one
// as it was.
#pragma once

#include <algorithm>

#include "daedalus/class_binding.h"
#include "support/compile_log.h"

namespace scriptengine::detail::daedalus {

class Inheritance {
 public:
  Inheritance(const Unit& old, Unit& next, CompileLog& log)
      : bound(next.state.GetMemory()), old_(old), next_(next), log_(log), oldLocals_(next.state.GetMemory()) {}

  void Classes() {
    for (Symbol* symbol : next_.declared) {
      if (symbol->kind == Kind::Class) Class(*symbol);
    }
    for (const Symbol* before : old_.declared) {
      if (before->kind != Kind::Class) continue;
      const Symbol* now = next_.Global(before->Name());
      const bool remains = now && now->kind == Kind::Class;
      if ((remains && now->object == before->object) || !IsInhabited(ShapeOf(*before))) continue;
      log_.Error(remains ? now->position : kNowhere,
                 Join("the class ", Quote(before->Name()), remains ? " has changed" : " has been removed",
                      ", but it still has instances"));
    }
  }

  void Variables() {
    next_.thisSymbol->object = old_.thisSymbol->object;
    next_.globals.ForEach([&](std::string_view name, Symbol* symbol) {
      const Symbol* before = old_.Global(name);
      if (!before) return;
      Keep(*symbol, *before);
      if (!symbol->HasCode() || !before->HasCode() || !symbol->first) return;
      oldLocals_.Open(before);
      for (Symbol& local : Inside(*symbol)) {
        if (const Symbol* same = oldLocals_.Find(local.Name())) Keep(local, *same);
      }
    });
  }

  Vector<ClassShape*> bound;  // The classes of the new compile that are bound.

 private:
  bool IsInhabited(const ClassShape& shape) {
    if (shape.inhabited && !std::exchange(collected_, true)) old_.FindInhabited();
    return shape.inhabited;
  }

  static bool SameLayout(const ClassShape& left, const ClassShape& right) {
    const auto same = [](const Field& a, const Field& b) {
      return EqualIgnoringCase(a.name->View(), b.name->View()) && a.type == b.type && a.isArray == b.isArray &&
             a.count == b.count;
    };
    return left.base == right.base &&
           std::equal(left.fields.begin(), left.fields.end(), right.fields.begin(), right.fields.end(), same);
  }

  void Class(Symbol& symbol) {
    ClassShape& shape = ShapeOf(symbol);
    if (symbol.parent) shape.base = &ShapeOf(*symbol.parent);
    const Symbol* before = old_.Global(symbol.Name());
    if (!before || before->kind != Kind::Class) return;
    const ClassShape& old = ShapeOf(*before);
    if (SameLayout(shape, old)) symbol.object = before->object;
    if (!old.host) return;
    bound.push_back(&ShapeOf(symbol));
    Report(CheckPointerUses(next_, symbol, *old.host));
    if (symbol.object == before->object) return;
    shape.host = old.host;
    for (const Field& field : old.fields) {
      if (!field.IsBound()) continue;
      Report(BindMember(next_, symbol, shape.fields, field.name->View(), *field.hostType, field.hostOffset));
    }
  }

  void Report(const Result<>& result) {
    if (!result) log_.Error(kNowhere, result.Propagate());
  }

  // A constant takes its new value, unless the program treats it as a variable.
  static void Keep(Symbol& symbol, const Symbol& before) {
    if (symbol.kind != before.kind || symbol.kind == Kind::Class || symbol.external || before.external) return;
    if (!before.object || symbol.IsFixed() || before.IsFixed()) return;
    const bool sameClass = symbol.ofClass && before.ofClass
                               ? EqualIgnoringCase(symbol.ofClass->Name(), before.ofClass->Name())
                               : symbol.ofClass == before.ofClass;
    const bool sameType = symbol.type == before.type && sameClass && symbol.isArray == before.isArray &&
                          symbol.Elements() == before.Elements();
    if (sameType || !symbol.HoldsValue()) symbol.object = before.object;
  }

  const Unit& old_;
  Unit& next_;
  CompileLog& log_;
  Scope oldLocals_;
  bool collected_ = false;
};

}  // namespace scriptengine::detail::daedalus
