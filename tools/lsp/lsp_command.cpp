// scriptengine lsp. It keeps the conversation: the life cycle, the open files, the errors of the protocol, and
// diagnostics.
#include <chrono>
#include <iostream>
#include <map>
#include <set>
#include <utility>

#include "requests.h"
#include "runner/command_line.h"

namespace lsp {
namespace {

using namespace std::chrono_literals;
using protocol::Incoming;

constexpr std::size_t kLargestMessage = std::size_t{64} << 20;

enum ErrorCode {
  kParseError = -32700,
  kInvalidRequest = -32600,
  kMethodNotFound = -32601,
  kInvalidParams = -32602,
  kServerNotInitialized = -32002,
  kRequestFailed = -32803,
};

class Server {
 public:
  // Gives the exit status. Edits are checked once no further message is waiting, or when a request needs them.
  int Serve() {
    const std::shared_ptr<protocol::Inbox> inbox = protocol::ReadStandardInput(kLargestMessage, [] {});
    for (;;) {
      const bool hasWork = phase_ == Phase::Running && workspace_.IsStale();
      const std::optional<Incoming> incoming = inbox->Pop(hasWork ? 5ms : 1h);
      if (!incoming) {
        if (hasWork) Attempt({}, [&] { Publish(); });
      } else if (incoming->kind == Incoming::Kind::Broken) {
        SendError({}, kParseError, incoming->problem);
      } else if (incoming->kind == Incoming::Kind::End || !Handle(incoming->message)) {
        return phase_ == Phase::ShutDown ? 0 : 1;
      }
    }
  }

 private:
  enum class Phase { New, Running, ShutDown };

  static void Send(Json message) {
    message["jsonrpc"] = "2.0";
    protocol::WriteStandardOutput(message);
  }
  static void SendError(const Json& id, ErrorCode code, const std::string& message) {
    Send({{"id", id}, {"error", {{"code", code}, {"message", message}}}});
  }

  // The failure of a notification, which has no id, goes to the editor's log.
  template <class Work>
  static void Attempt(const std::optional<Json>& id, const Work& work) {
    try {
      work();
    } catch (const std::exception& error) {
      if (id)
        return SendError(*id, dynamic_cast<const Json::exception*>(&error) ? kInvalidParams : kRequestFailed,
                         error.what());
      Send({{"method", "window/logMessage"}, {"params", {{"type", 1}, {"message", error.what()}}}});
    }
  }

  // False for `exit`.
  bool Handle(const Json& message) {
    const bool hasId = message.contains("id");
    if (hasId && !message.contains("method") && (message.contains("result") || message.contains("error"))) return true;
    if (!message.contains("method") || !message["method"].is_string()) {
      SendError(hasId ? message["id"] : Json(), kInvalidRequest, "a message is an object with a 'method'");
      return true;
    }
    const auto method = message["method"].get<std::string>();
    const Json none = Json::object();
    const Json& parameters = message.contains("params") ? message["params"] : none;
    if (hasId) {
      Attempt(std::optional<Json>(std::in_place, message["id"]), [&] { Request(message["id"], method, parameters); });
    } else if (phase_ == Phase::Running) {
      Attempt({}, [&] { Notification(method, parameters); });
    }
    return method != "exit";
  }

  void Request(const Json& id, const std::string& method, const Json& parameters) {
    if (phase_ == Phase::ShutDown) return SendError(id, kInvalidRequest, "the server has been shut down");
    if (method == "initialize") {
      if (phase_ != Phase::New) return SendError(id, kInvalidRequest, "'initialize' has been sent before");
      return Send({{"id", id}, {"result", Initialize(parameters)}});
    }
    if (phase_ == Phase::New) return SendError(id, kServerNotInitialized, "'initialize' must come first");
    if (method == "shutdown") {
      phase_ = Phase::ShutDown;
      return Send({{"id", id}, {"result", nullptr}});
    }
    Publish();
    std::optional<Json> result = requests_.Answer(method, parameters);
    if (!result) return SendError(id, kMethodNotFound, "unknown method '" + method + "'");
    Json response = {{"id", id}};
    response["result"] = std::move(*result);
    Send(std::move(response));
  }

  Json Initialize(const Json& parameters) {
    for (const Json& folder : parameters.value("workspaceFolders", Json())) AddFolder(folder.at("uri"));
    if (workspace_.folders.empty()) AddFolder(parameters.value("rootUri", Json()));
    const Json::json_pointer watches("/capabilities/workspace/didChangeWatchedFiles/dynamicRegistration");
    mayWatch_ = parameters.contains(watches) && parameters[watches] == true;
    phase_ = Phase::Running;
    Json capabilities = Capabilities();
    capabilities["positionEncoding"] = "utf-16";
    capabilities["textDocumentSync"] = {{"openClose", true}, {"change", 2}, {"save", true}};
    capabilities["workspace"]["workspaceFolders"] = {{"supported", true}, {"changeNotifications", true}};
    return {{"capabilities", capabilities},
            {"serverInfo", {{"name", "scriptengine"}, {"version", scriptengine::kVersion}}}};
  }

  void AddFolder(const Json& uri) {
    const std::string path = uri.is_string() ? PathOfUri(uri.get<std::string>()) : "";
    if (!path.empty()) workspace_.folders.push_back(path);
  }

  void Notification(const std::string& method, const Json& parameters) {
    if (method == "initialized" && mayWatch_) {
      Send(Json::parse(R"({"id": "watch", "method": "client/registerCapability", "params": {"registrations": [{
        "id": "watch", "method": "workspace/didChangeWatchedFiles", "registerOptions": {"watchers": [
          {"globPattern": "**/*.{d,D,src,SRC,Src,seq,api}"}, {"globPattern": "**/scriptengine.json"}]}}]}})"));
    } else if (method == "workspace/didChangeWorkspaceFolders") {
      std::vector<std::string>& folders = workspace_.folders;
      for (const Json& folder : parameters.at("event").at("removed"))
        folders.erase(std::remove(folders.begin(), folders.end(), PathOfUri(folder.at("uri").get<std::string>())),
                      folders.end());
      for (const Json& folder : parameters.at("event").at("added")) AddFolder(folder.at("uri"));
      workspace_.ForgetDisk();
    } else if (method == "workspace/didChangeWatchedFiles" || method == "textDocument/didSave") {
      workspace_.ForgetDisk();
    } else if (method == "textDocument/didOpen" || method == "textDocument/didChange" ||
               method == "textDocument/didClose") {
      ChangeDocument(method, parameters);
    }
  }

  void ChangeDocument(const std::string& method, const Json& parameters) {
    const Json& document = parameters.at("textDocument");
    const auto uri = document.at("uri").get<std::string>();
    const std::string path = PathOfUri(uri);
    if (path.empty()) return;
    if (method == "textDocument/didClose") {
      versions_.erase(path);
      return workspace_.Close(path);
    }
    std::string text = method == "textDocument/didOpen" ? document.at("text").get<std::string>()
                                                        : Edited(path, parameters.at("contentChanges"));
    requests_.openUris[path] = uri;
    versions_[path] = document.value("version", Json());
    edited_.insert(path);
    workspace_.SetText(path, std::move(text));
  }

  std::string Edited(const std::string& path, const Json& changes) const {
    if (workspace_.texts.count(path) == 0) throw std::runtime_error("'" + path + "' has not been opened");
    std::string text = *workspace_.texts.at(path);
    for (const Json& change : changes) {
      const LineIndex lines(text);
      const bool isWhole = change.value("range", Json()).is_null();
      const std::size_t start = isWhole ? 0 : lines.OffsetOf(PointOf(change["range"].at("start")));
      const std::size_t end = isWhole ? text.size() : lines.OffsetOf(PointOf(change["range"].at("end")));
      text.replace(start, std::max(start, end) - start, change.at("text").get<std::string>());
    }
    return text;
  }

  // A file that has been edited always gets an answer. Any other gets one only if its diagnostics have changed.
  void Publish() {
    if (!workspace_.IsStale()) return;
    workspace_.Refresh();
    std::map<std::string, Json> lists;
    for (const std::string& path : edited_) lists[path] = Json::array();
    for (const auto& entry : published_) lists[entry.first] = Json::array();
    for (const auto& [path, problems] : workspace_.Problems()) {
      for (const Problem& problem : problems) lists[path].push_back(ToJson(problem));
    }
    for (auto& [path, list] : lists) {
      if (edited_.erase(path) > 0 || published_[path] != list) {
        Json parameters = {{"uri", requests_.UriOf(path)}, {"diagnostics", list}};
        if (versions_.count(path) > 0 && versions_[path].is_number()) parameters["version"] = versions_[path];
        Send({{"method", "textDocument/publishDiagnostics"}, {"params", parameters}});
      }
      published_[path] = list;
      if (list.empty()) published_.erase(path);
    }
  }

  Workspace workspace_;
  Requests requests_{workspace_};
  Phase phase_ = Phase::New;
  bool mayWatch_ = false;
  std::map<std::string, Json> versions_;   // Of the open files.
  std::map<std::string, Json> published_;  // The diagnostics of each file that has any.
  std::set<std::string> edited_;
};

}  // namespace
}  // namespace lsp

int runner::ServeLanguage(const CommandLine&) { return lsp::Server().Serve(); }
