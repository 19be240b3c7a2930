// The code of a call of a host function whose C++ signature is known. It converts each argument to the type that the
// function takes, and the result back.
#pragma once

#include <cstdint>
#include <string>

#include "daedalus/code/known_parts.h"
#include "daedalus/code/result_check_code.h"

namespace scriptengine::detail::daedalus {

// An argument that has been evaluated.
struct Argument {
  Operand value;
  DataType type;
  Scalar passedAs = Scalar::Void;  // See Node::passedAs.
  bool mayChange = false;          // It is a value that the caller reads again after the call.
};

class TypedCallCode {
 public:
  explicit TypedCallCode(Emitter& emitter)
      : code_(emitter),
        parts_(emitter.GetBody()),
        slots_(emitter.state.GetMemory()),
        held_(emitter.state.GetMemory()) {}

  // `values` are those of the call's arguments.
  Operand Call(const Node& call, const Operand* values) {
    InlineVector<Argument, 8> arguments(code_.state.GetMemory());
    for (const Node& argument : ArgumentsOf(call))
      arguments.push_back({*values++, argument.wanted, argument.passedAs, argument.Has(kIsChanged)});
    return Call(*call.symbol, call.type, arguments.data(), arguments.size());
  }

  // For the type Void, the result is dropped.
  SCRIPTENGINE_NOINLINE Operand Call(const Symbol& function, DataType type, const Argument* arguments,
                                     std::size_t count) {
    const TypedFunction& callee = *TypedCallee(function);
    const Signature& signature = *callee.signature;
    slots_.clear();
    for (std::uint32_t index = 0; index < count; ++index) {
      AddSlots(arguments[index],
               index < signature.count ? *signature.parameters[index] : VariadicTypeOf(arguments[index]), function,
               index);
    }
    // Making the other arguments may have destroyed an object, so its address is taken last.
    for (std::uint32_t index = 0, slot = 0; index < signature.count; ++index, ++slot) {
      const Type& parameter = *signature.parameters[index];
      if (!slots_[slot])
        slots_[slot] =
            code_.DerivedFrom(PointerFor(arguments[index], parameter, function, index), arguments[index].value);
      ApplyNeverNull(slots_[slot], parameter, function, index);
      slot += parameter.IsString();
    }
    const bool isChecked = type == TypeId::Void && code_.unit.CheckOf(function);
    const bool givesInPlace = function.type == TypeId::Value && signature.result->kind == TypeKind::Object &&
                              !callee.entersScript && !isChecked;
    const Operand result = givesInPlace ? code_.values.CallForStruct(callee, slots_.data(), slots_.size(),
                                                                     code_.structs.ForResult(function.type))
                                        : code_.CallHost(callee, slots_.data(), slots_.size());
    if (signature.result->container) held_.push_back(code_.AsReference(result));
    if (isChecked) CheckResult(code_, function, signature, result);
    const Operand value = isChecked || (givesInPlace && type == TypeId::Void) ? Operand()
                          : givesInPlace                                      ? result
                                         : code_.Typed(type, FromResult(result, function, type));
    // The last smart pointer runs the host's destructor, which may use the engine.
    for (; !held_.empty(); held_.pop_back()) code_.CallHelper<FreeHeld>(held_.back());
    return value;
  }

  // The address of the part of that class in an object of the host's. If the reference is null, `member` is named in
  // the error; without one the address is null.
  Operand PartOf(Operand reference, const NamedType& ofClass, const Symbol* member) {
    if (const Operand known = parts_.Find(reference, ofClass)) return known;
    ClassShape* shape = HostShapeFor(code_.state, *ofClass.type);
    const Operand pointer = code_.DerivedFrom(code_.LoadPart(reference, &HostedRecord::host), reference);
    // The helper notes the class there, to spare the next call. A loop would not see that if it read it only once.
    Address usedAs = code_.AddressOfPart(reference, &Record::writable);
    usedAs.alias = kHostMemory;
    code_.SeldomUnless(Condition::Equal, code_.Load(kPointerScalar, usedAs), Constant(shape), [&] {
      code_.Assign(pointer, code_.CallHost(ReadingHelper<daedalus::PartOf>(),
                                           {Constant(&code_.state), reference, Constant(shape), Constant(member)}));
    });
    parts_.Note(reference, ofClass, member ? pointer : Operand());
    return pointer;
  }

 private:
  // The type in which an argument goes in a `...`. C passes a float as a double there.
  static const Type& VariadicTypeOf(const Argument& argument) {
    if (argument.type == TypeId::String) return *TypeOf<const char*>();
    if (!IsInteger(argument.type)) return *TypeOf<double>();
    return *NumberType(argument.passedAs == Scalar::Void ? ScalarFor(argument.type) : argument.passedAs);
  }

  // How a message counts an argument, which leaves out a method's object.
  static std::uint32_t OrdinalOf(const Symbol& function, std::uint32_t index) {
    return index + 1 - (function.isChosen ? function.parameterCount : 0);
  }

  // A std::string or a view takes two slots, and anything else one. That of a reference is left empty.
  void AddSlots(const Argument& argument, const Type& type, const Symbol& function, std::uint32_t index) {
    const Operand value = argument.value;
    const DataType given = argument.type;
    if (type.kind == TypeKind::Number) {
      slots_.push_back(code_.ConvertChecked(type.scalar, value, "argument ", OrdinalOf(function, index), " of '",
                                            function.Name(), "'"));
    } else if (given == TypeId::Value || given == TypeId::Pointer) {
      const bool needsCopy = given == TypeId::Value && type.IsAddress() && !type.toConst && !argument.mayChange;
      slots_.push_back(needsCopy ? code_.structs.NewCopy(given, {value}) : value);
    } else if (IsContainer(given) || (given.IsHostClass() && ContainerOf(type, Toward::Host))) {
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
      slots_.emplace_back();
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

  void ApplyNeverNull(Operand pointer, const Type& type, const Symbol& function, std::uint32_t index) {
    if (type.kind != TypeKind::Pointer) return;
    if (!code_.runtime.names.IsNeverNull(*type.element, code_.unit.neverNullCount)) return;
    const std::string message =
        Join("argument ", OrdinalOf(function, index), " of ", Quote(function.Name()), ": ", NeverNullText(type));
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
  Operand FromResult(Operand result, const Symbol& function, DataType type) {
    const Signature& signature = *TypedCallee(function)->signature;
    const Operand runtime = Constant(&code_.runtime);
    if (signature.result->IsString())
      result = code_.CallHelper<StepCollector, Collecting::SparesArguments, Failing::Never>(runtime, result);
    // Scripts may already refer to the object, so they get their share in it even if the result is dropped.
    if (const Container* smart =
            function.type.IsHostClass() ? ContainerOf(*signature.result, Toward::Script) : nullptr) {
      return code_.CallHelper<WrapSmartPointer>(Constant(&code_.state), Constant(smart),
                                                signature.result->container ? AddressIn(result) : result);
    }
    if (type == TypeId::Void) return {};
    const Type& from = ValueTypeOf(signature);
    if (IsContainer(type)) {
      return code_.CallHelper<ContainerFromHost>(Constant(&code_.state), Constant(ContainerOf(from, Toward::Script)),
                                                 from.container ? AddressIn(result) : result, Constant(&type.Info()),
                                                 Constant(&function));
    }
    if (type == TypeId::Value) return ValueAt(result, function, from);
    if (&from != signature.result) {
      if (from.IsString()) return code_.CallHelper<StringAt>(runtime, Constant(&from), result);
      result = code_.Load(from.scalar, {result});
    }
    if (type == TypeId::Reference) return ReferenceTo(result, from);
    if (type == TypeId::String) return from.IsString() ? result : code_.CallHelper<StringFor>(runtime, result);
    return code_.Convert(ScalarFor(type), code_.ConvertChecked(HostScalarFor(function.type), result, "the result of '",
                                                               function.Name(), "'"));
  }

  // For a result that is the address of a value, or the engine's own copy of one.
  Operand ValueAt(Operand result, const Symbol& function, const Type& from) {
    if (from.kind == TypeKind::Object)
      result = code_.CallHelper<ReturnedObject, Collecting::Never, Failing::Never>(code_.Convert(Scalar::U64, result));
    if (from.kind == TypeKind::Pointer)
      code_.values.RequireNotNull(
          result, code_.Literal(Join(Quote(function.Name()), " gave a null pointer, where a value is needed")).Chars());
    return code_.structs.NewCopy(function.type, {result});
  }

  // A compile that has been replaced does not hold the classes that are bound now, but its code may.
  ClassShape* BoundTo(const Type& element) {
    ClassShape* shape = code_.state.bindings.BoundTo(element);
    if (code_.state.current != &code_.unit) code_.unit.Retain(shape);
    return shape;
  }

  // An instance of the class that is bound to exactly that type needs no call.
  Operand PointerFor(const Argument& argument, const Type& type, const Symbol& function, std::uint32_t index) {
    const Operand reference = argument.value;
    if (const NamedType* named = argument.type.IsHostClass() ? code_.runtime.names.Find(*type.element) : nullptr;
        named && named->facts.isClass) {
      return PartOf(reference, *named,
                    type.kind == TypeKind::Reference || OrdinalOf(function, index) == 0 ? &function : nullptr);
    }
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
  KnownParts parts_;
  InlineVector<Operand> slots_;
  Vector<Operand> held_;  // The host's containers that the call needs, and that are freed after it.
};

}  // namespace scriptengine::detail::daedalus
