// One client's conversation in the Debug Adapter Protocol, over scriptengine::Debugger. It runs on the script's thread.
#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "../protocol/messages.h"
#include "ScriptEngine.h"

namespace dap {

using protocol::Json;
using scriptengine::Debugger;

constexpr std::size_t kLargestMessage = 1 << 20;

// What differs between a program that the adapter launches and a game that it attaches to.
struct Target {
  std::string request;  // "launch" or "attach".
  // Answers that request. It throws to refuse.
  std::function<std::shared_ptr<Debugger>(const Json& arguments)> open;
  std::function<void(const Json& message)> send;
  std::function<void()> onEnd;  // The client has gone, or has asked to.
};

class Session {
 public:
  Session(std::shared_ptr<protocol::Inbox> inbox, Target target)
      : inbox_(std::move(inbox)), target_(std::move(target)) {}
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session() { Detach(); }

  // Answers the requests that have come, and waits that long for the first.
  void Poll(std::chrono::milliseconds patience = {});

  // Whether the client has a program, and has set its breakpoints.
  bool IsReady() const { return debugger_ && isConfigured_; }

  void SendEvent(const std::string& event, Json body = Json::object());
  void SendOutput(const std::string& category, std::string_view text);

 private:
  using Clock = std::chrono::steady_clock;

  void Handle(const protocol::Incoming& incoming);
  Json Answer(const std::string& command, const Json& arguments);
  Json AnswerAboutProgram(const std::string& command, const Json& arguments);
  void Send(Json message);

  Json Initialize(const Json& arguments);
  void Open(const Json& arguments);
  void Detach();
  Json SetBreakpoints(const Json& arguments);
  Json ToJson(const Debugger::Placement& placement);
  void ReportMovedBreakpoints();
  Json StackTrace(const Json& arguments);
  Json Variables(const Json& arguments);
  Json Evaluate(const Json& arguments);
  Debugger::Resumption AtStop(const Debugger::Stop& stop);

  std::shared_ptr<protocol::Inbox> inbox_;
  Target target_;
  std::shared_ptr<Debugger> debugger_;
  std::map<std::string, std::vector<Debugger::Breakpoint>> earlyBreakpoints_;  // From before there was a program.
  std::map<int, Debugger::Placement> reported_;
  std::optional<Clock::time_point> initializedDue_;
  std::optional<Debugger::Stop> stop_;
  std::optional<Debugger::Resumption> resumption_;
  int lastSequence_ = 0;
  int lineShift_ = 0;  // 1 for a client that counts lines from 0.
  int columnShift_ = 0;
  bool stopsOnEntry_ = false;
  bool isConfigured_ = false;
  bool isLeaving_ = false;
  bool hasEnded_ = false;
};

}  // namespace dap
