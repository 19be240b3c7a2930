// A module of edition 2 in a test's engine, with short ways to play, save and patch it.
#pragma once

#include <string>

#include "daedalus/program.h"

namespace test {

struct TaskHost : Host {
  explicit TaskHost(scriptengine::Backend backend, scriptengine::Options options = {})
      : Host(backend, std::move(options)) {
    Register("Ask", [] { return scriptengine::Pause(); });
  }
  TaskHost(scriptengine::Backend backend, const std::string& source) : TaskHost(backend) { Open(source); }

  void Open(const std::string& source) { module = test::Load(*this, "edition 2;" + source); }

  scriptengine::Result<> Reload(const std::string& source, scriptengine::Losses losses = scriptengine::Losses::Refuse) {
    return module.Reload("edition 2;" + source, losses);
  }

  // What it prints, or why it fails.
  std::string Said(const char* function) {
    printed.clear();
    Collect();
    const scriptengine::Result<> result = Call<void>(module, function);
    return result ? printed : result.Error().message;
  }

  // What that many frames of one second print, and why any of them fails.
  std::string Play(int frames = 1) {
    printed.clear();
    for (; frames > 0; --frames) {
      const scriptengine::Result<> result = module.Update(1);
      printed += result.Error().message;
    }
    return printed;
  }

  scriptengine::Module module;
};

}  // namespace test
