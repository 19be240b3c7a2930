// Works out the types and the constant values that declarations spell. It reports what is wrong with them, and then
// gives the type Error.
#pragma once

#include <cstdint>

#include "daedalus/check/expression_checker.h"
#include "daedalus/syntax/statement_parser.h"
#include "support/optional.h"

namespace scriptengine::detail::daedalus {

class DeclaredTypes {
 public:
  // The context must have a log.
  explicit DeclaredTypes(CheckContext& context) : context_(context), symbols_(context.symbols) {}

  // Only a function's result may be void.
  DataType Named(Word word, bool isResult) {
    if (const DataType basic = Basic(word, isResult); basic != TypeId::Error) return basic;
    const Symbol* ofClass = Parent(word, false);
    return ofClass ? symbols_.TypeNamedBy(*ofClass) : TypeId::Error;
  }

  // Error, with no report, if it is no basic type.
  static DataType Basic(Word word, bool isResult) {
    const DataType type = BasicTypeNamed(word.text);
    return type == TypeId::Void && !isResult ? TypeId::Error : type;
  }

  // The class, or with `orPrototype` the class or prototype. Null has been reported.
  Symbol* Parent(Word word, bool orPrototype) {
    Symbol* symbol = symbols_.Global(word.text);
    if (symbol && (symbol->kind == Kind::Class || (orPrototype && symbol->kind == Kind::Prototype))) {
      context_.names.NoteUse(word, *symbol);
      return symbol->kind == Kind::Class || context_.names.Resolve(*symbol, word.position) ? symbol : nullptr;
    }
    if ((symbol || !context_.isIncomplete) && context_.names.FirstMissOfType(word.text, orPrototype)) {
      context_.Error(word.position, context_.names.NoTypeText(word.text, orPrototype));
    }
    return nullptr;
  }

  // The type of a variable whose type's name stands for `element`.
  DataType WithSize(DataType element, const VariableDeclaration& variable) {
    if (!variable.isArray) return element;
    Optional<Slot> bits;
    if (variable.size != kNowhere) {
      Reparser parser(context_.unit.sources, variable.size, context_.ForReparsing());
      bits = NextConstant(parser, TypeId::Int, "the size of ", variable.name);
    }
    const auto size = FromSlot<std::int32_t>(bits.value_or(1));
    if (size <= 0) {
      context_.Error(variable.size, "an array has at least one element, not ", size);
    } else if (element == TypeId::Reference && variable.size != kNowhere) {
      context_.leniency.Report(variable.size,
                               Join("an array cannot hold references", context_.leniency.IsOn() ? "" : kAddEditionLine),
                               "this declares only its first element");
      return element;
    } else if (bits && context_.Fits(variable.size, "array", static_cast<std::uint64_t>(size) * BytesOf(element))) {
      return symbols_.types.ArrayOf(element, static_cast<std::uint32_t>(size));
    }
    return TypeId::Error;
  }

  // Appends the value of each element of a constant. False if any is unknown.
  bool Values(DataType type, const VariableDeclaration& constant, Vector<Slot>& values) {
    if (type == TypeId::Error || constant.value == kNowhere) return false;
    Reparser parser(context_.unit.sources, constant.value, context_.ForReparsing());
    bool areKnown = true;
    std::size_t count = 0;
    do {
      const Optional<Slot> value = NextConstant(parser, type.Element(), "the value for ", constant.name);
      areKnown = areKnown && value;
      values.push_back(value.value_or(0));
      ++count;
    } while (type.IsArray() && parser.AcceptComma());
    if (count == type.Count()) return areKnown;
    context_.Error(constant.name.position, Quote(constant.name.text), " has ", Plural(type.Count(), "element"),
                   ", but ", Plural(count, "value"));
    return false;
  }

 private:
  Optional<Slot> NextConstant(Reparser& parser, DataType type, const char* use, Word name) {
    context_.nodes.Reset();
    Node& node = parser.Expression();
    ExpressionChecker(context_).Require(node, type, use, name.text);
    // A reference that has not become a number fits an int too. The folder says that it is no constant.
    if (!Converts(node.type, type) && node.type != TypeId::Reference) return std::nullopt;
    return ConstantFolder(context_.unit, context_.log).Fold(node);
  }

  CheckContext& context_;
  SymbolTable& symbols_;
};

}  // namespace scriptengine::detail::daedalus
