// Each optimisation of the JIT, against the same routine with that one switched off: that it makes the code better in
// the way that it should, and that both give the right answers. tests/ir/comparison_test.cpp checks on random programs
// that none changes what a program does.
#include <algorithm>
#include <climits>
#include <memory>
#include <sstream>

#include "ir/liveness.h"
#include "jit/two_ints.h"

namespace ir_test {
namespace {

#if defined(__aarch64__)
constexpr bool kArm = true;
#else
constexpr bool kArm = false;
#endif
constexpr bool kX64 = !kArm && sizeof(void*) == 8;

const char* const kCall = kArm ? "bl" : "call";
const char* const kJump = kArm ? "b L" : "jmp";
const char* const kPoll = kArm ? "add x15, sp" : kX64 ? "cmp rsp" : "cmp esp";
const char* const kConditionalMove = kArm ? "csel" : "cmov";
const char* const kOpenFrame = kArm ? "stp" : "push";

using jit::Optimisation;

class Sample : public TwoInts {
 public:
  explicit Sample(const Writer& write, Options settings = {}, jit::Optimisations optimisations = {})
      : TwoInts(Kind::Jit, write, std::move(settings), optimisations), write_(write) {}

  // The same routine without that optimisation.
  std::unique_ptr<Sample> Without(Optimisation optimisation) const {
    return std::make_unique<Sample>(write_, options, jit::Optimisations().Without(optimisation));
  }

  std::string Listing() { return executor->Disassemble(routine); }

  // How many instructions start like that.
  int Uses(const std::string& start) {
    std::istringstream lines(Listing());
    int count = 0;
    for (std::string line; std::getline(lines, line);) count += line.rfind(start, 0) == 0;
    return count;
  }

  // How many operands are in memory.
  std::ptrdiff_t Accesses() {
    const std::string listing = Listing();
    return std::count(listing.begin(), listing.end(), '[');
  }

  // How many jumps lead to a label at which a plain jump stands.
  int JumpsToJumps() {
    const std::string listing = Listing();
    std::istringstream lines(listing);
    int count = 0;
    for (std::string line; std::getline(lines, line);) {
      const std::size_t target = line.find(" L");
      if (target != line.npos) count += listing.find(line.substr(target + 1) + ":\n" + kJump) != listing.npos;
    }
    return count;
  }

 private:
  Writer write_;
};

// The routine that a builder is writing the body of. A recursion calls the one of its own sample.
Routine& Self(Builder& code) { return static_cast<RoutineBuilder&>(code).routine; }

void MixOfRounds(Builder& code, Operand count, Operand) {
  const Operand sum = Variable(code, 0);
  Repeat(code, count, [&](Operand round) { code.Assign(sum, code.Binary(Operator::Xor, round, sum)); });
  code.Return(sum);
}

TEST_CASE("register allocation: a loop's variables stay out of memory") {
  Sample sample(MixOfRounds);
  const auto inMemory = sample.Without(Optimisation::RegisterAllocation);
  // Each of the four unrolled rounds uses its variables several times.
  CHECK(inMemory->Accesses() - sample.Accesses() >= 4 * 4);
  CHECK((*inMemory)(7) == 7);
  CHECK(sample(7) == 7);
}

TEST_CASE("liveness: a value is kept round a loop only if a later round may read it") {
  Rig rig(Kind::Interpreter);
  Body body(rig.memory);
  Builder code(body);
  const Operand count = code.NewParameter(Scalar::I32);
  const Operand carried = code.NewRegister(Scalar::I32);
  Operand fresh;
  Repeat(code, count, [&](Operand round) {
    const LabelId later = code.NewLabel();
    fresh = code.Copy(round);
    code.Branch(Condition::NotEqual, round, Constant(0), later);
    code.Move(carried, count);
    code.Bind(later);
    code.CheckIndex(code.Binary(Operator::Add, fresh, carried), 9);
  });
  code.Return();
  const Liveness liveness(body);
  REQUIRE(!liveness.loops.empty());
  const Loop loop = liveness.loops[0];
  CHECK(liveness.spans[fresh.Register()].start > loop.start);
  CHECK(liveness.spans[fresh.Register()].end < loop.end);
  CHECK(liveness.spans[carried.Register()].start == loop.start);
  CHECK(liveness.spans[carried.Register()].end == loop.end);
  CHECK(liveness.spans[count.Register()].end == loop.end);
}

TEST_CASE("unrolling: four rounds share a poll, and the loop may end after any of them") {
  Sample sample(MixOfRounds);
  CHECK(sample.Uses("cmp") == 4 + 1);
  CHECK(sample.Without(Optimisation::Unrolling)->Uses("cmp") == 1 + 1);
  CHECK(sample.Uses(kPoll) == 1);
  for (int count = 1, sum = 0; count < 12; sum ^= count++) CHECK(sample(count) == sum);
}

TEST_CASE("unrolling: a budget still counts every round") {
  Options options;
  options.budget = 6;
  Sample sample(MixOfRounds, options);
  CHECK(sample(7) == 7);
  CHECK_FALSE(sample.Run(sample.routine, {8, 0}));
}

void InterruptRun(RunState* state) { state->stackLimit = RunState::kInterrupted; }

TEST_CASE("unrolling: an interrupt from before the loop stops its first jump back") {
  for (const Kind kind : kKinds) {
    Rig rig(kind);
    int rounds = 0;
    Routine& routine = rig.Add(0, [&](Builder& code) {
      code.CallHost(Helper<InterruptRun, Failing::Never>(), {Constant(&rig.state)});
      Repeat(code, Constant(2),
             [&](Operand round) { code.Store({Constant(&rounds)}, code.Binary(Operator::Add, round, Constant(1))); });
      code.Return();
    });
    const Result<Slot> result = rig.Run(routine);
    REQUIRE_FALSE(result);
    CHECK(result.Error().kind == ErrorKind::Interrupted);
    CHECK(rounds == 1);
  }
}

TEST_CASE("unrolling: rounds that call the host share a jump back, and each of them polls") {
  Sample sample([](Builder& code, Operand count, Operand) {
    const Operand rest = Variable(code, 0);
    Repeat(code, count, [&](Operand round) {
      code.Assign(rest, code.CallHost(Helper<Difference, Failing::Never>(), {rest, round}));
    });
    code.Return(rest);
  });
  CHECK(sample.Uses(std::string(kCall) + " " + std::to_string(ToSlot(&Difference))) == 4);
  CHECK(sample.Uses(kPoll) == 4);
  for (int count = 1; count < 12; ++count) CHECK(sample(count) == -count * (count - 1) / 2);
}

void InterruptAtZero(RunState* state, int* left) {
  if (--*left == 0) InterruptRun(state);
}

TEST_CASE("unrolling: an interrupt from a host call stops the loop in that round") {
  for (const Kind kind : kKinds) {
    for (int rounds = 1; rounds < 10; ++rounds) {
      Rig rig(kind);
      int left = rounds;
      const Result<Slot> result = rig.Run(rig.Add(0, [&](Builder& code) {
        Repeat(code, Constant(100), [&](Operand) {
          code.CallHost(Helper<InterruptAtZero, Failing::Never>(), {Constant(&rig.state), Constant(&left)});
        });
        code.Return();
      }));
      REQUIRE_FALSE(result);
      CHECK(result.Error().kind == ErrorKind::Interrupted);
      CHECK(left == 0);
    }
  }
}

TEST_CASE("conditional move: a value that wraps round at a constant keeps its branch") {
  Sample sample([](Builder& code, Operand value, Operand other) {
    const LabelId past = code.NewLabel();
    code.Branch(Condition::Less, value, Constant(360), past);
    code.Assign(value, code.Binary(Operator::Subtract, value, Constant(360)));
    code.Bind(past);
    code.Return(code.Binary(Operator::Add, value, other));
  });
  CHECK(sample.Uses(kConditionalMove) == 0);
  CHECK(sample(370, 1) == 11);
  CHECK(sample(359, 1) == 360);
}

TEST_CASE("conditional move: a branch round one cheap assignment is no branch") {
  for (int number = 0; number < 6; ++number) {
    const auto condition = static_cast<Condition>(number);
    Sample sample([=](Builder& code, Operand value, Operand limit) {
      const LabelId past = code.NewLabel();
      code.Branch(condition, value, limit, past);
      code.Assign(value, code.Binary(Operator::Subtract, value, limit));
      code.Bind(past);
      code.Return(code.Binary(Operator::Or, value, code.Binary(Operator::And, value, value)));
    });
    CHECK(sample.Uses(kConditionalMove) == 1);
    CHECK(sample.Without(Optimisation::ConditionalMove)->Uses(kConditionalMove) == 0);
    for (const int value : {-7, 5, 9}) {
      CHECK(sample(value, 5) == (Evaluate(condition, Scalar::I32, ToSlot(value), 5) ? value : value - 5));
    }
  }
}

TEST_CASE("compare-and-branch fusion and branch inversion: one comparison, and no jump round a jump") {
  Sample sample([](Builder& code, Operand left, Operand right) {
    const LabelId less = code.NewLabel();
    const LabelId other = code.NewLabel();
    code.Branch(Condition::NotEqual, code.Compare(Condition::Less, left, right), Constant(0), less);
    code.Jump(other);
    code.Bind(less);
    code.Return(Constant(1));
    code.Bind(other);
    code.Return(right);
  });
  CHECK(sample.Uses(kArm ? "cset" : "set") == 0);
  CHECK(sample.Without(Optimisation::BranchFusion)->Uses(kArm ? "cset" : "set") == 1);
  CHECK(sample.Uses(kJump) == 0);
  CHECK(sample.Without(Optimisation::BranchInversion)->Uses(kJump) == 1);
  CHECK(sample(1, 2) == 1);
  CHECK(sample(2, 2) == 2);
}

// One arm of an inner `if` does nothing but jump to the end, which returns a constant or the first argument.
Sample::Writer NestedBranches(bool endsInConstant) {
  return [endsInConstant](Builder& code, Operand outer, Operand inner) {
    const LabelId otherwise = code.NewLabel();
    const LabelId skipped = code.NewLabel();
    const LabelId end = code.NewLabel();
    code.Branch(Condition::Equal, outer, Constant(0), otherwise);
    code.Branch(Condition::Equal, inner, Constant(0), skipped);
    code.Return(Constant(1));
    code.Bind(skipped);
    code.Jump(end);
    code.Bind(otherwise);
    code.Return(Constant(2));
    code.Bind(end);
    code.Return(endsInConstant ? Constant(3) : outer);
  };
}

TEST_CASE("jump threading: no jump leads to a jump") {
  Sample sample(NestedBranches(false));
  CHECK(sample.JumpsToJumps() == 0);
  CHECK(sample.Without(Optimisation::JumpThreading)->JumpsToJumps() == 1);
  CHECK(sample(1, 1) == 1);
  CHECK(sample(0, 1) == 2);
  CHECK(sample(9, 0) == 9);
}

TEST_CASE("return copying: no jump leads to the return of a constant") {
  Sample sample(NestedBranches(true));
  CHECK(sample.Uses(kJump) == 0);
  CHECK(sample.Without(Optimisation::ReturnCopying)->Uses(kJump) == 1);
  CHECK(sample(9, 0) == 3);
}

TEST_CASE("seldom code last: it lies after the return, and the common path takes no jump") {
  Sample sample([](Builder& code, Operand value, Operand other) {
    code.SeldomUnless(Condition::Greater, value, Constant(0), [&] {
      code.Assign(value, code.CallHost(Helper<Difference, Failing::Never>(), {other, value}));
    });
    code.Return(code.Binary(Operator::Add, value, other));
  });
  const std::string listing = sample.Listing();
  CHECK(listing.find("ret") < listing.find(std::string("\n") + kCall + " "));
  CHECK(listing.find("ret") < listing.find(std::string("\n") + kJump));
  const std::string inOrder = sample.Without(Optimisation::SeldomCodeLast)->Listing();
  CHECK(inOrder.find("ret") > inOrder.find(std::string("\n") + kCall + " "));
  CHECK(sample(5, 100) == 105);
  CHECK(sample(-5, 100) == 205);
}

int DepthLeft(RunState* state) { return state->depthLeft; }

TEST_CASE("seldom code last: a host function that it calls sees the right call depth") {
  Options options;
  options.limits.callDepth = 9;
  for (const Kind kind : kKinds) {
    Rig rig(kind, options);
    const auto writer = [&](bool seldom) {
      return [&rig, seldom](Builder& code) {
        const Operand depth = Variable(code, 0);
        const auto look = [&] {
          code.Assign(depth, code.CallHost(Helper<DepthLeft, Failing::Never>(), {Constant(&rig.state)}));
        };
        seldom ? code.SeldomUnless(Condition::NotEqual, depth, Constant(0), look) : look();
        code.Return(depth);
      };
    };
    const auto throughCall = [&](bool seldom) {
      Routine& inner = rig.Add(0, writer(seldom));
      return rig.Call<int>(
          rig.Add(0, [&inner](Builder& code) { code.Return(code.Call(inner, Scalar::I32, nullptr, 0)); }));
    };
    const int direct = rig.Call<int>(rig.Add(0, writer(false)));
    CHECK(rig.Call<int>(rig.Add(0, writer(true))) == direct);
    CHECK(throughCall(true) == direct - 1);
    CHECK(throughCall(false) == direct - 1);
    CHECK(rig.state.depthLeft == 9);
  }
}

TEST_CASE("early return and direct calls: a recursion's base case makes no frame, and it calls itself by label") {
  Sample sample([](Builder& code, Operand number, Operand) {
    const LabelId recurse = code.NewLabel();
    code.Branch(Condition::Greater, number, Constant(1), recurse);
    code.Return(Constant(1));
    code.Bind(recurse);
    const Operand arguments[] = {code.Binary(Operator::Subtract, number, Constant(1)), Constant(0)};
    code.Return(code.Binary(Operator::Multiply, code.Call(Self(code), Scalar::I32, arguments, 2), number));
  });
  CHECK(sample.Listing().find("ret") < sample.Listing().find(kOpenFrame));
  CHECK(sample.Uses(kCall + std::string(" L")) == 1);
  const std::string late = sample.Without(Optimisation::EarlyReturn)->Listing();
  CHECK(late.find("ret") > late.find(kOpenFrame));
  const auto throughCell = sample.Without(Optimisation::DirectCalls);
  CHECK(throughCell->Uses(kCall + std::string(" L")) == 0);
  CHECK((*throughCell)(5) == 120);
  CHECK(sample(5) == 120);
}

TEST_CASE("depth merging: calls in a row count the depth down once, and it is given back") {
  Options options;
  options.limits.callDepth = 9;
  Sample sample(
      [](Builder& code, Operand number, Operand) {
        const LabelId recurse = code.NewLabel();
        code.Branch(Condition::Greater, number, Constant(1), recurse);
        code.Return(number);
        code.Bind(recurse);
        const auto before = [&](int steps) {
          const Operand arguments[] = {code.Binary(Operator::Subtract, number, Constant(steps)), Constant(0)};
          return code.Call(Self(code), Scalar::I32, arguments, 2);
        };
        const Operand first = before(2);
        code.Return(code.Binary(Operator::Add, first, before(1)));
      },
      options);
  CHECK(sample.Uses(kArm ? "subs" : "js") == 1);
  CHECK(sample.Without(Optimisation::DepthMerging)->Uses(kArm ? "subs" : "js") == 2);
  CHECK(sample(10) == 55);
  CHECK(sample.state.depthLeft == 9);
  CHECK_FALSE(sample.Run(sample.routine, {11, 0}));
}

TEST_CASE("unchecked calls: on x64 no test follows a plain host function, and one still follows a helper") {
  Callee plain = Helper<Difference>();
  Sample sample([&](Builder& code, Operand left, Operand right) {
    plain.runtime = &Self(code).program->runtime;
    const Operand first = code.CallHost(plain, {left, right});
    code.Return(code.CallHost(Helper<Difference>(), {code.CallHost(plain, {first, right}), right}));
  });
  const char* const check = kArm ? "b.ne C" : "jne C";
  CHECK(sample.Uses(check) == (kX64 ? 1 : 3));
  CHECK(sample.Without(Optimisation::UncheckedCalls)->Uses(check) == 3);
  CHECK(sample(10, 2) == 4);
  CHECK(sample.state.uncheckedCaller == 0);
}

TEST_CASE("memory operands: on x86 arithmetic reads a float that is loaded only for it") {
  static const float kValues[] = {8, 2, 100};
  Sample sample([](Builder& code, Operand number, Operand) {
    const auto load = [&](int index) { return code.Load(Scalar::F32, {Constant(&kValues[index])}); };
    const Operand given = code.Convert(Scalar::F32, number);
    const Operand product = code.Binary(Operator::Multiply, load(0), given);
    const Operand quotient = code.Binary(Operator::Divide, product, load(1));
    code.Return(code.Convert(Scalar::I32, code.Binary(Operator::Subtract, load(2), quotient)));
  });
  // The left side of a subtraction must be in a register.
  if (!kArm) CHECK(sample.Without(Optimisation::MemoryOperands)->Uses("movss") == sample.Uses("movss") + 2);
  CHECK(sample(3) == 88);
  CHECK((*sample.Without(Optimisation::MemoryOperands))(3) == 88);
}

TEST_CASE("leaves and result forwarding: a sum is one instruction, and C can call it") {
  Sample sample(
      [](Builder& code, Operand left, Operand right) { code.Return(code.Binary(Operator::Add, left, right)); });
  if (sizeof(void*) == 8) {
    CHECK(sample.Uses("mov") + sample.Uses(kOpenFrame) == 0);
    CHECK(sample.Without(Optimisation::FramelessLeaves)->Uses(kOpenFrame) == 1);
  }
  if (kX64) {
    CHECK(sample.Without(Optimisation::ResultForwarding)->Uses("mov") == 1);
    CHECK(sample.Without(Optimisation::ThreeAddressAddition)->Uses("mov") == 1);
  }
  CHECK((sample.executor->AsLeaf(sample.routine) != nullptr));
  CHECK(sample(40, 2) == 42);
  Sample polling(MixOfRounds);
  CHECK((polling.executor->AsLeaf(polling.routine) == nullptr));
}

TEST_CASE("constant arguments: each takes one instruction, and the call is direct") {
  Sample sample([](Builder& code, Operand, Operand) {
    code.Return(code.CallHost(Helper<Difference, Failing::Never>(), {Constant(1000), Constant(-234)}));
  });
  const std::string listing = sample.Listing();
  const auto line = [&](const std::string& text) {
    return std::count(&listing[0], &listing[listing.find(text)], '\n');
  };
  REQUIRE(sample.Uses(std::string(kCall) + " " + std::to_string(ToSlot(&Difference))) == 1);
  CHECK(line(std::to_string(ToSlot(&Difference))) - line(" 1000\n") == (sizeof(void*) == 8 ? 2 : 1));
  CHECK(sample(0) == 1234);
}

TEST_CASE("division by a constant needs no divide instruction") {
  for (const int divisor : {2, 3, 7, 10, 641, 65521, INT_MAX}) {
    for (const Operator operation : {Operator::Divide, Operator::Modulo}) {
      Sample sample([=](Builder& code, Operand value, Operand) {
        code.Return(code.Binary(operation, value, Constant(divisor)));
      });
      CHECK(sample.Uses("idiv") == (kX64 || kArm ? 0 : 1));
      CHECK(sample.Without(Optimisation::DivisionByReciprocal)->Uses(kArm ? "sdiv" : "idiv") == 1);
      for (const int value : {INT_MIN, -divisor, 1 - divisor, -1, 0, divisor - 1, divisor, INT_MAX}) {
        CHECK(sample(value) == (operation == Operator::Divide ? value / divisor : value % divisor));
      }
    }
  }
  Sample shifted([](Builder& code, Operand value, Operand) {
    code.Return(code.Binary(Operator::Divide, code.Convert(Scalar::U32, value), Constant(16U)));
  });
  CHECK(shifted.Uses(kArm ? "udiv" : "div") == 0);
  CHECK(shifted.Without(Optimisation::DivisionByShift)->Uses(kArm ? "udiv" : "div") == 1);
  CHECK(shifted(-1) == 0x0FFFFFFF);
}

TEST_CASE("multiplication by a small constant is a shift or an address on x86") {
  for (const int factor : {3, 5, 8, 9}) {
    Sample sample([=](Builder& code, Operand value, Operand) {
      const Operand sum = code.Binary(Operator::Add, value, value);
      code.Return(code.Binary(Operator::Add, code.Binary(Operator::Multiply, sum, Constant(factor)), sum));
    });
    CHECK(sample.Uses("imul") == 0);
    CHECK(sample.Without(Optimisation::MultiplicationByShift)->Uses(kArm ? "mul" : "imul") == 1);
    CHECK(sample(-7) == -14 * factor - 14);
  }
}

}  // namespace
}  // namespace ir_test
