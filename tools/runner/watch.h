// Notices when a file that the engine has read is saved again.
#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <mutex>
#include <string>

#include "ScriptEngine.h"

namespace runner {

class Watcher {
 public:
  // Reads from the disk, and watches each file and folder that it is asked for, also one that is missing.
  scriptengine::FileLoader Loader();

  // Calls `attempt` now and after each save, for ever. A save interrupts a script that is still running.
  [[noreturn]] void Repeat(scriptengine::Engine& engine, const std::function<void()>& attempt);

 private:
  void Add(const std::string& path);
  // Whether anything has changed since it was last looked at.
  bool Poll();

  std::mutex mutex_;
  std::map<std::string, std::string> stamps_;
};

}  // namespace runner
