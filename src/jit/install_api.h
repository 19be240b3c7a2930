// Offers the JIT to every engine of the process, through the one pointer that the engine knows it by.
#pragma once

#include "jit/install.h"
#include "jit/jit.h"

namespace scriptengine::detail {

SCRIPTENGINE_API bool InstallJit() {
  // The program comes first, and stays. A shared library that comes later may be unloaded.
  if (!jitFactory) jitFactory = jit::MakeJit;
  return true;
}

}  // namespace scriptengine::detail
