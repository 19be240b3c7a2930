// Converts a Term for the place that it goes to: a typed parameter, a C function's `...`, or the stack. This is
// where the language's rules for arguments are decided.
#pragma once

#include <cmath>
#include <string>
#include <string_view>

#include "runtime/descriptions.h"
#include "sequence/buffers.h"
#include "sequence/emitter.h"
#include "support/optional.h"

namespace scriptengine::detail::sequence {

// Which argument of which call is being converted, for messages.
struct Use {
  const Node& call;
  std::uint32_t argument;
  const Signature* signature = nullptr;
  bool isReadLater = false;  // The callee reads it only after other statements have run.

  // Whether what the argument names may have changed by the time that it is read.
  bool MayChange(const Term& term) const { return isReadLater || term.node->precedesCall; }
};

class Arguments {
 public:
  Arguments(Emitter& code, Names& names, Buffers& buffers)
      : code_(code), unit_(code.unit), names_(names), buffers_(buffers) {}

  // Adds the slots of a parameter to Emitter::pending. False after an error.
  SCRIPTENGINE_NOINLINE bool Pass(Term term, const Type& to, const Use& use) {
    if (term.kind == Term::Kind::Broken) return false;
    if (term.IsDynamic() || (term.kind == Term::Kind::Known && term.value.tag == Tag::Userdata)) {
      PassDynamic(term, to, use);
    } else if (to.IsString()) {
      return PassText(term, to, use);
    } else {
      code_.pending.push_back(to.kind == TypeKind::Number     ? AsNumber(term, to, use)
                              : to.kind == TypeKind::Callback ? AsCallback(term, to, use)
                                                              : AsAddress(term, to, use));
    }
    const Operand slot = code_.pending.back();
    const bool refusesNull =
        use.signature && to.kind == TypeKind::Pointer && unit_.runtime.names.IsNeverNull(*to.element);
    if (refusesNull && slot.IsConstant() && slot.bits == 0) {
      Refuse(term, use, Join("a ", TypeText(to), " must not be null"));
      return false;
    }
    if (refusesNull && slot.isRegister)
      code_.RequireNotNull(slot, unit_.Lasting(Join(Subject(use), " is null, and a ", TypeText(to), " must not be")));
    return static_cast<bool>(slot);
  }

  // The short way for the commonest arguments: an int or a float, written as one. False if it is anything else.
  SCRIPTENGINE_ALWAYS_INLINE bool PassPlainLiteral(const Node& node, const Type& to) {
    if (node.kind != NodeKind::Number || to.kind != TypeKind::Number) return false;
    const double real = FromSlot<double>(node.bits);
    if (node.tag == Tag::Integer && to.scalar == Scalar::I32 && node.bits <= 0x7FFFFFFF) {
      code_.pending.emplace_back() = {node.bits, Scalar::I32};
    } else if (node.tag == Tag::Real && to.scalar == Scalar::F32 && std::abs(real) < 0x1p127 && !MayRoundTwice(real)) {
      code_.pending.emplace_back() = {ToSlot(static_cast<float>(real)), Scalar::F32};
    } else {
      return false;
    }
    return true;
  }

  // The one slot of a number or pointer, or nothing after an error.
  SCRIPTENGINE_NOINLINE Operand SlotFor(const Term& term, const Type& to, const Use& use) {
    const std::size_t before = code_.pending.size();
    const Operand slot = Pass(term, to, use) ? code_.pending.back() : Operand();
    code_.pending.resize(before);
    return slot;
  }

  // Whether it is a call's reference to a number, pointer or string.
  static bool IsReferenceToValue(const Term& term) {
    return term.kind == Term::Kind::Computed && RefersToValue(*term.type);
  }

  // The value that such a reference leads to.
  SCRIPTENGINE_COLD Term Dereference(const Term& term) {
    const Type& type = *term.type->element;
    if (!type.IsString()) return Term::Result(*term.node, type, code_.Load(type.scalar, {term.operand}));
    const Operand string = code_.Call<PushStringAt>(Constant(&type), term.operand);
    code_.NewlyPushed(*term.node);
    return Term::Result(*term.node, type, string);
  }

  // A variable that holds a number or pointer, a reference to one, or a constant, as a computed value; anything else
  // as it is.
  SCRIPTENGINE_NOINLINE Term Read(const Term& term) {
    if (term.kind == Term::Kind::Unknown) return Term::Result(*term.node, *TypeOf<int>(), Constant(0));
    if (term.kind == Term::Kind::Constant) {
      const Scalar type = NaturalScalar(term.value);
      return Term::Result(*term.node, term.layout.HoldsOne(TypeKind::Number) ? *term.layout.type : *NumberType(type),
                          Constant(type, Convert(type, CarrierOf(term.value), term.value.bits)));
    }
    if (term.kind != Term::Kind::Stored) return IsReferenceToValue(term) ? Dereference(term) : term;
    if (!term.layout.HoldsOne(TypeKind::Number) && !term.layout.HoldsOne(TypeKind::Pointer)) return term;
    return Term::Result(*term.node, *term.layout.type,
                        code_.Load(term.layout.type->scalar, Emitter::AddressToLoad(term)));
  }

  // As Read, where a number is wanted. A list gives its first element, and raw bytes are taken to be a `guess`.
  SCRIPTENGINE_NOINLINE Term ReadNumber(Term term, const Type& guess = *TypeOf<int>()) {
    if (term.kind != Term::Kind::Stored) return Read(term);
    if (term.layout.IsList()) term.layout.shape = Shape::One;
    if (term.layout.shape == Shape::Raw && term.GetVariable().size >= guess.size) {
      // Another script may write to a shared buffer, and has to know how this one reads it.
      if (term.isBare && term.node->length > 0 && !MeaningOf(term).isLocal) GiveType(term, {Shape::One, &guess}, true);
      term.layout = {Shape::One, &guess};
    }
    return Read(term);
  }

  static bool IsText(const Term& term) {
    if (term.kind == Term::Kind::Stored) return term.layout.shape == Shape::Text || term.layout.HoldsString();
    if (term.kind == Term::Kind::Known) return term.value.tag == Tag::String;
    return term.kind == Term::Kind::Computed &&
           (term.type->IsString() || (term.type->IsCharPointer() && term.type->toConst));
  }

  // For a C function's `...`; nothing after an error.
  SCRIPTENGINE_COLD Operand AsVariadic(Term term, const Use& use) {
    term = Read(term);
    if (term.Is(TypeKind::Number))
      return code_.Convert(IsFloat(term.type->scalar) ? Scalar::F64 : Promoted(term.type->scalar), term.operand);
    if (term.IsPointer()) return term.operand;
    if (IsText(term)) return SlotFor(term, *TypeOf<const char*>(), use);
    if (term.kind == Term::Kind::Stored) return code_.AddressOf(term);
    if (term.kind != Term::Kind::Broken) Refuse(term, use, Join(Describe(term), " cannot go in '...'"));
    return {};
  }

  // Pushes the term as a stack value, unless it is pushed already. Broken after an error.
  SCRIPTENGINE_COLD Term AsValue(Term term, const Use& use) {
    term = Read(term);
    if (term.kind == Term::Kind::Broken || term.kind == Term::Kind::Pushed) return term;
    if (term.kind == Term::Kind::Known && !AsTypedFunction(term.value)) {
      code_.Push(term.value);
    } else if (term.IsDynamic()) {
      code_.Call<PushContent>(Constant(&term.GetVariable()));
    } else if (IsText(term) && !(term.kind == Term::Kind::Computed && term.type->IsString())) {
      const auto [characters, length] = TextOf(term);
      code_.Call<PushText>(characters, length);
    } else if (term.kind == Term::Kind::Computed) {
      code_.Push(*term.type, term.operand);
    } else if (term.kind == Term::Kind::Stored) {
      const Variable& variable = term.GetVariable();
      code_.Push(unit_.runtime.types.PointerTo(*term.layout.type, variable.readOnly), code_.AddressOf(term));
    } else {
      Refuse(term, use, Join(Describe(term), " cannot be passed to a function of the stack"));
      return Term();
    }
    return code_.NewlyPushed(*term.node);
  }

  // A label or routine of this script as a function. Null if there is no memory.
  EntryPoint* EntryPointOf(const Term& label, const Signature& signature) {
    return unit_.Retained(unit_.script.EntryPointFor(unit_.syntax.Spelling(*label.node), signature));
  }

  // Whether it is a bare buffer whose type is still open.
  bool TakesType(const Term& term) {
    if (term.kind != Term::Kind::Stored || !term.isBare) return false;
    return term.layout.shape == Shape::Raw || (term.node->length > 0 && MeaningOf(term).isProvisional);
  }

  // Gives a bare buffer the type that its first use implies, for the whole script. A provisional type gives way to
  // that of a later use.
  SCRIPTENGINE_COLD void GiveType(Term& buffer, Layout layout, bool isProvisional = false) {
    if (isProvisional && buffer.layout.shape != Shape::Raw) return;
    buffer.layout = {layout.shape, &unit_.runtime.types.Own(*layout.type)};
    if (buffer.node->length == 0) return;
    const std::string_view name = unit_.syntax.Spelling(*buffer.node);
    Meaning& meaning = MeaningOf(buffer);
    meaning.layout = buffer.layout;
    meaning.isProvisional = false;
    if (meaning.isLocal) {
      *unit_.bareTypes.Insert(name, {}).value = buffer.layout;
    } else {
      *unit_.sharedTypes.Insert(name, {}).value = meaning;
    }
    meaning.isProvisional = isProvisional && unit_.isTrial;
  }

  // A number as another type. One that does not fit is an error: now if it is known, or else when the script runs.
  SCRIPTENGINE_COLD Operand Fitted(Scalar to, const Term& number, const Use& use) {
    const Operand value = number.operand;
    if (value.IsConstant() && !NumberFits(to, value.type, value.bits)) {
      Refuse(number, use, MisfitText(NumberValue(value.type, value.bits), to));
      return Operand();
    }
    return code_.ConvertChecked(to, value, [&] { return unit_.Lasting(Subject(use)); });
  }

  SCRIPTENGINE_COLD std::string Describe(const Term& term) const {
    std::string name = term.node->length > 0 ? Quote(unit_.syntax.Spelling(*term.node)) : "";
    const bool called = term.node->kind == NodeKind::Call;
    switch (term.kind) {
      case Term::Kind::Constant:
        return Join(term.node->kind == NodeKind::Name ? Join("the constant ", name, ", which is ") : "the number ",
                    ExactNumberText(term.value));
      case Term::Kind::Computed: return Join(TypeText(*term.type), called ? " from " : " in ", name);
      case Term::Kind::Stored:
        return Join(term.GetVariable().readOnly ? "read-only " : "", LayoutText(term.layout, term.GetVariable().size),
                    name.empty() ? "" : " in ", name);
      case Term::Kind::Known:
        return Join(name, ", ", term.value.tag == Tag::String ? "constant text" : ValueText(unit_.runtime, term.value));
      case Term::Kind::Label:
      case Term::Kind::Script:
        if (term.form) return Join("the routine ", RoutineText(unit_.syntax.Spelling(*term.node), *term.form));
        return Join(term.kind == Term::Kind::Label ? "the label " : "the script ", name);
      case Term::Kind::InnerLabel: return Join("the label ", name, ", which is only for the jumps of its routine");
      default: return name;
    }
  }

  SCRIPTENGINE_COLD void Refuse(const Term& term, const Use& use, std::string_view cause) {
    const std::string_view name = unit_.syntax.Spelling(use.call);
    unit_.Error(*term.node, Join(Subject(use), ": ", cause,
                                 use.signature ? Join("; the function is ", SignatureText(name, *use.signature)) : ""));
  }

  SCRIPTENGINE_COLD Operand Mismatch(const Term& term, const Type& to, const Use& use, std::string_view advice = {}) {
    Refuse(term, use, Join("expected ", TypeText(to), ", but got ", Describe(term), advice));
    return {};
  }

  // A copy of text that stays pushed until the statement ends, as a string. Broken after an error.
  SCRIPTENGINE_COLD Term AsOwnText(const Term& term, const Use& use) {
    if (!Pass(term, *TypeOf<std::string_view>(), use)) return {};
    const Operand string = code_.Call<PushText>(code_.pending.end()[-2], code_.pending.back());
    code_.NewlyPushed(*term.node);
    return Term::Result(*term.node, *TypeOf<std::string>(), string);
  }

  // Fails the compile or the run unless there are that many bytes.
  SCRIPTENGINE_COLD void RequireRoom(const Term& term, Operand room, std::size_t needed, const Use& use) {
    if (room.isRegister) {
      code_.Call<sequence::RequireRoom>(Constant(needed), room);
    } else if (room && room.bits < needed) {
      Refuse(term, use, NoRoomText("the value", needed, static_cast<std::size_t>(room.bits)));
    }
  }

  SCRIPTENGINE_COLD void RequireNotNull(Operand pointer, const Use& use) {
    if (pointer.IsConstant() && pointer.bits != 0) return;
    code_.RequireNotNull(pointer, unit_.Lasting(Join(Subject(use), " is a null pointer, where an object is needed")));
  }

 private:
  struct Text {
    Operand characters;
    Operand length;
  };

  Meaning& MeaningOf(const Term& named) { return names_.Find(unit_.syntax.Spelling(*named.node)); }

  SCRIPTENGINE_COLD std::string Subject(const Use& use) const {
    const std::string_view name = unit_.syntax.Spelling(use.call);
    return Join("argument ", use.argument + 1, " of ", Quote(name), ParameterNote(unit_.runtime, name, use.argument));
  }

  SCRIPTENGINE_COLD void PassDynamic(Term term, const Type& to, const Use& use) {
    if (term.kind == Term::Kind::Stored) AsValue(term, use);  // What it holds must outlast the call.
    if (term.kind != Term::Kind::Pushed) {
      code_.Push(term.value);
      term = code_.NewlyPushed(*term.node);
    }
    code_.pending.push_back(code_.Read(code_.Depth(term), to, unit_.Lasting(Subject(use))));
    if (to.IsString()) code_.pending.push_back(code_.ReadLength());
  }

  Operand AsNumber(const Term& term, const Type& to, const Use& use) {
    const Type& given = term.kind == Term::Kind::Computed ? *term.type : *term.layout.type;
    if (given.kind == TypeKind::Number && AreOtherEnums(unit_.runtime, to, given)) {
      Refuse(term, use, OtherEnumText(unit_.runtime, to, given));
      return Operand();
    }
    if (term.kind == Term::Kind::Constant) {
      const Optional<Slot> bits = FitConstant(unit_, *term.node, term.value, to.scalar);
      if (!bits) Refuse(term, use, MisfitText(term.value, to.scalar));
      return bits ? Constant(to.scalar, *bits) : Operand();
    }
    const Term number = ReadNumber(term, to);
    if (!number.Is(TypeKind::Number)) return Mismatch(term, to, use);
    if (IsFloat(number.type->scalar) && !IsFloat(to.scalar))
      return Mismatch(term, to, use, ", and a float never becomes an integer by itself");
    return Fitted(to.scalar, number, use);
  }

  // Of a term that is text, a pointer to characters, or raw bytes.
  SCRIPTENGINE_COLD Text TextOf(const Term& term) {
    if (term.kind == Term::Kind::Known) {
      const std::string_view text = static_cast<const String*>(term.value.object)->View();
      return {Constant(text.data()), Constant(text.size())};
    }
    if (term.kind == Term::Kind::Computed) {
      if (!term.type->IsString()) return {term.operand, Constant(kUnknownLength)};
      return {code_.Characters(term.operand), code_.Length(term.operand)};
    }
    const Variable& variable = term.GetVariable();
    const Operand address = code_.AddressOf(term);
    if (term.layout.HoldsString()) {
      return {code_.CallHost(Helper<CharactersOf, Failing::Never>(), {Constant(term.layout.type), address}),
              code_.CallHost(Helper<StringLengthOf, Failing::Never>(), {Constant(term.layout.type), address})};
    }
    return {address, variable.owned
                         ? Constant(kUnknownLength)
                         : code_.CallHost(Helper<TextLengthOf, Failing::Never>(), {address, Constant(variable.size)})};
  }

  // A copy, which later calls cannot change and which ends in a zero.
  SCRIPTENGINE_COLD Text Snapshot(const Term& term, Text text) {
    const Operand string = code_.Call<PushText>(text.characters, text.length);
    code_.NewlyPushed(*term.node);
    return {code_.Characters(string), code_.Length(string)};
  }

  // Element_pi of a plain pointer, such as one of the texts behind a callback's char**.
  static bool IsUntypedElement(const Term& term) {
    return term.kind == Term::Kind::Stored && term.node->kind == NodeKind::Call &&
           term.layout.type->element->kind == TypeKind::Void;
  }

  SCRIPTENGINE_COLD bool PassText(const Term& given, const Type& to, const Use& use) {
    const Term term = given.kind == Term::Kind::Stored || IsReferenceToValue(given) ? Read(given) : given;
    const bool readable =
        IsText(term) || (term.IsPointer() && (IsByte(*term.type->element) || term.room || IsUntypedElement(given))) ||
        (term.kind == Term::Kind::Stored &&
         (term.layout == Layout() || (IsByte(*term.layout.type) && term.layout.shape == Shape::Array)));
    if (!readable && term.kind != Term::Kind::Unknown) {
      Mismatch(given, to, use);
      return false;
    }
    Text text = readable ? TextOf(term) : Text{Constant(""), Constant(std::size_t{0})};
    const bool mayChange = term.IsPointer() || (term.kind == Term::Kind::Stored && term.node->length > 0);
    if (mayChange && use.MayChange(term)) text = Snapshot(term, text);
    code_.pending.push_back(text.characters);
    code_.pending.push_back(text.length);
    return true;
  }

  // Gives the TypedFunction that runs a label, a routine or a script with that signature.
  SCRIPTENGINE_COLD Operand LabelAsFunction(const Term& term, const Type& to, const Signature& wanted, const Use& use) {
    if (!FormFits(unit_.runtime, term.form, wanted)) return Mismatch(term, to, use);
    if (term.kind == Term::Kind::Label) return Constant<TypedFunction*>(EntryPointOf(term, wanted));
    const Operand function =
        code_.Call<PushNamedAs>(Constant(&unit_.code), Constant(term.value.object), Constant(&wanted));
    code_.NewlyPushed(*term.node);
    return function;
  }

  // For a C function pointer. The host's plain function is its own address, and anything else is given one.
  SCRIPTENGINE_COLD Operand AsCode(const Term& term, const Type& to, const Use& use) {
    const Signature& wanted = *to.element->signature;
    TypedFunction* known = term.kind == Term::Kind::Known ? AsTypedFunction(term.value) : nullptr;
    if (known && known->IsPlainCode() && SameCode(*known->signature, wanted)) return Constant(known->address);
    Operand function;
    if (term.kind == Term::Kind::Label || term.kind == Term::Kind::Script) {
      function = LabelAsFunction(term, to, wanted, use);
    } else if (TypedFunction* fitted =
                   known && wanted.trampolines ? CallVirtual(&TypedFunction::CallableAs, *known, wanted) : nullptr) {
      function = Constant(unit_.Retained(fitted));
    } else {
      return Mismatch(term, to, use);
    }
    return function ? code_.Call<AddressOfCallback>(function, Constant(&wanted)) : function;
  }

  SCRIPTENGINE_COLD Operand AsCallback(const Term& term, const Type& to, const Use& use) {
    if (term.kind == Term::Kind::Label || term.kind == Term::Kind::Script)
      return LabelAsFunction(term, to, *to.signature, use);
    if (IsNull(term)) return Constant(kPointerScalar, 0);
    TypedFunction* function = term.kind == Term::Kind::Known ? AsTypedFunction(term.value) : nullptr;
    return function && SameSlots(*function->signature, *to.signature) ? Constant(function) : Mismatch(term, to, use);
  }

  static bool IsNull(const Term& term) {
    return term.kind == Term::Kind::Unknown ||
           (term.kind == Term::Kind::Constant && term.value.tag == Tag::Integer && term.value.bits == 0);
  }

  // Whether a reference to such a value goes to the parameter as it is, and not as the pointer or text that it holds.
  bool WantsReferent(const Type& referent, const Type& wanted) const {
    if (referent.kind == TypeKind::Pointer) return WantsAddressOfPointer(unit_.runtime.types, referent, wanted);
    return !referent.IsString() || !wanted.isCharacter;
  }

  // For a pointer, a reference, or a struct that the thunk copies from its address.
  SCRIPTENGINE_COLD Operand AsAddress(const Term& term, const Type& to, const Use& use) {
    const bool byValue = to.kind == TypeKind::Object;
    const Type& wanted = byValue ? to : *to.element;
    const bool writes = !byValue && !to.toConst;
    Operand address;
    if (IsNull(term) && (to.kind == TypeKind::Pointer || term.kind == Term::Kind::Unknown)) {
      address = Constant(kPointerScalar, 0);
    } else if (term.kind == Term::Kind::Stored) {
      address = AddressOfStored(term, to, wanted, writes, use);
    } else if (IsReferenceToValue(term) && !WantsReferent(*term.type->element, wanted)) {
      return AsAddress(Dereference(term), to, use);
    } else if (term.IsPointer()) {
      address = AddressInPointer(term, to, wanted, writes, use);
    } else if (term.Is(TypeKind::Object) && !writes && unit_.runtime.types.Converts(*term.type, wanted)) {
      address = code_.Upcast(*term.type, wanted, code_.CallHost(Helper<DataOf, Failing::Never>(), {term.operand}));
    } else if (IsText(term) && to.kind == TypeKind::Pointer && (IsByte(wanted) || wanted.kind == TypeKind::Void)) {
      address = AddressOfText(term, to, use);
    } else if (wanted.kind == TypeKind::Code) {
      return AsCode(term, to, use);
    } else {
      const bool forgotAddress = term.kind == Term::Kind::Constant && term.node->kind == NodeKind::Name;
      return Mismatch(term, to, use, forgotAddress ? " (a variable is registered by its address, with &)" : "");
    }
    if (!address) return {};
    if (to.kind != TypeKind::Pointer) RequireNotNull(address, use);
    if (!byValue || !use.MayChange(term)) return address;
    address = code_.Call<PushCopy>(address, Constant(&to));
    code_.NewlyPushed(*term.node);
    return address;
  }

  SCRIPTENGINE_COLD Operand AddressOfText(const Term& term, const Type& to, const Use& use) {
    const bool isKnown = term.kind == Term::Kind::Known;
    const std::string_view constant = isKnown ? AsString(term.value)->View() : "";
    if (to.element->isCharacter && HasZero(constant)) {
      Refuse(term, use, ZeroInsideText());
      return Operand();
    }
    if (to.toConst) return to.element->isCharacter && !isKnown ? AsCText(TextOf(term), use) : TextOf(term).characters;
    if (!isKnown) return Mismatch(term, to, use, ", which may not be written to; save it in a buffer first");
    Variable* copy = buffers_.MakeText(constant.size());
    if (!copy) return {};
    constant.copy(copy->bytes, constant.size());
    code_.Mention(copy->AsValue());
    return Constant(copy->bytes);
  }

  // The characters of a string, for a function that will look for their end.
  SCRIPTENGINE_COLD Operand AsCText(Text text, const Use& use) {
    code_.Call<RequireNoZero>(text.characters, text.length, Constant(unit_.Lasting(Subject(use))));
    return text.characters;
  }

  SCRIPTENGINE_COLD Operand AddressInPointer(const Term& term, const Type& to, const Type& wanted, bool writes,
                                             const Use& use) {
    const Type& pointee = *term.type->element;
    if ((writes && term.type->toConst) || !unit_.runtime.types.Converts(pointee, wanted)) {
      const bool classes =
          pointee.kind == TypeKind::Object && wanted.kind == TypeKind::Object && !SameType(pointee, wanted);
      return Mismatch(term, to, use,
                      classes ? " (a derived class converts once the host has called RegisterBase)" : "");
    }
    if (!IsByte(wanted)) RequireRoom(term, term.room, wanted.size, use);
    return code_.Upcast(pointee, wanted, term.operand);
  }

  SCRIPTENGINE_COLD Operand AddressOfStored(Term term, const Type& to, const Type& wanted, bool writes,
                                            const Use& use) {
    const Variable& variable = term.GetVariable();
    const HostTypes& types = unit_.runtime.types;
    const bool fillsIt = wanted.kind == TypeKind::Number && !wanted.isCharacter && variable.size == wanted.size;
    if ((fillsIt || (wanted.kind == TypeKind::Pointer && variable.size >= wanted.size)) && TakesType(term)) {
      GiveType(term, {Shape::One, &wanted});
    }
    if (term.layout.HoldsOne(TypeKind::Pointer) && !WantsAddressOfPointer(types, *term.layout.type, wanted)) {
      return AddressInPointer(Read(term), to, wanted, writes, use);
    }
    if (term.layout.HoldsString() && to.IsCharPointer() && !writes) {
      const bool isSafe = term.layout.type->kind == TypeKind::String && !use.MayChange(term);
      return AsCText(isSafe ? TextOf(term) : Snapshot(term, TextOf(term)), use);
    }
    if (term.layout.shape == Shape::Text && use.isReadLater && term.node->length > 0 && to.IsCharPointer() && !writes) {
      return Snapshot(term, TextOf(term)).characters;
    }
    if (term.layout.shape == Shape::Text && !variable.owned && to.IsCharPointer() && !writes) {
      Variable* spare = buffers_.MakeText(variable.size);
      if (!spare) return {};
      code_.Mention(spare->AsValue());
      return code_.CallHost(Helper<Terminated, Failing::Never>(),
                            {code_.AddressOf(term), Constant(variable.size), Constant(spare->bytes)});
    }
    if ((writes && variable.readOnly) || !AddressFits(types, variable, term.layout, wanted)) {
      const Type* numbers = NumbersIn(wanted);
      const bool retype = variable.owned && term.layout.type->kind == TypeKind::Number &&
                          term.layout.shape != Shape::Text && numbers &&
                          (term.layout.shape == Shape::Mixed || !SameType(*term.layout.type, *numbers));
      return Mismatch(term, to, use,
                      retype ? Join(" (declare it as ", Escaped(unit_.syntax.Spelling(*term.node)), " [",
                                    TypeText(*numbers), "] {...})")
                             : "");
    }
    return code_.Upcast(*term.layout.type, wanted, code_.AddressOf(term));
  }

  Emitter& code_;
  Unit& unit_;
  Names& names_;
  Buffers& buffers_;
};

}  // namespace scriptengine::detail::sequence
