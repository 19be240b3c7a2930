// Polls time stamps, which works on every system and with editors that save by renaming.
#include "watch.h"

#include <chrono>
#include <future>
#include <set>
#include <thread>

#include "sources.h"
#include "support/files.h"

namespace runner {
namespace {

using namespace scriptengine::detail;

constexpr std::chrono::milliseconds kInterval(50);

// Of a folder only the names of scripts count, since editors keep files of their own there.
std::string StampOf(const std::string& path) {
  if (const auto names = ListOnDisk(path)) {
    std::string scripts;
    for (const std::string& name : std::set(names->begin(), names->end()))
      scripts += IsDaedalus(name) ? name + '/' : "";
    return scripts;
  }
  std::error_code missing;
  const auto time = std::filesystem::last_write_time(NativePath(path), missing);
  return Join(time.time_since_epoch().count(), " ", std::filesystem::file_size(NativePath(path), missing));
}

}  // namespace

scriptengine::FileLoader Watcher::Loader() {
  return {[this](const std::string& path) { return Add(path), ReadFromDisk(path, scriptengine::Limits().sourceBytes); },
          [this](const std::string& folder) { return Add(folder), ListOnDisk(folder); }};
}

void Watcher::Repeat(scriptengine::Engine& engine, const std::function<void()>& attempt) {
  for (;;) {
    const std::future<void> run = std::async(std::launch::async, attempt);
    while (!Poll()) std::this_thread::sleep_for(kInterval);
    // A save may take several writes, so wait until they have stopped.
    do {
      std::this_thread::sleep_for(kInterval);
    } while (Poll());
    while (run.wait_for(kInterval) != std::future_status::ready) engine.Interrupt();
  }
}

void Watcher::Add(const std::string& path) {
  const std::lock_guard lock(mutex_);
  if (stamps_.count(path) == 0) stamps_[path] = StampOf(path);
}

bool Watcher::Poll() {
  const std::lock_guard lock(mutex_);
  bool changed = false;
  for (auto& [path, stamp] : stamps_) {
    const std::string before = std::exchange(stamp, StampOf(path));
    changed |= stamp != before;
  }
  return changed;
}

}  // namespace runner
