// Finds the function that a call means, and fits the arguments to it. The arguments themselves have been checked.
#pragma once

#include <cstdint>

#include "daedalus/check/conversions.h"
#include "daedalus/check/formats.h"
#include "daedalus/check/host_calls.h"
#include "runtime/descriptions.h"

namespace scriptengine::detail::daedalus {

class CallChecker {
 public:
  explicit CallChecker(CheckContext& context) : context_(context), unit_(context.unit) {}

  SCRIPTENGINE_NOINLINE void Check(Node& call) {
    call.effects = kCalls | kCollects | kMayFail;
    const Callable callable = Find(call);
    if (!callable.function) return;
    context_.names.NoteUse({call.text, call.position}, *callable.named);
    if (callable.function->isTask)
      return context_.Error(call.position, Quote(call.text),
                            " is a task, and only a file that starts with 'edition 2;' can call or start one");
    if (callable.function->isEdition2 && !RequireClassicType(context_, *callable.function, call.position)) return;
    call.symbol = call.first->symbol = call.last->symbol = callable.function;
    call.type = call.last->type = AsClassic(callable.function->type);
    Arguments(call);
  }

  struct Callable {
    Symbol* named = nullptr;     // What the name stands for, which may be an alias.
    Symbol* function = nullptr;  // Null after an error, which has been reported.
  };

  // A local or a member may share its name with a function, and then does not hide it from a call.
  Callable Find(const Node& call) {
    Symbol* named = context_.names.FindInBody(call.text);
    Symbol* symbol = unit_.symbols.Aliased(named);
    if (symbol && symbol->kind == Kind::Function) return {named, symbol};
    if (Symbol* outer = context_.names.FindOutside(call.text, call.position)) {
      named = outer;
      symbol = unit_.symbols.Aliased(outer);
    }
    if (!symbol) context_.ReportUnknown(call);
    if (!symbol || !context_.names.Resolve(*symbol, call.position) || symbol->type == TypeId::Error) return {};
    if (symbol->kind == Kind::Function) return {named, symbol};
    context_.Error(call.position, Quote(call.text), " is ", KindName(symbol->kind), ", not a function",
                   symbol->type.Element() == TypeId::Func ? "; only the host can call a func value" : "");
    return {};
  }

 private:
  // A function may have a declaration in the program, a C++ signature, both or neither. The declaration comes first.
  void Arguments(Node& call) {
    const Symbol& function = *call.symbol;
    const TypedFunction* typed = function.external ? AsTypedFunction(HostValueOf(function)) : nullptr;
    const Signature* signature = typed ? typed->signature : nullptr;
    if (!HasRightCount(call, signature)) return;
    if (signature && signature->variadic) CheckFormat(call, *typed, context_.log);
    const Symbol* parameter = function.first;
    std::uint32_t index = 0;
    for (Node& argument : ArgumentsOf(call)) {
      const Type* host = signature && index < signature->count ? signature->parameters[index] : nullptr;
      Argument(call, argument, ++index, parameter, host);
      if (parameter) parameter = parameter->next;
    }
  }

  bool HasRightCount(const Node& call, const Signature* signature) {
    const Symbol& function = *call.symbol;
    const bool isDeclared = function.number != 0;
    if (!isDeclared && !signature) return true;
    const std::uint32_t count = CountChildren(*call.last);
    const std::uint32_t wanted = isDeclared ? function.parameterCount : signature->count;
    const bool takesMore = !isDeclared && signature->variadic;
    if (count == wanted || (takesMore && count > wanted && count <= kMostSlots)) return true;
    context_.Error(call.position, "expected ", Plural(wanted, "argument"), ", but got ", count, " in a call of ",
                   isDeclared ? DeclarationText(function) : SignatureText(call.text, *signature));
    return false;
  }

  // `parameter` is the declared one and `host` the C++ one. Either may be null.
  void Argument(const Node& call, Node& argument, std::uint32_t ordinal, const Symbol* parameter, const Type* host) {
    const auto use = [&] {
      return Join("argument ", ordinal, " of ", Quote(call.text),
                  call.symbol->external ? ParameterNote(unit_.runtime, call.symbol->Name(), ordinal - 1) : "");
    };
    DataType type = argument.type.Id();
    if (parameter) {
      type = parameter->type == TypeId::Enum ? TypeId::Int : parameter->type.Element();
    } else if (host) {
      type = DataTypeOf(*host, Toward::Host);
    }
    if (type == TypeId::Void && host) return context_.Error(argument.position, use(), " is ", NoSuchType(*host));
    // A result that lies on the value stack can go straight to a function that takes its arguments from there.
    const bool staysOnStack = IsCall(argument) && !TypedCallee(*call.symbol);
    if (type == TypeId::Void || (type == TypeId::Dynamic && !staysOnStack)) type = TypeId::Int;
    if (!Coerce(argument, type)) {
      ReportMismatch(context_, argument, type, use());
      if (argument.type != type.Id()) return;
    }
    if (!host && type == TypeId::Reference && TypedCallee(*call.symbol)) {
      return context_.Error(argument.position, use(), ": a reference cannot go in '...'");
    }
    if (!host || !context_.log) return;
    context_.ranges.Check(argument, *host, use);
    if (type == TypeId::Reference) NotePointerUse(unit_, argument, *host->element);
    const Signature* called = CallbackSignatureOf(*host);
    const Symbol* callback = called && argument.form == Form::Number ? argument.symbol : nullptr;
    if (callback && (callback->kind != Kind::Function || !Matches(*callback, *called, Toward::Script))) {
      context_.Error(argument.position, use(), ": ", Quote(callback->Name()), " is not a ", TypeText(*host));
    }
  }

  CheckContext& context_;
  Unit& unit_;
};

}  // namespace scriptengine::detail::daedalus
