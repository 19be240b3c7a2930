// The verifier accepts a well-formed body, and names each rule that one breaks.
#include "ir/verify.h"

#include <functional>
#include <string>

#include "host.h"
#include "ir/builder.h"

using namespace scriptengine::detail;

namespace {

// The body has one parameter, an I32.
std::string FaultOf(const std::function<void(Builder&, Operand)>& write) {
  Memory memory({}, 1 << 20);
  Body body(memory);
  Builder code(body);
  write(code, code.NewParameter(Scalar::I32));
  return Verifier::FindFault(body);
}

// Returns a register that only one of two paths has written, or with `writesBoth` each of them.
void WriteDiamond(Builder& code, Operand parameter, bool writesBoth) {
  const Operand result = code.NewRegister(Scalar::I32);
  const LabelId other = code.NewLabel();
  const LabelId end = code.NewLabel();
  code.Branch(Condition::Less, parameter, Constant(0), other);
  code.Move(result, Constant(1));
  code.Jump(end);
  code.Bind(other);
  if (writesBoth) code.Move(result, Constant(2));
  code.Bind(end);
  code.Return(result);
}

int Twice(int value) { return 2 * value; }

}  // namespace

TEST_CASE("the verifier follows every path to a read") {
  CHECK(FaultOf([](Builder& code, Operand n) { WriteDiamond(code, n, true); }).empty());
  CHECK(FaultOf([](Builder& code, Operand n) { WriteDiamond(code, n, false); }) ==
        "instruction 5 (Return): a register is written on every path before it is read");
  CHECK(FaultOf([](Builder& code, Operand n) {
          const Operand sum = code.NewRegister(Scalar::I32);
          const LabelId top = code.NewLabel();
          code.Bind(top);
          code.Assign(sum, code.Binary(Operator::Add, sum, n));
          code.Jump(top);
        }) == test::Has("written on every path"));
  CHECK(FaultOf([](Builder& code, Operand n) {
          const LabelId entry = code.NewLabel();
          code.Switch(Constant(code.NewEntry(entry)));
          code.Bind(entry);
          code.Return(n);
        }) == test::Has("live across a Switch"));
}

TEST_CASE("the verifier checks labels and the end of a body") {
  CHECK(FaultOf([](Builder&, Operand) {}) == "a body has at least one instruction");
  CHECK(FaultOf([](Builder& code, Operand n) { code.Negate(n); }) == "the last instruction does not fall through");
  CHECK(FaultOf([](Builder& code, Operand) { code.Jump(code.NewLabel()); }) == test::Has("never bound"));
  CHECK(FaultOf([](Builder& code, Operand) {
          const LabelId label = code.NewLabel();
          code.Bind(label);
          code.Bind(label);
          code.Return();
        }) == test::Has("bound only once"));
  CHECK(FaultOf([](Builder& code, Operand n) {
          code.Seldom(code.NewLabel(), [] {});
          code.Return(n);
        }) == test::Has("changes only at a label"));
}

TEST_CASE("the verifier checks types and arguments") {
  const auto faultBeforeReturn = [](const std::function<void(Builder&, Operand)>& write) {
    return FaultOf([&](Builder& code, Operand n) {
      write(code, n);
      code.Return();
    });
  };
  CHECK(faultBeforeReturn([](Builder& code, Operand n) { code.Binary(Operator::Add, n, Constant(1.0F)); }) ==
        test::Has("both operands have the result's type"));
  CHECK(faultBeforeReturn([](Builder& code, Operand n) { code.Move(n, Constant<std::int64_t>(1)); }) ==
        test::Has("the operand has the result's type"));
  CHECK(faultBeforeReturn([](Builder& code, Operand n) {
          code.Negate({n.bits, Scalar::F32, true});
        }) == test::Has("a register has one type"));
  CHECK(faultBeforeReturn([](Builder& code, Operand) { code.Load(Scalar::I32, {Constant(1.0)}); }) ==
        test::Has("is a pointer"));
  CHECK(faultBeforeReturn([](Builder& code, Operand n) { code.CallHost(Helper<Twice>(), {n}); }).empty());
  CHECK(faultBeforeReturn([](Builder& code, Operand n) {
          code.CallHost(Helper<Twice>(), {n, n});
        }) == test::Has("each slot once"));
  CHECK(faultBeforeReturn([](Builder& code, Operand) { code.CallHost(Helper<Twice>(), {Constant(1.0F)}); }) ==
        test::Has("its parameter's type"));
}

TEST_CASE("the verifier follows references, and the addresses that lie in objects and frames") {
  const auto faultWith = [](const std::function<void(Builder&, Operand)>& write) {
    return FaultOf([&](Builder& code, Operand) {
      write(code, code.AsReference(code.Load(kPointerScalar, {Constant(kPointerScalar, 8)})));
      code.Return();
    });
  };
  const Operand eight = Constant(kPointerScalar, 8);
  CHECK(faultWith([](Builder& code, Operand object) { code.StoreReference(object, {object, 8}, object); }).empty());
  CHECK(faultWith([](Builder& code, Operand object) {
          code.Store({object, 8}, object);
        }) == test::Has("only with a barrier"));
  CHECK(faultWith([&](Builder& code, Operand object) { code.StoreReference(object, {eight}, object); }) ==
        test::Has("derived from the holder"));
  CHECK(faultWith([&](Builder& code, Operand object) {
          code.StoreReference(object, {object}, code.Load(kPointerScalar, {eight}));
        }) == test::Has("are references"));
  CHECK(faultWith([&](Builder& code, Operand object) { code.Binary(Operator::Add, object, eight); }) ==
        test::Has("names it as its base"));
  CHECK(faultWith([&](Builder& code, Operand object) {
          const Operand field = code.DerivedFrom(code.Binary(Operator::Add, object, eight), object);
          code.Move(object, eight);
          code.Load(Scalar::I32, {field});
        }) == test::Has("a base is not written"));
}
