// The code of calls: to the module's own functions, to typed host functions, and through the value stack to any other.
#pragma once

#include <cstdint>
#include <string>

#include "daedalus/emitter.h"
#include "daedalus/imports.h"
#include "daedalus/result_checks.h"

namespace scriptengine::detail::daedalus {

class CallCode {
 public:
  explicit CallCode(Emitter& emitter) : code_(emitter), arguments_(emitter.state.GetMemory()) {}

  // A result of type Dynamic is left on the value stack.
  SCRIPTENGINE_NOINLINE Operand Call(const Node& call) {
    const Symbol& function = *call.symbol;
    if (function.external && !TypedCallee(function)) return ThroughStack(call);
    const std::size_t first = arguments_.size();
    const std::uint32_t roots = code_.roots;
    for (const Node& argument : Inside(call)) {
      if (code_.MustStop()) break;
      const Operand value = code_.Evaluate(argument);
      code_.Hold(argument, value);
      arguments_.push_back(value);
    }
    const Operand result = code_.MustStop() ? code_.Zero(call.type) : WithArguments(call, first);
    arguments_.resize(first);
    code_.roots = roots;
    return result;
  }

 private:
  SCRIPTENGINE_NOINLINE Operand WithArguments(const Node& call, std::size_t first) {
    Symbol& function = *call.symbol;
    code_.At(call.position);
    if (!function.external) {
      return code_.Call(code_.unit.CodeOf(function), ScalarFor(function.type), arguments_.data() + first,
                        function.count);
    }
    const TypedFunction& callee = *TypedCallee(function);
    const Signature& signature = *callee.signature;
    const std::size_t slots = arguments_.size();
    std::uint32_t index = 0;
    for (const Node& argument : Inside(call)) {
      const bool isParameter = index < signature.count;
      const Type& type = isParameter ? *signature.parameters[index] : FurtherType(argument);
      AddSlots(arguments_[first + index], type, function, index + 1);
      ++index;
      if (isParameter) ApplyNeverNull(arguments_.back(), type, function, index);
    }
    const Operand result = code_.CallHost(callee, arguments_.data() + slots, arguments_.size() - slots);
    if (call.type == DataType::Void && code_.unit.CheckOf(function))
      return CheckResult(result, signature, function), Operand();
    return FromResult(result, signature, call);
  }

  void ApplyNeverNull(Operand pointer, const Type& type, const Symbol& function, std::uint32_t ordinal) {
    if (type.kind != TypeKind::Pointer || !code_.runtime.names.IsNeverNull(*type.element, code_.unit.neverNullCount))
      return;
    const std::string message = Join("argument ", ordinal, " of ", Quote(function.Name()), ": ", NeverNullText(type));
    code_.values.RequireNotNull(pointer, code_.Literal(message).Chars());
  }

  // Gives an ignored result to the host's check. The usual error code needs no conversion.
  void CheckResult(Operand result, const Signature& signature, const Symbol& function) {
    const TypedFunction& check = *code_.unit.CheckOf(function);
    const Type& parameter = *check.signature->parameters[0];
    const Type* type = &CheckedTypeOf(signature, parameter);
    if (type != signature.result && type->IsString()) {
      result = code_.Help<StringAt>(Constant(&code_.runtime), Constant(type), result);
    } else if (type != signature.result) {
      result = code_.Load(type->scalar, {result});
    }
    if (type->kind <= TypeKind::Reference && SameType(*type, parameter)) return void(code_.CallHost(check, {result}));
    code_.values.Keep(*type, result);
    CheckKept(function);
    code_.values.Drop(1);
  }

  // The same for the result that is on top of the value stack.
  void CheckKept(const Symbol& function) {
    const TypedFunction& check = *code_.unit.CheckOf(function);
    const Type& parameter = *check.signature->parameters[0];
    const String& what = code_.Literal(Join("the host's FailOn check for ", Quote(function.Name())));
    const Operand slot = code_.values.Read(0, parameter, what.Chars());
    parameter.IsString() ? code_.CallHost(check, {slot, code_.values.ReadLength()}) : code_.CallHost(check, {slot});
  }

  // The type in which an argument goes in a `...`.
  static const Type& FurtherType(const Node& argument) {
    if (argument.wanted == DataType::String) return *TypeOf<const char*>();
    if (argument.wanted == DataType::Float) return *TypeOf<double>();
    return argument.passedAs == Scalar::Void ? *TypeOf<int>() : *NumberType(argument.passedAs);
  }

  void AddSlots(Operand value, const Type& type, const Symbol& function, std::uint32_t ordinal) {
    if (type.kind == TypeKind::Number) {
      arguments_.push_back(code_.Fitted(type.scalar, value, "argument ", ordinal, " of '", function.Name(), "'"));
    } else if (type.kind == TypeKind::Callback) {
      arguments_.push_back(code_.Help<CallbackFor>(Constant(&code_.unit), value, Constant(type.signature)));
    } else if (type.IsCodePointer()) {
      arguments_.push_back(code_.Help<CodeFor>(Constant(&code_.unit), value, Constant(type.element->signature)));
    } else if (DataTypeOf(type, Toward::Host) == DataType::Reference) {
      arguments_.push_back(PointerFor(value, type));
    } else if (type.IsString()) {
      arguments_.push_back(code_.values.Characters(value));
      arguments_.push_back(value.isRegister ? code_.LengthOf(value) : Constant(StringIn(value.bits).length));
    } else {
      RequireCText(value, function);
      arguments_.push_back(code_.values.Characters(value));
    }
  }

  // Each string is searched for a zero byte only once.
  void RequireCText(Operand string, const Symbol& function) {
    if (string.IsConstant() && !HasZero(StringIn(string.bits).View())) return;
    const auto offset = static_cast<std::int32_t>(ToSlot(&code_.state.empty->isCText) - ToSlot(code_.state.empty));
    code_.SeldomUnless(Condition::NotEqual, code_.Convert(Scalar::I32, code_.Load(Scalar::U8, {string, offset})),
                       Constant(0),
                       [&] { code_.Help<CharactersFor>(Constant(&code_.runtime), string, Constant(&function)); });
  }

  // A result that is dropped need not fit.
  Operand FromResult(Operand result, const Signature& signature, const Node& call) {
    const Operand runtime = Constant(&code_.runtime);
    if (signature.result->IsString()) result = code_.Help<Paced, Failing::Never>(runtime, result);
    if (call.type == DataType::Void) return {};
    const Type& from = ValueTypeOf(signature);
    if (&from != signature.result) {
      if (from.IsString()) return code_.Help<StringAt>(runtime, Constant(&from), result);
      result = code_.Load(from.scalar, {result});
    }
    if (call.type == DataType::Reference) return Wrap(result, from);
    if (call.type == DataType::String) return from.IsString() ? result : code_.Help<StringFor>(runtime, result);
    return code_.Fitted(ScalarFor(call.type), result, "the result of '", call.symbol->Name(), "'");
  }

  // A compile that has been replaced does not hold the classes that are bound now, but its code may.
  ClassShape* BoundTo(const Type& element) {
    ClassShape* shape = code_.state.BoundTo(element);
    if (code_.state.current != &code_.unit) code_.unit.Keep(shape);
    return shape;
  }

  // An instance of the class that is bound to exactly that type needs no call.
  Operand PointerFor(Operand reference, const Type& type) {
    const auto convert = [&] { return code_.Help<Unwrap>(Constant(&code_.state), reference, Constant(&type)); };
    ClassShape* shape = BoundTo(*type.element);
    if (!shape) return convert();
    const Operand pointer = code_.LoadPart(reference, &Record::data);
    code_.SeldomUnless(Condition::Equal, code_.LoadPart(reference, type.toConst ? &Record::shape : &Record::writable),
                       Constant(shape), [&] { code_.Assign(pointer, convert()); });
    return pointer;
  }

  // A struct that was seen lately is found without a call.
  Operand Wrap(Operand pointer, const Type& type) {
    const Type& element = *type.element;
    State& state = code_.state;
    const auto search = [&] { return code_.Help<ReferenceFor>(Constant(&state), pointer, Constant(&type)); };
    ClassShape* shape = BoundTo(element);
    if (!shape) return search();
    const LabelId missed = code_.NewLabel();
    const LabelId found = code_.NewLabel();
    const Operand low = code_.Convert(Scalar::I32, pointer);
    const Operand shifted = code_.Binary(Operator::ShiftRight, low, Constant(shape->hostShift));
    const Operand slot = code_.Binary(Operator::And, shifted, Constant(State::kRecent - 1));
    const Operand reference = code_.Load(kPointerScalar, {Constant(state.recent.data()), 0, slot});
    code_.Branch(Condition::NotEqual, code_.LoadPart(reference, type.toConst ? &Record::shape : &Record::writable),
                 Constant(shape), missed);
    code_.Branch(Condition::Equal, code_.LoadPart(reference, &Record::data), pointer, found);
    code_.Seldom(missed, [&] { code_.Assign(reference, search()); });
    code_.Bind(found);
    return reference;
  }

  SCRIPTENGINE_NOINLINE Operand ThroughStack(const Node& call) {
    const std::uint32_t named = KeepCallee(call);
    std::uint32_t count = 0;
    for (const Node& argument : Inside(call)) {
      if (code_.MustStop()) break;
      KeepArgument(argument.wanted, code_.Evaluate(argument));
      ++count;
    }
    return CallAndConvert(call, named + count);
  }

  // Gives how many arguments it has added.
  SCRIPTENGINE_NOINLINE std::uint32_t KeepCallee(const Node& call) {
    code_.At(call.position);
    if (call.symbol->object) return code_.values.Keep(HostValueOf(*call.symbol)), 0;
    return code_.Help<KeepFallback>(Constant(&code_.state), Constant(call.symbol)), 1;
  }

  SCRIPTENGINE_NOINLINE void KeepArgument(DataType type, Operand value) {
    if (IsCollected(type)) {
      code_.values.Call<KeepObject>(value, Constant(type));
    } else if (type != DataType::Dynamic) {
      code_.values.Keep(*NumberType(ScalarFor(type)), value);
    }
  }

  SCRIPTENGINE_NOINLINE Operand CallAndConvert(const Node& call, std::uint32_t count) {
    code_.At(call.position);
    const Operand gave = code_.values.Call<CallKept>(Constant(count));
    if (call.type == DataType::Void && code_.unit.CheckOf(*call.symbol)) {
      const LabelId done = code_.NewLabel();
      code_.Branch(Condition::Equal, code_.Convert(Scalar::I32, gave), Constant(0), done);
      CheckKept(*call.symbol);
      code_.Bind(done);
    }
    if (call.type == DataType::Void) code_.values.Drop(1);
    if (call.type == DataType::Void || call.type == DataType::Dynamic) return {};
    const Callee& take = IsCollected(call.type)         ? Helper<TakeKept<Object*>>()
                         : call.type == DataType::Float ? Helper<TakeKept<float>>()
                                                        : Helper<TakeKept<std::int32_t>>();
    return code_.CallHost(take, {Constant(&code_.state), Constant(call.symbol), Constant(call.type)});
  }

  Emitter& code_;
  Vector<Operand> arguments_;  // Of the calls that are being compiled, innermost last.
};

}  // namespace scriptengine::detail::daedalus
