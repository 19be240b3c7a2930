// Hands a module's data from one compile to the next. What still has its initial value takes the new one, and what was
// changed is carried over or listed as lost. Until Commit only the new compile is changed, so a failure leaves the old
// one as it was.
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <utility>

#include "daedalus/class_binding.h"
#include "support/losses.h"

namespace scriptengine::detail::daedalus {

class Inheritance {
 public:
  Inheritance(const Unit& old, Unit& next, CompileLog& log, LossList& losses)
      : old_(old),
        next_(next),
        log_(log),
        losses_(losses),
        bound_(next.state.GetMemory()),
        shared_(next.state.GetMemory()) {}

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

  // After Classes. It runs no script, so the values stay as it finds them.
  void Variables() {
    next_.thisSymbol->object = old_.thisSymbol->object;
    for (const Symbol* before : old_.declared) {
      if (log_.Stopped()) return;
      Carry(*before);
      if (!before->HasCode()) continue;
      for (const Symbol& local : Inside(*before)) Carry(local);
    }
  }

  void Commit() {
    next_.state.bound = std::move(bound_);
    for (const auto& [before, now] : shared_) {
      for (std::size_t index = 0; index < now->Elements(); ++index) {
        if (IsChanged(*before, index)) continue;
        StoreScalar(ScalarFor(now->type), CellOf(*now).At(index), next_.InitialValue(*now, index));
      }
    }
  }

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
    bound_.push_back(&ShapeOf(symbol));
    Report(CheckPointerUses(next_, symbol, *old.host));
    if (symbol.object == before->object) return;
    shape.BindTo(*old.host, old.isPolymorphic);
    shape.structMembers = old.structMembers;
    for (const StructMember& member : shape.structMembers) Report(BindMember(next_, symbol, shape.fields, member));
  }

  void Report(const Result<>& result) {
    if (!result) log_.Error(kNowhere, result.Propagate());
  }

  bool IsChanged(const Symbol& before, std::size_t index) const {
    const Slot value = ValueOf(before, index);
    if (before.type == DataType::Reference) return Record::Of(FromSlot<Object*>(value)).shape != nullptr;
    const Scalar type = ScalarFor(before.type);
    return Extended(type, value) != Extended(type, old_.InitialValue(before, index));
  }

  // No later call can see what a parameter was left with, or a local that is always written first.
  static bool KeepsValue(const Symbol& symbol) {
    if (!symbol.isLocal) return symbol.HoldsValue();
    return symbol.inMemory && (symbol.parent->kind != Kind::Function || symbol.index >= symbol.parent->count);
  }

  // A symbol has kept its number if it has kept its name.
  void Carry(const Symbol& before) {
    if (!before.object || before.external || before.kind == Kind::Class || before.IsFixed()) return;
    Symbol* now = next_.Numbered(before.number);
    const bool holds = now && now->HoldsValue() && !now->external;
    bool changed = false;
    for (std::size_t index = 0; KeepsValue(before) && !changed && index < before.Elements(); ++index) {
      changed = IsChanged(before, index);
    }
    if (changed && holds && now->kind == Kind::Constant) now->changes = now->inMemory = true;
    if (now && SameStorage(*now, before)) {
      // A run in progress then still shares the variable with the new code.
      now->object = before.object;
      if (now->kind == Kind::Constant || before.kind == Kind::Constant) shared_.emplace_back(&before, now);
    } else if (changed && holds) {
      Copy(before, *now);
    } else if (changed) {
      Lose(before, now,
           !now            ? "it is no longer declared"
           : now->external ? "it is now the host's"
                           : Join("it is now ", KindName(now->kind)));
    }
  }

  void Copy(const Symbol& before, Symbol& now) {
    if (!next_.state.Furnish(now)) return log_.OutOfMemory(now.position);
    bool lost = false;
    for (std::size_t index = 0; index < before.Elements(); ++index) {
      if (!IsChanged(before, index)) continue;
      const std::optional<Slot> value = index < now.Elements() ? Converted(before, index, now) : std::nullopt;
      if (value) StoreScalar(ScalarFor(now.type), CellOf(now).At(index), *value);
      lost = lost || !value;
    }
    if (!lost) return;
    const std::string type =
        now.isArray ? TypeText(now.type, true, now.count) : std::string(TypeName(now.type, now.ofClass));
    Lose(before, &now, Join("its new type ", type, " cannot hold it"));
  }

  // Empty if the new type cannot hold the element.
  static std::optional<Slot> Converted(const Symbol& before, std::size_t index, const Symbol& now) {
    const Slot value = ValueOf(before, index);
    if (!IsCollected(before.type) && !IsCollected(now.type)) {
      return FitValue(ScalarFor(now.type), NumberValue(ScalarFor(before.type), value));
    }
    if (before.type != now.type) return {};
    const bool fits = !now.ofClass || Record::Of(FromSlot<Object*>(value)).shape->Is(ShapeOf(*now.ofClass));
    return fits ? std::optional(value) : std::nullopt;
  }

  void Lose(const Symbol& before, const Symbol* now, std::string cause) {
    const std::string name =
        before.isLocal ? Join(before.parent->Name(), ".", before.Name()) : std::string(before.Name());
    losses_.Add(name, now ? now->position : kNowhere, std::move(cause));
  }

  const Unit& old_;
  Unit& next_;
  CompileLog& log_;
  LossList& losses_;
  Vector<ClassShape*> bound_;                               // The classes of the new compile that are bound.
  Vector<std::pair<const Symbol*, const Symbol*>> shared_;  // Constants that keep their cells: the old, and the new.
  bool collected_ = false;
};

}  // namespace scriptengine::detail::daedalus
