// The ready-made engine. Its storage is constant-initialised and never destroyed, so static initialisers and
// destructors may use it in any order.
#pragma once

#include "engine/engine.h"
#include "support/config.h"

namespace scriptengine::detail {

union GlobalEngine {
  constexpr GlobalEngine() : engine() {}
  ~GlobalEngine() {}

  Engine engine;
};

inline SCRIPTENGINE_SHARED GlobalEngine globalEngine;

}  // namespace scriptengine::detail

/// The ready-made engine: ScriptEngine.Register("Name", Function).
inline scriptengine::Engine& ScriptEngine = scriptengine::detail::globalEngine.engine;
