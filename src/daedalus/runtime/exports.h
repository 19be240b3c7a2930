// Stores a module's functions in its environment, for other scripts to call. A failure is left pending.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "daedalus/runtime/entry.h"
#include "daedalus/runtime/spellings.h"

namespace scriptengine::detail::daedalus {

inline void Export(Unit& unit, Symbol& function, std::string_view name) {
  Entry* entry = Entry::Natural(unit, function);
  if (entry && !Spellings::Store(unit.runtime, *unit.state.environment, name, entry->AsValue()))
    unit.runtime.OutOfMemory();
}

// It replaces an earlier export of the same name, but nothing else.
inline void ExportAll(Unit& unit) {
  constexpr std::size_t kMostNamed = 20;
  const auto isExported = [](const Symbol* symbol) {
    return symbol->kind == Kind::Function && symbol->HasBody() && !symbol->isPrivate;
  };
  std::string taken;
  std::size_t count = 0;
  for (const Symbol* symbol : unit.symbols.declared) {
    const Value known = isExported(symbol) ? unit.runtime.heap.RawGet(unit.state.environment, symbol->Name()) : Value();
    if (known.IsNil() || Entry::IsNamed(known, symbol->Name())) continue;
    if (++count <= kMostNamed) taken += Join(count > 1 ? ", " : "", Quote(symbol->Name()));
  }
  if (count > 0) {
    return unit.runtime.Fail(Join("ExportAll would replace the host's ", taken, count > kMostNamed ? " and more" : "",
                                  "; rename the script's, or Export each function by itself"),
                             ErrorKind::Usage);
  }
  for (Symbol* symbol : unit.symbols.declared) {
    if (isExported(symbol) && !unit.runtime.state.failed) Export(unit, *symbol, symbol->Name());
  }
}

}  // namespace scriptengine::detail::daedalus
