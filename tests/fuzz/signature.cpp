// Registers an address under a signature in text, and calls what is accepted.
#include <algorithm>
#include <cstdint>

#include "session.h"
#include "targets.h"

namespace fuzz {
namespace {

using namespace scriptengine;

int calls = 0;

// On a 64-bit processor any signature fits it, as long as the result is not used.
std::int64_t CountCall() { return ++calls, 0; }

std::string CallWithZeros(std::ptrdiff_t count) {
  std::string call = "Function(";
  for (std::ptrdiff_t argument = 0; argument < count; ++argument) call += argument > 0 ? ", 0" : "0";
  return call + ")";
}

}  // namespace

std::string Signature(std::string_view input) {
  std::string problem;
  const std::string difference = CompareBackEnds({}, [&](Session& session) {
    const Result<> registered = session.RegisterAddress("Function", CountCall, input);
    if (!registered) {
      const Diagnostic& error = registered.Error();
      if (static_cast<std::size_t>(error.caretOffset) > error.sourceLine.size()) problem = "the caret is off the line";
      return;
    }
    const std::ptrdiff_t commas = std::count(input.begin(), input.end(), ',');
    Result<Script> script = session.Compile(CallWithZeros(commas + 1));
    if (!script) script = session.Compile(CallWithZeros(commas));
    if (!script) problem = "the signature was accepted, but no call of it is: " + script.Error().message;
    calls = 0;
    if (script && sizeof(void*) == 8 && (!script->Run() || calls != 1)) problem = "the function was not called once";
  });
  return problem + difference;
}

}  // namespace fuzz
