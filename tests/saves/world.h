// The host of world.d.
#pragma once

#include <cstdint>
#include <fstream>
#include <iterator>
#include <string>

#include "ScriptEngine.h"

namespace saves {

struct Spot {
  float x;
  std::int16_t y;
};
enum class Side { Left, Right };
struct Beast {
  int legs;
};
struct Body {
  int hp = 0;
};

inline std::string ReadFile(const std::string& name) {
  std::ifstream file("tests/saves/" + name, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

struct World {
  // The engine has the standard functions, and must not outlive this.
  scriptengine::Result<> Open(scriptengine::Engine& engine, const std::string& source) {
    engine.RegisterValue<Spot>("Spot").Field("x", &Spot::x).Field("y", &Spot::y);
    engine.RegisterEnum<Side>("Side", {{"Left", Side::Left}, {"Right", Side::Right}});
    engine.RegisterType<Beast>("Beast").Field("legs", &Beast::legs);
    engine.RegisterIdentity<Beast>([this](const Beast& beast) { return &beast - beasts; },
                                   [this](std::int64_t id) { return id == 0 || id == 1 ? &beasts[id] : nullptr; });
    engine.RegisterIdentity<Body>([](const Body&) { return 1; },
                                  [this](std::int64_t id) { return id == 1 ? &body : nullptr; });
    engine.Register("BeastAt", [this](int index) { return &beasts[index & 1]; });
    engine.Register("Ask", [] { return scriptengine::Pause(); });
    const scriptengine::Result<scriptengine::Module> compiled = engine.CompileDaedalus(source);
    if (!compiled) return compiled.Propagate();
    module = *compiled;
    return module.Bind<Body>("Body", {{"hp", &Body::hp}});
  }

  // As far as the saves in this folder have got.
  void Begin() {
    module.Create("hero", &body);
    module.Set("kLevel", 2);
    (*module.GetFunction<void()>("Begin"))();
    for (int frame = 0; frame < 5; ++frame) module.Update(0.25);
  }

  void Finish() {
    for (int frame = 0; frame < 16; ++frame) {
      if (frame % 4 == 0 && !module.Tasks().empty() && module.Tasks()[0].Id() == 2) module.Tasks()[0].Resume(frame / 8);
      module.Update(0.25);
    }
    (*module.GetFunction<void()>("Show"))();
  }

  Beast beasts[2] = {{2}, {4}};
  Body body;
  scriptengine::Module module;
};

}  // namespace saves
