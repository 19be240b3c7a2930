// Answers the requests of the Debug Adapter Protocol. A request that throws gets the protocol's error.
#include "dap_session.h"

#include <algorithm>
#include <stdexcept>
#include <utility>

namespace dap {
namespace {

using namespace std::chrono_literals;
using protocol::Incoming;

template <class T>
T Take(scriptengine::Result<T> result) {
  if (!result) throw std::runtime_error(result.Error().message);
  return std::move(*result);
}

// `valueKey` is what the request calls the text of the value.
Json VariableJson(const Debugger::Variable& variable, const char* valueKey) {
  Json json = {{valueKey, variable.value}, {"type", variable.type}, {"variablesReference", variable.children}};
  if (variable.items > 0) json["indexedVariables"] = variable.items;
  return json;
}

}  // namespace

void Session::Poll(std::chrono::milliseconds patience) {
  while (!hasEnded_ && !resumption_) {
    const std::optional<Incoming> incoming = inbox_->Pop(std::exchange(patience, {}));
    if (incoming) Handle(*incoming);
    // Breakpoints are best set once there is a program. But some clients wait for this event before they name one.
    if (initializedDue_ && !hasEnded_ && (debugger_ || Clock::now() >= *initializedDue_)) {
      initializedDue_.reset();
      SendEvent("initialized");
    }
    if (!incoming) break;
  }
  if (debugger_) ReportMovedBreakpoints();
}

void Session::Send(Json message) {
  message["seq"] = ++lastSequence_;
  if (!hasEnded_) target_.send(message);
}

void Session::SendEvent(const std::string& event, Json body) {
  Send({{"type", "event"}, {"event", event}, {"body", std::move(body)}});
}

void Session::SendOutput(const std::string& category, std::string_view text) {
  SendEvent("output", {{"category", category}, {"output", text}});
}

void Session::Handle(const Incoming& incoming) {
  const Json& request = incoming.message;
  Json response = {{"type", "response"}, {"request_seq", 0}, {"command", ""}, {"success", true}};
  try {
    if (incoming.kind == Incoming::Kind::Broken) throw std::runtime_error(incoming.problem);
    if (incoming.kind == Incoming::Kind::Message) {
      response["request_seq"] = request.at("seq").get<int>();
      const auto command = request.at("command").get<std::string>();
      response["command"] = command;
      const Json arguments = request.value("arguments", Json());
      response["body"] = Answer(command, arguments.is_null() ? Json::object() : arguments);
    }
  } catch (const std::exception& error) {
    response["success"] = false;
    response["message"] = error.what();
  }
  if (incoming.kind != Incoming::Kind::End) Send(std::move(response));
  if (incoming.kind != Incoming::Kind::End && !isLeaving_) return;
  if (isLeaving_ && debugger_ && target_.request == "launch") SendEvent("terminated");
  hasEnded_ = true;
  Detach();
  target_.onEnd();
}

Json Session::Answer(const std::string& command, const Json& arguments) {
  if (command == "initialize") return Initialize(arguments);
  if (command == "setBreakpoints") return SetBreakpoints(arguments);
  if (command == target_.request) {
    Open(arguments);
  } else if (command == "launch" || command == "attach") {
    throw std::runtime_error("this adapter takes only '" + target_.request + "'");
  } else if (command == "configurationDone") {
    isConfigured_ = true;
  } else if (command == "disconnect" || command == "terminate") {
    isLeaving_ = true;
  } else if (command != "setExceptionBreakpoints") {
    if (!debugger_) throw std::runtime_error("'" + target_.request + "' must come before '" + command + "'");
    return AnswerAboutProgram(command, arguments);
  }
  return Json::object();
}

Json Session::AnswerAboutProgram(const std::string& command, const Json& arguments) {
  using Step = Debugger::Step;
  const std::map<std::string, Step> steps = {
      {"continue", Step::Continue}, {"next", Step::Over}, {"stepIn", Step::In}, {"stepOut", Step::Out}};
  Json list = Json::array();
  if (command == "threads") {
    for (const Debugger::Thread& thread : debugger_->Threads())
      list.push_back({{"id", thread.id}, {"name", thread.name}});
    return {{"threads", list}};
  }
  if (command == "pause") {
    if (!stop_) debugger_->Pause();
    return Json::object();
  }
  if (command == "stackTrace") return StackTrace(arguments);
  if (command == "variables") return Variables(arguments);
  if (command == "evaluate") return Evaluate(arguments);
  if (command == "scopes") {
    for (const Debugger::Variable& scope : Take(debugger_->Scopes(arguments.at("frameId").get<int>())))
      list.push_back({{"name", scope.name}, {"variablesReference", scope.children}, {"expensive", !list.empty()}});
    return {{"scopes", list}};
  }
  if (command == "setVariable") {
    return VariableJson(
        Take(debugger_->SetVariable(arguments.at("variablesReference").get<int>(),
                                    arguments.at("name").get<std::string>(), arguments.at("value").get<std::string>())),
        "value");
  }
  if (command != "exceptionInfo" && steps.count(command) == 0)
    throw std::runtime_error("unknown request '" + command + "'");
  if (!stop_) throw std::runtime_error("no script has stopped");
  if (command == "exceptionInfo")
    return {{"exceptionId", "error"}, {"description", stop_->message}, {"breakMode", "always"}};
  resumption_ = {steps.at(command), arguments.value("threadId", 0)};
  return {{"allThreadsContinued", true}};
}

Json Session::Initialize(const Json& arguments) {
  lineShift_ = arguments.value("linesStartAt1", true) ? 0 : 1;
  columnShift_ = arguments.value("columnsStartAt1", true) ? 0 : 1;
  initializedDue_ = Clock::now() + 300ms;
  Json capabilities;
  for (const char* name :
       {"supportsConfigurationDoneRequest", "supportsConditionalBreakpoints", "supportsHitConditionalBreakpoints",
        "supportsLogPoints", "supportsSetVariable", "supportsEvaluateForHovers", "supportsExceptionInfoRequest",
        "supportsDelayedStackTraceLoading"})
    capabilities[name] = true;
  return capabilities;
}

void Session::Open(const Json& arguments) {
  if (debugger_) throw std::runtime_error("there already is a program");
  stopsOnEntry_ = arguments.value("stopOnEntry", false);
  debugger_ = target_.open(arguments);
  debugger_->OnStop([this](const Debugger::Stop& stop) { return AtStop(stop); });
  debugger_->OnLog([this](const std::string& message) { SendOutput("console", message + '\n'); });
  debugger_->OnWake([this] { Poll(); });
  for (const auto& [file, wanted] : earlyBreakpoints_) debugger_->SetBreakpoints(file, wanted);
  if (stopsOnEntry_) debugger_->Pause();
}

// The scripts run on as if there had been no client.
void Session::Detach() {
  if (!debugger_) return;
  debugger_->Reset();
  debugger_->OnStop(nullptr);
  debugger_->OnLog(nullptr);
  debugger_->OnWake(nullptr);
  debugger_.reset();
}

Json Session::ToJson(const Debugger::Placement& placement) {
  reported_[placement.id] = placement;
  Json json = {{"id", placement.id},
               {"verified", placement.problem.empty()},
               {"line", placement.line - lineShift_},
               {"source", {{"path", placement.file}}}};
  if (!placement.problem.empty()) json["message"] = placement.problem;
  return json;
}

Json Session::SetBreakpoints(const Json& arguments) {
  constexpr int kLastLine = 1 << 30;
  const auto file = arguments.at("source").at("path").get<std::string>();
  std::vector<Debugger::Breakpoint> wanted;
  for (const Json& one : arguments.value("breakpoints", Json::array())) {
    wanted.push_back({std::clamp(one.at("line").get<int>(), 0, kLastLine) + lineShift_, one.value("condition", ""),
                      one.value("hitCondition", ""), one.value("logMessage", "")});
  }
  Json list = Json::array();
  if (debugger_) {
    for (const Debugger::Placement& placement : debugger_->SetBreakpoints(file, wanted))
      list.push_back(ToJson(placement));
    return {{"breakpoints", list}};
  }
  constexpr std::size_t kMostEarlyFiles = 1000;
  if (earlyBreakpoints_.size() >= kMostEarlyFiles)
    throw std::runtime_error("'" + target_.request + "' must come first");
  for (const Debugger::Breakpoint& one : wanted) list.push_back({{"verified", false}, {"line", one.line - lineShift_}});
  earlyBreakpoints_[file] = std::move(wanted);
  return {{"breakpoints", list}};
}

void Session::ReportMovedBreakpoints() {
  for (const Debugger::Placement& now : debugger_->Breakpoints()) {
    const auto before = reported_.find(now.id);
    if (before != reported_.end() && (before->second.line != now.line || before->second.problem != now.problem))
      SendEvent("breakpoint", {{"reason", "changed"}, {"breakpoint", ToJson(now)}});
  }
}

Json Session::StackTrace(const Json& arguments) {
  const std::vector<Debugger::Frame> frames = debugger_->Frames(arguments.at("threadId").get<int>());
  const auto levels = arguments.value<std::size_t>("levels", 0);
  Json list = Json::array();
  for (auto index = arguments.value<std::size_t>("startFrame", 0);
       index < frames.size() && (levels == 0 || list.size() < levels); ++index) {
    const Debugger::Frame& frame = frames[index];
    const std::string fileName = frame.file.substr(frame.file.find_last_of("/\\") + 1);
    list.push_back({{"id", frame.id},
                    {"name", frame.function.empty() ? fileName : frame.function},
                    {"source", {{"name", fileName}, {"path", frame.path.empty() ? frame.file : frame.path}}},
                    {"line", frame.line - lineShift_},
                    {"column", frame.column - columnShift_}});
  }
  return {{"stackFrames", list}, {"totalFrames", frames.size()}};
}

Json Session::Variables(const Json& arguments) {
  constexpr std::size_t kMostAtOnce = 100000;
  const int children = arguments.at("variablesReference").get<int>();
  const auto count = arguments.value<std::size_t>("count", 0);
  // A value has either items or members. The name of an item stands in brackets.
  const std::vector<Debugger::Variable> first = Take(debugger_->Variables(children, 0, 1));
  const bool hasItems = !first.empty() && first[0].name.rfind('[', 0) == 0;
  Json list = Json::array();
  if (arguments.value("filter", "") == (hasItems ? "named" : "indexed")) return {{"variables", list}};
  for (const Debugger::Variable& variable :
       Take(debugger_->Variables(children, arguments.value<std::size_t>("start", 0),
                                 count == 0 ? kMostAtOnce : std::min(count, kMostAtOnce)))) {
    list.push_back(VariableJson(variable, "value"));
    list.back()["name"] = variable.name;
  }
  return {{"variables", list}};
}

Json Session::Evaluate(const Json& arguments) {
  int frame = arguments.value("frameId", 0);
  if (frame == 0 && !stop_) throw std::runtime_error("no script has stopped");
  if (frame == 0) frame = debugger_->Frames(stop_->thread).at(0).id;
  return VariableJson(Take(debugger_->Evaluate(frame, arguments.at("expression").get<std::string>())), "result");
}

Debugger::Resumption Session::AtStop(const Debugger::Stop& stop) {
  constexpr const char* kReasons[] = {"breakpoint", "step", "pause", "exception"};
  const bool isEntry = std::exchange(stopsOnEntry_, false) && stop.reason == Debugger::Reason::Pause;
  Json body = {{"reason", isEntry ? "entry" : kReasons[static_cast<std::size_t>(stop.reason)]},
               {"threadId", stop.thread},
               {"allThreadsStopped", true}};
  if (stop.breakpoint != 0) body["hitBreakpointIds"] = {stop.breakpoint};
  if (!stop.message.empty()) body["text"] = body["description"] = stop.message;
  stop_ = stop;
  ReportMovedBreakpoints();
  SendEvent("stopped", std::move(body));
  while (!resumption_ && !hasEnded_) Poll(1s);
  stop_.reset();
  return std::exchange(resumption_, std::nullopt).value_or(Debugger::Resumption());
}

}  // namespace dap
