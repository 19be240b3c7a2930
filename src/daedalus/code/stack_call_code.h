// The code of a call through the value stack: of a host function without a C++ signature, or of an extern that the host
// has not registered.
#pragma once

#include <cstdint>

#include "daedalus/code/result_check_code.h"

namespace scriptengine::detail::daedalus {

class StackCallCode {
 public:
  StackCallCode(Emitter& emitter, ExpressionEmitter& expressions) : code_(emitter), expressions_(expressions) {}

  SCRIPTENGINE_NOINLINE Operand Call(const Node& call) { return CallAndConvert(call, Push(call)); }

  // Pushes the function and its arguments, and gives how many those are.
  std::uint32_t Push(const Node& call) {
    std::uint32_t count = PushCallee(call);
    for (const Node& argument : ArgumentsOf(call)) {
      if (code_.MustStop()) break;
      PushArgument(argument.wanted, expressions_.Evaluate(argument));
      ++count;
    }
    return count;
  }

 private:
  // Gives how many arguments it has pushed too. The handler for missing externals gets the name as its first.
  SCRIPTENGINE_NOINLINE std::uint32_t PushCallee(const Node& call) {
    code_.At(call.position);
    if (call.symbol->object) {
      code_.values.Push(HostValueOf(*call.symbol));
      return 0;
    }
    code_.CallHelper<PushFallback>(Constant(&code_.state), Constant(call.symbol));
    return 1;
  }

  // A Dynamic value is on the stack already.
  SCRIPTENGINE_NOINLINE void PushArgument(DataType type, Operand value) {
    // Only the stand-in for an extern is passed what has no place there.
    if (!FitsOnStack(type)) {
      code_.values.Push(Value());
    } else if (IsCollected(type)) {
      code_.values.Call<PushObject, Failing::Possible, Collecting::SparesArguments>(value, Constant(&type.Info()));
    } else if (type != TypeId::Dynamic) {
      code_.values.Push(*NumberType(HostScalarFor(type)), value);
    }
  }

  Operand CallAndConvert(const Node& call, std::uint32_t count) {
    code_.At(call.position);
    const Operand gaveResult = code_.values.Call<CallPushed>(Constant(count));
    if (call.type == TypeId::Void && code_.unit.CheckOf(*call.symbol)) {
      const LabelId done = code_.NewLabel();
      code_.Branch(Condition::Equal, code_.Convert(Scalar::I32, gaveResult), Constant(0), done);
      CheckResultOnStack(code_, *call.symbol);
      code_.Bind(done);
    }
    if (call.type == TypeId::Dynamic) return {};
    const Operand state = Constant(&code_.state);
    if (IsNumber(call.type) || call.type == TypeId::String || call.type == TypeId::Reference) {
      const Callee* pop = WithRegisterType(call.type, [](auto zero) { return &Helper<PopAs<decltype(zero)>>(); });
      return code_.CallHost(*pop, {state, Constant(call.symbol), Constant(&call.type.Info())});
    }
    code_.values.Drop(1);
    // Only the stand-in for an extern has any other result, and it is empty.
    if (IsContainer(call.type)) return code_.CallHelper<NewContainer>(state, Constant(&call.type.Info()));
    return FitsOnStack(call.type) ? Operand() : code_.Zero(call.type);
  }

  Emitter& code_;
  ExpressionEmitter& expressions_;
};

}  // namespace scriptengine::detail::daedalus
