// Checks the operators of the host's types. The function for each is found again by the operator's position, with
// HostImports::ChoiceAt. Two values that are compared without one are compared by their fields.
#pragma once

#include <string_view>

#include "daedalus/check/edition2/overload_chooser.h"
#include "daedalus/runtime/value_fields.h"
#include "support/ranges.h"

namespace scriptengine::detail::daedalus::edition2 {

class HostOperators {
 public:
  explicit HostOperators(Context& context) : context_(context) {}

  static bool HasOperators(DataType type) { return type == TypeId::Value || type.IsHostClass(); }

  // The type of `left <the right one's joiner> right`, or Void if neither side has that operator.
  DataType Binary(Node& left, Node& right) {
    const BinaryOperator& joiner = *right.joiner;
    const bool equates = joiner.kind == OperatorKind::Equality;
    if (equates && left.type != TypeId::Value && right.type != TypeId::Value) return TypeId::Void;
    const std::string_view spelling = equates ? "==" : joiner.IsComparison() ? "<" : joiner.spelling;
    const DataType type = joiner.SwapsOperands() ? Apply(spelling, right.joinerPosition, {&right, &left})
                                                 : Apply(spelling, right.joinerPosition, {&left, &right});
    if (type != TypeId::Void || !equates || !left.type.Is(right.type)) return type;
    return RequireCovered(left.type, right.joinerPosition);
  }

  // The same for `-operand`.
  DataType Negation(Node& operand, Position position) { return Apply("-", position, {&operand}); }

  // For a method of a list that looks for a value. False has been reported.
  bool RequireEquality(Node& value, Position position) {
    const DataType type = Apply("==", position, {&value, &value});
    return (type == TypeId::Void ? RequireCovered(value.type, position) : type) != TypeId::Error;
  }

 private:
  DataType Apply(std::string_view spelling, Position position, std::initializer_list<Node*> operands) {
    OverloadChooser chooser(context_, position);
    for (Node* operand : operands) {
      chooser.arguments.push_back(operand);
      if (!HasOperators(operand->type)) continue;
      for (ImportedMember& member : context_.hosts.MembersOf(operand->type)) {
        if (member.name != spelling || member.function->signature->count != operands.size()) continue;
        // A base may be met from both sides, and an operator of two types may have been given to both.
        const auto isSame = [&](const Symbol* known) {
          return SameParameters(*TypedCallee(*known)->signature, *member.function->signature);
        };
        if (!AnyOf(chooser.candidates, isSame)) chooser.candidates.push_back(&context_.hosts.SymbolFor(member));
      }
    }
    if (chooser.candidates.empty()) return TypeId::Void;
    const Symbol* function = chooser.Choose(spelling, position);
    if (!function) return TypeId::Error;
    const Signature& signature = *TypedCallee(*function)->signature;
    const Type* const* parameter = signature.parameters;
    for (Node* operand : operands) FitToHost(context_, *operand, **parameter++, "an operand of '", spelling, "'");
    if (function->type != TypeId::Void) return function->type;
    return context_.Error(position, Quote(spelling), " gives ", NoSuchType(*signature.result, Edition::Second));
  }

  DataType RequireCovered(DataType type, Position position) {
    if (FieldsCover(context_.unit.runtime.names, *type.Host())) return TypeId::Bool;
    return context_.Error(position, TypeName(type),
                          " cannot be compared: the host has given it no '==', and its fields do not cover it");
  }

  Context& context_;
};

}  // namespace scriptengine::detail::daedalus::edition2
