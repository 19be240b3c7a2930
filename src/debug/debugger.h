// What a host needs to build a debugger, and to read a profile. docs/editors.md shows them in use.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "support/result.h"

namespace scriptengine {

/// Stops the scripts of an engine that has Options::debug, and looks into them. Only Pause and Wake may be called from
/// another thread. Its failures do not go to the engine's diagnostic handler.
class Debugger {
 public:
  /// The thread of all code that is in no task or coroutine.
  static constexpr int kMainThread = 1;

  /// A wish to stop at a line. Each text may be empty.
  struct Breakpoint {
    int line = 0;
    std::string condition = {};     ///< It counts as hit only if this expression is true.
    std::string hitCondition = {};  ///< "3" or ">= 3" is from the third hit on. There are also >, ==, <, <= and %.
    std::string logMessage = {};    ///< It gives this to OnLog and does not stop. "{x}" stands for the value of x.
  };

  /// Where a breakpoint has come to lie.
  struct Placement {
    int id = 0;
    std::string file;
    int line = 0;         ///< The next line that has code.
    std::string problem;  ///< Why it cannot be hit, or empty.
  };

  /// Why a script has stopped.
  enum class Reason { Breakpoint, Step, Pause, Error };

  /// A script that stands before a statement, or at an error of which nothing has been undone yet.
  struct Stop {
    Reason reason = Reason::Pause;
    int thread = kMainThread;
    int breakpoint = 0;   ///< Its id, or 0.
    std::string message;  ///< The error, or what is wrong with the breakpoint's condition.
  };

  /// How far a script runs before it stops again.
  enum class Step { Continue, Over, In, Out };

  /// What a stop ends with. A step stays with its thread, which is the stopped one unless another is named.
  struct Resumption {
    Step step = Step::Continue;
    int thread = 0;
  };

  /// The main thread, a task, or a coroutine that is running.
  struct Thread {
    int id = 0;
    std::string name;
  };

  /// A call in progress. Its id, and any `children` below, are good until a script runs again. The id is 0 if a script
  /// is running and has not stopped.
  struct Frame {
    int id = 0;
    std::string function;
    std::string file;  ///< As diagnostics name it.
    std::string path;  ///< The same from the root, if it is a file on disk.
    int line = 0;
    int column = 0;
  };

  /// A value, or a scope of a frame.
  struct Variable {
    std::string name;
    std::string value;
    std::string type;
    int children = 0;       ///< What to give to Variables. 0 if it has no parts.
    std::size_t items = 0;  ///< How many of those there are, if it is an array, a list or a map.
  };

  Debugger() = default;
  Debugger(const Debugger&) = delete;
  Debugger& operator=(const Debugger&) = delete;
  virtual ~Debugger() = default;

  /// The script stands still while the handler runs. Without a handler nothing stops.
  virtual void OnStop(std::function<Resumption(const Stop&)> handler) = 0;
  /// Hears the messages of breakpoints.
  virtual void OnLog(std::function<void(const std::string&)> handler) = 0;
  /// Is called before the next statement after a Wake, on the script's thread.
  virtual void OnWake(std::function<void()> handler) = 0;

  /// Replaces the breakpoints of a file, which need not have been compiled yet. They last through reloads.
  virtual std::vector<Placement> SetBreakpoints(const std::string& file, const std::vector<Breakpoint>& wanted) = 0;
  /// Where all of them lie now. A compile or a reload may have changed that.
  virtual std::vector<Placement> Breakpoints() = 0;
  /// Drops every breakpoint, and any step or pause that has been asked for.
  virtual void Reset() = 0;

  /// Stops before the next statement that runs.
  virtual void Pause() = 0;
  /// Has the handler of OnWake called, without a stop.
  virtual void Wake() = 0;

  /// The main thread comes first.
  virtual std::vector<Thread> Threads() = 0;
  /// Innermost first. A task that waits has frames too.
  virtual std::vector<Frame> Frames(int thread) = 0;
  /// The parameters and locals, and then the globals.
  virtual Result<std::vector<Variable>> Scopes(int frame) = 0;
  /// At most `count` parts of a scope or a value, from number `first` on.
  virtual Result<std::vector<Variable>> Variables(int children, std::size_t first = 0, std::size_t count = 1000) = 0;
  /// Gives the part of that name the value of an expression.
  virtual Result<Variable> SetVariable(int children, std::string_view name, std::string_view expression) = 0;
  /// The value of an expression in the syntax of Daedalus, whatever the frame's language. It makes no calls.
  virtual Result<Variable> Evaluate(int frame, std::string_view expression) = 0;
};

/// What Options::profile has measured.
struct ProfileReport {
  /// A function, a task, a label or a function of the host's.
  struct Function {
    std::string name;
    std::string file;  ///< Empty for the host's.
    int line = 0;
    std::uint64_t calls = 0;
    double ownSeconds = 0;    ///< Without the calls that it has made.
    double totalSeconds = 0;  ///< With them. The time for which a task waits is in neither.
  };

  /// One path of calls, for a flame graph.
  struct Call {
    std::size_t function = 0;  ///< An index into `functions`.
    int caller = -1;           ///< The index of an earlier Call, or -1.
    double ownSeconds = 0;
  };

  std::vector<Function> functions;  ///< The one with the most own time comes first.
  std::vector<Call> calls;
};

}  // namespace scriptengine
