// Hands a module's data from one compile to the next. What still has its initial value takes the new one, and what was
// changed is carried over or listed as lost. Until Commit only the new compile is changed, so a failure leaves the old
// one as it was.
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <utility>

#include "daedalus/runtime/class_binding.h"
#include "daedalus/runtime/library/value_text.h"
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
        kept_(next.state.GetMemory()),
        shared_(next.state.GetMemory()) {}

  void Classes() {
    for (Symbol* symbol : next_.symbols.classes) Class(*symbol);
    for (const Symbol* before : old_.symbols.declared) {
      if (before->kind != Kind::Class) continue;
      const Symbol* now = next_.symbols.Numbered(before->number);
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
    for (const auto& [old, made] : kept_) {
      old->initialValues = std::move(made->initialValues);
      for (std::size_t index = 0; index < old->fields.size(); ++index) {
        old->fields[index].firstValue = std::exchange(made->fields[index].firstValue, -1);
      }
    }
    for (const Shared& shared : shared_) {
      for (std::size_t index = 0; index < shared.now->type.Count(); ++index) Refresh(shared, index);
    }
  }

 private:
  // A variable or constant that keeps its cell, and has an initial value in either compile.
  struct Shared {
    const Symbol* before;
    const Symbol* now;
    Object* made;  // For lists or maps, the cell that the new compile had filled with copies of its own.
  };

  // A list or a map that would start with the same items stays, since other variables may share it.
  void Refresh(const Shared& shared, std::size_t index) {
    const DataType type = shared.now->type.Element();
    const Slot initial = next_.InitialValue(*shared.now, index);
    if (IsChanged(*shared.before, index) || IsCopyOf(type, ValueOf(*shared.before, index), initial)) return;
    WriteCell(next_.runtime.heap, *shared.now, index,
              shared.made ? ItemAt(shared.made, type, static_cast<std::int32_t>(index)) : initial);
  }

  bool HasInstances(const ClassShape& shape) {
    if (shape.mayHaveInstances && !std::exchange(collected_, true)) old_.FindClassesInUse();
    return shape.mayHaveInstances;
  }

  static bool SameLayout(const ClassShape& left, const ClassShape& right) {
    const auto same = [](const Field& a, const Field& b) {
      return EqualIgnoringCase(a.name->View(), b.name->View()) && a.type.Is(b.type) && a.isArray == b.isArray &&
             a.count == b.count;
    };
    return left.base == right.base &&
           std::equal(left.fields.begin(), left.fields.end(), right.fields.begin(), right.fields.end(), same);
  }

  // For two classes with the same layout, which knows only the sort of each type. A reference's class is checked at
  // each use.
  static bool SameMembers(const Symbol& now, const Symbol& before) {
    const Symbol* old = before.first;
    for (const Symbol& member : Children(now)) {
      if (member.kind != Kind::Member) continue;
      while (old->kind != Kind::Member) old = old->next;
      const bool isChecked =
          member.type.Element() == TypeId::Reference && !member.type.Element().Host() && !old->type.Element().Host();
      if (member.number != old->number || (!isChecked && !Succeeds(member.type, old->type))) return false;
      old = old->next;
    }
    return true;
  }

  void Class(Symbol& symbol) {
    ClassShape& shape = ShapeOf(symbol);
    if (symbol.parent) shape.SetBase(ShapeOf(*symbol.parent));
    const Symbol* before = old_.symbols.Numbered(symbol.number);
    if (!before || before->kind != Kind::Class) return;
    ClassShape& old = ShapeOf(*before);
    if (SameLayout(shape, old) && SameMembers(symbol, *before)) {
      symbol.object = before->object;
      if (!old.initialValues.empty() || !shape.initialValues.empty()) {
        next_.Retain(&shape);
        kept_.emplace_back(&old, &shape);
      }
    }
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
    return !IsCopyOf(before.type.Element(), ValueOf(before, index), old_.InitialValue(before, index));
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
      Object* made = IsContainer(now->type.Element()) && now->HoldsValue() ? now->object : nullptr;
      if (made) next_.Retain(made);
      now->object = before.object;
      const auto hasValue = [](const Symbol& symbol) {
        return symbol.kind == Kind::Constant || (symbol.hasValue && !symbol.isLocal);
      };
      if (hasValue(*now) || hasValue(before)) shared_.push_back({&before, now, made});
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

  // Empty if the new type cannot hold the element. The value of an enum goes by its name.
  std::optional<Slot> Converted(const Symbol& before, std::size_t index, const Symbol& now) const {
    const Slot value = ValueOf(before, index);
    const DataType from = before.type.Element();
    const DataType to = now.type.Element();
    if (Succeeds(to, from)) return value;
    if (from == TypeId::Enum && to == TypeId::Enum) {
      const Symbol* old = EnumValueOf(*from.Info().ofEnum, FromSlot<std::int32_t>(value));
      const Symbol* named = old ? next_.symbols.ExactMember(to.Info().ofEnum, old->Name()) : nullptr;
      return named ? std::optional(named->bits) : std::nullopt;
    }
    if (IsNumber(from) && IsNumber(to)) {
      const std::optional<Slot> number = FitValue(ScalarFor(to), NumberValue(ScalarFor(from), value));
      const bool isOutside =
          number && ((to == TypeId::Bool && *number > 1) ||
                     (to == TypeId::Enum && !EnumValueOf(*to.Info().ofEnum, FromSlot<std::int32_t>(*number))));
      return isOutside ? std::nullopt : number;
    }
    if (from != TypeId::Reference || to != TypeId::Reference) return {};
    if (from.Host() || to.Host()) {
      const bool isBase = from.Host() && to.Host() && StepsToBase(from, to.Host()) >= 0;
      return isBase && (to.Info().isConst || !from.Info().isConst) ? std::optional(value) : std::nullopt;
    }
    const bool fits = !to.Class() || ShapeIn(Record::Of(FromSlot<Object*>(value)))->Is(ShapeOf(*to.Class()));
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
  Vector<ClassShape*> bound_;  // The classes of the new compile that are bound.
  Vector<std::pair<ClassShape*, ClassShape*>>
      kept_;  // Classes that stay, and the shapes with their new initial values.
  Vector<Shared> shared_;
  bool collected_ = false;
};

}  // namespace scriptengine::detail::daedalus
