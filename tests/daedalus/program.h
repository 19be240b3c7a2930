// A compiled module in a test's engine, with short ways to call it.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <string>
#include <string_view>

#include "host.h"

namespace test {

// Requires that it compiles.
inline scriptengine::Module Load(Host& host, std::string_view source, std::string_view name = "module") {
  const auto module = host.CompileDaedalus(source, name);
  REQUIRE_MESSAGE(module, module.Error().ToString());
  return *module;
}

// For the code that is made from now on.
void StopOptimising(const scriptengine::Module& module);

// A number from the environment.
inline std::uint32_t Setting(const char* name, std::uint32_t usual) {
  const char* text = std::getenv(name);
  return text ? static_cast<std::uint32_t>(std::stoul(text)) : usual;
}

template <class T>
T Must(scriptengine::Result<T> result) {
  REQUIRE_MESSAGE(result, result.Error().ToString());
  return *result;
}

// Requires that it failed, and gives the message.
template <class T>
std::string Why(const scriptengine::Result<T>& result) {
  REQUIRE_FALSE(result);
  return result.Error().message;
}

template <class R = int, class... A>
scriptengine::Result<R> Call(scriptengine::Module& module, const char* name, A... arguments) {
  return Must(module.GetFunction<R(A...)>(name))(arguments...);
}

}  // namespace test
