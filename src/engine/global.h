// The ready-made engine. Its storage is constant-initialised and never destroyed, so static initialisers and
// destructors may use it in any order.
#pragma once

#include "engine/engine.h"
#include "support/config.h"

namespace scriptengine::detail {

// Every file that includes the header compiles this variable, and with it whatever it points to that is not weak.
union GlobalEngine {
  constexpr GlobalEngine() : engine() {
    engine.maker_ = &linkedCoreMaker;
    engine.isGlobal_ = true;
  }
  ~GlobalEngine() {
    if (engine.atExit_) engine.atExit_(engine);
  }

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
