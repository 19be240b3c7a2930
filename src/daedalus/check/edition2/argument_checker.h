// Fits the arguments of a call to what is called: a function of the program or of the host, or a function value.
#pragma once

#include <cstdint>
#include <string>

#include "daedalus/check/edition2/literal_checker.h"
#include "daedalus/check/edition2/overload_chooser.h"
#include "daedalus/check/formats.h"
#include "daedalus/check/host_calls.h"
#include "runtime/descriptions.h"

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
    if (function.external) hostName_ = function.Name();
    const TypedFunction* typed = function.external ? TypedCallee(function) : nullptr;
    if (function.number != 0) {
      Declared(function, typed);
    } else if (typed) {
      Typed(*typed->signature, 0);
      if (typed->signature->variadic && fits_) CheckFormat(call_, *typed, context_.shared.log);
    } else {
      OnStack(function);
    }
  }

  // Chooses among the host's functions, and gives the one that it has fitted the arguments to. Null has been reported.
  // `object` is that of a method, or null. It has been checked, and becomes the first argument.
  SCRIPTENGINE_NOINLINE Symbol* ForOverloads(const Vector<Symbol*>& candidates, Node* object) {
    // A lone function tells its arguments what they are to be, and says more exactly what is wrong with them.
    Symbol* function = candidates.size() == 1 ? candidates[0] : Choose(candidates, object);
    if (!function) return nullptr;
    const TypedFunction& typed = *TypedCallee(*function);
    hostName_ = function->Name();
    Typed(*typed.signature, object ? 1 : 0);
    if (object) {
      FitToHost(context_, *object, *typed.signature->parameters[0], "the object of '", call_.text, "'");
      NoteChange(context_, *object, *typed.signature->parameters[0], call_.text);
      object->next = std::exchange(arguments_.first, object);
      if (!arguments_.last) arguments_.last = object;
    }
    if (typed.signature->variadic && fits_) CheckFormat(call_, typed, context_.shared.log);
    return function;
  }

 private:
  Symbol* Choose(const Vector<Symbol*>& candidates, const Node* object) {
    OverloadChooser chooser(context_, arguments_.position);
    chooser.candidates = candidates;
    if (object) chooser.arguments.push_back(object);
    for (Node& argument : Children(arguments_)) {
      context_.Check(argument);
      chooser.arguments.push_back(&argument);
    }
    areChecked_ = true;
    return chooser.Choose(call_.text, call_.position);
  }

  void Check(Node& argument, DataType expected) {
    if (!areChecked_) context_.Check(argument, expected);
  }

  SCRIPTENGINE_COLD void RefuseCount(std::uint32_t least, std::uint32_t most, const std::string& called) {
    fits_ = false;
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
      const bool fits = Require(context_, *argument, parameter.type.Element(), "argument ", ordinal_, " of '",
                                call_.text, "'", Note());
      if (fits && usesStack) RequireStackType(parameter.type, argument->position);
      if (fits && typed && ordinal_ <= typed->signature->count)
        RequireCrossing(context_, *argument, *typed->signature->parameters[ordinal_ - 1], "argument ", ordinal_,
                        " of '", call_.text, "'", Note());
      if (fits && typed && ordinal_ > typed->signature->count) RequireVariadicType(*argument);
      argument = argument->next;
    }
    if (typed && typed->signature->variadic) CheckFormat(call_, *typed, context_.shared.log);
  }

  // The arguments are for the parameters from `first` on.
  void Typed(const Signature& signature, std::uint32_t first) {
    const std::uint32_t wanted = signature.count - first;
    if (count_ < wanted || count_ > (signature.variadic ? kMostSlots - first : wanted)) {
      return RefuseCount(wanted, wanted, SignatureText(call_.text, signature));
    }
    for (Node& argument : Children(arguments_)) {
      if (++ordinal_ <= wanted) {
        const Type& host = *signature.parameters[first + ordinal_ - 1];
        Check(argument, ExpectedFor(context_, host));
        FitToHost(context_, argument, host, "argument ", ordinal_, " of '", call_.text, "'", Note());
        NoteChange(context_, argument, host, call_.text);
        continue;
      }
      Check(argument, TypeId::Double);
      if (argument.Has(kIsLoose)) Coerce(context_, argument, TypeId::Double);
      if (argument.type == TypeId::Dynamic) Coerce(context_, argument, TypeId::Int);
      RequireVariadicType(argument);
    }
  }

  void RequireVariadicType(const Node& argument) const {
    if (IsPrintable(argument.wanted) || argument.type == TypeId::Error) return;
    context_.Error(argument.position, Use(), ": ", WhatIs(argument), " cannot go in '...'");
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
    if (FitsOnStack(type)) return;
    context_.Error(position, Quote(call_.text), " is called through the value stack, which cannot hold a ",
                   TypeName(type));
  }

  SCRIPTENGINE_COLD std::string Use() const { return Join("argument ", ordinal_, " of ", Quote(call_.text), Note()); }

  // The name that the host has given to the current parameter.
  std::string Note() const {
    const Runtime& runtime = context_.unit.runtime;
    return runtime.descriptions && !hostName_.empty() ? ParameterNote(runtime, hostName_, ordinal_ - 1) : "";
  }

  Context& context_;
  Node& call_;
  Node& arguments_;
  std::string_view hostName_;  // Empty unless it calls the host.
  std::uint32_t count_;
  std::uint32_t ordinal_ = 0;  // Of the argument that is being checked.
  bool areChecked_ = false;
  bool fits_ = true;  // Their number is right.
};

}  // namespace scriptengine::detail::daedalus::edition2
