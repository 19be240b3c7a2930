// An allocator that overwrites what it frees, so that a dangling read gives a wrong result without a sanitizer.
#pragma once

#include <cstdlib>
#include <cstring>

#include "ScriptEngine.h"

namespace test {

inline void OverwriteAndFree(void* /*user*/, void* block, std::size_t bytes) {
  static void* (*const volatile fill)(void*, int, std::size_t) = std::memset;  // The compiler must not skip it.
  fill(block, 0xDD, bytes);
  std::free(block);
}

inline scriptengine::Options Overwriting() {
  scriptengine::Options options;
  options.allocator = {[](void*, std::size_t bytes) { return std::malloc(bytes); }, OverwriteAndFree};
  return options;
}

}  // namespace test
