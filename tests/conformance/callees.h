// What the generated functions and the test that calls them share. A function tells Got of each argument it received.
#pragma once

#include <cstdarg>
#include <cstddef>
#include <cstdint>

#include "ScriptEngine.h"

#if defined(__i386__)
#pragma GCC diagnostic ignored "-Wattributes"  // thiscall outside a class.
#define CALLED(convention) __attribute__((convention))
#else
#define CALLED(convention)
#endif

namespace conformance {

using scriptengine::Engine;

struct Case {
  const char* signature;
  const char* result;
  const char* passed;  // The type of each argument, the variadic ones too.
  void* address;
  scriptengine::Result<> (*registerTyped)(Engine& engine);  // May be null.
};

extern const Case kCases[];
extern const std::size_t kCaseCount;

// `stack` is the stack pointer as it was before the call.
void Arrived(const void* stack);

template <class T>
void Got(T value);

// One of a few values of the type, among them its extremes.
template <class T>
T Pooled(std::uint32_t index);

}  // namespace conformance
