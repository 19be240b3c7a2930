// The code of a call of a host function whose C++ signature is known. It converts each argument to the type that the
// function takes, and the result back.
#pragma once

#include <cstdint>
#include <string>

#include "daedalus/code/result_check_code.h"

namespace scriptengine::detail::daedalus {

class TypedCallCode {
 public:
  explicit TypedCallCode(Emitter& emitter)
      : code_(emitter), slots_(emitter.state.GetMemory()), held_(emitter.state.GetMemory()) {}

  // `values` are those of the call's arguments.
  Operand Call(const Node& call, const Operand* values) {
    const Symbol& function = *call.symbol;
    const TypedFunction& callee = *TypedCallee(function);
    const Signature& signature = *callee.signature;
    slots_.clear();
    std::uint32_t index = 0;
    for (const Node& argument : ArgumentsOf(call)) {
      const bool isParameter = index < signature.count;
      const Type& type = isParameter ? *signature.parameters[index] : VariadicTypeOf(argument);
      AddSlots(values[index], argument.wanted, type, function, index + 1);
      if (isParameter) ApplyNeverNull(slots_.back(), type, function, index + 1);
      ++index;
    }
    const Operand result = code_.CallHost(callee, slots_.data(), slots_.size());
    if (signature.result->container) held_.push_back(code_.AsReference(result));
    const bool isChecked = call.type == TypeId::Void && code_.unit.CheckOf(function);
    if (isChecked) CheckResult(code_, function, signature, result);
    const Operand value = isChecked ? Operand() : FromResult(result, signature, call);
    for (; !held_.empty(); held_.pop_back())
      code_.CallHelper<FreeHeld, Collecting::Never, Failing::Never>(held_.back());
    return value;
  }

 private:
  // The type in which an argument goes in a `...`. C passes a float as a double there.
  static const Type& VariadicTypeOf(const Node& argument) {
    if (argument.wanted == TypeId::String) return *TypeOf<const char*>();
    if (!IsInteger(argument.wanted)) return *TypeOf<double>();
    return *NumberType(argument.passedAs == Scalar::Void ? ScalarFor(argument.wanted) : argument.passedAs);
  }

  // A std::string or a view takes two slots, and anything else one.
  void AddSlots(Operand value, DataType given, const Type& type, const Symbol& function, std::uint32_t ordinal) {
    if (type.kind == TypeKind::Number) {
      slots_.push_back(code_.ConvertChecked(type.scalar, value, "argument ", ordinal, " of '", function.Name(), "'"));
    } else if (IsContainer(given)) {
      held_.push_back(code_.AsReference(
          code_.CallHelper<ContainerToHost>(Constant(&code_.state), Constant(ContainerOf(type, Toward::Host)), value,
                                            Constant(&given.Info()), Constant(&function))));
      slots_.push_back(AddressIn(held_.back()));
    } else if (const Signature* called = CallbackSignatureOf(type)) {
      const Operand callback = CallbackOf(value, given, *called);
      slots_.push_back(type.IsCodePointer()
                           ? code_.CallHelper<CodeFor>(Constant(&code_.runtime), callback, Constant(called))
                           : callback);
    } else if (DataTypeOf(type, Toward::Host) == TypeId::Reference) {
      slots_.push_back(code_.DerivedFrom(PointerFor(value, type), value));
    } else if (type.IsString()) {
      slots_.push_back(code_.DerivedFrom(code_.values.Characters(value), value));
      slots_.push_back(value.isRegister ? code_.LengthOf(value) : Constant(StringIn(value.bits).length));
    } else {
      RequireCText(value, function);
      slots_.push_back(code_.DerivedFrom(code_.values.Characters(value), value));
    }
  }

  Operand CallbackOf(Operand value, DataType given, const Signature& called) {
    if (given != TypeId::Function)
      return code_.CallHelper<CallbackFor>(Constant(&code_.unit), value, Constant(&called));
    const Operand object =
        code_.AsReference(code_.CallHelper<CallbackForValue>(Constant(&code_.unit), value, Constant(&called)));
    return code_.DerivedFrom(code_.CallHelper<FunctionAt, Collecting::Never, Failing::Never>(object), object);
  }

  Operand AddressIn(Operand held) { return code_.CallHelper<AddressOfHeld, Collecting::Never, Failing::Never>(held); }

  void ApplyNeverNull(Operand pointer, const Type& type, const Symbol& function, std::uint32_t ordinal) {
    if (type.kind != TypeKind::Pointer) return;
    if (!code_.runtime.names.IsNeverNull(*type.element, code_.unit.neverNullCount)) return;
    const std::string message = Join("argument ", ordinal, " of ", Quote(function.Name()), ": ", NeverNullText(type));
    code_.values.RequireNotNull(pointer, code_.Literal(message).Chars());
  }

  // A const char* would end at a zero byte. A string remembers that it has none, so each is searched only once.
  void RequireCText(Operand string, const Symbol& function) {
    if (string.IsConstant() && !HasZero(StringIn(string.bits).View())) return;
    const auto offset = static_cast<std::int32_t>(ToSlot(&code_.state.empty->isCText) - ToSlot(code_.state.empty));
    const Operand isKnown = code_.Convert(Scalar::I32, code_.Load(Scalar::U8, {string, offset}));
    code_.SeldomUnless(Condition::NotEqual, isKnown, Constant(0), [&] {
      code_.CallHelper<CharactersFor, Collecting::Never>(Constant(&code_.runtime), string, Constant(&function));
    });
  }

  // A result that is dropped need not fit. A const char* may point into one of the arguments. That is safe while it is
  // copied, since the arguments' root slots are not reused until another reference is made.
  Operand FromResult(Operand result, const Signature& signature, const Node& call) {
    const Operand runtime = Constant(&code_.runtime);
    if (signature.result->IsString())
      result = code_.CallHelper<StepCollector, Collecting::SparesArguments, Failing::Never>(runtime, result);
    if (call.type == TypeId::Void) return {};
    const Type& from = ValueTypeOf(signature);
    if (IsContainer(call.type)) {
      return code_.CallHelper<ContainerFromHost>(Constant(&code_.state), Constant(ContainerOf(from, Toward::Script)),
                                                 from.container ? AddressIn(result) : result,
                                                 Constant(&call.type.Info()), Constant(call.symbol));
    }
    if (&from != signature.result) {
      if (from.IsString()) return code_.CallHelper<StringAt>(runtime, Constant(&from), result);
      result = code_.Load(from.scalar, {result});
    }
    if (call.type == TypeId::Reference) return ReferenceTo(result, from);
    if (call.type == TypeId::String) return from.IsString() ? result : code_.CallHelper<StringFor>(runtime, result);
    return code_.Convert(ScalarFor(call.type), code_.ConvertChecked(HostScalarFor(call.symbol->type), result,
                                                                    "the result of '", call.symbol->Name(), "'"));
  }

  // A compile that has been replaced does not hold the classes that are bound now, but its code may.
  ClassShape* BoundTo(const Type& element) {
    ClassShape* shape = code_.state.bindings.BoundTo(element);
    if (code_.state.current != &code_.unit) code_.unit.Retain(shape);
    return shape;
  }

  // An instance of the class that is bound to exactly that type needs no call.
  Operand PointerFor(Operand reference, const Type& type) {
    const auto convert = [&] {
      return code_.CallHelper<Unwrap, Collecting::Never>(Constant(&code_.state), reference, Constant(&type));
    };
    ClassShape* shape = BoundTo(*type.element);
    if (!shape) return convert();
    const Operand pointer = code_.LoadPart(reference, &HostedRecord::host);
    code_.SeldomUnless(Condition::Equal, code_.LoadShape(reference, !type.toConst), Constant(shape),
                       [&] { code_.Assign(pointer, convert()); });
    return pointer;
  }

  // A struct that was seen lately is found without a call, in the cache that Bindings::RecentFor fills.
  Operand ReferenceTo(Operand pointer, const Type& type) {
    State& state = code_.state;
    const auto search = [&] { return code_.CallHelper<ReferenceFor>(Constant(&state), pointer, Constant(&type)); };
    ClassShape* shape = BoundTo(*type.element);
    if (!shape) return search();
    const LabelId missed = code_.NewLabel();
    const LabelId found = code_.NewLabel();
    const Operand low = code_.Convert(Scalar::I32, pointer);
    const Operand shifted = code_.Binary(Operator::ShiftRight, low, Constant(shape->hostShift));
    const Operand slot = code_.Binary(Operator::And, shifted, Constant(Bindings::kRecent - 1));
    const Operand reference = code_.Load(kPointerScalar, {Constant(state.bindings.recent.data()), 0, slot});
    code_.Branch(Condition::NotEqual, code_.LoadShape(reference, !type.toConst), Constant(shape), missed);
    code_.Branch(Condition::Equal, code_.LoadPart(reference, &HostedRecord::host), pointer, found);
    code_.Seldom(missed, [&] { code_.Assign(reference, search()); });
    code_.Bind(found);
    return reference;
  }

  Emitter& code_;
  Vector<Operand> slots_;
  Vector<Operand> held_;  // The host's containers that the call needs, and that are freed after it.
};

}  // namespace scriptengine::detail::daedalus
