// Finds what a call in edition 2 means. It stays a Postfix unless it is a conversion or one of the library's:
//
//   a function        `symbol` is the function,
//   a method          `symbol` is the method, and the first child is its object,
//   the host's method  `symbol` is the function, and the first argument is its object,
//   a function value  `symbol` is null, and the first child is the value.
#pragma once

#include "daedalus/check/edition2/argument_checker.h"
#include "daedalus/check/edition2/library_checker.h"

namespace scriptengine::detail::daedalus::edition2 {

class CallChecker {
 public:
  explicit CallChecker(Context& context) : context_(context), accesses_(context) {}

  SCRIPTENGINE_NOINLINE void Check(Node& call, DataType expected) {
    Node& callee = *call.first;
    if (callee.form == Form::Name && callee.Has(kIsSuper)) return Overridden(call);
    if (callee.form == Form::Name && !callee.isThis) return Named(call, expected);
    if (callee.form == Form::Postfix && callee.last->form == Form::Member && !accesses_.EnumNamedBy(*callee.first)) {
      if (callee.first->form == Form::Name && callee.first->Has(kIsSuper)) return OfBase(call);
      context_.Check(*callee.first);
      return OfObject(call, expected);
    }
    context_.Check(callee);
    Value(call);
  }

 private:
  static bool IsCallable(const Symbol* symbol) {
    return symbol && (symbol->kind == Kind::Function || symbol->kind == Kind::Enum ||
                      symbol->type == TypeId::Function || symbol->type == TypeId::Error || symbol->IsAlias());
  }

  // What cannot be called hides nothing that can.
  void Named(Node& call, DataType expected) {
    Node& name = *call.first;
    Symbol* symbol = context_.FindInBody(name.text);
    if (IsCallable(symbol) && !symbol->isLocal) {
      accesses_.InsertThis(name);
      return OfObject(call, expected);
    }
    if (Symbol* outer = IsCallable(symbol) ? nullptr : context_.FindOutside(name)) {
      context_.shared.names.Resolve(*outer, name.position);
      if (IsCallable(outer) || !symbol) symbol = outer;
    }
    if (!IsCallable(symbol)) return BuiltIn(call, symbol, expected);
    if (!context_.Use(name, *symbol)) return ArgumentChecker(context_, call).Unused();
    if (symbol->kind == Kind::Enum) return LiteralChecker(context_).Cast(call, symbol->type);
    if (Symbol* function = context_.symbols.Aliased(symbol); function->kind == Kind::Function)
      return Function(call, *function);
    name.symbol = symbol;
    name.type = name.wanted = symbol->type;
    Value(call);
  }

  // `other` is what else the name means, or null.
  void BuiltIn(Node& call, const Symbol* other, DataType expected) {
    const DataType host = context_.HostTypeNamed(*call.first);
    if (host == TypeId::Enum) return LiteralChecker(context_).Cast(call, host);
    if (host == TypeId::Value) return HostMembers(context_).Construct(call, host);
    if (const LibraryFunction* function = FindInLibrary(TypeId::Void, call.text))
      return LibraryChecker(context_, *function, nullptr).Check(call, expected);
    const DataType type = BasicTypeNamed(call.text, Edition::Second);
    if (IsPrintable(type) && type != TypeId::Func) return LiteralChecker(context_).Cast(call, type);
    if (host.IsHostClass()) {
      context_.Error(call.position, Quote(call.text),
                     " is the host's class, and only a function of the host's can make one");
    } else if (!other) {
      context_.ReportUnknown(*call.first);
    } else if (other->kind == Kind::Class || other->kind == Kind::Prototype) {
      context_.Error(call.position, Quote(call.text), " is ", KindName(other->kind), ", not a function; write ",
                     Quote(Join("new ", call.text, "(name: value)")));
    } else {
      context_.Error(call.position, Quote(call.text), " is ", KindName(other->kind), ", not a function",
                     other->type == TypeId::Func ? kClassicFunc : "");
    }
    ArgumentChecker(context_, call).Unused();
  }

  void Function(Node& call, Symbol& function) {
    if (const Overloads* overloads =
            function.external && function.number == 0 ? AsOverloads(HostValueOf(function)) : nullptr) {
      Vector<Symbol*> candidates(context_.unit.state.GetMemory());
      for (TypedFunction* one : overloads->functions)
        candidates.push_back(&context_.hosts.SymbolFor(function, *one, candidates.size()));
      return Chosen(call, candidates, nullptr);
    }
    call.symbol = &function;
    call.type = function.type;
    ArgumentChecker(context_, call).ForFunction(function);
  }

  void Chosen(Node& call, const Vector<Symbol*>& candidates, Node* object) {
    call.symbol = ArgumentChecker(context_, call).ForOverloads(candidates, object);
    if (call.symbol) call.type = call.symbol->type;
  }

  // False if the host's type has no method of that name.
  bool HostMethod(Node& call, Node& object) {
    Vector<Symbol*> candidates(context_.unit.state.GetMemory());
    for (ImportedMember* member : context_.hosts.Find(object.type, call.text)) {
      if (member->function && member->kind == FunctionKind::Method)
        candidates.push_back(&context_.hosts.SymbolFor(*member));
    }
    if (candidates.empty()) return false;
    // The object becomes an argument, so no other node may lead to it.
    Node& name = context_.NewNode(Form::Name, call);
    name.next = call.last;
    call.first = &name;
    Chosen(call, candidates, &object);
    return true;
  }

  // The call is reported where the method's name stands.
  static void MoveToMember(Node& call) {
    call.text = call.first->last->text;
    call.position = call.first->last->position;
  }

  // The object before the dot has been checked.
  void OfObject(Node& call, DataType expected) {
    Node& callee = *call.first;
    Node& object = *callee.first;
    MoveToMember(call);
    context_.shared.names.NoteMember(*callee.last, object.type);
    const LibraryFunction* function =
        object.type != TypeId::Void ? FindInLibrary(object.type.Id(), call.text) : nullptr;
    if (function) return LibraryChecker(context_, *function, &object).Check(call, expected);
    if (HostOperators::HasOperators(object.type) && HostMethod(call, object)) return;
    accesses_.MemberOfObject(callee);
    callee.wanted = callee.type;
    if (callee.form != Form::FunctionValue) return Value(call);
    object.next = call.last;
    call.first = &object;
    Function(call, *callee.symbol);
  }

  // `super.Name()`.
  void OfBase(Node& call) {
    Node& object = *call.first->first;
    const Node& name = *call.first->last;
    MoveToMember(call);
    const Symbol* base = context_.owner && context_.owner->IsMethod() ? context_.ThisClass()->parent : nullptr;
    Symbol* method = context_.symbols.ExactMember(base, name.text);
    if (!method || !method->IsMethod() || !context_.Use(name, *method)) {
      if (!base && !context_.shared.isIncomplete)
        context_.Error(object.position, "'super.Name()' is for the methods of a class that has a base");
      if (base && (!method || !method->IsMethod()))
        context_.Error(name.position, "the class ", Quote(base->Name()), " has no method ", Quote(name.text));
      return ArgumentChecker(context_, call).Unused();
    }
    object.symbol = context_.self;
    object.type = object.wanted = context_.self->type;
    object.next = call.last;
    call.first = &object;
    call.marks |= kIsSuper;
    Function(call, *method);
  }

  // `super()`.
  void Overridden(Node& call) {
    const Symbol* owner = context_.owner;
    if (owner && owner->kind == Kind::Function && owner->isOverride && !owner->IsMethod()) {
      call.marks |= kIsSuper;
      return Function(call, *owner->parent);
    }
    context_.Error(
        call.position, "'super()' is for a function that is declared 'override'",
        owner && owner->IsMethod() ? Join("; in a method, write ", Quote(Join("super.", owner->OwnName(), "()"))) : "");
    ArgumentChecker(context_, call).Unused();
  }

  // The value has been checked.
  void Value(Node& call) {
    const Node& value = *call.first;
    if (value.type == TypeId::Function) {
      call.type = value.type.Result();
      return ArgumentChecker(context_, call).ForValue(value.type);
    }
    if (value.type != TypeId::Error) {
      context_.Error(call.position, "only a function can be called, but this is ", WhatIs(value),
                     value.type == TypeId::Func ? kClassicFunc : "");
    }
    ArgumentChecker(context_, call).Unused();
  }

  static constexpr const char* kClassicFunc =
      "; a script can call a value whose type has a signature, as in 'func(int) bool'";

  Context& context_;
  AccessChecker accesses_;
};

}  // namespace scriptengine::detail::daedalus::edition2
