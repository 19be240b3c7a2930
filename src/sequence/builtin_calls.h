// The part of the Compiler that turns calls of built-in and standard functions into code.
#pragma once

#include "sequence/compiler.h"
#include "sequence/routine_calls.h"
#include "sequence/variadic_calls.h"

namespace scriptengine::detail::sequence {

inline Term Compiler::CallBuiltin(const Node& call, const Meaning& meaning, As role) {
  const BuiltinId id = meaning.builtin;
  const BuiltinForm& form = FormOf(id);
  if (id == BuiltinId::Print) return CallValue(call, Term::Of(Term::Kind::Known, call, meaning.value), role, false);
  if (id == BuiltinId::Repeat) return Repeat(call);
  if (call.ChildCount() != static_cast<std::uint32_t>(form.arguments)) {
    return WrongCount(call, static_cast<std::size_t>(form.arguments), false,
                      Join(form.name, "(", form.parameters, ")"));
  }
  if (id >= BuiltinId::Add) return Compute(call, meaning, role);
  return id >= BuiltinId::Declare ? Publish(call, meaning) : CallLanguageBuiltin(call, id, role);
}

// Calls nest through these functions, so each keeps out of line what would make its frame large.
SCRIPTENGINE_COLD inline Term Compiler::CallLanguageBuiltin(const Node& call, BuiltinId id, As role) {
  const Term nothing = Term::Of(Term::Kind::Nothing, call);
  if (id <= BuiltinId::JumpIfNotZero) {
    Transfer(call, id);
    return nothing;
  }
  if (id == BuiltinId::Suspend) return Suspend(call, Pausing::Certain, role);
  if (id == BuiltinId::Defer) return role == As::Statement ? Defer(call) : nothing;
  const Term first = Evaluate(*call.FirstChild());
  if (id == BuiltinId::Element) {
    const Locations::Array array = locations_.ArrayOf(first, {call, 0});
    const Operand index = arguments_.SlotFor(Evaluate(*call.FirstChild()->Next()), *TypeOf<int>(), {call, 1});
    const Term element = locations_.Element(array, index, call);
    return role == As::Statement ? stores_.ValueOf(element, {call, 0}) : element;
  }
  if (id == BuiltinId::Value) return stores_.ValueOf(first, {call, 0});
  if (id == BuiltinId::SaveResult) {
    stores_.SaveResult(first, {call, 0});
    return nothing;
  }
  const Region region = stores_.RegionOf(first, {call, 0}, id != BuiltinId::Offset);
  const Node& secondNode = *call.FirstChild()->Next();
  const Use secondUse = {call, 1};
  const Term second = Evaluate(secondNode, id == BuiltinId::Set ? region.layout.type : nullptr, &secondUse);
  if (id == BuiltinId::Set) {
    stores_.Set(first, region, second, {call, 1});
    return nothing;
  }
  if (id == BuiltinId::Offset) {
    const Operand bytes = arguments_.SlotFor(second, *TypeOf<std::int64_t>(), {call, 1});
    return first.kind == Term::Kind::Unknown ? first : stores_.Offset(region, bytes, call);
  }
  const Region source = stores_.RegionOf(second, {call, 1}, false);
  const Operand bytes = arguments_.SlotFor(Evaluate(*secondNode.Next()), *TypeOf<std::int64_t>(), {call, 2});
  stores_.Copy(first, region, second, source, bytes, call);
  return nothing;
}

// The Return and Jump families.
SCRIPTENGINE_COLD inline void Compiler::Transfer(const Node& call, BuiltinId id) {
  const Term target = id >= BuiltinId::Jump ? Evaluate(*call.FirstChild()) : Term{Term::Kind::Label, false, end_};
  if (target.kind == Term::Kind::Broken || target.kind == Term::Kind::Unknown) return;
  if (target.form)
    return arguments_.Refuse(target, {call, 0},
                             Join(arguments_.Describe(target), " can only be called, not jumped to"));
  const bool isLabel = target.kind == Term::Kind::Label || target.kind == Term::Kind::InnerLabel;
  if (!isLabel && target.kind != Term::Kind::Script) {
    return arguments_.Refuse(target, {call, 0},
                             Join("expected a label, but got ", arguments_.Describe(target),
                                  Arguments::IsText(target) ? "; write its name without quotes" : ""));
  }
  const bool always = id == BuiltinId::Return || id == BuiltinId::Jump;
  const bool ifZero = id == BuiltinId::ReturnIfZero || id == BuiltinId::JumpIfZero;
  if (const Type* last = code_.LastType(); !always && last && last->kind == TypeKind::Object) {
    return unit_.Error(call,
                       Join("the last result is a ", TypeText(*last), ", and a struct cannot be tested for zero"));
  }
  code_.StoreLastResult();
  if (isLabel) return always ? code_.Jump(target.index) : code_.BranchOnLastResult(ifZero, target.index);
  const LabelId onward = code_.NewLabel();
  if (!always) code_.BranchOnLastResult(!ifZero, onward);
  code_.Call<JumpToScript>(Constant(&unit_.code), Constant(target.value.object));
  code_.Return();
  code_.Bind(onward);
}

// Declare_pi, NewVar_pi and Compile_pp, which all give a name to something when they run.
SCRIPTENGINE_COLD inline Term Compiler::Publish(const Node& call, const Meaning& meaning) {
  const std::size_t first = code_.pending.size();
  const auto slot = [&](std::size_t index) { return code_.pending[first + index]; };
  const Type& text = *TypeOf<std::string_view>();
  const Operand script = Constant(&unit_.code);
  const bool named = arguments_.Pass(Evaluate(*call.FirstChild()), text, {call, 0});
  Term second = Evaluate(*call.FirstChild()->Next());
  if (meaning.builtin != BuiltinId::Declare) {
    const bool compiles = meaning.builtin == BuiltinId::Compile;
    if (!arguments_.Pass(second, compiles ? text : *TypeOf<std::int64_t>(), {call, 1}) || !named) return {};
    const Operand done = !compiles
                             ? code_.Call<NewVariable>(script, slot(0), slot(1), slot(2))
                             : code_.CallHost(*static_cast<const Builtin*>(meaning.value.object)->helper,
                                              {script, Constant(call.position), slot(0), slot(1), slot(2), slot(3)});
    return Term::Result(call, *TypeOf<int>(), done);
  }
  if (second.kind == Term::Kind::Label) {
    const Signature own = second.form ? second.form->GetSignature() : Signature{TypeOf<void>()};
    second.value = Value::Of(Tag::Function, arguments_.EntryPointOf(second, own));
  }
  if (second.kind == Term::Kind::Script) {
    code_.Call<PushNamed>(script, Constant(second.value.object));
    second = code_.NewlyPushed(call);
  } else if (!second.value.IsNil() && !second.operand) {
    code_.Push(second.value);
    second = code_.NewlyPushed(call);
  }
  second = arguments_.AsValue(second, {call, 1});
  if (!named || second.kind == Term::Kind::Broken) return {};
  code_.ListPointees();
  code_.Call<DeclarePushed>(script, slot(0), slot(1), code_.DepthOf(second));
  return Term::Of(Term::Kind::Nothing, call);
}

// The standard operators: inline for numbers, and through the stack for anything else.
SCRIPTENGINE_COLD inline Term Compiler::Compute(const Node& call, const Meaning& meaning, As role) {
  Term operands[2] = {{}, Term::Result(call, *TypeOf<int>(), Constant(0))};
  bool sound = true;
  const Node* node = call.FirstChild();
  for (std::uint32_t index = 0; index < call.ChildCount(); ++index, node = node->Next()) {
    sound &= ReadOperand(operands[index] = Evaluate(*node), meaning.builtin, {call, index});
  }
  return sound ? ComputeOn(call, meaning, role, operands) : Term();
}

SCRIPTENGINE_COLD inline bool Compiler::ReadOperand(Term& term, BuiltinId id, const Use& use) {
  const bool testsIdentity = id == BuiltinId::Equal || id == BuiltinId::Not;
  term = arguments_.ReadNumber(term);
  const bool isValue =
      term.IsDynamic() || (Arguments::IsText(term) ? IsComparison(id) : term.kind == Term::Kind::Known);
  if (term.Is(TypeKind::Number) || (term.IsPointer() && testsIdentity && !Arguments::IsText(term))) {
    code_.pending.push_back(term.operand);
  } else if (isValue) {
    term = arguments_.AsValue(term, use);
  } else if (term.kind != Term::Kind::Broken) {
    arguments_.Refuse(term, use, Join("expected a number, but got ", arguments_.Describe(term)));
    return false;
  }
  return term.kind != Term::Kind::Broken;
}

SCRIPTENGINE_COLD inline Term Compiler::ComputeOn(const Node& call, const Meaning& meaning, As role,
                                                  const Term* operands) {
  const BuiltinId id = meaning.builtin;
  if (!operands[0].IsDynamic() && !operands[1].IsDynamic()) return ComputeInline(call, id, operands[0], operands[1]);
  const std::size_t first = values_.size();
  values_.push_back(arguments_.AsValue(Term::Of(Term::Kind::Known, call, meaning.value), {call, 0}).index);
  for (std::uint32_t index = 0; index < call.ChildCount(); ++index)
    values_.push_back(arguments_.AsValue(operands[index], {call, index}).index);
  const Term result = CallPushedValues(call, first, true, true, IsComparison(id) ? As::Argument : role);
  return IsComparison(id) ? Term::Result(call, *TypeOf<int>(), arguments_.SlotFor(result, *TypeOf<int>(), {call, 0}))
                          : result;
}

// By value: C would make -1 unsigned before it compared it with a size, and round an int to compare it with a float.
SCRIPTENGINE_COLD inline Operand Compiler::CompareInline(Condition condition, Operand left, Operand right) {
  const auto holds = [](Scalar type, Operand number) {
    if (IsFloat(type)) return type == number.type || (type == Scalar::F64 && SizeOf(number.type) <= 4);
    if (IsFloat(number.type)) return false;
    if (number.IsConstant()) return HoldsInteger(type, number.type, number.bits);
    return SizeOf(type) == SizeOf(number.type) ? type == number.type : AlwaysFits(type, number.type);
  };
  for (const Scalar type : {CommonType(left.type, right.type), Scalar::I64, Scalar::F64}) {
    if (holds(type, left) && holds(type, right))
      return code_.Compare(condition, code_.Convert(type, left), code_.Convert(type, right));
  }
  const auto bitsOf = [&](Operand number) {
    if (!IsFloat(number.type)) return code_.Convert(Scalar::U64, number);
    return code_.CallHost(Helper<BitsOf, Failing::Never>(), {code_.Convert(Scalar::F64, number)});
  };
  const auto typeOf = [](Operand number) { return Constant(IsFloat(number.type) ? Scalar::F64 : number.type); };
  return code_.CallHost(Helper<CompareByValue, Failing::Never>(),
                        {Constant(condition), typeOf(left), bitsOf(left), typeOf(right), bitsOf(right)});
}

inline Term Compiler::ComputeInline(const Node& call, BuiltinId id, const Term& left, const Term& right) {
  if (IsComparison(id))
    return Term::Result(call, *TypeOf<int>(), CompareInline(ConditionOf(id), left.operand, right.operand));
  const Scalar type = CommonType(left.operand.type, right.operand.type);
  const Operand a = code_.Convert(type, left.operand);
  const Operand b = code_.Convert(type, right.operand);
  if (IsFloat(type) && id > BuiltinId::Modulo) {
    unit_.Error(call, Join(FormOf(id).name, " works on the bits of integers"));
    return Term();
  }
  if (!IsFloat(type) || id != BuiltinId::Modulo)
    return Term::Result(call, *NumberType(type), code_.Binary(OperatorOf(id), a, b));
  // The remainder of two floats is exact, so computing it in doubles rounds nothing.
  const Operand remainder = code_.CallHost(Helper<Remainder, Failing::Never>(),
                                           {code_.Convert(Scalar::F64, a), code_.Convert(Scalar::F64, b)});
  return Term::Result(call, *NumberType(type), code_.Convert(type, remainder));
}

}  // namespace scriptengine::detail::sequence
