// What a host can choose about an engine. The choices are fixed once the engine has been used.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "support/result.h"

namespace scriptengine {
namespace detail {

class Executor;
class Runtime;

// Puts the hooks of debug/ in front of a back end, which it takes over.
Executor* AddMonitor(Runtime& runtime, Executor* backend);

// An option that is used as a bool. Only a host that sets one compiles the code behind it.
struct MonitorSwitch {
  MonitorSwitch() = default;
  MonitorSwitch(bool isOn) : addMonitor(isOn ? &AddMonitor : nullptr) {}
  operator bool() const { return addMonitor != nullptr; }

  decltype(&AddMonitor) addMonitor = nullptr;
};

}  // namespace detail

/// How scripts run. Auto takes the JIT where it can and otherwise interprets; Jit fails with the reason instead.
enum class Backend { Auto, Jit, Interpreter };

/// What a reload or Module::Load does if it would drop something that a script or the host has changed.
enum class Losses {
  Refuse,  ///< It fails, changes nothing and lists the names.
  Accept,  ///< It goes ahead, with one warning for each name.
};

/// Past any of these, an error names the limit.
struct Limits {
  std::size_t sourceBytes = std::size_t{64} << 20;        ///< One source file.
  int nesting = 200;                                      ///< Brackets, calls, blocks and .src lists inside each other.
  std::size_t bufferBytes = std::size_t{256} << 20;       ///< One buffer or array.
  std::size_t memoryBytes = std::size_t{1} << 30;         ///< Everything that one engine holds, machine code too.
  int callDepth = 10000;                                  ///< Script calls inside each other.
  int reentryDepth = 100;                                 ///< Calls from the host into the engine inside each other.
  std::size_t nativeStackBytes = std::size_t{640} << 10;  ///< Native stack, counted from the outermost run.
};

/// Where an engine gets its memory. Set both functions or neither; the default is malloc and free.
struct Allocator {
  void* (*allocate)(void* user, std::size_t bytes) = nullptr;  ///< Aligned as by malloc, or null to refuse.
  void (*release)(void* user, void* block, std::size_t bytes) = nullptr;
  void* user = nullptr;
};

/// Reads scripts from somewhere other than the file system, such as an archive. Paths are UTF-8 and use '/'.
struct FileLoader {
  std::function<Result<std::string>(const std::string& path)> read;                 ///< A file's bytes.
  std::function<Result<std::vector<std::string>>(const std::string& folder)> list;  ///< The names in a folder.
};

/// The settings of an engine.
struct Options {
  Backend backend = Backend::Auto;
  bool lenient = false;      ///< Take, with a warning, what old scripts got away with. Each language's page lists it.
  std::uint64_t budget = 0;  ///< Backward jumps plus script calls allowed in one run or resume; 0 is no limit.
  Limits limits = {};
  Allocator allocator = {};
  FileLoader files = {};
  detail::MonitorSwitch debug = {};     ///< True compiles scripts with the hooks that Engine::GetDebugger needs.
  detail::MonitorSwitch profile = {};   ///< True measures each call, for Engine::GetProfile.
  detail::MonitorSwitch coverage = {};  ///< True counts how often each line runs, for Engine::CoverageText.
  bool perfMap = false;                 ///< On Linux, names machine code for `perf` in the file /tmp/perf-PID.map.
};

}  // namespace scriptengine
