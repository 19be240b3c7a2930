// Finds what a name, a member or an index means in edition 2. A bare member `hp` becomes `this.hp`, the value of an
// enum becomes a Number, and a function that is not called becomes a FunctionValue.
#pragma once

#include <string>

#include "daedalus/check/edition2/host_members.h"

namespace scriptengine::detail::daedalus::edition2 {

class AccessChecker {
 public:
  explicit AccessChecker(Context& context) : context_(context) {}

  SCRIPTENGINE_NOINLINE void Name(Node& node) {
    if (node.Has(kIsSuper)) {
      context_.Error(node.position,
                     "'super' is only called: 'super.Name()' in a method, or 'super()' in a mod's override");
      return;
    }
    if (node.isThis) return This(node);
    Symbol* symbol = context_.FindInBody(node.text);
    if (symbol && !symbol->isLocal) {
      InsertThis(node);
      MemberOfObject(node);
      return RefuseTaskValue(node);
    }
    if (!symbol) symbol = context_.FindOutside(node);
    if (!symbol) return LibraryName(node);
    if (context_.Use(node, *symbol)) Global(node, *symbol);
  }

  // The name of a member becomes a Postfix on `this`, which has been checked.
  void InsertThis(Node& name) {
    Node& suffix = context_.NewNode(Form::Member, name);
    Node& self = context_.PushDown(name, Form::Postfix);
    self.isThis = true;
    This(self);
    self.wanted = self.type;
    name.Append(suffix);
  }

  // The enum that an unchecked operand names, or null.
  Symbol* EnumNamedBy(const Node& operand) const {
    if (operand.form != Form::Name || context_.FindInBody(operand.text)) return nullptr;
    Symbol* symbol = context_.FindGlobal(operand);
    return !symbol ? context_.HostTypeNamed(operand).Info().ofEnum : symbol->kind == Kind::Enum ? symbol : nullptr;
  }

  SCRIPTENGINE_NOINLINE void Member(Node& node) {
    if (Symbol* ofEnum = EnumNamedBy(*node.first)) return EnumValue(node, *ofEnum);
    context_.Check(*node.first);
    MemberOfObject(node);
    RefuseTaskValue(node);
  }

  // The same once the object has been checked.
  void MemberOfObject(Node& node) {
    Node& object = *node.first;
    Node& suffix = *node.last;
    node.text = suffix.text;
    context_.shared.names.NoteMember(suffix, object.type);
    if (object.type == TypeId::Value || object.type.IsHostClass()) return HostMembers(context_).Access(node);
    if (suffix.text == "Length" && (object.type.IsArray() || FindInLibrary(object.type.Id(), suffix.text)))
      return Length(node);
    Symbol* member = FindMember(object, suffix);
    if (!member) return;
    node.symbol = suffix.symbol = member;
    node.type = member->type;
    if (!member->IsMethod()) return;
    node.form = Form::FunctionValue;
    node.type = context_.symbols.types.ValueOf(*member);
    object.next = nullptr;
    node.last = &object;
  }

  // A field or a method of the object's class. Null has been reported.
  Symbol* FindMember(const Node& object, const Node& suffix) {
    Symbol* member = context_.symbols.ExactMember(object.type.Class(), suffix.text);
    if (!member) {
      if (object.type != TypeId::Error) RefuseMember(object, suffix);
      return nullptr;
    }
    context_.shared.RequireAccess(*member, context_.ThisClass(), suffix.position);
    return context_.Use(suffix, *member) ? member : nullptr;
  }

  SCRIPTENGINE_NOINLINE void Index(Node& node) {
    Node& object = *node.first;
    Node& index = *node.last->first;
    context_.Check(object);
    const DataType type = object.type;
    if (type == TypeId::Map) {
      if (Require(context_, index, type.Key(), "the key")) node.type = type.Item();
    } else if (type == TypeId::List || type == TypeId::String || type.IsArray()) {
      if (Require(context_, index, TypeId::Int, "an index"))
        node.type = type == TypeId::String ? TypeId::Int : type.Item();
    } else {
      context_.Check(index, TypeId::Error);
      if (type != TypeId::Error)
        context_.Error(node.last->position, "only an array, a list, a map or a string has an index, but this is ",
                       WhatIs(object));
    }
    node.text = object.text;
    if (object.Has(kIsConstant)) node.marks |= kIsConstant;
    if (object.Has(kIsCopy) && IsContainer(node.type)) node.marks |= kIsCopy;
    if (type.IsArray() && index.form == Form::Number && FromSlot<std::uint32_t>(index.bits) >= type.Count() &&
        context_.owner) {
      context_.shared.Warn(index.position, "this index is out of range for an array of ", type.Count());
    }
  }

 private:
  void RefuseTaskValue(Node& node) const {
    if (node.form != Form::FunctionValue || !node.symbol->isTask) return;
    node.type = context_.Error(node.position, Quote(node.text), " is a task, and can only be called or started");
  }

  void This(Node& node) {
    node.symbol = context_.self;
    node.type = context_.self
                    ? context_.self->type
                    : context_.Error(node.position, "'this' exists only in a method, a prototype or an instance");
  }

  void LibraryName(Node& node) {
    if (node.text == "PI") {
      BecomeConstant(node, TypeId::Float, ToSlot(3.141592653589793));
      node.marks = kIsLoose;
    } else if (FindInLibrary(TypeId::Void, node.text)) {
      context_.Error(node.position, Quote(node.text), " is the library's function, and can only be called");
    } else if (context_.HostTypeNamed(node) != TypeId::Error) {
      context_.Error(node.position, Quote(node.text), " is the host's type, not a value");
    } else {
      context_.ReportUnknown(node);
    }
  }

  // Or a local.
  void Global(Node& node, Symbol& symbol) {
    if (symbol.HoldsValue()) {
      node.symbol = &symbol;
      node.type = symbol.type;
      if (symbol.kind == Kind::Constant && (IsContainer(symbol.type) || symbol.type.IsArray()))
        node.marks |= kIsConstant;
    } else if (symbol.kind == Kind::Prototype || symbol.isTask) {
      BecomeNumberOf(node, symbol);
    } else if (symbol.kind != Kind::Function) {
      const std::string advice = symbol.kind == Kind::Class
                                     ? Join("new ", node.text)
                                     : Join(node.text, ".", symbol.first ? symbol.first->Name() : "Value");
      context_.Error(node.position, Quote(node.text), " is ", KindName(symbol.kind), ", not a value; write ",
                     Quote(advice));
    } else if (symbol.number == 0) {
      context_.Error(node.position, Quote(node.text),
                     " is the host's function; call it, or declare it extern to use it as a value");
    } else {
      node.form = Form::FunctionValue;
      node.symbol = &symbol;
      node.type = context_.symbols.types.ValueOf(symbol);
    }
  }

  // While an enum is being worked out, its earlier values can be used.
  void EnumValue(Node& node, Symbol& ofEnum) {
    const Node& suffix = *node.last;
    context_.shared.names.NoteUse({node.first->text, node.first->position}, ofEnum);
    if (!ofEnum.isResolving) context_.shared.names.Resolve(ofEnum, node.position);
    Symbol* value = context_.symbols.ExactMember(&ofEnum, suffix.text);
    if (!value) {
      if (!context_.shared.isIncomplete) context_.Error(suffix.position, NoMemberText(ofEnum, suffix.text));
    } else if (context_.Use(suffix, *value)) {
      BecomeConstant(node, value->type, value->bits);
      node.symbol = value;
    }
  }

  static void Length(Node& node) {
    Node& object = *node.first;
    if (object.type.IsArray() && object.form == Form::Name)
      return BecomeConstant(node, TypeId::Int, object.type.Count());
    node.form = Form::Library;
    node.bits = ToSlot(FindInLibrary(object.type.IsArray() ? TypeId::List : object.type.Id(), "Length")->id);
    node.type = TypeId::Int;
    object.next = nullptr;
    node.last = &object;
  }

  SCRIPTENGINE_COLD void RefuseMember(const Node& object, const Node& suffix) const {
    const DataType type = object.type;
    if (const Symbol* ofClass = type.Class()) {
      CheckContext& shared = context_.shared;
      if (shared.isIncomplete || !shared.names.FirstMissOfMember(*ofClass, suffix.text)) return;
      shared.Error(suffix.position, NoMemberText(*ofClass, suffix.text));
    } else if (FindInLibrary(type.Id(), suffix.text) && type != TypeId::Void) {
      context_.Error(suffix.position, Quote(suffix.text), " is a method of the library, and can only be called");
    } else if (IsContainer(type) || type == TypeId::String || type == TypeId::Task || type.IsArray()) {
      NearestName nearest(suffix.text);
      for (const LibraryFunction& function : kLibrary) {
        if (type == function.owner) nearest.Consider(function.name);
      }
      const std::string habit = type == TypeId::Task ? "" : HabitBehindMember(type.Id(), suffix.text);
      context_.Error(suffix.position, TypeName(type), " has no member ", Quote(suffix.text),
                     habit.empty() ? nearest.Suggestion() : "; " + habit);
    } else {
      const char* advice = type == TypeId::Reference ? "; say which class it has, as in '(x as Npc).name'"
                           : IsNumber(type) && EqualIgnoringCase(suffix.text, "ToString") ? "; write 'string(x)'"
                                                                                          : "";
      context_.Error(suffix.position, "only a reference of some class has members, but this is ", WhatIs(object),
                     advice);
    }
  }

  Context& context_;
};

}  // namespace scriptengine::detail::daedalus::edition2
