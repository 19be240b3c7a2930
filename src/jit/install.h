// Installs the JIT before any static initialiser that follows this header in a file, so those may compile scripts.
#pragma once

namespace scriptengine::detail {

bool InstallJit();

inline const bool kJitInstalled = InstallJit();

}  // namespace scriptengine::detail
