// Checks the fields and properties of the host's types, `as` for its classes, and the making of its values.
#pragma once

#include "daedalus/check/edition2/host_arguments.h"

namespace scriptengine::detail::daedalus::edition2 {

class HostMembers {
 public:
  explicit HostMembers(Context& context) : context_(context), hosts_(context.hosts) {}

  // For a Member whose object has been checked, and is of such a type.
  SCRIPTENGINE_NOINLINE void Access(Node& node) {
    const Node& object = *node.first;
    const Vector<ImportedMember*> members = hosts_.Find(object.type, node.text);
    if (members.empty()) return RefuseUnknown(object.type, *node.last);
    if (!members[0]->function) {
      Field(node, *members[0]);
    } else if (members[0]->kind == FunctionKind::Method) {
      context_.Error(node.last->position, Quote(node.text), " is the host's method, and can only be called");
    } else {
      Property(node, members);
    }
    if (IsContainer(node.type.Element())) node.marks |= kIsCopy;
  }

  // For a call whose name is that of a value type.
  SCRIPTENGINE_NOINLINE void Construct(Node& call, DataType type) {
    Node& arguments = *call.last;
    const Vector<ImportedMember>& members = hosts_.MembersOf(type);
    const auto fields = static_cast<std::size_t>(
        std::count_if(members.begin(), members.end(), [](const ImportedMember& one) { return !one.function; }));
    const std::size_t count = CountChildren(arguments);
    bool isSound = count == 0 || count == fields;
    if (!isSound)
      context_.Error(call.position, Quote(call.text), " has ", Plural(fields, "field"), ", but got ",
                     Plural(count, "value"));
    const ImportedMember* member = members.data();
    for (Node& value : Children(arguments)) {
      isSound = isSound && HasPlainType(*member, value.position);
      context_.Check(value, isSound ? ExpectedFor(context_, *member->field.type) : TypeId::Error);
      if (!isSound) continue;
      FitToHost(context_, value, *member->field.type, "the field '", member->name, "' of '", call.text, "'");
      ++member;
    }
    call.form = Form::Construct;
    call.first = arguments.first;
    call.last = arguments.last;
    if (isSound) call.type = type;
  }

  // The type of `value as target`, where the value has been checked.
  DataType As(const Node& value, DataType target, Position position) {
    if (value.type == TypeId::Error) return TypeId::Error;
    if (!target.IsHostClass()) return context_.Error(position, "'as' takes a class, but this is ", TypeName(target));
    if (!value.type.IsHostClass() || !hosts_.MayBeBoth(*value.type.Host(), *target.Host())) {
      return context_.Error(position, WhatIs(value), " can never be a ", Quote(target.Host()->name));
    }
    const TypeFacts& facts = value.type.Host()->facts;
    if (StepsToBase(value.type, target.Host()) >= 0 || facts.knowsDynamicType)
      return hosts_.Reference(*target.Host(), value.type.Info().isConst);
    return context_.Error(
        position, "it cannot be known whether a ", Quote(value.type.Host()->name), " is a ", Quote(target.Host()->name),
        ", since ", facts.isPolymorphic ? "the host is built without RTTI" : "that class has no virtual function");
  }

 private:
  SCRIPTENGINE_COLD void RefuseUnknown(DataType type, const Node& suffix) {
    NearestName nearest(suffix.text);
    for (const ImportedMember& member : hosts_.MembersOf(type)) nearest.Consider(member.name);
    context_.Error(suffix.position, "the host's type ", Quote(type.Host()->name), " has no member ", Quote(suffix.text),
                   nearest.Suggestion());
  }

  // Error has been reported. A value's copy of a pointer would outlast Forget, so scripts do not get at one.
  DataType TypeOf(const ImportedMember& member, bool isConst, Position position) {
    const Type& host = *member.field.type;
    const DataType type = hosts_.OfPlace(host, isConst || member.field.isConst);
    if (type == TypeId::Void)
      return context_.Error(position, "the field ", Quote(member.name), " is ", NoSuchType(host, Edition::Second));
    if (member.owner->facts.isClass || !IsCollected(type.Element())) return type;
    return context_.Error(position, "the field ", Quote(member.name), " is ", TypeText(host),
                          ", but in a value type scripts can use only numbers, enums, void* and other values");
  }

  bool HasPlainType(const ImportedMember& member, Position position) {
    const DataType type = TypeOf(member, false, position);
    if (type.IsArray())
      context_.Error(position, "the field ", Quote(member.name), " is an array, and cannot be given a value here");
    return type != TypeId::Error && !type.IsArray();
  }

  void Field(Node& node, ImportedMember& member) {
    node.marks |= kIsHostField;
    node.symbol = node.last->symbol = &hosts_.SymbolFor(member);
    node.type = TypeOf(member, node.first->type.Info().isConst, node.last->position);
  }

  void Property(Node& node, const Vector<ImportedMember*>& members) {
    node.marks |= kIsHostProperty;
    for (ImportedMember* member : members)
      (member->kind == FunctionKind::Getter ? node.symbol : node.last->symbol) = &hosts_.SymbolFor(*member);
    const bool isWritten = context_.target == &node && node.last->symbol;
    const Symbol* function = isWritten ? node.last->symbol : node.symbol;
    if (!function) {
      context_.Error(node.last->position, Quote(node.text), " can only be assigned to");
      return;
    }
    const Signature& signature = *TypedCallee(*function)->signature;
    // Assignability has the message for a write through const.
    if (!isWritten || !node.first->type.Info().isConst)
      FitToHost(context_, *node.first, *signature.parameters[0], "the object of '", node.text, "'");
    const Type& host = isWritten ? *signature.parameters[1] : *signature.result;
    node.type = isWritten ? hosts_.Of(host, Toward::Host) : function->type;
    if (node.type == TypeId::Void)
      node.type = context_.Error(node.last->position, "the property ", Quote(node.text), " is ",
                                 NoSuchType(host, Edition::Second));
  }

  Context& context_;
  HostTypeFinder& hosts_;
};

}  // namespace scriptengine::detail::daedalus::edition2
