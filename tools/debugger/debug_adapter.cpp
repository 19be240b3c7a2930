// The adapter inside a game. A thread of its own accepts clients and reads their messages, and the game's thread
// answers.
#include <atomic>
#include <filesystem>
#include <mutex>
#include <random>
#include <stdexcept>
#include <thread>
#include <utility>

#include "ScriptEngineDebugger.h"
#include "dap_session.h"
#include "loopback.h"

namespace scriptengine {
namespace {

using protocol::Incoming;
using protocol::Json;

std::string NewToken() {
  std::random_device random;
  std::string token;
  while (token.size() < 32) token += "0123456789abcdef"[random() % 16];
  return token;
}

// It takes the same time wherever the two differ.
bool IsSameToken(const std::string& given, const std::string& wanted) {
  int difference = given.size() == wanted.size() ? 0 : 1;
  for (std::size_t at = 0; at < given.size() && at < wanted.size(); ++at) difference |= given[at] ^ wanted[at];
  return difference == 0;
}

std::filesystem::path FullPath(const std::string& file) {
#if defined(__cpp_lib_char8_t)
  return std::filesystem::absolute(std::u8string(file.begin(), file.end()));
#else
  return std::filesystem::absolute(std::filesystem::u8path(file));
#endif
}

}  // namespace

class DebugAdapter::Server {
 public:
  Server(std::shared_ptr<Debugger> debugger, const std::string& file)
      : debugger_(std::move(debugger)), file_(FullPath(file)), listener_(dap::Socket::Listen()) {
    dap::WritePrivateFile(file_, Json{{"port", listener_->Port()}, {"token", token_}}.dump() + '\n');
    reader_ = std::thread([this] { Read(); });
  }
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;

  ~Server() {
    if (session_ && served_->hasAttached) session_->SendEvent("terminated");
    isClosing_ = true;
    reader_.join();
    std::error_code ignored;
    std::filesystem::remove(file_, ignored);
  }

  void Poll() {
    if (const std::shared_ptr<Client> client = Current(); client != served_) {
      session_.reset();
      served_ = client;
      if (client) session_ = std::make_unique<dap::Session>(client->inbox, TargetFor(*client));
    }
    if (session_) session_->Poll();
  }

 private:
  struct Client {
    explicit Client(std::unique_ptr<dap::Socket> connection) : socket(std::move(connection)) {}

    std::unique_ptr<dap::Socket> socket;
    std::shared_ptr<protocol::Inbox> inbox = std::make_shared<protocol::Inbox>();
    protocol::MessageParser parser{dap::kLargestMessage};
    std::string_view unseenStart = "Content-Length:";  // A web page can reach the port too, but cannot start so.
    std::atomic<bool> hasAttached{false};
  };

  std::shared_ptr<Client> Current() {
    const std::lock_guard lock(mutex_);
    return current_;
  }

  dap::Target TargetFor(Client& client) {
    const auto attach = [this, &client](const Json& arguments) {
      if (!IsSameToken(arguments.value("token", ""), token_))
        throw std::runtime_error("attach needs the token that the game has written to its file");
      client.hasAttached = true;
      return debugger_;
    };
    return {"attach", attach, [&client](const Json& message) { client.socket->Send(protocol::Framed(message)); },
            [&client] {
              client.hasAttached = false;
              client.socket->Drop();
            }};
  }

  // The rest runs on the reader's thread.

  void Read() {
    while (!isClosing_) {
      const std::shared_ptr<Client> client = Current();
      const dap::Socket::Readable readable = dap::Socket::Wait(*listener_, client ? client->socket.get() : nullptr);
      if (readable.client) {
        if (!Receive(*client)) Replace(nullptr);
      } else if (std::unique_ptr<dap::Socket> socket = readable.listener ? listener_->Accept() : nullptr) {
        // A client that has not shown the token cannot keep others out.
        if (!client || !client->hasAttached) Replace(std::make_shared<Client>(std::move(socket)));
      }
    }
  }

  // False if the client is to be dropped.
  bool Receive(Client& client) {
    const std::string bytes = client.socket->Receive();
    const std::string_view start = client.unseenStart.substr(0, bytes.size());
    if (bytes.empty() || bytes.compare(0, start.size(), start) != 0) return false;
    client.unseenStart.remove_prefix(start.size());
    for (Incoming& incoming : client.parser.Feed(bytes)) {
      if (!client.inbox->Push(std::move(incoming), false)) return false;
      if (client.hasAttached) debugger_->Wake();
    }
    return true;
  }

  void Replace(std::shared_ptr<Client> next) {
    const std::lock_guard lock(mutex_);
    const std::shared_ptr<Client> last = std::exchange(current_, std::move(next));
    if (!last) return;
    last->socket->Drop();
    last->inbox->Push({});
    if (last->hasAttached) debugger_->Wake();
  }

  const std::shared_ptr<Debugger> debugger_;
  const std::filesystem::path file_;
  const std::string token_ = NewToken();
  const std::unique_ptr<dap::Socket> listener_;
  std::mutex mutex_;
  std::shared_ptr<Client> current_;  // The reader's choice.
  std::shared_ptr<Client> served_;   // The one that the session is for.
  std::unique_ptr<dap::Session> session_;
  std::atomic<bool> isClosing_{false};
  std::thread reader_;
};

Result<DebugAdapter> DebugAdapter::Start(Engine& engine, const std::string& file) {
  const Result<std::shared_ptr<Debugger>> debugger = engine.GetDebugger();
  if (!debugger) return debugger.Propagate();
  try {
    DebugAdapter adapter;
    adapter.server_ = std::make_shared<Server>(*debugger, file);
    return adapter;
  } catch (const std::exception& error) {
    return Fail("cannot start the debug adapter with the file '" + file + "': " + error.what());
  }
}

void DebugAdapter::Poll() {
  if (server_) server_->Poll();
}

}  // namespace scriptengine
