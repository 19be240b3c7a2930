// Fits the arguments of a call to what is called: a function of the program or of the host, or a function value.
#pragma once

#include <cstdint>
#include <string>

#include "daedalus/check/edition2/constants.h"
#include "daedalus/check/edition2/literal_checker.h"
#include "daedalus/check/formats.h"
#include "daedalus/check/host_calls.h"

namespace scriptengine::detail::daedalus::edition2 {

class ArgumentChecker {
 public:
  ArgumentChecker(Context& context, Node& call)
      : context_(context), call_(call), arguments_(*call.last), count_(CountChildren(*call.last)) {}

  // After an error about the call itself, this still finds those in its arguments.
  void Unused() {
    for (Node& argument : Children(arguments_)) context_.Check(argument, TypeId::Error);
  }

  void ForValue(DataType type) {
    std::uint32_t wanted = 0;
    type.ForEachParameter([&](DataType) { ++wanted; });
    if (count_ != wanted) return RefuseCount(wanted, wanted, TypeName(type));
    Node* argument = arguments_.first;
    type.ForEachParameter([&](DataType parameter) {
      Require(context_, *argument, parameter, "argument ", ++ordinal_, " of '", call_.text, "'");
      argument = argument->next;
    });
  }

  // It may have a declaration in the program, a C++ signature, both or neither. The declaration comes first.
  void ForFunction(const Symbol& function) {
    const TypedFunction* typed = function.external ? TypedCallee(function) : nullptr;
    if (function.number != 0) {
      Declared(function, typed);
    } else if (typed) {
      Typed(*typed);
    } else {
      OnStack(function);
    }
  }

 private:
  SCRIPTENGINE_COLD void RefuseCount(std::uint32_t least, std::uint32_t most, const std::string& called) {
    context_.Error(call_.position, "expected ", least < most ? Join(least, " to ") : "", Plural(most, "argument"),
                   ", but got ", count_, " in a call of ", called);
    Unused();
  }

  void Declared(const Symbol& function, const TypedFunction* typed) {
    std::uint32_t least = 0;
    std::uint32_t most = 0;
    for (const Symbol& parameter : WrittenParameters(function)) {
      most += parameter.IsParameter();
      least += parameter.IsParameter() && !parameter.hasValue;
    }
    if (count_ < least || count_ > most) return RefuseCount(least, most, DeclarationText(function));
    const bool usesStack = function.external && function.object && !typed;
    if (usesStack) RequireStackType(function.type, call_.position);
    Node* argument = arguments_.first;
    for (const Symbol& parameter : WrittenParameters(function)) {
      if (++ordinal_ > most) break;
      if (!argument) {
        Node& value = context_.NewNode(Form::Number, call_);
        BecomeConstant(value, parameter.type, parameter.bits);
        arguments_.Append(value);
        continue;
      }
      const bool fits =
          Require(context_, *argument, parameter.type.Element(), "argument ", ordinal_, " of '", call_.text, "'");
      if (fits && usesStack) RequireStackType(parameter.type, argument->position);
      if (fits && typed && ordinal_ <= typed->signature->count)
        RequireCrossing(*argument, *typed->signature->parameters[ordinal_ - 1]);
      if (fits && typed && ordinal_ > typed->signature->count) RequireVariadicType(*argument);
      argument = argument->next;
    }
    if (typed && typed->signature->variadic) CheckFormat(call_, *typed, context_.shared.log);
  }

  void Typed(const TypedFunction& typed) {
    const Signature& signature = *typed.signature;
    if (count_ < signature.count || count_ > (signature.variadic ? kMostSlots : signature.count)) {
      return RefuseCount(signature.count, signature.count, SignatureText(call_.text, signature));
    }
    for (Node& argument : Children(arguments_)) {
      if (++ordinal_ <= signature.count) {
        ForHostType(argument, *signature.parameters[ordinal_ - 1]);
        continue;
      }
      context_.Check(argument, TypeId::Double);
      if (argument.Has(kIsLoose)) Coerce(context_, argument, TypeId::Double);
      if (argument.type == TypeId::Dynamic) Coerce(context_, argument, TypeId::Int);
      RequireVariadicType(argument);
    }
    if (signature.variadic) CheckFormat(call_, typed, context_.shared.log);
  }

  void RequireVariadicType(const Node& argument) const {
    if (IsPrintable(argument.wanted) || argument.type == TypeId::Error) return;
    context_.Error(argument.position, Use(), ": ", WhatIs(argument), " cannot go in '...'");
  }

  void ForHostType(Node& argument, const Type& host) {
    const DataType natural = Edition2TypeOf(context_.symbols.types, host, Toward::Host);
    const bool changesContainer = host.kind == TypeKind::Reference && !host.toConst && host.element->container;
    context_.Check(argument, natural == TypeId::Void || changesContainer ? TypeId::Error : natural);
    if (changesContainer && argument.type != TypeId::Reference) {
      context_.Error(argument.position, Use(), " is ", TypeText(host),
                     ", but a list or a map crosses by copy, so changes to it would be lost; let the function take it "
                     "by value or by const reference, and return the new one");
    } else if (natural == TypeId::Void) {
      context_.Error(argument.position, Use(), " is ", NoSuchType(host));
    } else if (CrossesAsItIs(argument, host) ||
               Fit(context_, argument,
                   argument.form == Form::Null && natural == TypeId::Func ? TypeId::Function : natural, "argument ",
                   ordinal_, " of '", call_.text, "'")) {
      RequireCrossing(argument, host);
    }
  }

  // The boundary takes a little more than a script's own parameter would.
  static bool CrossesAsItIs(const Node& argument, const Type& host) {
    const DataType type = argument.type;
    if (type == TypeId::Enum)
      return host.kind == TypeKind::Number && !IsFloat(host.scalar) && host.scalar != Scalar::Bool;
    if (type == TypeId::Double) return host.kind == TypeKind::Number && IsFloat(host.scalar);
    const bool isValue = type == TypeId::Function && !HasSymbolNumber(argument);
    return (isValue || IsContainer(type)) && Crosses(type, host, Toward::Host);
  }

  // What can be known before it runs about an argument that has the right type.
  void RequireCrossing(const Node& argument, const Type& host) const {
    if (!context_.shared.log) return;
    RequireRange(context_, argument, host, "argument ", ordinal_, " of '", call_.text, "'");
    if (argument.wanted == TypeId::Reference) NotePointerUse(context_.unit, argument, *host.element);
    const Signature* called = CallbackSignatureOf(host);
    if (!called || argument.form == Form::Null) return;
    const Symbol* named = argument.form == Form::Number ? argument.symbol : nullptr;
    const bool fits = named ? named->kind == Kind::Function && Matches(*named, *called, Toward::Script)
                            : argument.type != TypeId::Function || CanBeCalledAs(argument.type, *called);
    if (!fits)
      context_.Error(argument.position, Use(), ": ", named ? Quote(named->Name()) : TypeName(argument.type),
                     " is not a ", TypeText(host));
  }

  static bool CanBeCalledAs(DataType function, const Signature& signature) {
    std::uint32_t count = 0;
    bool fits = signature.result->kind == TypeKind::Void || Crosses(function.Result(), *signature.result, Toward::Host);
    function.ForEachParameter([&](DataType parameter) {
      fits = fits && count < signature.count && Crosses(parameter, *signature.parameters[count], Toward::Script);
      ++count;
    });
    return fits && count == signature.count;
  }

  // The standard Print writes what a string with holes would. A result that lies on the value stack stays there.
  void OnStack(const Symbol& function) {
    const bool prints = RoleOf(HostValueOf(function)) == Role::Builtin && function.Name() == "Print";
    for (Node& argument : Children(arguments_)) {
      ++ordinal_;
      context_.Check(argument);
      if (argument.form == Form::FunctionValue && !prints)
        Coerce(context_, argument, argument.first ? argument.type : TypeId::Func);
      const DataType type = Settle(context_, argument);
      if (type == TypeId::Dynamic || type == TypeId::String || type == TypeId::Reference) continue;
      if (!prints) {
        RequireStackType(type, argument.position);
        if (type == TypeId::Void || type.IsArray())
          context_.Error(argument.position, Use(), ": ", WhatIs(argument), " cannot be passed");
      } else if (LiteralChecker(context_).RequirePrintable(argument)) {
        context_.PushDown(argument, Form::Cast);
        argument.type = argument.wanted = TypeId::String;
      }
    }
  }

  void RequireStackType(DataType type, Position position) const {
    if (!IsContainer(type) && type != TypeId::Function) return;
    context_.Error(position, Quote(call_.text), " is called through the value stack, which cannot hold a ",
                   TypeName(type));
  }

  SCRIPTENGINE_COLD std::string Use() const { return Join("argument ", ordinal_, " of ", Quote(call_.text)); }

  Context& context_;
  Node& call_;
  Node& arguments_;
  std::uint32_t count_;
  std::uint32_t ordinal_ = 0;  // Of the argument that is being checked.
};

}  // namespace scriptengine::detail::daedalus::edition2
