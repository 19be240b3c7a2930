// The code of the expressions, conditions and assignments of edition 2. Everything is evaluated from the left. No
// expression can assign to a local, so the register of one may stand for its value until the statement ends.
#pragma once

#include <cstdint>

#include "daedalus/code/call_code.h"
#include "daedalus/code/edition2/library_code.h"
#include "daedalus/code/edition2/text_code.h"

namespace scriptengine::detail::daedalus::edition2 {

class ExpressionCode final : public ExpressionWriter {
 public:
  explicit ExpressionCode(Emitter& emitter) : context(emitter, *this), code_(emitter), calls_(emitter, *this) {}

  Operand Evaluate(const Node& node) override {
    const Operand value = Borrow(node);
    if (!node.Has(kIsConstant) || !IsContainer(node.type)) return value;
    code_.At(node.position);
    return code_.AsReference(context.Call<DeepCopy>(Constant(node.type.Id()), value));
  }

  Operand Borrow(const Node& node) override {
    if (SCRIPTENGINE_UNLIKELY(code_.MustStop())) return code_.Zero(node.wanted);
    const Operand value = Natural(node);
    return IsNumber(node.type) && IsNumber(node.wanted) ? code_.Convert(ScalarFor(node.wanted), value) : value;
  }

  void BranchIf(const Node& node, bool truth, LabelId label) override {
    if (SCRIPTENGINE_UNLIKELY(code_.MustStop())) return;
    if (IsNot(node)) return BranchIf(*node.first, !truth, label);
    if (IsLogical(node)) return ShortCircuit(node, truth, label);
    const Test test = TestFor(node);
    code_.At(node.position);
    if (!code_.MustStop()) code_.BranchOn(test, truth, label);
  }

  Operand Truth(const Node& node) override {
    if (node.wanted == TypeId::Bool) return Evaluate(node);
    return Outcome(TestFor(node));
  }

  SCRIPTENGINE_NOINLINE void Assignment(const Node& node) {
    const Node& source = *node.last;
    PlaceCode places(context);
    const Place place = places.Evaluate(*node.first);
    const Operand value = Evaluate(source);
    if (code_.MustStop()) return;
    if (!source.joiner) return context.storage.Write(places.Locate(place, true), value);
    const DataType type = node.first->type;
    // A map must not be left with a new key by an operator that then fails.
    if (PlaceCode::IsInMap(place) && (source.joiner->Divides() || type == TypeId::String)) {
      const Operand result = Apply(
          source, ContainerCode(context).Get(node.first->first->type, place.object, place.index, code_.Zero(type)),
          value);
      return context.storage.Write(places.Locate(place, true), result);
    }
    const Location location = places.Locate(place, true);
    context.storage.Write(location, Apply(source, context.storage.Read(location), value));
  }

  CodeContext context;

 private:
  // Its value in its own type.
  Operand Natural(const Node& node) {
    switch (node.form) {
      case Form::Number:
        return Constant(ScalarFor(node.type),
                        node.Has(kIsLoose) ? Convert(Scalar::F32, Scalar::F64, node.bits) : node.bits);
      case Form::Text: return TextCode(context).Literal(node);
      case Form::Name:
      case Form::Postfix: return IsCall(node) ? Call(node) : Fetch(node);
      case Form::Unary: return Unary(node);
      case Form::Binary: return Binary(node);
      case Form::Interpolation: return TextCode(context).Build(node);
      case Form::List:
      case Form::Map: return ContainerCode(context).Literal(node);
      case Form::Choice: return Choice(node);
      case Form::As: return ObjectCode(context).As(Evaluate(*node.first), *node.type.Class());
      case Form::New: return ObjectCode(context).New(node);
      case Form::Cast: return Cast(node);
      case Form::Library: return LibraryCode(context, node).Call();
      case Form::FunctionValue: return DispatchCode(context).MakeValue(node);
      default: SCRIPTENGINE_ASSERT(node.form == Form::Null); return code_.Zero(node.type);
    }
  }

  Operand Call(const Node& call) {
    if (!call.symbol) return DispatchCode(context).Value(call);
    return call.symbol->IsMethod() ? DispatchCode(context).Method(call) : calls_.Call(call);
  }

  SCRIPTENGINE_NOINLINE Operand Fetch(const Node& access) {
    PlaceCode places(context);
    const Place place = places.Evaluate(access);
    return code_.MustStop() ? code_.Zero(access.type) : places.Read(place);
  }

  SCRIPTENGINE_NOINLINE Operand Unary(const Node& node) {
    if (IsNot(node)) return code_.Compare(Condition::Equal, Truth(*node.first), Constant(0));
    const Operand value = Evaluate(*node.first);
    if (node.unary == UnaryOperator::Complement)
      return code_.Binary(Operator::Xor, value, Constant(value.type, ~Slot{0}));
    return node.unary == UnaryOperator::Minus ? code_.Negate(value) : value;
  }

  SCRIPTENGINE_NOINLINE Operand Binary(const Node& chain) {
    if (chain.type == TypeId::String) return TextCode(context).Build(chain);
    if (!IsLogical(chain)) return Chain(chain, nullptr);
    const Operand result = code_.NewVariable(TypeId::Bool, Constant(0));
    const LabelId done = code_.NewLabel();
    ShortCircuit(chain, false, done);
    code_.Move(result, Constant(1));
    code_.Bind(done);
    return result;
  }

  // The value of the operands before `end`, with the operators between them.
  Operand Chain(const Node& chain, const Node* end) {
    Operand left = Evaluate(*chain.first);
    for (const Node* operand = chain.first->next; operand != end; operand = operand->next) {
      const Operand right = Evaluate(*operand);
      if (code_.MustStop()) return code_.Zero(chain.type);
      left = Apply(*operand, left, right);
    }
    return left;
  }

  // Applies the operator before that operand, whose value is `right`.
  SCRIPTENGINE_NOINLINE Operand Apply(const Node& operand, Operand left, Operand right) {
    const BinaryOperator& joiner = *operand.joiner;
    if (joiner.IsComparison()) return Outcome(Comparison(operand, left, right));
    code_.At(operand.joinerPosition);
    if (operand.wanted == TypeId::String) return TextCode(context).Joined(left, right);
    if (joiner.Shifts()) return code_.Binary(joiner.operation, left, code_.Convert(left.type, right));
    left = code_.Convert(ScalarFor(operand.wanted), left);
    if (joiner.operation != Operator::Modulo || !IsFloat(left.type)) return code_.Binary(joiner.operation, left, right);
    return code_.CallHost(left.type == Scalar::F32 ? SafeHelper<Remainder<float>>() : SafeHelper<Remainder<double>>(),
                          {left, right});
  }

  SCRIPTENGINE_NOINLINE Test Comparison(const Node& operand, Operand left, Operand right) {
    const Condition condition = operand.joiner->condition;
    const DataType type = operand.wanted;
    code_.At(operand.joinerPosition);
    if (IsNumber(type)) return {condition, code_.Convert(ScalarFor(type), left), right};
    if (type == TypeId::Reference) return ObjectCode(context).Identity(condition, left, right);
    if (type == TypeId::Function) {
      if (operand.form == Form::Null) return {condition, code_.LoadFrom(left, &FunctionValue::number), Constant(0)};
      return {Negated(condition), code_.CallHost(SafeHelper<AreSameFunction>(), {left, right}), Constant(0)};
    }
    // Equal strings are one object.
    if (operand.joiner->kind == OperatorKind::Equality) return {condition, left, right};
    return {condition, context.Call<CompareStrings, Collecting::Never>(left, right), Constant(0)};
  }

  static std::int32_t AreSameFunction(Object* left, Object* right) {
    return AreEqual(TypeId::Function, ToSlot(left), ToSlot(right));
  }

  Operand Outcome(const Test& test) { return code_.Compare(test.condition, test.left, test.right); }

  // What makes a condition true.
  SCRIPTENGINE_NOINLINE Test TestFor(const Node& node) {
    if (IsComparison(node)) {
      const Operand left = Chain(node, node.last);
      const Operand right = Evaluate(*node.last);
      return code_.MustStop() ? Test{Condition::Equal, Constant(0), Constant(0)} : Comparison(*node.last, left, right);
    }
    const Operand value = Evaluate(node);
    if (node.wanted == TypeId::Reference)
      return ObjectCode(context).Identity(Condition::NotEqual, value, code_.Zero(node.wanted));
    if (node.wanted == TypeId::Function)
      return {Condition::NotEqual, code_.LoadFrom(value, &FunctionValue::number), Constant(0)};
    return {Condition::NotEqual, value, Constant(value.type, 0)};
  }

  SCRIPTENGINE_NOINLINE void ShortCircuit(const Node& chain, bool truth, LabelId label) {
    const bool decisive = OperatorOf(chain)->operation == Operator::Or;  // The truth that settles the whole chain.
    const LabelId decided = truth == decisive ? label : code_.NewLabel();
    BranchIf(*chain.first, decisive, decided);
    context.checked.Conditionally([&] {
      for (const Node* operand = chain.first->next; operand->next; operand = operand->next)
        BranchIf(*operand, decisive, decided);
      BranchIf(*chain.last, truth, label);
    });
    if (decided != label) code_.Bind(decided);
  }

  SCRIPTENGINE_NOINLINE Operand Choice(const Node& node) {
    const Operand result = code_.NewVariable(node.type);
    const LabelId otherwise = code_.NewLabel();
    const LabelId done = code_.NewLabel();
    const auto take = [&](const Node& side) {
      context.checked.Conditionally([&] { code_.Assign(result, Evaluate(side)); });
    };
    BranchIf(*node.first, false, otherwise);
    take(*node.first->next);
    code_.Jump(done);
    code_.Bind(otherwise);
    take(*node.last);
    code_.Bind(done);
    return result;
  }

  SCRIPTENGINE_NOINLINE Operand Cast(const Node& node) {
    if (node.type == TypeId::String) return TextCode(context).Build(node);
    if (node.type == TypeId::Bool) return Truth(*node.first);
    const Operand value = Evaluate(*node.first);
    code_.At(node.position);
    if (const Symbol* ofEnum = node.type.Info().ofEnum) {
      code_.CallHost(PlainHelper<RequireEnumValue>(),
                     {Constant(&code_.runtime), Constant(ofEnum), code_.Convert(Scalar::I64, value)});
    }
    return code_.Convert(ScalarFor(node.type), value);
  }

  Emitter& code_;
  CallCode calls_;
};

}  // namespace scriptengine::detail::daedalus::edition2
