// The code of the calls whose routine depends on a value: of methods and of function values. The routine is remembered,
// so that the usual call is a few loads and one comparison. runtime/dispatch.h finds it the first time.
#pragma once

#include <cstdint>

#include "daedalus/code/edition2/object_code.h"

namespace scriptengine::detail::daedalus::edition2 {

class DispatchCode {
 public:
  explicit DispatchCode(CodeContext& context) : context_(context), code_(context.code), objects_(context) {}

  SCRIPTENGINE_NOINLINE Operand Method(const Node& call) {
    Symbol& method = *call.symbol;
    Vector<Operand> operands = Operands(call);
    if (code_.MustStop()) return code_.Zero(call.type);
    if (method.isExtended && !call.Has(kIsSuper)) {
      operands.push_back(RoutineOf(method, *call.first, operands[0]));
      return code_.Typed(method.type, code_.CallIndirectly(ScalarFor(method.type), operands.data(), operands.size()));
    }
    objects_.Require(*call.first, operands[0], method);
    return code_.Typed(method.type,
                       code_.Call(code_.unit.CodeOf(method), ScalarFor(method.type), operands.data(), operands.size()));
  }

  SCRIPTENGINE_NOINLINE Operand Value(const Node& call) {
    Vector<Operand> operands = Operands(call);
    return code_.MustStop() ? code_.Zero(call.type) : Value(call.first->type, operands);
  }

  // The operands are the function value and then the arguments.
  Operand Value(DataType type, Vector<Operand>& operands) {
    const Operand value = operands[0];
    const std::uint64_t generation = code_.unit.generation;
    const Operand result = type.Result() == TypeId::Void ? Operand() : code_.NewVariable(type.Result());
    const auto call = [&](std::size_t first) {
      operands.back() = code_.LoadFrom(value, &FunctionValue::routine);
      const Operand given =
          code_.CallIndirectly(ScalarFor(type.Result()), operands.data() + first, operands.size() - first);
      if (result) code_.Assign(result, code_.Typed(type.Result(), given));
    };
    const LabelId plain = code_.NewLabel();
    const LabelId done = code_.NewLabel();
    const Operand known = code_.LoadFrom(value, &FunctionValue::generation);
    operands.emplace_back();
    code_.Branch(Condition::Equal, known, Constant(generation), plain);
    // A value without a receiver that is linked gets past all this with one comparison.
    code_.Seldom(code_.NewLabel(), [&] {
      code_.SeldomUnless(Condition::Equal, known, Constant(generation + 1), [&] {
        code_.CallHelper<LinkFunctionValue>(Constant(&code_.unit), value, Constant(&type.Info()), Constant(generation));
      });
      // With its object, no method has that many parameters.
      if (operands.size() > kMostSlots + 1) return;
      operands[0] =
          code_.DerivedFrom(code_.Load(kPointerScalar, Emitter::AddressIn(value, &FunctionValue::receiver)), value);
      code_.Branch(Condition::Equal, operands[0], Constant(kPointerScalar, 0), plain);
      call(0);
      code_.Jump(done);
    });
    code_.Bind(plain);
    call(1);
    code_.Bind(done);
    return result;
  }

  // For a FunctionValue node. That of a plain function is made only once.
  SCRIPTENGINE_NOINLINE Operand MakeValue(const Node& node) {
    const Symbol& function = *node.symbol;
    if (!node.first) {
      FunctionValue* value = NewFunctionValue(code_.state, function.number, nullptr);
      code_.unit.literals.push_back(value);
      return Constant(value);
    }
    const Operand receiver = context_.expressions.Evaluate(*node.first);
    code_.At(node.position);
    objects_.Require(*node.first, receiver, function);
    return code_.AsReference(context_.Call<NewFunctionValue>(Constant(function.number), receiver));
  }

 private:
  // The value of the call's first child, and then those of its arguments.
  Vector<Operand> Operands(const Node& call) {
    Vector<Operand> operands(code_.state.GetMemory());
    operands.push_back(context_.expressions.Evaluate(*call.first));
    for (const Node& argument : ArgumentsOf(call)) operands.push_back(context_.expressions.Evaluate(argument));
    code_.At(call.position);
    return operands;
  }

  Operand RoutineOf(Symbol& method, const Node& object, Operand receiver) {
    const std::uintptr_t key = code_.unit.KeyOf(method);
    const std::size_t place = PlaceOfMethod(method);
    const ClassShape& any = ShapeOf(*method.parent);
    const LabelId missed = code_.NewLabel();
    const LabelId found = code_.NewLabel();
    const Operand layout = code_.LoadShape(receiver, false);
    if (!objects_.IsChecked(object)) code_.Branch(Condition::Equal, layout, Constant(kPointerScalar, 0), missed);
    const Operand known = code_.Load(kPointerScalar, ObjectCode::AddressInShape(layout, any, &any.methods[place].key));
    code_.Branch(Condition::Equal, known, Constant(key), found);
    code_.Seldom(missed, [&] {
      code_.CallHelper<LinkMethod>(Constant(&code_.unit), Constant(&method), Constant(key), Constant(place), receiver);
    });
    code_.Bind(found);
    return code_.Load(kPointerScalar, ObjectCode::AddressInShape(layout, any, &any.methods[place].routine));
  }

  CodeContext& context_;
  Emitter& code_;
  ObjectCode objects_;
};

}  // namespace scriptengine::detail::daedalus::edition2
