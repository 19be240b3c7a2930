// The code of calls of a function by its name, for both editions. A call of the module's own function or of a typed
// host function passes its arguments in registers. Any other goes through the value stack.
#pragma once

#include <cstdint>

#include "daedalus/code/stack_call_code.h"
#include "daedalus/code/typed_call_code.h"

namespace scriptengine::detail::daedalus {

class CallCode {
 public:
  CallCode(Emitter& emitter, ExpressionEmitter& expressions)
      : code_(emitter),
        expressions_(expressions),
        typedCalls_(emitter),
        stackCalls_(emitter, expressions),
        arguments_(emitter.state.GetMemory()) {}

  // A result of type Dynamic is left on the value stack.
  SCRIPTENGINE_NOINLINE Operand Call(const Node& call) {
    const Symbol& function = *call.symbol;
    if (function.external && !TypedCallee(function)) return code_.Typed(call.type, stackCalls_.Call(call));
    const std::size_t first = arguments_.size();
    for (const Node& argument : ArgumentsOf(call)) {
      if (code_.MustStop()) break;
      const Operand value = expressions_.Evaluate(argument);
      arguments_.push_back(value);
    }
    const Operand result = code_.MustStop() ? code_.Zero(call.type) : WithArguments(call, arguments_.data() + first);
    arguments_.resize(first);
    return code_.Typed(call.type, result);
  }

 private:
  SCRIPTENGINE_NOINLINE Operand WithArguments(const Node& call, const Operand* arguments) {
    Symbol& function = *call.symbol;
    code_.At(call.position);
    if (function.external) return typedCalls_.Call(call, arguments);
    return code_.Call(call.Has(kIsSuper) ? code_.unit.CodeOf(function) : code_.unit.TargetOf(function),
                      ScalarFor(function.type), arguments, function.parameterCount);
  }

  Emitter& code_;
  ExpressionEmitter& expressions_;
  TypedCallCode typedCalls_;
  StackCallCode stackCalls_;
  InlineVector<Operand> arguments_;  // Of the calls that are being compiled, the innermost last.
};

}  // namespace scriptengine::detail::daedalus
