// The code that builds a string from pieces. All of them are evaluated first, so that no script runs while the text is
// being put together.
#pragma once

#include <cstdint>

#include "daedalus/code/edition2/context.h"
#include "daedalus/runtime/library/text_builder.h"
#include "daedalus/syntax/edition2/escapes.h"

namespace scriptengine::detail::daedalus::edition2 {

class TextCode {
 public:
  explicit TextCode(CodeContext& context) : context_(context), code_(context.code) {}

  Operand Literal(const Node& node) { return Constant(&code_.Literal(Unescaped(node.text, node.Has(kIsPiece)))); }

  Operand Joined(Operand left, Operand right) { return code_.AsReference(context_.Call<Concatenate>(left, right)); }

  // The text of all the children of an Interpolation, a chain of `+` or a Cast.
  SCRIPTENGINE_NOINLINE Operand Build(const Node& node) {
    Vector<Operand> values(code_.state.GetMemory());
    for (const Node& part : Children(node)) values.push_back(context_.expressions.Evaluate(ValueIn(part)));
    code_.At(node.position);
    if (values.empty() || code_.MustStop()) return code_.Zero(TypeId::String);
    if (node.first == node.last && IsPlainString(*node.first)) return values[0];
    if (values.size() == 2 && IsPlainString(*node.first) && IsPlainString(*node.last))
      return Joined(values[0], values[1]);
    const Operand* value = values.data();
    for (const Node& part : Children(node)) Append(part, *value++);
    return code_.AsReference(context_.Call<FinishText>());
  }

 private:
  static const Node& ValueIn(const Node& part) { return part.form == Form::Hole ? *part.first : part; }
  static std::uint32_t FormatOf(const Node& part) {
    return part.form == Form::Hole ? static_cast<std::uint32_t>(part.bits) : 0;
  }
  static bool IsPlainString(const Node& part) { return ValueIn(part).wanted == TypeId::String && FormatOf(part) == 0; }

  void Append(const Node& part, Operand value) {
    if (IsPlainString(part)) {
      context_.Call<AppendString>(value);
      return;
    }
    const DataType type = ValueIn(part).wanted;
    const Callee* append = WithRegisterType(type, [](auto zero) { return &Helper<AppendFormatted<decltype(zero)>>(); });
    code_.CallHost(*append, {Constant(&code_.state), Constant(&type.Info()), value, Constant(FormatOf(part))});
  }

  CodeContext& context_;
  Emitter& code_;
};

}  // namespace scriptengine::detail::daedalus::edition2
