// For the tests that are programs of their own. Any fault ends the process with a status that is not 0.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <string>

#include "ScriptEngine.h"

inline void Expect(bool condition, const char* what) {
  if (condition) return;
  std::fprintf(stderr, "Expected: %s\n", what);
  std::_Exit(1);
}

inline scriptengine::Backend ChosenBackend() {
  const char* name = std::getenv("BACKEND");
  Expect(name != nullptr, "BACKEND is set");
  return name == std::string("jit") ? scriptengine::Backend::Jit : scriptengine::Backend::Interpreter;
}
