// Finds out whether a checked expression of edition 2 may be changed, and notes in its variable that it is.
#pragma once

#include "daedalus/check/edition2/conversions.h"

namespace scriptengine::detail::daedalus::edition2 {

// For a target, or the list or map of a method that changes it. False has been reported.
inline bool RequireVariable(Context& context, const Node& node) {
  if (node.Has(kIsConstant)) context.Error(node.position, Quote(node.text), " is a constant, and cannot be changed");
  if (node.Has(kIsCopy))
    context.Error(node.position, Quote(node.text),
                  " gives a copy of the host's container; change it in a variable, and assign that");
  return !node.Has(kIsConstant) && !node.Has(kIsCopy);
}

// The C++ type of what an assignment writes, or null if that is the program's own.
inline const Type* HostTypeOfTarget(const Node& target) {
  if (target.Has(kIsHostProperty)) return TypedCallee(*target.last->symbol)->signature->parameters[1];
  const Node& whole = IndexOf(target) && target.first->type.IsArray() ? *target.first : target;
  if (whole.Has(kIsHostField)) return &Innermost(*ImportedMemberOf(*whole.symbol).field.type);
  return whole.form == Form::Name && whole.symbol && whole.symbol->IsHostVariable()
             ? VariableOf(*whole.symbol).layout.type
             : nullptr;
}

class Assignability {
 public:
  // With `function`, the target is a value that goes to that function of the host's, which may change it.
  Assignability(Context& context, const Node& target, std::string_view function = {})
      : context_(context), target_(target), function_(function) {}

  // False has been reported.
  bool Require() {
    if (!IsAccess(target_)) return Refuse("; only a variable, a member or an element can");
    if (target_.type.IsArray()) return Refuse("; an array is changed through its elements");
    if (target_.Has(kIsHostProperty) && function_.empty()) {
      return target_.last->symbol ? RequireOwner(*target_.first) : Refuse(", since it is a property without a setter");
    }
    return Place(target_);
  }

 private:
  bool Refuse(std::string_view why) const {
    context_.Error(target_.position, Quote(target_.text),
                   function_.empty() ? " cannot be assigned to" : Join(" cannot be changed by ", Quote(function_)),
                   why);
    return false;
  }

  // The target is this node, or lies in it.
  bool Place(const Node& node) {
    if (!IsAccess(node)) return Refuse(", since that would change only a copy");
    if (node.Has(kIsHostProperty))
      return Refuse(
          Join(", since the property ", Quote(node.text), " gives a copy; change that in a variable, and assign it"));
    if (node.Has(kIsHostField)) return Field(node);
    if (node.form == Form::Name) return Variable(node);
    if (!IndexOf(node)) return true;
    if (node.first->type == TypeId::String) return Refuse(" by index, since a string never changes; build a new one");
    return RequireVariable(context_, *node.first) && (!node.first->type.IsArray() || Place(*node.first));
  }

  bool Field(const Node& node) {
    const NamedField& field = ImportedMemberOf(*node.symbol).field;
    const Type& type = Innermost(*field.type);
    if (field.isConst) return Refuse(", since the host's field is const");
    if (node.type.Element() == TypeId::String && type.kind != TypeKind::String)
      return Refuse(", since the host's field is no std::string");
    if (node.type.Element() == TypeId::Reference && type.kind == TypeKind::Object && !type.container) {
      return Refuse(", since it is an object inside another; assign to its members");
    }
    return RequireOwner(*node.first);
  }

  // For the object or value before the dot.
  bool RequireOwner(const Node& owner) {
    if (owner.type == TypeId::Value) return Place(owner);
    return !owner.type.Info().isConst || Refuse(Join(" through a ", TypeName(owner.type)));
  }

  bool Variable(const Node& name) {
    Symbol& symbol = *name.symbol;
    if (symbol.kind == Kind::Constant) {
      return Refuse(symbol.number == 0 && symbol.external
                        ? "; the host registered a constant, and a variable is registered by its address"
                        : ", since it is a constant");
    }
    if (symbol.IsCreatedOnUse()) return Refuse(", since it is an instance with a body; declare a variable instead");
    if (!IsWritable(symbol))
      return Refuse(symbol.isLocal && !name.isThis ? ", since it is the variable of a loop" : "");
    symbol.changes = true;
    if (symbol.isLocal && !function_.empty()) symbol.inMemory = true;
    return true;
  }

  Context& context_;
  const Node& target_;
  std::string_view function_;
};

}  // namespace scriptengine::detail::daedalus::edition2
