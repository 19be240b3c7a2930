// Fits a checked expression to a C++ type: that of a parameter, a field or a variable of the host's.
#pragma once

#include "daedalus/check/edition2/assignability.h"
#include "daedalus/check/edition2/constants.h"
#include "daedalus/check/host_calls.h"
#include "support/optional.h"

namespace scriptengine::detail::daedalus::edition2 {

inline bool CanBeCalledAs(DataType function, const Signature& signature) {
  std::uint32_t count = 0;
  bool fits = signature.result->kind == TypeKind::Void || Crosses(function.Result(), *signature.result, Toward::Host);
  function.ForEachParameter([&](DataType parameter) {
    fits = fits && count < signature.count && Crosses(parameter, *signature.parameters[count], Toward::Script);
    ++count;
  });
  return fits && count == signature.count;
}

// The boundary takes a little more than a script's own parameter of the type `natural` would.
inline bool CrossesAsItIs(const Node& argument, const Type& host, DataType natural) {
  const DataType type = argument.type;
  if (type == TypeId::Enum)
    return IsWhole(natural) && natural != TypeId::Bool && host.kind == TypeKind::Number &&
           Crosses(type, host, Toward::Host);
  if (type == TypeId::Double) return host.kind == TypeKind::Number && IsFloat(host.scalar);
  const bool isValue = type == TypeId::Function && !HasSymbolNumber(argument);
  return (isValue || IsContainer(type) || (type.IsHostClass() && !natural.IsHostClass())) &&
         Crosses(type, host, Toward::Host);
}

inline bool ChangesContainer(const Type& host) {
  return host.kind == TypeKind::Reference && !host.toConst && host.element->container;
}

// What the expression for such a parameter is checked against.
inline DataType ExpectedFor(Context& context, const Type& host) {
  const DataType natural = context.hosts.Of(host, Toward::Host);
  return natural == TypeId::Void || ChangesContainer(host) ? TypeId::Error : natural;
}

// What can be known before it runs about an argument that has the right type. Here and below, the pieces word the
// place.
template <class... Pieces>
void RequireCrossing(Context& context, const Node& argument, const Type& host, const Pieces&... use) {
  if (!context.shared.log) return;
  RequireRange(context, argument, host, use...);
  if (argument.wanted == TypeId::Reference && host.IsAddress()) NotePointerUse(context.unit, argument, *host.element);
  const Signature* called = CallbackSignatureOf(host);
  if (!called || argument.form == Form::Null) return;
  const Symbol* named = argument.form == Form::Number ? argument.symbol : nullptr;
  const bool fits = named ? named->kind == Kind::Function && Matches(*named, *called, Toward::Script)
                          : argument.type != TypeId::Function || CanBeCalledAs(argument.type, *called);
  if (!fits)
    context.Error(argument.position, use..., ": ", named ? Quote(named->Name()) : TypeName(argument.type), " is not a ",
                  TypeText(host));
}

// For an expression that has been checked.
template <class... Pieces>
void FitToHost(Context& context, Node& argument, const Type& host, const Pieces&... use) {
  const DataType natural = context.hosts.Of(host, Toward::Host);
  if (ChangesContainer(host) && (argument.type != TypeId::Reference || host.element->container->IsSmartPointer())) {
    context.Error(argument.position, use..., " is ", TypeText(host), ", but ",
                  host.element->container->IsSmartPointer() ? "a smart pointer" : "a list or a map",
                  " crosses by copy, so changes to it would be lost; let the function take it "
                  "by value or by const reference, and return the new one");
  } else if (natural == TypeId::Void) {
    context.Error(argument.position, use..., " is ", NoSuchType(host, Edition::Second));
  } else if (CrossesAsItIs(argument, host, natural) ||
             Fit(context, argument, argument.form == Form::Null && natural == TypeId::Func ? TypeId::Function : natural,
                 use...)) {
    RequireCrossing(context, argument, host, use...);
  }
}

// A variable whose value goes to a reference that is not const gets it back afterwards. A temporary need not.
inline void NoteChange(Context& context, Node& argument, const Type& host, std::string_view function) {
  if (argument.type != TypeId::Value || !host.IsAddress() || host.toConst || !IsAccess(argument)) return;
  if (Assignability(context, argument, function).Require()) argument.marks |= kIsChanged;
}

// Empty if FitToHost would refuse the argument. This changes nothing.
inline Optional<Cost> CostOfArgument(Context& context, const Node& argument, const Type& host) {
  const DataType natural = context.hosts.Of(host, Toward::Host);
  const DataType type = argument.type;
  if (natural == TypeId::Void || ChangesContainer(host)) return {};
  const auto costIf = [](bool fits, Cost cost) { return fits ? Optional(cost) : std::nullopt; };
  if (argument.form == Form::Null)
    return costIf((MayBeNull(natural) || natural == TypeId::Func) &&
                      (host.kind != TypeKind::Reference || host.element->container),
                  {});
  if (type == TypeId::Dynamic) return costIf(CanBeMadeAs(argument, natural), kLastResort);
  if (type == TypeId::Function)
    return costIf(natural == TypeId::Func && CanBeCalledAs(type, *CallbackSignatureOf(host)), {});
  if (natural == TypeId::Func && type != TypeId::Func) return {};
  if (Widens(type, natural)) return CostOfCrossing(type, host);
  if (!CrossesAsItIs(argument, host, natural)) return {};
  return IsContainer(type) ? Cost{1, 1} : CostOfCrossing(type, host);
}

}  // namespace scriptengine::detail::daedalus::edition2
