// Uses the global engine before main and after it. Any fault ends the process with a status that is not 0.
#pragma once

#include <cstdlib>
#include <string>

#include "ScriptEngine.h"

inline void Require(bool condition) {
  if (!condition) std::_Exit(1);
}

class StaticUser {
 public:
  explicit StaticUser(const std::string& name) {
    using scriptengine::Backend;
    const Backend backend = std::getenv("BACKEND") == std::string("jit") ? Backend::Jit : Backend::Interpreter;
    static const bool configured = static_cast<bool>(ScriptEngine.Configure({backend}));
    Require(configured && ScriptEngine.Register(name, [this] { ++calls; }));
    script_ = *ScriptEngine.Compile(name + "()");
    Require(script_.UsedBackend() == backend);
  }
  ~StaticUser() { Require(script_.Run() && calls == 2); }

  int calls = 0;

 private:
  scriptengine::Script script_;
};
