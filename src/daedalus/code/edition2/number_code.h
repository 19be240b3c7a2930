// The code of the library's functions of numbers. Each takes its arguments in the type of its result.
#pragma once

#include "daedalus/code/edition2/context.h"
#include "daedalus/runtime/library/failures.h"
#include "daedalus/runtime/library/numbers.h"

namespace scriptengine::detail::daedalus::edition2 {

class NumberCode {
 public:
  NumberCode(CodeContext& context, DataType type) : context_(context), code_(context.code), type_(type) {}

  Operand Absolute(Operand value) {
    if (!IsInteger(type_)) return code_.Math(MathFunction::Absolute, value);
    return Extreme(MathFunction::Maximum, value, code_.Negate(value));
  }

  // For integers the JIT makes a conditional move of the branch.
  Operand Extreme(MathFunction which, Operand left, Operand right) {
    if (!IsInteger(type_)) return code_.Math(which, left, right);
    const Operand result = code_.NewVariable(type_);
    const LabelId done = code_.NewLabel();
    code_.Move(result, left);
    code_.Branch(which == MathFunction::Minimum ? Condition::LessEqual : Condition::GreaterEqual, result, right, done);
    code_.Move(result, right);
    code_.Bind(done);
    return result;
  }

  Operand Clamp(Operand value, Operand low, Operand high) {
    const Test isInOrder = {Condition::Equal, code_.Compare(Condition::Greater, low, high), Constant(0)};
    context_.FailUnless(isInOrder, ReadingHelper<FailWithText>(),
                        Constant(&code_.Literal("Clamp: the low end lies above the high one")));
    return Extreme(MathFunction::Minimum, Extreme(MathFunction::Maximum, value, low), high);
  }

  Operand Ceiling(Operand value) { return code_.Negate(code_.Math(MathFunction::Floor, code_.Negate(value))); }

  Operand Lerp(Operand from, Operand to, Operand share) {
    return code_.Binary(Operator::Add, from,
                        code_.Binary(Operator::Multiply, code_.Binary(Operator::Subtract, to, from), share));
  }

  Operand Compute(LibraryId function, Operand first, Operand second) {
    const Callee& compute =
        type_ == TypeId::Float ? SafeReader<ComputeReal<float>>() : SafeReader<ComputeReal<double>>();
    return code_.CallHost(compute, {Constant(function), first, second ? second : first});
  }

  Operand Random(Operand low, Operand high) {
    const Operand least = code_.Convert(Scalar::I64, low);
    return code_.Convert(ScalarFor(type_),
                         context_.Call<RandomBetween, Collecting::Never>(least, code_.Convert(Scalar::I64, high)));
  }

 private:
  CodeContext& context_;
  Emitter& code_;
  DataType type_;
};

}  // namespace scriptengine::detail::daedalus::edition2
