// Spells the symbols of a Daedalus program, and the functions of its library.
#pragma once

#include <vector>

#include "analysis.h"
#include "daedalus/runtime/unit.h"

namespace lsp {

// It has no help yet, unless it is the host's.
Meaning ExplainSymbol(scriptengine::detail::daedalus::Unit& unit, const scriptengine::detail::daedalus::Symbol& symbol);

// The methods of a string, a list, a map or a task, and the members of a host's type. Void gives the library's
// functions.
std::vector<Meaning> ForeignMembersOf(scriptengine::detail::daedalus::Unit& unit,
                                      scriptengine::detail::daedalus::DataType type);

}  // namespace lsp
