// Works out the types, values and layouts of edition 2's declarations. They may use each other in any order, so each is
// resolved when something first needs it, and the rest when all files have been read. To name a class or an enum as a
// type needs nothing but its symbol.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <utility>

#include "daedalus/check/class_layout.h"
#include "daedalus/check/edition2/expression_checker.h"
#include "daedalus/check/edition2/variable_checker.h"

namespace scriptengine::detail::daedalus::edition2 {

class Resolver final : public PendingSymbols {
 public:
  // The context must have a log. `nodes` holds the trees of the declarations.
  Resolver(CheckContext& shared, Imports& imports, Pool<Node>& nodes)
      : shared_(shared),
        log_(*shared.log),
        imports_(imports),
        expressions_(shared, nodes),
        context_(expressions_.context),
        layout_(shared) {}

  void Resolve(Symbol& symbol, Position use) override {
    if (symbol.isResolving) return RefuseCycle(symbol, use);
    if (shared_.resources.IsExhausted()) log_.Error(use, shared_.resources.Refusal());
    if (log_.Stopped()) return;
    symbol.isResolving = true;
    Node& node = *symbol.declaration;
    symbol.bits = 0;
    switch (symbol.kind) {
      case Kind::Function: Function(symbol, node); break;
      case Kind::Class: Class(symbol, node); break;
      case Kind::Enum: Enum(symbol, node); break;
      case Kind::Prototype:
      case Kind::Instance: Initialiser(symbol, node); break;
      default: Variable(symbol, node);
    }
    symbol.isPending = symbol.isResolving = false;
  }

 private:
  SCRIPTENGINE_COLD void RefuseCycle(const Symbol& symbol, Position use) const {
    const bool derives = symbol.kind == Kind::Class || symbol.kind == Kind::Prototype;
    shared_.Error(use, Quote(symbol.Name()), derives ? " is derived from itself" : " depends on itself",
                  "; this is a cycle");
  }

  SCRIPTENGINE_NOINLINE void Variable(Symbol& symbol, Node& node) {
    VariableChecker variables(context_);
    const DataType type = variables.Check(node);
    if (node.Has(kIsExtern)) return Extern(symbol, node, type);
    Vector<Slot> values(context_.unit.state.GetMemory());
    if (!variables.InitialValues(node, type, values)) {
      if (symbol.kind == Kind::Variable) symbol.type = type;
      return;
    }
    symbol.type = type;
    imports_.RefuseHiding(symbol);
    symbol.hasValue = !values.empty();
    Vector<Slot>& all = context_.symbols.initialValues;
    if (symbol.hasValue) symbol.bits = type.IsArray() ? all.size() : values[0];
    if (type.IsArray()) all.insert(all.end(), values.begin(), values.end());
    if (symbol.kind == Kind::Variable || type.IsArray()) FillCell(symbol, values);
  }

  void FillCell(Symbol& symbol, const Vector<Slot>& values) {
    State& state = context_.unit.state;
    if (!EnsureCell(state, symbol)) return log_.OutOfMemory(symbol.position);
    for (std::size_t index = 0; index < values.size(); ++index) {
      const Slot own = OwnValue(state, symbol.type.Element(), values[index]);
      if (own == 0 && IsContainer(symbol.type.Element()))
        return log_.Error(symbol.position, state.runtime.TakeFailure());
      WriteCell(state.runtime.heap, symbol, index, own);
    }
  }

  void Extern(Symbol& symbol, const Node& node, DataType type) {
    if (ValueIn(node)) {
      shared_.Error(ValueIn(node)->position, "an extern has its value from the host");
    } else if (IsContainer(type.Element()) || type.Element() == TypeId::Function) {
      shared_.Error(node.position, "a ", TypeName(type.Element()),
                    " cannot be extern; the host can pass one to a function, or use Module::Set");
    } else {
      symbol.type = type;
      imports_.Link(symbol);
    }
  }

  SCRIPTENGINE_NOINLINE void Function(Symbol& function, Node& node) {
    if (node.Has(kIsMalformed)) return;
    const DataType result = TypeChecker(context_).Spelt(*node.first, true);
    bool hasDefaults = false;
    for (Node& declare : Siblings<Node>(node.first->next)) {
      if (hasDefaults && !ValueIn(declare))
        shared_.Error(declare.position, Quote(declare.text), " needs a default, since a parameter before it has one");
      hasDefaults = hasDefaults || ValueIn(declare);
      Parameter(*declare.symbol, declare);
    }
    function.type = result;
    if (function.isOverride && !function.IsMethod() && shared_.names.Resolve(*function.parent, function.position))
      RequireSignatureOf(*function.parent, function);
    if (node.Has(kIsExtern)) imports_.Link(function);
  }

  void Parameter(Symbol& parameter, Node& declare) {
    VariableChecker variables(context_);
    parameter.type = variables.Check(declare);
    if (parameter.type.IsArray())
      parameter.type = context_.Error(declare.position, "an array cannot be a parameter; use a list");
    parameter.hasValue = ValueIn(declare) != nullptr;
    Vector<Slot> values(context_.unit.state.GetMemory());
    if (parameter.hasValue && variables.InitialValues(declare, parameter.type, values)) parameter.bits = values[0];
  }

  // An override that names no default for a parameter keeps the old one.
  void RequireSignatureOf(const Symbol& old, Symbol& function) {
    TypeTable& types = context_.symbols.types;
    const DataType ours = types.ValueOf(function);
    const DataType theirs = types.ValueOf(old);
    if (ours == TypeId::Error || theirs == TypeId::Error) return;
    if (old.isTask != function.isTask)
      return shared_.Error(function.position, Quote(old.Name()), " is a '", old.isTask ? "task" : "func", "', at ",
                           shared_.PlaceOf(old), ", and so must its override be");
    if (!ours.Is(theirs))
      return shared_.Error(function.position, "an override must keep the signature ", DeclarationText(old), ", at ",
                           shared_.PlaceOf(old));
    const Symbol* before = old.first;
    for (Symbol& parameter : Children(function)) {
      if (before->hasValue && !parameter.hasValue) parameter.bits = before->bits;
      parameter.hasValue = parameter.hasValue || before->hasValue;
      before = before->next;
    }
  }

  SCRIPTENGINE_NOINLINE void Class(Symbol& symbol, Node& node) {
    const Node* baseName = TypeIn(node);
    Symbol* base = baseName ? TypeChecker(context_).ClassNamed(*baseName) : nullptr;
    if (base && !shared_.names.Resolve(*base, baseName->position)) base = nullptr;
    if (baseName && !base) shared_.isIncomplete = true;  // Its inherited members are unknown.
    layout_.Begin(symbol, base);
    symbol.type = TypeId::Void;
    for (Node& part : Siblings<Node>(baseName ? baseName->next : node.first)) {
      if (log_.Stopped()) return;
      if (part.symbol->kind == Kind::Function) {
        Method(*part.symbol, part);
      } else {
        Member(*part.symbol, part);
      }
    }
  }

  void Member(Symbol& member, Node& declare) {
    if (Symbol* rival = context_.symbols.InheritedRivalOf(member)) shared_.RefuseSecond(member, *rival);
    VariableChecker variables(context_);
    member.type = variables.Check(declare);
    Vector<Slot> values(context_.unit.state.GetMemory());
    const bool hasValues = variables.InitialValues(declare, member.type, values) && !values.empty();
    Field& field = layout_.AddField(member);
    if (!hasValues) return;
    Vector<Slot>& all = ShapeOf(*member.parent).initialValues;
    const auto first = static_cast<std::int32_t>(all.size());
    all.insert(all.end(), values.begin(), values.end());
    field.firstValue = first;
  }

  void Method(Symbol& method, Node& node) {
    Function(method, node);
    Symbol* old = context_.symbols.InheritedRivalOf(method);
    if (!old) {
      if (method.isOverride && !shared_.isIncomplete)
        shared_.Error(method.position, Quote(method.OwnName()), " overrides nothing, since no base of ",
                      Quote(method.parent->Name()), " has such a method");
    } else if (!old->IsMethod()) {
      shared_.RefuseSecond(method, *old);
    } else {
      if (!method.isOverride)
        shared_.Error(method.position, Quote(method.OwnName()), " replaces ", Quote(old->Name()),
                      ", so it must be declared 'override'");
      old->isExtended = true;
      RequireSignatureOf(*old, method);
    }
  }

  // A value counts on from the one before it.
  SCRIPTENGINE_NOINLINE void Enum(Symbol& symbol, Node& node) {
    symbol.type = context_.symbols.TypeNamedBy(symbol);
    std::int64_t next = 0;
    for (Node& declare : Children(node)) {
      if (Node* value = declare.Has(kIsMalformed) ? nullptr : declare.first) {
        context_.Check(*value);
        const bool fits =
            value->type.Is(symbol.type) || Fit(context_, *value, TypeId::Int, "the value for '", declare.text, "'");
        next = FromSlot<std::int32_t>((fits ? Fold(context_, *value) : std::nullopt).value_or(0));
      }
      if (next > std::numeric_limits<std::int32_t>::max())
        shared_.Error(declare.position, "the value of ", Quote(declare.text), " does not fit in an int");
      Symbol& named = *declare.symbol;
      named.type = symbol.type;
      named.bits = Extended(Scalar::I32, ToSlot(next++));
      named.isPending = named.isResolving = false;
    }
  }

  SCRIPTENGINE_NOINLINE void Initialiser(Symbol& symbol, const Node& node) {
    Symbol* parent = nullptr;
    if (symbol.isOverride) {
      parent = shared_.names.Resolve(*symbol.parent, symbol.position) ? symbol.parent : nullptr;
    } else if (!node.Has(kIsMalformed)) {
      parent = TypeChecker(context_).ClassNamed(*node.first, true);
      if (parent && parent->kind == Kind::Instance) {
        shared_.Error(node.first->position, Quote(parent->Name()), " is an instance, not a class or prototype");
        parent = nullptr;
      }
    }
    const Symbol* ofClass = ClassOf(parent);
    symbol.parent = ofClass ? parent : nullptr;
    if (!ofClass) {
      symbol.body = kNowhere;  // Nothing in it could be checked.
      return;
    }
    symbol.type = context_.symbols.TypeNamedBy(*ofClass);
    if (symbol.kind == Kind::Instance && !symbol.isOverride)
      FillCell(symbol, Vector<Slot>(context_.unit.state.GetMemory()));
  }

  CheckContext& shared_;
  CompileLog& log_;
  Imports& imports_;
  ExpressionChecker expressions_;
  Context& context_;
  ClassLayout layout_;
};

}  // namespace scriptengine::detail::daedalus::edition2
