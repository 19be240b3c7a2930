// Writes seeded programs that use every operation of the IR in every type.
#pragma once

#include "ir/random_world.h"

namespace ir_test {

class RandomProgram {
 public:
  struct Shape {
    std::vector<Scalar> parameters;
    Scalar result;
  };

  RandomProgram(Rig& rig, World& world, std::uint64_t seed) : rig_(rig), world_(world), random_(seed) {
    using std::int16_t, std::int32_t, std::int64_t, std::int8_t, std::uint16_t, std::uint32_t, std::uint8_t;
    hosts_ = {Helper<Logged<void>, Failing::Never>(),
              Helper<Logged<int32_t, int32_t, int32_t>, Failing::Never>(),
              Helper<Logged<int8_t, uint8_t, int16_t, bool>, Failing::Never>(),
              Helper<Logged<bool, float, uint32_t>, Failing::Never>(),
              Helper<Logged<uint16_t, int64_t, int8_t, double, uint16_t>, Failing::Never>(),
              Helper<Logged<float, double, float, int32_t>, Failing::Never>(),
              Helper<Logged<double, int32_t, int32_t, int32_t, int32_t, int32_t, int64_t, int8_t, int32_t, int16_t>>(),
              Helper<Logged<Slot, float, double, float, float, double, double, float, float, float, double>>(),
              Helper<FailsSometimes>()};
    for (std::size_t index = 0, count = hosts_.size(); index < count; ++index) {
      hosts_.emplace_back(hosts_[index]).direct = false;
    }
    for (std::uint32_t count = 1 + random_.Below(4); count > 0; --count) {
      Shape& shape = shapes.emplace_back();
      shape.result = random_.OneIn(6) ? Scalar::Void : random_.From(kComputed);
      shape.parameters.resize(random_.Below(random_.OneIn(3) ? 12 : 4));
      for (Scalar& type : shape.parameters) type = random_.From(kComputed);
      const std::uint32_t index = Count(shapes) - 1;
      rig.Add(Count(shape.parameters), [this, seed, index](Builder& code) { Write(code, seed, index); });
    }
  }

  std::vector<Shape> shapes;

 private:
  struct Exits {
    LabelId next;
    LabelId out;
  };

  void Write(Builder& code, std::uint64_t seed, std::uint32_t index) {
    code_ = &code;
    index_ = index;
    random_ = Random(seed << 8 | index);
    onlyInts_ = random_.OneIn(3);
    isPure_ = random_.OneIn(4);
    variables_.clear();
    for (const Scalar type : shapes[index].parameters) variables_.push_back(code.NewParameter(type));
    if (!variables_.empty() && random_.OneIn(3)) ReturnEarly();
    for (std::uint32_t count = 1 + random_.Below(random_.OneIn(3) ? 30 : 5); count > 0; --count) {
      const Operand first = Expression(AnyType(), 1);
      code.Move(variables_.emplace_back(code.NewRegister(first.type)), first);
    }
    nodes_.clear();
    for (std::uint32_t count = isPure_ ? 0 : random_.Below(4); count > 0; --count) nodes_.push_back(MakeNode());
    Block(3);
    for (const Operand& variable : variables_) {
      if (random_.OneIn(2)) code.Store(Element(variable.type), variable);
    }
    Return();
  }

  Scalar AnyType() { return onlyInts_ ? Scalar::I32 : random_.From(kComputed); }
  Condition AnyCondition() { return static_cast<Condition>(random_.Below(6)); }
  Operand AnyConstant(Scalar type) { return Constant(type, AnyValue(random_, type)); }
  Position NextLine() {
    Position site = 1 + random_.Below(WrittenProgram::kLines);
    if (inlinedAt_ != kNowhere) site = rig_.program->InlinedSite({&(*rig_.program)[0], site, inlinedAt_});
    code_->At(site);
    return site;
  }

  void ReturnEarly() {
    const LabelId rest = code_->NewLabel();
    const Operand tested = random_.From(variables_);
    const Condition condition = AnyCondition();
    code_->Branch(condition, tested, AnyConstant(tested.type), rest);
    const Scalar result = shapes[index_].result;
    code_->Return(result == Scalar::Void ? Operand() : Leaf(result));
    code_->Bind(rest);
  }

  void Return() {
    const Scalar result = shapes[index_].result;
    code_->Return(result == Scalar::Void ? Operand() : Expression(result, 2));
  }

  void Block(int depth) {
    for (std::uint32_t count = 1 + random_.Below(6); count > 0; --count) Statement(depth);
  }

  void Statement(int depth) {
    NextLine();
    switch (random_.Below(depth > 0 ? 15 : 10)) {
      case 0: Call(1); return;
      case 1: {
        const Operand value = Expression(AnyScalar(random_), 2);
        return code_->Store(Element(value.type), value);
      }
      case 2: return Leave();
      case 3: return Revisit();
      case 4:
      case 5: return UseNode();
      case 10:
      case 11: return If(depth);
      case 12: return Loop(depth);
      case 13: return Seldom(depth);
      case 14: return Inline(depth);
      default: {
        const Operand target = random_.From(variables_);
        const Operand value = random_.OneIn(2) ? Arithmetic(target, 1) : Expression(target.type, 3);
        return code_->Assign(target, value);
      }
    }
  }

  void BranchAtRandom(LabelId label) {
    const Operand left = Expression(AnyType(), 1);
    const Operand right = random_.OneIn(3) ? Constant(left.type, 0) : Expression(left.type, 1);
    const Condition condition = AnyCondition();
    if (!random_.OneIn(3)) return code_->Branch(condition, left, right, label);
    const Condition test = AnyCondition();
    code_->Branch(test, code_->Compare(condition, left, right), Constant(0), label);
  }

  // A conditional break, continue or return.
  void Leave() {
    const LabelId stay = code_->NewLabel();
    BranchAtRandom(stay);
    if (!loops_.empty()) {
      code_->Jump(random_.OneIn(2) ? loops_.back().next : loops_.back().out);
    } else if (inlinedAt_ == kNowhere && random_.OneIn(4)) {
      Return();
    }
    code_->Bind(stay);
  }

  void If(int depth) {
    const LabelId otherwise = code_->NewLabel();
    const LabelId end = code_->NewLabel();
    BranchAtRandom(otherwise);
    const bool hasElse = random_.OneIn(2);
    random_.OneIn(2) ? Statement(0) : Block(depth - 1);
    if (hasElse) code_->Jump(end);
    code_->Bind(otherwise);
    if (!hasElse) return;
    Block(depth - 1);
    code_->Bind(end);
  }

  void Seldom(int depth) {
    const LabelId seldom = code_->NewLabel();
    const LabelId end = code_->NewLabel();
    const bool isElse = random_.OneIn(2);
    BranchAtRandom(isElse ? seldom : end);
    if (isElse) {
      Statement(0);
      if (!random_.OneIn(4)) code_->Jump(end);
    }
    code_->Seldom(seldom, [&] { random_.OneIn(2) ? Statement(0) : Block(depth - 1); });
    code_->Bind(end);
  }

  // Code as it stands in place of a call that has been inlined.
  void Inline(int depth) {
    if (isPure_) return;
    const Position call = NextLine();
    code_->Poll();
    code_->EnterCall();
    const Position outer = std::exchange(inlinedAt_, call);
    std::vector<Exits> loops = std::exchange(loops_, {});
    Block(depth - 1);
    if (random_.OneIn(3)) code_->CallHost(Helper<LogsFrames>(), {Constant(&world_)});
    loops_ = std::move(loops);
    inlinedAt_ = outer;
    code_->LeaveCall();
  }

  Operand MakeNode() { return code_->AsReference(code_->CallHost(Helper<NewNode>(), {Constant(&world_)})); }

  void UseNode() {
    if (nodes_.empty()) return;
    const Operand node = random_.From(nodes_);
    const Operand other = random_.From(nodes_);
    switch (random_.Below(5)) {
      case 0: return code_->Move(node, MakeNode());
      case 1: return code_->StoreReference(node, {node, kNextOfNode}, random_.OneIn(2) ? other : MakeNode());
      case 2: return code_->Move(node, code_->AsReference(code_->Load(kPointerScalar, {other, kNextOfNode})));
      default: {
        // Only a derived pointer keeps this one alive.
        const Operand next = code_->AsReference(code_->Load(kPointerScalar, {node, kNextOfNode}));
        const Operand number = code_->Binary(Operator::Add, next, Constant(kPointerScalar, kNumberOfNode));
        code_->DerivedFrom(number, next);
        if (random_.OneIn(2)) code_->StoreReference(node, {node, kNextOfNode}, other);
        if (random_.OneIn(2)) MakeNode();
        code_->CallHost(Helper<LogsNode>(), {Constant(&world_), node, code_->Load(Scalar::I32, {number})});
      }
    }
  }

  // Reaches one place twice, with something between that may change the place, its address or the value.
  void Revisit() {
    const Operand variable = random_.From(variables_);
    const Scalar type = variable.type;
    Address address = {Constant(world_.Array(type))};
    if (random_.OneIn(2)) address.base = InRegister(address.base);
    random_.OneIn(2) ? code_->Store(address, variable) : code_->Assign(variable, code_->Load(type, address));
    const LabelId again = code_->NewLabel();
    const LabelId end = code_->NewLabel();
    const bool branches = random_.OneIn(2);
    if (branches) BranchAtRandom(again);
    if (random_.OneIn(2)) Statement(0);
    if (address.base.isRegister && random_.OneIn(3)) {
      code_->Assign(address.base, code_->Binary(Operator::Add, address.base, Constant(kPointerScalar, SizeOf(type))));
    }
    if (branches && random_.OneIn(2)) code_->Jump(end);
    if (branches) code_->Bind(again);
    code_->Store({Constant(world_.Array(type)), 2 * static_cast<std::int32_t>(SizeOf(type))},
                 code_->Load(type, address));
    code_->Bind(end);
  }

  void Loop(int depth) {
    const Scalar type = AnyType();
    const auto number = [&](Slot value) { return Constant(type, Convert(type, Scalar::I32, value)); };
    const Operand counter = code_->NewRegister(type);
    const Operand limit = number(1 + random_.Below(5));
    const LabelId top = code_->NewLabel();
    const Exits exits = {code_->NewLabel(), code_->NewLabel()};
    const bool testsFirst = random_.OneIn(2);
    code_->Move(counter, number(0));
    code_->Bind(top);
    if (testsFirst) code_->Branch(Condition::GreaterEqual, counter, limit, exits.out);
    loops_.push_back(exits);
    Block(depth - 1);
    loops_.pop_back();
    code_->Bind(exits.next);
    NextLine();
    code_->Assign(counter, code_->Binary(Operator::Add, counter, number(1)));
    testsFirst ? code_->Jump(top) : code_->Branch(Condition::Less, counter, limit, top);
    code_->Bind(exits.out);
  }

  Operand Leaf(Scalar type) {
    for (int attempt = 0; attempt < 5 && !variables_.empty(); ++attempt) {
      const Operand& variable = random_.From(variables_);
      if (variable.type == type) return variable;
    }
    return AnyConstant(type);
  }

  // A float goes to another integer by way of an I32 or an I64.
  Operand As(Scalar type, Operand value) {
    if (!value) return Leaf(type);
    if (IsFloat(value.type) && !IsFloat(type) && type != Scalar::Bool) {
      value = code_->Convert(SizeOf(type) == 8 ? Scalar::I64 : Scalar::I32, value);
    }
    return code_->Convert(type, value);
  }

  Operand Expression(Scalar type, int depth) {
    if (Promoted(type) != type) return As(type, Expression(AnyType(), depth));
    switch (depth > 0 ? random_.Below(12) : 0) {
      case 0:
      case 1: return Leaf(type);
      case 2: return AnyConstant(type);
      case 3: {
        const Operand value = Expression(type, depth - 1);
        if (!IsFloat(type) || random_.OneIn(4)) return code_->Negate(value);
        const auto function = static_cast<MathFunction>(random_.Below(5));
        return code_->Math(function, value, function >= MathFunction::Minimum ? Expression(type, depth - 1) : value);
      }
      case 4: return As(type, Expression(AnyScalar(random_), depth - 1));
      case 5: return As(type, Call(depth - 1));
      case 6: {
        const Scalar loaded = random_.OneIn(2) ? type : AnyScalar(random_);
        return As(type, code_->Load(loaded, Element(loaded)));
      }
      case 7: {
        const Operand left = Expression(AnyType(), depth - 1);
        const Operand right = Expression(left.type, depth - 1);
        return As(type, code_->Compare(AnyCondition(), left, right));
      }
      default: return Arithmetic(Expression(type, depth - 1), depth - 1);
    }
  }

  Operand Arithmetic(Operand left, int depth) {
    const Scalar type = left.type;
    const auto operation = static_cast<Operator>(random_.Below(IsFloat(type) ? 4 : 10));
    Operand right = random_.OneIn(3) ? AnyConstant(type) : Expression(type, depth);
    if (DividesByZero(operation, type, 0) && !random_.OneIn(40) && (right.isRegister || right.bits == 0)) {
      right = code_->Binary(Operator::Or, right, Constant(type, 1));
    }
    NextLine();
    return code_->Binary(operation, left, right);
  }

  Address Element(Scalar type) {
    Address address = {Constant(ToSlot(world_.Array(type)) - 24), 24, Constant(random_.Below(World::kLength))};
    address.base.type = kPointerScalar;
    if (random_.OneIn(3))
      address.base = code_->Binary(Operator::Add, InRegister(address.base), Constant(kPointerScalar, 0));
    if (random_.OneIn(2)) return address;
    address.index = Expression(Scalar::I32, 1);
    if (!random_.OneIn(60)) address.index = code_->Binary(Operator::And, address.index, Constant(World::kLength - 1));
    NextLine();
    if (!isPure_ || address.index.IsConstant()) {
      const Operand length = Constant(World::kLength);
      code_->CheckIndex(address.index, random_.OneIn(2) ? length : InRegister(length));
    }
    if (isPure_ || address.index.IsConstant()) {
      address.index = code_->Binary(Operator::And, address.index, Constant(World::kLength - 1));
    }
    if (!random_.OneIn(4)) return address;
    const Operand row = code_->Binary(Operator::And, address.index, Constant(1));
    return code_->Element(address.base, row, static_cast<std::uint32_t>(3 * SizeOf(type)), address.offset);
  }

  Operand InRegister(Operand value) {
    const Operand target = code_->NewRegister(value.type);
    code_->Move(target, value);
    return target;
  }

  static Routine* Translated(Routine& routine) {
    return routine.program->executor.Translate(routine) ? &routine : nullptr;
  }

  Operand Call(int depth) {
    if (isPure_) return {};
    std::vector<Operand> arguments;
    if (index_ + 1 < shapes.size() && random_.OneIn(3)) {
      const std::uint32_t callee = index_ + 1 + random_.Below(shapes.size() - index_ - 1);
      for (const Scalar type : shapes[callee].parameters) arguments.push_back(Expression(type, depth));
      NextLine();
      Routine& routine = (*rig_.program)[callee];
      if (!random_.OneIn(3)) return code_->Call(routine, shapes[callee].result, arguments.data(), arguments.size());
      arguments.push_back(code_->CallHost(Helper<Translated>(), {Constant(&routine)}));
      return code_->CallIndirectly(shapes[callee].result, arguments.data(), arguments.size());
    }
    const Callee& callee = random_.OneIn(12) ? VariadicHost() : random_.From(hosts_);
    arguments.push_back(Constant(&world_));
    if (callee.signature->variadic) {
      arguments.push_back(Constant(Scalar::I32, random_.Below(11)));
      while (arguments.size() < 2 + 2 * arguments[1].bits) {
        arguments.push_back(Expression(arguments.size() % 2 == 0 ? Scalar::F64 : Scalar::I64, 0));
      }
    }
    while (arguments.size() < callee.signature->count) {
      arguments.push_back(Expression(callee.signature->parameters[arguments.size()]->scalar, depth));
    }
    NextLine();
    return code_->CallHost(callee, arguments.data(), arguments.size());
  }

  Rig& rig_;
  World& world_;
  Random random_;
  std::deque<Callee> hosts_;
  Builder* code_ = nullptr;
  std::uint32_t index_ = 0;
  bool onlyInts_ = false;
  bool isPure_ = false;
  std::vector<Operand> variables_;
  std::vector<Operand> nodes_;
  std::vector<Exits> loops_;
  Position inlinedAt_ = kNowhere;  // The call whose inlined code is being written.
};

}  // namespace ir_test
