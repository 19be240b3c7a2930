// What the host's names mean, for both languages.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "analysis.h"
#include "runtime/runtime.h"

namespace lsp {

// Ends the declaration with those parameters in brackets.
void AddParameters(Meaning& meaning, std::vector<std::string> parameters);

// Nil gives a meaning without a declaration.
Meaning ExplainHostValue(scriptengine::detail::Runtime& runtime, std::string_view name,
                         const scriptengine::detail::Value& value);

Meaning ExplainHostType(const scriptengine::detail::Runtime& runtime, const scriptengine::detail::NamedType& type);

// Its own fields, methods, properties and values. The overloads of a method are one, as are a getter and its setter.
std::vector<Meaning> MembersOfHostType(const scriptengine::detail::Runtime& runtime,
                                       const scriptengine::detail::NamedType& type);

// Visits the globals and the types.
void AddHostNames(scriptengine::detail::Runtime& runtime, const Wants& wants, std::vector<Meaning>& meanings);

}  // namespace lsp
