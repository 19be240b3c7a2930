// Shows what a routine compiles to, under the source lines that it came from.
#pragma once

#include <map>
#include <ostream>
#include <string>
#include <string_view>

#include "ScriptEngine.h"
#include "ir/program.h"

namespace runner {

// What to call the functions, routines and variables whose addresses the code holds.
using AddressNames = std::map<const void*, std::string>;

// Writes the IR and, under the JIT, the machine code. A failure has been reported.
bool List(std::ostream& out, std::string_view title, scriptengine::detail::Routine& routine, const AddressNames& names);

}  // namespace runner
