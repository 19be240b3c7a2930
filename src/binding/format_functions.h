// The C library's printf and scanf families, known by their addresses, so whatever they are registered as.
#pragma once

#include <array>
#include <cstdint>
#include <cstdio>

#include "binding/type.h"
#include "support/optional.h"

namespace scriptengine::detail {

enum class FormatFamily : std::uint8_t { Print, Scan };

struct FormatFunction {
  CodeAddress address;
  std::uint32_t fixed;  // How many parameters stand before the `...`. The last is the format.
  FormatFamily family;
};

using FormatFunctions = std::array<FormatFunction, 9>;

// Apple's headers deprecate sprintf, which a host may register all the same.
#if defined(__clang__)
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wdeprecated-declarations"
#endif
// It is static because MinGW gives each file its own copies of these functions.
static inline FormatFunctions FormatFunctionsOfThisFile() {
  const auto address = [](auto* function) { return reinterpret_cast<CodeAddress>(function); };
  return {{
      {address(&std::printf), 1, FormatFamily::Print},
      {address(&std::fprintf), 2, FormatFamily::Print},
      {address(&std::sprintf), 2, FormatFamily::Print},
      {address(&std::snprintf), 3, FormatFamily::Print},
      {address(&std::scanf), 1, FormatFamily::Scan},
      {address(&std::fscanf), 2, FormatFamily::Scan},
      {address(&std::sscanf), 2, FormatFamily::Scan},
#if defined(__GLIBC__) && defined(_GNU_SOURCE)
      {address(&::dprintf), 2, FormatFamily::Print},
      {address(&::asprintf), 2, FormatFamily::Print},
#endif
  }};
}
#if defined(__clang__)
#pragma clang diagnostic pop
#endif

inline Optional<FormatFamily> FormatFamilyAmong(const FormatFunctions& functions, const Callee& callee) {
  for (const FormatFunction& known : functions) {
    if (known.address && known.address == callee.address && known.fixed == callee.signature->count) return known.family;
  }
  return std::nullopt;
}

#if defined(__MINGW32__)

// Each file that includes the header adds its copies to a list before main begins. Every DLL has a list of its own.
struct FormatFunctionsOfFile {
  explicit FormatFunctionsOfFile(const FormatFunctions& own) : functions(own), next(first) { first = this; }

  static inline const FormatFunctionsOfFile* first = nullptr;
  FormatFunctions functions;
  const FormatFunctionsOfFile* next;
};

static const FormatFunctionsOfFile kOwnFormatFunctions(FormatFunctionsOfThisFile());

SCRIPTENGINE_COLD inline Optional<FormatFamily> FormatFamilyOf(const Callee& callee) {
  for (const FormatFunctionsOfFile* file = FormatFunctionsOfFile::first; file; file = file->next) {
    if (const Optional<FormatFamily> family = FormatFamilyAmong(file->functions, callee)) return family;
  }
  return std::nullopt;
}

#else

SCRIPTENGINE_COLD inline Optional<FormatFamily> FormatFamilyOf(const Callee& callee) {
  return FormatFamilyAmong(FormatFunctionsOfThisFile(), callee);
}

#endif

}  // namespace scriptengine::detail
