// Checks the arguments of a call of the C library's printf or scanf families against a format that is a literal.
#pragma once

#include <string>
#include <utility>

#include "binding/c_format.h"
#include "daedalus/symbols/symbol.h"
#include "daedalus/syntax/tree.h"
#include "support/compile_log.h"
#include "support/optional.h"
#include "support/vector.h"

namespace scriptengine::detail::daedalus {

// The type of the Daedalus value that a placeholder takes; Void if it wants a place to store into.
inline TypeId DataTypeOf(const Placeholder& placeholder) {
  if (placeholder.kind == Placeholder::Kind::Text) return TypeId::String;
  if (placeholder.kind != Placeholder::Kind::Number) return TypeId::Void;
  return IsFloat(placeholder.scalar) ? TypeId::Float : TypeId::Int;
}

// It notes in each number the type that the format reads it as. A classic file calls it before its arguments are
// coerced, so there the format also settles the type of a Dynamic one.
inline void CheckFormat(Node& call, const Callee& callee, CompileLog* log) {
  const Optional<FormatFamily> family = FormatFamilyOf(callee);
  if (!family) return;
  Node* format = call.last->first;
  const Symbol* parameter = call.symbol->first;  // Null unless it is declared extern.
  for (std::uint32_t index = 1; index < callee.signature->count; ++index) {
    format = format->next;
    if (parameter) parameter = parameter->next;
  }
  if (format->form != Form::Text) return;
  const auto refuse = [&](const Node& node, std::string message) {
    if (log) log->Error(node.position, std::move(message));
  };
  const Result<UncountedVector<Placeholder>> placeholders = FormatReader(*family, format->text).Read();
  if (!placeholders) return refuse(*format, placeholders.Error().message);
  Node* argument = format;
  for (const Placeholder& placeholder : *placeholders) {
    const std::string name = Join(Quote(placeholder.spelling), " in the format");
    if (!(argument = argument->next)) return refuse(*format, name + " has no argument");
    if (parameter) parameter = parameter->next;
    const DataType wanted = DataTypeOf(placeholder);
    if (!parameter && argument->type == TypeId::Dynamic && wanted != TypeId::Void) argument->type = wanted;
    const DataType given = (parameter ? parameter->type.Element() : argument->type).Id();
    if (placeholder.kind == Placeholder::Kind::Unused || given == TypeId::Error || given == TypeId::Void) continue;
    if (wanted == TypeId::Void) {
      refuse(*argument, name + " needs an address, which Daedalus cannot pass");
    } else if (given == wanted.Id() || (IsNumber(given) && IsNumber(wanted) && IsInteger(given) == IsInteger(wanted))) {
      argument->passedAs = placeholder.scalar;
    } else {
      refuse(*argument, Join(name, " needs ", TypeName(wanted), ", but got ", TypeName(given)));
    }
  }
}

}  // namespace scriptengine::detail::daedalus
