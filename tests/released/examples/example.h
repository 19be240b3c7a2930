// What the examples share: the choice of back end by the first argument.
#pragma once

#include <string_view>

#include "ScriptEngine.h"

inline scriptengine::Options OptionsFrom(int count, char** arguments) {
  using scriptengine::Backend;
  const std::string_view choice = count > 1 ? arguments[1] : "auto";
  return {choice == "jit" ? Backend::Jit : choice == "interpreter" ? Backend::Interpreter : Backend::Auto};
}
