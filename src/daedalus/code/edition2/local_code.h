// The code that gives a local of edition 2 its place and its first value.
#pragma once

#include <cstdint>

#include "daedalus/code/edition2/container_code.h"
#include "daedalus/runtime/tasks/operations.h"

namespace scriptengine::detail::daedalus::edition2 {

class LocalCode {
 public:
  explicit LocalCode(CodeContext& context) : context_(context), code_(context.code) {}

  SCRIPTENGINE_NOINLINE void Declare(const Node& declare) {
    Symbol& local = *declare.symbol;
    if (local.kind == Kind::Constant) return;
    const Node* value = ValueIn(declare);
    code_.At(declare.position);
    if (local.type.IsArray()) return Array(local, value);
    const auto first = [&] {
      return value ? context_.expressions.Evaluate(*value) : ContainerCode(context_).Empty(local.type);
    };
    if (code_.IsInFrame(local)) {
      const Operand given = first();
      context_.storage.Write(context_.storage.Variable(local, Constant(0)), given);
    } else if (local.type != TypeId::Value) {
      code_.registers[local.index] = code_.NewVariable(local.type, first());
    } else if (declare.effects & kWaits) {
      code_.registers[local.index] = code_.structs.NewCopy(local.type, {first()});  // No address outlasts a wait.
    } else {
      const Operand place = code_.registers[local.index] = code_.structs.New(local.type);
      const std::uint64_t mark = code_.structs.Mark();
      code_.structs.Copy(local.type, {place}, {first()});
      code_.structs.Release(mark);
    }
  }

  // Declares the hidden locals of a Let, and gives the node that uses them.
  const Node& Bind(const Node& let) {
    for (const Node* declare = let.first; declare != let.last && !code_.MustStop(); declare = declare->next)
      Declare(*declare);
    return *let.last;
  }

 private:
  void Array(Symbol& local, const Node* values) {
    if (code_.IsInFrame(local)) {
      context_.Call<ClearFrameArray>(code_.frame, Constant(code_.frameOffsets[local.index]),
                                     Constant(&local.type.Info()));
    } else {
      code_.registers[local.index] = ContainerCode(context_).Empty(local.type);
    }
    std::int32_t index = 0;
    for (const Node* element = values ? values->first : nullptr; element && !code_.MustStop();
         element = element->next) {
      const Operand item = context_.expressions.Evaluate(*element);
      context_.storage.Write(context_.storage.Variable(local, Constant(index++)), item);
    }
  }

  CodeContext& context_;
  Emitter& code_;
};

}  // namespace scriptengine::detail::daedalus::edition2
