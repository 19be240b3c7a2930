// Fits a checked expression to its use. It notes the conversion in Node::wanted, or says why there is none.
#pragma once

#include <string>
#include <string_view>

#include "daedalus/check/context.h"

namespace scriptengine::detail::daedalus {

// False if the expression does not convert to the type. The caller reports that.
inline bool Coerce(Node& node, DataType type) {
  if (node.type == TypeId::Error || type == TypeId::Error) return true;
  if (node.type == TypeId::Dynamic) node.type = type.Id();
  node.wanted = type;
  if (node.type != TypeId::Reference) return Converts(node.type, type);
  // A reference of any class may go to one of some class, since each use of a member checks the object's class.
  if (type == TypeId::Reference)
    return !type.Class() || !node.type.Class() || DerivesFrom(node.type.Class(), type.Class());
  if (!IsInteger(type) || node.form == Form::Null) return false;
  // In the games, a variable that goes to an int gives the number of its own symbol, and not that of its object.
  if (IsVariableAccess(node) && node.symbol->number != 0) {
    node.symbol->inMemory = true;  // The host may look it up by that number.
    BecomeNumberOf(node, *node.symbol);
  }
  return true;
}

// Whether a classic file can use a variable, a member or a function that edition 2 has declared. If not, it reports
// that.
inline bool RequireClassicType(CheckContext& context, const Symbol& symbol, Position position) {
  const auto isNew = [](const Symbol& typed) {
    return typed.type != TypeId::Error && AsClassic(typed.type.Element()) == TypeId::Error;
  };
  const Symbol* culprit = isNew(symbol) ? &symbol : nullptr;
  for (const Symbol& parameter : Children(symbol)) {
    if (!culprit && parameter.IsParameter() && isNew(parameter)) culprit = &parameter;
  }
  if (culprit)
    context.Error(position, Quote(symbol.Name()), " needs the type ", TypeName(culprit->type),
                  ", which a classic file cannot use", kAddEditionLine);
  return !culprit;
}

// What an expression is, for a message: its type, or why it has none.
SCRIPTENGINE_COLD inline std::string Described(const Node& node) {
  if (node.form == Form::Null) return "NULL";
  const bool callsHost = IsCall(node) && node.symbol->number == 0;
  const TypedFunction* typed = callsHost ? TypedCallee(*node.symbol) : nullptr;
  const Type* result = typed && typed->signature->result->kind != TypeKind::Void ? typed->signature->result : nullptr;
  if (result && node.type == TypeId::Reference) return Join("an instance (the host's ", TypeText(*result), ")");
  if (node.type != TypeId::Void) return TypeName(node.type);
  return Join("a call of ", Quote(node.text), result ? " that gives " + NoSuchType(*result) : ", which gives no value");
}

// For when Coerce has failed. `use` words the place, as in "argument 1 of 'F'".
SCRIPTENGINE_COLD inline void ReportMismatch(CheckContext& context, Node& node, DataType type, std::string_view use) {
  const std::string problem = Join(use, ": expected ", TypeName(type), ", but got ", Described(node));
  if (node.type == TypeId::Reference && type == TypeId::Reference) {
    context.leniency.Report(node.position, problem, "using a member of the wrong class will fail");
    node.type = TypeId::Reference;  // It goes on as a reference of any class.
    return;
  }
  const bool dropsFraction = IsNumber(node.type) && !IsInteger(node.type) && IsInteger(type);
  context.Error(node.position, problem,
                dropsFraction
                    ? "; only a host function can make an int of a float, unless the file starts with 'edition 2;'"
                    : "");
}

// A variable stands for its symbol's number, which is never 0. A member or a result has no symbol, so it is compared
// with NULL.
SCRIPTENGINE_COLD inline void UseReferenceAsCondition(CheckContext& context, Node& node) {
  const bool isVariable = IsVariableAccess(node);
  context.leniency.Report(node.position, "a reference is no condition; compare it with NULL",
                          isVariable ? "this is always true" : "this is true unless it is null");
  node.wanted = TypeId::Presence;
  if (!isVariable) return;
  node.form = Form::Number;
  node.first = node.last = nullptr;
  node.type = node.wanted = TypeId::Int;
  node.bits = 1;
}

// Any number is a condition, and is true unless it is 0.
inline void UseAsCondition(CheckContext& context, Node& node) {
  context.advisor.Condition(node);
  if (node.type == TypeId::Reference) {
    UseReferenceAsCondition(context, node);
  } else if (!Coerce(node, IsNumber(node.type) ? Wider(TypeId::Int, node.type) : TypeId::Int)) {
    ReportMismatch(context, node, TypeId::Int, "a condition");
  }
}

}  // namespace scriptengine::detail::daedalus
