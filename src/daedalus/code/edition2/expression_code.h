// The code of the expressions, conditions and assignments of edition 2. Everything is evaluated from the left. No
// expression can assign to a local, so the register of one may stand for its value until the statement ends.
#pragma once

#include <cstdint>

#include "daedalus/code/call_code.h"
#include "daedalus/code/edition2/host_operator_code.h"
#include "daedalus/code/edition2/library_code.h"
#include "daedalus/code/edition2/local_code.h"
#include "daedalus/code/edition2/task_code.h"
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
    const std::uint64_t mark = code_.structs.Mark();
    const Operand value = Natural(node);
    if (node.type != TypeId::Value) code_.structs.Release(mark);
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
    const Position call = source.joiner || source.type != TypeId::Value ? kNowhere : FinalHostCallIn(source);
    const Operand local =
        call != kNowhere && node.first->form == Form::Name ? code_.RegisterOf(*node.first->symbol) : Operand();
    if (local) code_.structs.SendResult(call, local);
    const Operand value = Evaluate(source);
    if ((local && code_.structs.HasSentResult()) || code_.MustStop()) return;
    if (!source.joiner) return places.Write(place, {value, source.wanted});
    const DataType type = node.first->type;
    // A function of the host's may move or destroy the target, so that is looked for again afterwards.
    const bool callsHost = PlaceCode::NeedsCall(place) || HostOperatorCode(context).Handles(source);
    // A map must not be left with a new key by an operator that then fails.
    const bool isInMap = PlaceCode::IsInMap(place);
    if (callsHost || (isInMap && (source.joiner->Divides() || type == TypeId::String))) {
      const Operand old =
          isInMap ? ContainerCode(context).Get(node.first->first->type, place.object, place.index, code_.Zero(type))
                  : places.Read(place);
      const Operand result = Apply(source, {old, type}, value);
      const bool widens = IsNumber(type) && result.type != Scalar::F64;
      return places.Write(place, {widens ? code_.Convert(ScalarFor(type), result) : result, type});
    }
    const Location location = places.Locate(place, true);
    context.storage.Write(location, Apply(source, {context.storage.Read(location), type}, value));
  }

  Operand Call(const Node& call) override {
    const bool isHosts = call.symbol && call.symbol->external;
    if (isHosts && ChangesArgument(call)) return CallChanging(call);
    const Operand result = !call.symbol              ? DispatchCode(context).Value(call)
                           : call.symbol->IsMethod() ? DispatchCode(context).Method(call)
                                                     : calls_.Call(call);
    // A script's function leaves its value in a frame that it has given back.
    return call.type == TypeId::Value && !isHosts ? code_.structs.NewCopy(call.type, {result}) : result;
  }

  CodeContext context;

 private:
  // Its value in its own type.
  Operand Natural(const Node& node) {
    switch (node.form) {
      case Form::Number:
        if (node.type == TypeId::Value) return code_.structs.NewCopy(node.type, {Constant(kPointerScalar, node.bits)});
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
      case Form::As: return As(node);
      case Form::Construct: return Construct(node);
      case Form::New: return ObjectCode(context).New(node);
      case Form::Cast: return Cast(node);
      case Form::Library: return LibraryCode(context, node).Call();
      case Form::FunctionValue: return DispatchCode(context).MakeValue(node);
      case Form::Start: return TaskCode(context).Start(node);
      case Form::Suspend: return TaskCode(context).Suspend(node);
      case Form::Box: return TaskCode(context).Box(node);
      case Form::Let: return Borrow(LocalCode(context).Bind(node));
      default: SCRIPTENGINE_ASSERT(node.form == Form::Null); return code_.Zero(node.type);
    }
  }

  // The place of the host's operator or function that gives an expression its value, or kNowhere.
  static Position FinalHostCallIn(const Node& node) {
    if (node.form == Form::Binary) return node.last->joinerPosition;
    const bool isPlain = IsCall(node) && node.symbol && node.symbol->external && !ChangesArgument(node);
    return isPlain ? node.position : kNowhere;
  }

  static bool ChangesArgument(const Node& call) {
    const Node* argument = call.last->first;
    while (argument && !argument->Has(kIsChanged)) argument = argument->next;
    return argument != nullptr;
  }

  // The host's function works on a local itself, and on a copy of anything else, which could move or go meanwhile.
  SCRIPTENGINE_NOINLINE Operand CallChanging(const Node& call) {
    PlaceCode places(context);
    Vector<Operand> values(code_.state.GetMemory());
    StableList<std::pair<Place, std::size_t>> copied(code_.state.GetMemory());
    for (const Node& argument : ArgumentsOf(call)) {
      const Operand local = argument.form == Form::Name ? code_.RegisterOf(*argument.symbol) : Operand();
      if (argument.Has(kIsChanged) && !local) copied.Add({places.Evaluate(argument), values.size()});
      values.push_back(argument.Has(kIsChanged) ? local : Evaluate(argument));
    }
    if (code_.MustStop()) return code_.Zero(call.type);
    for (const auto& [place, index] : copied) values[index] = places.Read(place);
    code_.At(call.position);
    const Operand result = context.hostCalls.Call(call, values.data());
    for (const auto& [place, index] : copied) places.Write(place, {values[index], TypeId::Value});
    return result;
  }

  Operand As(const Node& node) {
    const Operand reference = Evaluate(*node.first);
    if (!node.type.IsHostClass()) return ObjectCode(context).As(reference, *node.type.Class());
    if (StepsToBase(node.first->type, node.type.Host()) >= 0) return reference;
    code_.At(node.position);
    return code_.AsReference(context.Call<CastTo>(reference, Constant(node.type.Host()->type)));
  }

  SCRIPTENGINE_NOINLINE Operand Construct(const Node& node) {
    const Operand made = code_.structs.New(node.type);
    const ImportedMember* const first = code_.unit.symbols.hosts.byNamed.Find(node.type.Host())->value->members.data();
    std::size_t end = 0;  // Of the fields that follow each other from the start.
    for (std::uint32_t index = 0; index < CountChildren(node) && first[index].field.offset == end; ++index)
      end += first[index].field.type->size;
    if (end != BytesOf(node.type)) code_.structs.Copy(node.type, {made}, {code_.Zero(node.type)});
    const ImportedMember* member = first;
    for (const Node& part : Children(node)) {
      const NamedField& field = member++->field;
      const Operand value = Evaluate(part);
      const Address address = {made, static_cast<std::int32_t>(field.offset)};
      code_.At(part.position);
      if (part.wanted == TypeId::Value) {
        code_.structs.Copy(part.wanted, address, {value});
      } else {
        code_.Store(address, code_.ConvertChecked(field.type->scalar, value, "the field '", field.name, "'"));
      }
    }
    return made;
  }

  SCRIPTENGINE_NOINLINE Operand Fetch(const Node& access) {
    PlaceCode places(context);
    const Place place = places.Evaluate(access);
    return code_.MustStop() ? code_.Zero(access.type) : places.Read(place);
  }

  SCRIPTENGINE_NOINLINE Operand Unary(const Node& node) {
    if (IsNot(node)) return code_.Compare(Condition::Equal, Truth(*node.first), Constant(0));
    const Operand value = Evaluate(*node.first);
    if (!IsNumber(node.first->wanted)) return HostOperatorCode(context).Negate(node, value);
    if (node.unary == UnaryOperator::Complement)
      return code_.Binary(Operator::Xor, value, Constant(value.type, ~Slot{0}));
    return node.unary == UnaryOperator::Minus ? code_.Negate(value) : value;
  }

  SCRIPTENGINE_NOINLINE Operand Binary(const Node& chain) {
    if (chain.type == TypeId::String && JoinsOnlyStrings(chain)) return TextCode(context).Build(chain);
    if (!IsLogical(chain)) return Chain(chain, nullptr).value;
    if (chain.effects & kWaits) return WaitingLogic(chain);
    const Operand result = code_.NewVariable(TypeId::Bool, Constant(0));
    const LabelId done = code_.NewLabel();
    ShortCircuit(chain, false, done);
    code_.Move(result, Constant(1));
    code_.Bind(done);
    return result;
  }

  // No register outlasts a wait, so the result is written only at the end.
  Operand WaitingLogic(const Node& chain) {
    const Operand result = code_.NewVariable(TypeId::Bool);
    const LabelId fails = code_.NewLabel();
    const LabelId done = code_.NewLabel();
    ShortCircuit(chain, false, fails);
    code_.Move(result, Constant(1));
    code_.Jump(done);
    code_.Bind(fails);
    code_.Move(result, Constant(0));
    code_.Bind(done);
    return result;
  }

  static bool JoinsOnlyStrings(const Node& chain) {
    const Node* operand = chain.first;
    while (operand && operand->wanted == TypeId::String) operand = operand->next;
    return !operand;
  }

  // The value of the operands before `end`, with the operators between them.
  Argument Chain(const Node& chain, const Node* end) {
    const HostOperatorCode hostOperators(context);
    Argument left = {Evaluate(*chain.first), chain.first->wanted};
    for (const Node* operand = chain.first->next; operand != end; operand = operand->next) {
      const Operand right = Evaluate(*operand);
      if (code_.MustStop()) return {code_.Zero(chain.type), chain.type};
      left = {Apply(*operand, left, right),
              hostOperators.Handles(*operand) ? hostOperators.ResultOf(*operand) : operand->wanted};
    }
    return left;
  }

  // Applies the operator before that operand, whose value is `right`.
  SCRIPTENGINE_NOINLINE Operand Apply(const Node& operand, Argument before, Operand right) {
    if (HostOperatorCode host(context); host.Handles(operand)) return host.Apply(operand, before, right);
    Operand left = before.value;
    const BinaryOperator& joiner = *operand.joiner;
    if (joiner.IsComparison()) return Outcome(Comparison(operand, left, right));
    code_.At(operand.joinerPosition);
    if (operand.wanted == TypeId::String) return TextCode(context).Joined(left, right);
    if (joiner.Shifts()) return code_.Binary(joiner.operation, left, code_.Convert(left.type, right));
    left = code_.Convert(ScalarFor(operand.wanted), left);
    if (joiner.operation != Operator::Modulo || !IsFloat(left.type)) return code_.Binary(joiner.operation, left, right);
    return code_.CallHost(left.type == Scalar::F32 ? SafeReader<Remainder<float>>() : SafeReader<Remainder<double>>(),
                          {left, right});
  }

  SCRIPTENGINE_NOINLINE Test Comparison(const Node& operand, Operand left, Operand right) {
    const Condition condition = operand.joiner->condition;
    const DataType type = operand.wanted;
    code_.At(operand.joinerPosition);
    if (IsNumber(type) || type == TypeId::Pointer) return {condition, code_.Convert(ScalarFor(type), left), right};
    if (type == TypeId::Reference) return ObjectCode(context).Identity(condition, left, right, type);
    if (type == TypeId::Function) {
      if (operand.form == Form::Null) return {condition, code_.LoadFrom(left, &FunctionValue::number), Constant(0)};
      return {Negated(condition), code_.CallHost(SafeReader<AreSameFunction>(), {left, right}), Constant(0)};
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
    if (IsComparison(node) && !HostOperatorCode(context).Handles(*node.last)) {
      const Operand left = Chain(node, node.last).value;
      const Operand right = Evaluate(*node.last);
      return code_.MustStop() ? Test{Condition::Equal, Constant(0), Constant(0)} : Comparison(*node.last, left, right);
    }
    const Operand value = Evaluate(node);
    if (node.wanted == TypeId::Reference)
      return ObjectCode(context).Identity(Condition::NotEqual, value, code_.Zero(node.wanted), node.wanted);
    if (node.wanted == TypeId::Task) return {Condition::NotEqual, value, code_.Zero(node.wanted)};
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
      code_.CallHost(ReadingHelper<RequireEnumValue>(),
                     {Constant(&code_.runtime), Constant(ofEnum), code_.Convert(Scalar::I64, value)});
    }
    return code_.Convert(ScalarFor(node.type), value);
  }

  Emitter& code_;
  CallCode calls_;
};

}  // namespace scriptengine::detail::daedalus::edition2
