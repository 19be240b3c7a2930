// The ready-made engine. Its storage is constant-initialised and never destroyed, so static initialisers and
// destructors may use it in any order.
#pragma once

#include <atomic>
#include <cstddef>

#include "engine/engine.h"
#include "support/config.h"

namespace scriptengine::detail {

// Runs its action when the program ends, or the library that made the global engine is unloaded.
struct LastAction {
  ~LastAction() {
    if (action) action();
  }

  void (*action)() = nullptr;
};

// The priority puts its destructor after those of the host's static objects.
#if defined(__GNUC__)
inline SCRIPTENGINE_UNSHARED LastAction lastAction __attribute__((init_priority(101)));
#else
inline LastAction lastAction;
#endif

// The members of an Engine, without its destructor. A variable that has one is compiled into every file that includes
// this header, and with it all the code that its members point to. This one goes only where it is used.
struct GlobalEngine {
  static inline Engine& Get();

  static Core* MakeCore(bool isGlobal) {
    static_assert(sizeof(GlobalEngine) == sizeof(Engine) && offsetof(GlobalEngine, core) == offsetof(Engine, core_) &&
                  offsetof(GlobalEngine, newCore) == offsetof(Engine, newCore_) &&
                  offsetof(GlobalEngine, global) == offsetof(Engine, isGlobal_));
    // Function objects may own files that have yet to be flushed. No script or finaliser runs.
    lastAction.action = [] { Get().DestroyFunctionObjects(); };
    return NewCore(isGlobal);
  }

  std::atomic<Core*> core{nullptr};
  Core* (*newCore)(bool) = &MakeCore;
  bool global = true;
};

inline SCRIPTENGINE_SHARED GlobalEngine globalEngine;

inline Engine& GlobalEngine::Get() { return *static_cast<Engine*>(static_cast<void*>(&globalEngine)); }

}  // namespace scriptengine::detail

/// The ready-made engine: ScriptEngine.Register("Name", Function).
inline scriptengine::Engine& ScriptEngine =
    *static_cast<scriptengine::Engine*>(static_cast<void*>(&scriptengine::detail::globalEngine));
