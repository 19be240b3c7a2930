// States what the engine's own code relies on. The project's test builds define SCRIPTENGINE_ASSERTIONS for every file,
// and stop at a statement that is false. In any other build the condition is compiled but never evaluated.
#pragma once

#ifdef SCRIPTENGINE_ASSERTIONS
#include <cstdio>
#include <cstdlib>

namespace scriptengine::detail {

[[noreturn]] inline void FailAssertion(const char* claim, const char* file, int line) {
  std::fprintf(stderr, "%s:%d: the engine's assertion failed: %s\n", file, line, claim);
  std::abort();
}

}  // namespace scriptengine::detail

#define SCRIPTENGINE_ASSERT(condition) \
  ((condition) ? void() : ::scriptengine::detail::FailAssertion(#condition, __FILE__, __LINE__))
#else
#define SCRIPTENGINE_ASSERT(condition) static_cast<void>(sizeof(static_cast<bool>(condition)))
#endif
