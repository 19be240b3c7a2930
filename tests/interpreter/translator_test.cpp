// Each specialised instruction of the interpreter: that it is chosen, and that it gives the right answers.
#include <algorithm>

#include "interpreter/bytecode.h"
#include "jit/two_ints.h"

namespace ir_test {
namespace {

using interpreter::Opcode;

class Bytecode : public TwoInts {
 public:
  explicit Bytecode(const Writer& write, Options settings = {})
      : TwoInts(Kind::Interpreter, write, std::move(settings)) {
    REQUIRE(executor->Translate(routine));
  }

  const Vector<interpreter::Word>& Code() const {
    return static_cast<const interpreter::Translation*>(routine.translation)->code;
  }

  std::ptrdiff_t Uses(Opcode opcode) const {
    return std::count_if(Code().begin(), Code().end(), [&](auto word) { return word.handler == HandlerOf(opcode); });
  }
};

void SumOfRounds(Builder& code, Operand count, Operand step) {
  const Operand sum = Variable(code, 0);
  Repeat(
      code, count, [&](Operand round) { Increase(code, sum, round); }, step);
  code.Return(sum);
}

int Twice(int value) { return 2 * value; }
int Digits(int first, int second, int third) { return first * 100 + second * 10 + third; }

TEST_CASE("bytecode: a constant step and the jump back are one instruction") {
  Bytecode sample([](Builder& code, Operand count, Operand) { SumOfRounds(code, count, Constant(2)); });
  CHECK(sample.Uses(Opcode::StepAndLoopIfLess) == 1);
  CHECK(sample(7) == 2 + 4 + 6);
}

TEST_CASE("bytecode: a step in a register and the jump back are one instruction, which spends the budget") {
  Options options;
  options.budget = 3;
  Bytecode sample(SumOfRounds, options);
  CHECK(sample.Uses(Opcode::StrideAndLoopIfLess) == 1);
  CHECK(sample(10, 3) == 3 + 6 + 9);
  const Result<Slot> endless = sample.Run(sample.routine, {10, 0});
  REQUIRE_FALSE(endless);
  CHECK(endless.Error().kind == ErrorKind::Budget);
}

TEST_CASE("bytecode: a jump holds the address of its target") {
  Bytecode sample(SumOfRounds);
  const auto find = [&](Opcode opcode) {
    REQUIRE(sample.Uses(opcode) == 1);
    return &*std::find_if(sample.Code().begin(), sample.Code().end(),
                          [&](auto word) { return word.handler == HandlerOf(opcode); });
  };
  CHECK(find(Opcode::StrideAndLoopIfLess)[1].target == find(Opcode::AddInt));
  CHECK(sample(4, 1) == 1 + 2 + 3);
}

TEST_CASE("bytecode: an array access checks its own index") {
  int table[] = {5, 6, 7};
  Bytecode sample([&](Builder& code, Operand index, Operand) {
    code.CheckIndex(index, 3);
    code.Return(code.Load(Scalar::I32, {Constant(+table), 0, index}));
  });
  CHECK(sample.Uses(Opcode::CheckIndex) == 0);
  CHECK(sample(2) == 7);
  CHECK_FALSE(sample.Run(sample.routine, {3, 0}));
  CHECK_FALSE(sample.Run(sample.routine, {ToSlot(-1), 0}));
}

TEST_CASE("bytecode: a check against a length goes on to its access") {
  int table[] = {5, 6, 7};
  Bytecode sample([&](Builder& code, Operand index, Operand length) {
    const Operand items = code.NewRegister(kPointerScalar);
    code.Move(items, Constant(+table));
    code.CheckIndex(index, length);
    code.Return(code.Load(Scalar::I32, {items, 0, index}));
  });
  CHECK(sample.Uses(Opcode::Load32Checked) == 1);
  CHECK(sample(2, 3) == 7);
  CHECK(sample.Run(sample.routine, {2, 2}).Error().message.find("out of range") != std::string::npos);
}

TEST_CASE("bytecode: a multiplication and an addition share a dispatch, and a jump may lead between them") {
  Bytecode sample([](Builder& code, Operand value, Operand factor) {
    const LabelId between = code.NewLabel();
    code.Branch(Condition::Equal, factor, Constant(0), between);
    code.Assign(value, code.Binary(Operator::Multiply, value, factor));
    code.Bind(between);
    code.Return(code.Binary(Operator::Add, value, value));
  });
  CHECK(sample.Uses(Opcode::MultiplyIntThenAddInt) == 1);
  CHECK(sample(4, 3) == 24);
  CHECK(sample(4, 0) == 8);
}

TEST_CASE("bytecode: an element and a branch on it share a dispatch, whichever side it stands on") {
  int table[] = {-6, 5, 7};
  for (std::size_t number = 0; number < 12; ++number) {
    const auto condition = static_cast<Condition>(number / 2);
    const bool isLeft = number % 2 == 0;
    Bytecode sample([&](Builder& code, Operand index, Operand other) {
      const LabelId holds = code.NewLabel();
      code.CheckIndex(index, 3);
      const Operand element = code.Load(Scalar::I32, {Constant(+table), 0, index});
      code.Branch(condition, isLeft ? element : other, isLeft ? other : element, holds);
      code.Return(Constant(0));
      code.Bind(holds);
      code.Return(element);
    });
    const Condition joined = isLeft ? Mirrored(condition) : condition;
    CHECK(sample.Uses(Opcode::Load32ElementThenIfEqual + static_cast<std::size_t>(joined)) == 1);
    for (int index = 0; index < 3; ++index) {
      const Slot element = ToSlot(table[index]);
      const bool holds = Holds<std::int32_t>(condition, isLeft ? element : 5, isLeft ? 5 : element);
      CHECK(sample(index, 5) == (holds ? table[index] : 0));
    }
    CHECK(sample.Run(sample.routine, {3, 0}).Error().message == "index 3 is out of range for an array of 3");
  }
}

TEST_CASE("bytecode: host calls pass registers in order, and constants from the code") {
  Bytecode sample([](Builder& code, Operand first, Operand second) {
    const Operand twice = code.CallHost(Helper<Twice>(), {first});
    const Operand difference = code.CallHost(Helper<Difference>(), {twice, second});
    const Operand digits = code.CallHost(Helper<Digits>(), {twice, difference, second});
    code.Return(code.CallHost(Helper<Difference>(), {Constant(1000), digits}));
  });
  for (const Opcode opcode : {Opcode::Pass1, Opcode::Pass2, Opcode::Pass3, Opcode::CallHost1}) {
    CHECK(sample.Uses(opcode) == 1);
  }
  CHECK(sample(4, 3) == 1000 - 853);
}

TEST_CASE("bytecode: what may fail or poll is no leaf") {
  const auto divide = [](bool byRegister) {
    return [=](Builder& code, Operand value, Operand by) {
      code.Return(code.Binary(Operator::Divide, value, byRegister ? by : Constant(7)));
    };
  };
  Bytecode leaf(divide(false));
  REQUIRE(leaf.routine.isLeaf);
  CHECK(leaf(42, 0) == 6);
  CHECK_FALSE(Bytecode(divide(true)).routine.isLeaf);
  CHECK_FALSE(Bytecode(SumOfRounds).routine.isLeaf);
}

}  // namespace
}  // namespace ir_test
