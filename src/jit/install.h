// Installs the JIT before an engine can ask for it, even from a static initialiser that follows this header in a file.
#pragma once

#include "support/config.h"

namespace scriptengine::detail {

bool InstallJit();
using JitInstaller = bool (*)();

// A static initialiser makes every file that has the plain include compile the JIT. Where the linker allows it, such a
// file only defines a pointer, which is compiled if the file uses an engine. The other files refer to it weakly.
#if defined(SCRIPTENGINE_JIT) && defined(__ELF__) && !defined(SCRIPTENGINE_SEPARATE)
inline SCRIPTENGINE_SHARED JitInstaller jitInstaller = InstallJit;
#else
#ifdef SCRIPTENGINE_JIT
inline const bool kJitInstalled = InstallJit();
#endif
#ifdef __ELF__
extern SCRIPTENGINE_SHARED JitInstaller jitInstaller __attribute__((weak));
#endif
#endif

// Every use of an engine calls this first.
inline void InstallLinkedJit() {
#ifdef __ELF__
  const JitInstaller* installer = &jitInstaller;
  [[maybe_unused]] static const bool installed = installer && (*installer)();
#endif
}

}  // namespace scriptengine::detail
