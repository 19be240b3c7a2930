// Chooses among overloads for a call of a sequence script. Each argument's code converts it for its parameter, so the
// choice has to come before any of that. It goes by what each argument will be, and writes no code.
#pragma once

#include <string>

#include "runtime/overloads.h"
#include "sequence/names.h"
#include "sequence/value_types.h"
#include "support/optional.h"

namespace scriptengine::detail::sequence {

class OverloadChoice {
 public:
  // Null has been reported.
  static const TypedFunction* Choose(Unit& unit, Names& names, const Node& call, const Overloads& overloads) {
    return OverloadChoice(unit, names).Best(call, overloads, true);
  }

 private:
  // What is known of an argument.
  struct Argument {
    enum class Kind : std::uint8_t { Unknown, Constant, Text, List, Code, Result, Variable };

    Kind kind = Kind::Unknown;
    const Type* type = nullptr;  // Of a Constant, a Result or a Variable.
    Value constant = {};
    bool isConst = false;
  };
  using Kind = Argument::Kind;

  OverloadChoice(Unit& unit, Names& names) : unit_(unit), names_(names), types_(unit.runtime.types) {}

  const TypedFunction* Best(const Node& call, const Overloads& overloads, bool reports) {
    // The call of a lone function says more exactly what is wrong with it.
    if (overloads.functions.size() == 1) return overloads.functions[0];
    if (unit_.GivesUpAt(call)) return nullptr;
    Vector<Argument> arguments(unit_.runtime.heap.GetMemory());
    for (const Node* node = call.FirstChild(); node != call.Next(); node = node->Next())
      arguments.push_back(Foresee(*node));
    Choice<TypedFunction*> choice;
    for (TypedFunction* function : overloads.functions)
      choice.Consider(function, CostOf(arguments, *function->signature));
    if (choice.Best() || !reports) return choice.Best();
    std::string given;
    for (const Argument& argument : arguments) given += Join(given.empty() ? "" : ", ", Describe(argument));
    unit_.Error(call, overloads.Refusal(choice, unit_.syntax.Spelling(call), given));
    return nullptr;
  }

  Argument Foresee(const Node& node) {
    if (node.kind == NodeKind::Number) return OfConstant(node.Number(), {});
    if (node.kind == NodeKind::Buffer) {
      if (node.PlainList()) return {Kind::List};
      return {node.InitialText() ? Kind::Text : Kind::Unknown};
    }
    const std::string_view name = unit_.syntax.Spelling(node);
    const Meaning meaning = names_.Find(name);
    if (node.kind == NodeKind::Call) return OfCall(node, meaning);
    if (meaning.kind == Meaning::Kind::Label || meaning.kind == Meaning::Kind::Script) return {Kind::Code};
    if (meaning.kind == Meaning::Kind::Unknown) return OfField(name);
    if (meaning.kind != Meaning::Kind::Value) return OfVariable(meaning);
    if (IsNumeric(meaning.value)) return OfConstant(meaning.value, meaning.layout);
    if (meaning.value.tag == Tag::LightUserdata) return {Kind::Result, &types_.PointerAt(meaning.value.hostType)};
    return {meaning.value.tag == Tag::String ? Kind::Text
            : AsTypedFunction(meaning.value) ? Kind::Code
                                             : Kind::Unknown};
  }

  static Argument OfConstant(const Value& number, Layout layout) {
    return {Kind::Constant, layout.HoldsOne(TypeKind::Number) ? layout.type : NumberType(NaturalScalar(number)),
            number};
  }

  static Argument OfVariable(const Meaning& meaning) {
    if (meaning.kind == Meaning::Kind::Parameter && meaning.form)
      return {Kind::Variable, meaning.form->parameters[meaning.label]};
    if (meaning.kind != Meaning::Kind::Variable) return {};
    if (meaning.layout.shape == Shape::Text) return {Kind::Text};
    if (meaning.layout.shape != Shape::One) return {};
    return {Kind::Variable, meaning.layout.type, {}, static_cast<const Variable*>(meaning.value.object)->readOnly};
  }

  Argument OfField(std::string_view name) {
    const std::string_view root = names_.VariableBeforeDot(name);
    Argument argument = root.empty() ? Argument() : OfVariable(names_.Find(root));
    for (std::string_view path = name.substr(root.size()); argument.type && !path.empty();) {
      const NamedType* owner =
          unit_.runtime.names.Find(argument.type->IsAddress() ? *argument.type->element : *argument.type);
      const NamedField* field = owner ? FieldNamed(*owner, TakeFieldName(path)) : nullptr;
      if (!field) return {};
      argument.isConst = field->isConst || (argument.type->IsAddress() ? argument.type->toConst : argument.isConst);
      argument.type = field->type;
    }
    return argument.type ? argument : Argument();
  }

  Argument OfCall(const Node& call, const Meaning& meaning) {
    if (meaning.kind == Meaning::Kind::Builtin) return OfBuiltin(call, meaning.builtin);
    if (meaning.kind != Meaning::Kind::Value) return {};
    const Overloads* overloads = AsOverloads(meaning.value);
    const TypedFunction* function = overloads ? Best(call, *overloads, false) : AsTypedFunction(meaning.value);
    const Type* result = function ? function->signature->result : nullptr;
    if (!result || result->scalar == Scalar::Void) return {};
    return result->kind == TypeKind::Reference ? Argument{Kind::Variable, result->element, {}, result->toConst}
                                               : Argument{Kind::Result, result};
  }

  // The standard functions of arithmetic give the type that their operands have in common.
  Argument OfBuiltin(const Node& call, BuiltinId id) {
    if (id < BuiltinId::Add || id > BuiltinId::Modulo || call.ChildCount() != 2 || unit_.GivesUpAt(call)) return {};
    const Type* left = Foresee(*call.FirstChild()).type;
    const Type* right = Foresee(*call.FirstChild()->Next()).type;
    if (!left || !right || left->kind != TypeKind::Number || right->kind != TypeKind::Number) return {};
    return {Kind::Result, NumberType(CommonType(left->scalar, right->scalar))};
  }

  Optional<Cost> CostOf(const Vector<Argument>& arguments, const Signature& signature) const {
    if (arguments.size() < signature.count || (arguments.size() > signature.count && !signature.variadic)) return {};
    Cost sum = signature.variadic ? kLastResort : Cost();
    for (std::size_t index = 0; index < signature.count; ++index) {
      const Optional<Cost> cost = CostOf(arguments[index], *signature.parameters[index]);
      if (!cost) return {};
      sum += *cost;
    }
    return sum;
  }

  static Optional<Cost> If(bool fits, Cost cost = {}) { return fits ? Optional(cost) : std::nullopt; }

  Optional<Cost> CostOf(const Argument& argument, const Type& to) const {
    const Type* type = argument.type;
    const bool isText = argument.kind == Kind::Text || (type && (type->IsString() || type->IsCharPointer()));
    if (isText && (to.IsString() || to.IsCharPointer())) return TextCost(to);
    if (argument.kind == Kind::Unknown) return kLastResort;
    if (argument.kind == Kind::Text)
      return If(to.kind == TypeKind::Pointer && (IsByte(*to.element) || to.element->kind == TypeKind::Void),
                kLastResort);
    if (argument.kind == Kind::List) return If((to.IsAddress() && !to.IsCharPointer()) || to.kind == TypeKind::Object);
    if (argument.kind == Kind::Code) return If(to.kind == TypeKind::Callback || to.IsCodePointer());
    if (to.kind == TypeKind::Number) return CostAsNumber(argument, to);
    if (argument.kind == Kind::Constant)
      return If(to.kind == TypeKind::Pointer && argument.constant.tag == Tag::Integer && argument.constant.bits == 0,
                kLastResort);
    if (!to.IsAddress() && to.kind != TypeKind::Object) return {};
    const bool isPointer = type->kind == TypeKind::Pointer;
    const Type& from = isPointer ? *type->element : *type;
    const Type& wanted = to.IsAddress() ? *to.element : to;
    const bool isConst = isPointer ? type->toConst : argument.isConst || argument.kind == Kind::Result;
    if (!types_.Converts(from, wanted) || (isConst && to.IsAddress() && !to.toConst)) return {};
    if (from.kind == TypeKind::Number && !isPointer) return If(argument.kind == Kind::Variable, kLastResort);
    return ObjectCost(types_, from, wanted, !isConst && (to.toConst || !to.IsAddress()));
  }

  Optional<Cost> CostAsNumber(const Argument& argument, const Type& to) const {
    const Type& from = *argument.type;
    if (from.kind != TypeKind::Number || (IsFloat(from.scalar) && !IsFloat(to.scalar))) return {};
    if (argument.kind == Kind::Constant && !FitNumber(to.scalar, argument.constant)) return {};
    if (from.IsEnum() && to.IsEnum()) return If(ExactlySameType(from, to));
    return from.IsEnum() || to.IsEnum() ? kLastResort : NumberCost(from.scalar, to.scalar);
  }

  static std::string Describe(const Argument& argument) {
    if (argument.type) return TypeText(*argument.type);
    return argument.kind == Kind::Text   ? "text"
           : argument.kind == Kind::List ? "a list"
           : argument.kind == Kind::Code ? "a function"
                                         : "a value of unknown type";
  }

  Unit& unit_;
  Names& names_;
  const HostTypes& types_;
};

// For Overloads::sequenceChooser.
inline CodeAddress OverloadChooser() { return reinterpret_cast<CodeAddress>(&OverloadChoice::Choose); }

}  // namespace scriptengine::detail::sequence
