// The ready-made engine. Its storage is constant-initialised and never destroyed, so static initialisers and
// destructors may use it in any order.
#pragma once

#include "engine/engine.h"
#include "support/config.h"

namespace scriptengine::detail {

union GlobalEngine {
  constexpr GlobalEngine() : engine() { engine.isGlobal_ = true; }
  // Function objects may own files that have yet to be flushed. No script or finaliser runs.
  ~GlobalEngine() { engine.DestroyFunctionObjects(); }

  Engine engine;
};

// The priority puts its destructor after those of the host's static objects.
#if defined(__GNUC__)
inline SCRIPTENGINE_SHARED GlobalEngine globalEngine __attribute__((init_priority(101)));
#else
inline GlobalEngine globalEngine;
#endif

}  // namespace scriptengine::detail

/// The ready-made engine: ScriptEngine.Register("Name", Function).
inline scriptengine::Engine& ScriptEngine = scriptengine::detail::globalEngine.engine;
