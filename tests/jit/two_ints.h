// A routine of two int parameters, and the pieces that the tests of optimisations write theirs from.
#pragma once

#include "ir/rig.h"

namespace ir_test {

class TwoInts : public Rig {
 public:
  using Writer = std::function<void(Builder&, Operand, Operand)>;

  TwoInts(Kind kind, const Writer& write, Options settings, jit::Optimisations optimisations = {})
      : Rig(kind, std::move(settings), optimisations), routine(Add(2, [write](Builder& code) {
          const Operand first = code.NewParameter(Scalar::I32);
          write(code, first, code.NewParameter(Scalar::I32));
        })) {}

  int operator()(int first, int second = 0) { return Call<int>(routine, first, second); }

  Routine& routine;
};

inline Operand Variable(Builder& code, int value) {
  const Operand variable = code.NewRegister(Scalar::I32);
  code.Move(variable, Constant(value));
  return variable;
}

inline void Increase(Builder& code, Operand variable, Operand by) {
  code.Assign(variable, code.Binary(Operator::Add, variable, by));
}

// From 0 in steps of `step` while below `count`, and at least once.
inline void Repeat(Builder& code, Operand count, const std::function<void(Operand)>& body, Operand step = Constant(1)) {
  const Operand round = Variable(code, 0);
  const LabelId top = code.NewLabel();
  code.Bind(top);
  body(round);
  Increase(code, round, step);
  code.Branch(Condition::Less, round, count, top);
}

inline int Difference(int left, int right) { return left - right; }

}  // namespace ir_test
