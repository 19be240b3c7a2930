// Lets an editor attach to a running game. Link the CMake target ScriptEngine::Debugger, and see docs/editors.md.
#ifndef SCRIPTENGINE_DEBUGGER_H
#define SCRIPTENGINE_DEBUGGER_H

#include <memory>
#include <string>

#include "ScriptEngine.h"

namespace scriptengine {

/// Speaks the Debug Adapter Protocol to one client, on the loopback address. Use it on the thread that runs the
/// scripts.
class DebugAdapter {
 public:
  /// One that does nothing.
  DebugAdapter() = default;

  /// Starts to listen on a free port, for an engine that has Options::debug. It writes the port and a random token to
  /// that file, which only this user can read. The last copy of the adapter stops listening and removes the file.
  static Result<DebugAdapter> Start(Engine& engine, const std::string& file = ".scriptengine-debug.json");

  /// Answers the editor. Call it once a frame. A script that has stopped answers by itself until it goes on.
  void Poll();

 private:
  class Server;

  std::shared_ptr<Server> server_;
};

}  // namespace scriptengine

#endif  // SCRIPTENGINE_DEBUGGER_H
