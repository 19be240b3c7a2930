// Hands a module's data from one compile to the next. What still has its initial value takes the new one, and what was
// changed is carried over or listed as lost. Until Commit only the new compile is changed, so a failure leaves the old
// one as it was.
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <utility>

#include "daedalus/runtime/class_binding.h"
#include "support/losses.h"

namespace scriptengine::detail::daedalus {

class Migration {
 public:
  Migration(const Unit& old, Unit& next, CompileLog& log, LossList& losses)
      : old_(old),
        next_(next),
        log_(log),
        losses_(losses),
        bound_(next.state.GetMemory()),
        shared_(next.state.GetMemory()) {}

  void Classes() {
    for (Symbol* symbol : next_.symbols.declared) {
      if (symbol->kind == Kind::Class) Class(*symbol);
    }
    for (const Symbol* before : old_.symbols.declared) {
      if (before->kind != Kind::Class) continue;
      const Symbol* now = next_.symbols.Global(before->Name());
      const bool remains = now && now->kind == Kind::Class;
      if ((remains && now->object == before->object) || !HasInstances(ShapeOf(*before))) continue;
      log_.Error(remains ? now->position : kNowhere,
                 Join("the class ", Quote(before->Name()), remains ? " has changed" : " has been removed",
                      ", but it still has instances"));
    }
  }

  // After Classes. It runs no script, so the values stay as it finds them.
  void Variables() {
    next_.symbols.thisSymbol->object = old_.symbols.thisSymbol->object;
    for (const Symbol* before : old_.symbols.declared) {
      if (log_.Stopped()) return;
      Carry(*before);
      if (!before->HasCode()) continue;
      for (const Symbol& local : Children(*before)) Carry(local);
    }
  }

  void Commit() {
    next_.state.bindings.classes = std::move(bound_);
    for (const auto& [before, now] : shared_) {
      for (std::size_t index = 0; index < now->type.Count(); ++index) {
        if (IsChanged(*before, index)) continue;
        WriteCell(next_.runtime.heap, *now, index, next_.InitialValue(*now, index));
      }
    }
  }

 private:
  bool HasInstances(const ClassShape& shape) {
    if (shape.mayHaveInstances && !std::exchange(collected_, true)) old_.FindClassesInUse();
    return shape.mayHaveInstances;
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
    const Symbol* before = old_.symbols.Global(symbol.Name());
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
    if (before.type == TypeId::Reference) return ShapeIn(Record::Of(FromSlot<Object*>(value))) != nullptr;
    const Scalar type = ScalarFor(before.type.Element());
    return Extended(type, value) != Extended(type, old_.InitialValue(before, index));
  }

  // No later call can see what a parameter was left with, or a local that is always written first.
  static bool KeepsValue(const Symbol& symbol) {
    if (!symbol.isLocal) return symbol.HoldsValue();
    return symbol.inMemory && !symbol.IsParameter();
  }

  // A symbol has kept its number if it has kept its name.
  void Carry(const Symbol& before) {
    if (!before.object || before.external || before.kind == Kind::Class || before.IsFixed()) return;
    Symbol* now = next_.symbols.Numbered(before.number);
    const bool holds = now && now->HoldsValue() && !now->external;
    bool changed = false;
    for (std::size_t index = 0; KeepsValue(before) && !changed && index < before.type.Count(); ++index) {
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
    if (!EnsureCell(next_.state, now)) return log_.OutOfMemory(now.position);
    bool lost = false;
    for (std::size_t index = 0; index < before.type.Count(); ++index) {
      if (!IsChanged(before, index)) continue;
      const std::optional<Slot> value = index < now.type.Count() ? Converted(before, index, now) : std::nullopt;
      if (value) WriteCell(next_.runtime.heap, now, index, *value);
      lost = lost || !value;
    }
    if (lost) Lose(before, &now, Join("its new type ", TypeName(now.type), " cannot hold it"));
  }

  // Empty if the new type cannot hold the element.
  static std::optional<Slot> Converted(const Symbol& before, std::size_t index, const Symbol& now) {
    const Slot value = ValueOf(before, index);
    const DataType from = before.type.Element();
    const DataType to = now.type.Element();
    if (IsNumber(from) && IsNumber(to)) return FitValue(ScalarFor(to), NumberValue(ScalarFor(from), value));
    if (from != to.Id()) return {};
    const bool fits =
        !now.type.Class() || ShapeIn(Record::Of(FromSlot<Object*>(value)))->Is(ShapeOf(*now.type.Class()));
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
