// Values that are wider than a register: 64-bit integers on every processor, and structs.
#include "ir/rig.h"
#include "ir/value_code.h"
#include "runtime/typed_function.h"

namespace ir_test {
namespace {

struct alignas(32) Triple {
  int first;
  int second;
  int third;
};

Triple Rotated(const Triple& triple) { return {triple.second, triple.third, triple.first}; }

TEST_CASE("a struct goes to a C++ function and back with no allocation") {
  Engine engine;
  engine.Register("Rotated", Rotated);
  engine.MainStack().GetGlobal("Rotated");
  Callee callee = *AsTypedFunction(StackAccess::At(engine.MainStack(), -1));
  for (const Kind kind : kKinds) {
    Rig rig(kind);
    callee.runtime = rig.runtime;
    Triple places[2] = {};
    Routine& routine = rig.Add(1, [&](Builder& code) {
      const Operand value = code.NewParameter(Scalar::I32);
      const Operand argument = Constant(&places[0]);
      for (const std::int32_t offset : {0, 4, 8}) {
        code.Store({argument, offset}, code.Binary(Operator::Add, value, Constant(offset)));
      }
      const Operand result = ValueCode(code, *rig.runtime).CallForStruct(callee, &argument, 1, Constant(&places[1]));
      code.Return(code.Load(Scalar::I32, {result, 4}));
    });
    CHECK(rig.Call<int>(routine, 1) == 9);
    const std::size_t before = rig.memory.Used();
    CHECK(rig.Call<int>(routine, 100) == 108);
    CHECK(rig.memory.Used() == before);
  }
}

TEST_CASE("machine code adds and compares longs with no call") {
  Rig rig(Kind::Jit);
  Routine& routine = rig.Add(2, [](Builder& code) {
    const Operand left = code.NewParameter(Scalar::I64);
    const Operand right = code.NewParameter(Scalar::I64);
    const Operand sum = code.Binary(Operator::Add, left, right);
    const LabelId less = code.NewLabel();
    code.Branch(Condition::Less, sum, left, less);
    code.Return(code.Compare(Condition::Equal, code.Binary(Operator::Subtract, sum, right), left));
    code.Bind(less);
    code.Return(Constant(-1));
  });
  const std::string listing = rig.executor->Disassemble(routine);
  CHECK(listing.find("\ncall") == listing.npos);
  CHECK(listing.find("\nbl") == listing.npos);
  CHECK(rig.Call<int>(routine, std::int64_t{0xFFFFFFFF}, std::int64_t{1}) == 1);
  CHECK(rig.Call<int>(routine, std::int64_t{1} << 32, std::int64_t{-1}) == -1);
}

}  // namespace
}  // namespace ir_test
