// Fits a checked expression of edition 2 to its use. It notes the conversion in Node::wanted, or says why there is
// none.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "daedalus/check/conversions.h"
#include "daedalus/check/edition2/context.h"

namespace scriptengine::detail::daedalus::edition2 {

// Unlike IsInteger and IsNumber, these leave out enums, on which there is no arithmetic.
constexpr bool IsWhole(DataType type) { return IsInteger(type) && type != TypeId::Enum; }
constexpr bool IsArithmetic(DataType type) { return IsNumber(type) && type != TypeId::Enum; }
constexpr bool IsReal(DataType type) { return IsNumber(type) && !IsInteger(type); }
constexpr bool IsPrintable(DataType type) { return IsNumber(type) || type == TypeId::String; }
constexpr bool IsKey(DataType type) { return IsInteger(type) || type == TypeId::String || type == TypeId::Reference; }

constexpr bool MayBeNull(DataType type) {
  return type == TypeId::Reference || type == TypeId::Function || type == TypeId::Task || type == TypeId::Pointer;
}

// The type in which an operator works on two numbers. A bool counts as an int.
constexpr DataType CommonNumber(DataType left, DataType right) { return Wider(Wider(TypeId::Int, left), right); }

// Whether a value goes from one type to the other without being asked to. A reference of any class may go to one of
// some class, since each use of a member checks the object's class.
inline bool Widens(DataType from, DataType to) {
  if (from.Is(to)) return from != TypeId::Void && !from.IsArray();
  if (from.IsHostClass() || to.IsHostClass()) {
    return from.IsHostClass() && to.IsHostClass() && StepsToBase(from, to.Host()) >= 0 &&
           (to.Info().isConst || !from.Info().isConst);
  }
  if (from == TypeId::Reference && to == TypeId::Reference)
    return !to.Class() || !from.Class() || DerivesFrom(from.Class(), to.Class());
  return IsArithmetic(from) && IsArithmetic(to) && to != TypeId::Bool && Converts(from, to);
}

inline bool IsLiteralNumber(const Node& node) {
  return node.form == Form::Number && !node.symbol && IsArithmetic(node.type);
}

// Whether it is the name of a declared instance or function.
inline bool HasSymbolNumber(const Node& node) {
  return (node.form == Form::Name && node.symbol && node.symbol->kind == Kind::Instance) ||
         (node.form == Form::FunctionValue && !node.first);
}

inline bool Coerce(Context& context, Node& node, DataType type);

// An expression of float literals becomes a float or a double only now.
inline void SettleLoose(Context& context, Node& node, DataType type) {
  node.marks &= static_cast<std::uint16_t>(~kIsLoose);
  node.type = type;
  if (node.form == Form::Choice) {
    Coerce(context, *node.first->next, type);
    Coerce(context, *node.last, type);
    return;
  }
  if (!NumberFits(ScalarFor(type), Scalar::F64, node.bits))
    context.Error(node.position, "this number is too large for a float; write 'double(x)'");
  node.bits = Convert(ScalarFor(type), Scalar::F64, node.bits);
}

// The host's container can be copied into any list or map that holds its items.
inline bool GivesContainerFor(const Node& node, DataType type) {
  const TypedFunction* typed =
      IsCall(node) && node.symbol && node.symbol->number == 0 ? TypedCallee(*node.symbol) : nullptr;
  return typed && Crosses(type, *typed->signature->result, Toward::Script);
}

// Whether its value can come about in that type in the first place. A bit pattern keeps its unsigned value so.
inline bool CanBeMadeAs(const Node& node, DataType type) {
  if (node.type == TypeId::Dynamic) return IsPrintable(type) || type == TypeId::Reference;
  if (node.form == Form::Null) return MayBeNull(type) && !type.Class();
  return IsContainer(type) ? GivesContainerFor(node, type) : node.Has(kIsBitPattern) && type == TypeId::Long;
}

// False if the expression does not convert to the type. The caller reports that.
inline bool Coerce(Context& context, Node& node, DataType type) {
  if (node.type == TypeId::Error || type == TypeId::Error) return true;
  if (node.Has(kIsLoose)) {
    SettleLoose(context, node, type == TypeId::Double ? TypeId::Double : TypeId::Float);
  } else if (CanBeMadeAs(node, type)) {
    node.type = type;
  } else if ((type == TypeId::Int || type == TypeId::Func) && HasSymbolNumber(node)) {
    BecomeNumberOf(node, *node.symbol);
  }
  node.wanted = type;
  return Widens(node.type, type);
}

// For an expression whose use has no type in mind. It gives the type.
inline DataType Settle(Context& context, Node& node) {
  if (node.Has(kIsLoose)) Coerce(context, node, TypeId::Float);
  if (node.type == TypeId::Dynamic && IsCall(node) && node.symbol && ReturnsPause(*node.symbol))
    Coerce(context, node, TypeId::Int);
  return node.type;
}

// What an expression is, for a message.
SCRIPTENGINE_COLD inline std::string WhatIs(const Node& node) {
  if (node.type == TypeId::Dynamic)
    return Join("a call of ", Quote(node.text), ", whose type is known only when it runs");
  if (const TypedFunction* typed =
          node.type == TypeId::Void && IsCall(node) && node.symbol ? TypedCallee(*node.symbol) : nullptr) {
    const Type& result = *typed->signature->result;
    if (node.symbol->number == 0 && result.kind != TypeKind::Void)
      return Join("a call of ", Quote(node.text), ", which gives ", NoSuchType(result, Edition::Second));
  }
  if (node.type == TypeId::Void && !(IsCall(node) && node.symbol))
    return Join("a call of ", Quote(node.text), ", which gives no value");
  return (IsCall(node) && !node.symbol) || node.type.Host() ? TypeName(node.type) : Described(node);
}

// How to write a conversion that is not made unasked.
SCRIPTENGINE_COLD inline std::string ConversionAdvice(const Node& node, DataType type) {
  const DataType given = node.type;
  if (node.form == Form::Number && node.symbol && node.symbol->isTask) return "; a task can only be called or started";
  if (type == TypeId::Task && IsCall(node) && node.symbol && node.symbol->isTask)
    return Join("; write 'start ", node.text, "()'");
  if (given == TypeId::Function && Widens(given.Result(), type)) return Join("; to call it, write '", node.text, "()'");
  if (given == TypeId::String && IsArithmetic(type))
    return IsReal(type) ? "; write 'text.ToFloat(0.0)'" : "; write 'text.ToInt(0)'";
  if (node.form == Form::Null && IsContainer(type)) return "; a list or a map is never null, and an empty one is '[]'";
  if (given.IsArray()) return "; an array is used through its elements, and only a list can be assigned or passed";
  if (given.Info().isConst && type.IsHostClass() && !type.Info().isConst) return "; the host has given it as const";
  const bool isDowncast = given.IsHostClass() && type.IsHostClass() && StepsToBase(type, given.Host()) > 0;
  if (isDowncast) return Join("; write 'x as ", type.Host()->name, "'");
  if (given.Class() && type.Class() && DerivesFrom(type.Class(), given.Class()))
    return Join("; write 'x as ", TypeName(type), "'");
  const bool converts =
      IsNumber(given) && IsPrintable(type) && type != TypeId::Func && (type != TypeId::Enum || IsInteger(given));
  return converts ? Join("; to convert it, write '", TypeName(type), "(x)'") : "";
}

// `use` words the place, as in "argument 1 of 'F'".
SCRIPTENGINE_COLD inline void ReportMismatch(Context& context, const Node& node, DataType type, std::string_view use) {
  context.Error(node.position, use, ": expected ", TypeName(type), ", but got ", WhatIs(node),
                ConversionAdvice(node, type));
}

// For an expression that has been checked. The pieces word the place for a message. False has been reported.
template <class... Pieces>
bool Fit(Context& context, Node& node, DataType type, const Pieces&... use) {
  if (Coerce(context, node, type)) return node.type != TypeId::Error && type != TypeId::Error;
  ReportMismatch(context, node, type, Join(use...));
  return false;
}

// The same for one that has not.
template <class... Pieces>
bool Require(Context& context, Node& node, DataType type, const Pieces&... use) {
  context.Check(node, type);
  return Fit(context, node, type, use...);
}

inline void UseAsCondition(Context& context, Node& node) {
  if (node.type == TypeId::Dynamic) Coerce(context, node, TypeId::Bool);
  const DataType type = Settle(context, node);
  if (node.form == Form::FunctionValue) {
    context.Error(node.position, Quote(node.symbol->Name()), " is a function, and so no condition; to call it, write '",
                  node.symbol->OwnName(), "()'");
  } else if (!IsWhole(type) && !MayBeNull(type) && type != TypeId::Error) {
    const bool hasLength = IsContainer(type) || type == TypeId::String;
    context.Error(node.position, "a condition is a bool, an integer, a reference or a function value, but this is ",
                  WhatIs(node),
                  hasLength        ? "; write 'x.Length > 0'"
                  : IsNumber(type) ? "; compare it with '==' or '!='"
                                   : "");
  }
}

inline void RequireCondition(Context& context, Node& node) {
  context.Check(node);
  UseAsCondition(context, node);
}

// The type that both a value of `type` and the node go to, or Void if there is none. `isNull` says that the first is
// NULL.
inline DataType Unified(Context& context, DataType type, bool isNull, const Node& node) {
  const DataType other = node.type;
  if (type == TypeId::Error || other == TypeId::Error) return TypeId::Error;
  if (node.form == Form::Null && MayBeNull(type)) return type;
  if (isNull && MayBeNull(other)) return other;
  if (type == TypeId::Dynamic || other == TypeId::Dynamic)
    return type == other.Id() ? TypeId::Void : type == TypeId::Dynamic ? other : type;
  if (type.Is(other)) return type.IsArray() ? TypeId::Void : type;
  if (IsArithmetic(type) && IsArithmetic(other)) return CommonNumber(type, other);
  if (type != TypeId::Reference || other != TypeId::Reference) return TypeId::Void;
  if (type.IsHostClass() != other.IsHostClass()) return TypeId::Void;
  if (type.IsHostClass()) {
    for (const NamedType* base : type.Info().imported->ancestors) {
      if (StepsToBase(other, base) >= 0)
        return context.hosts.Reference(*base, type.Info().isConst || other.Info().isConst);
    }
    return TypeId::Void;
  }
  if (!type.Class() || !other.Class()) return TypeId::Reference;
  const Symbol* base = type.Class();
  while (base && !DerivesFrom(other.Class(), base)) base = base->parent;
  return base ? context.symbols.TypeNamedBy(*base) : TypeId::Void;
}

}  // namespace scriptengine::detail::daedalus::edition2
