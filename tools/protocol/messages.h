// The framing that the language server's and the debugger's protocols share: a header with the length, and then JSON.
#pragma once

#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace protocol {

using Json = nlohmann::json;

struct Incoming {
  enum class Kind { Message, Broken, End };

  Kind kind = Kind::End;
  Json message = {};
  std::string problem = {};  // Of one that is Broken.
};

// Cuts a stream of bytes into messages. After a broken one it goes on with the next header.
class MessageParser {
 public:
  // A longer message is refused at its header, and its bytes are dropped as they come.
  explicit MessageParser(std::size_t largest) : largest_(largest) {}

  std::vector<Incoming> Feed(std::string_view bytes);

 private:
  void ReadHeaderLine(std::string_view line, std::vector<Incoming>& messages);

  std::size_t largest_;
  std::string pending_;
  std::optional<std::size_t> length_;
  bool isInBody_ = false;
  bool hasComplained_ = false;  // About the lines since the last good header.
};

// With its header. A byte that is no part of a UTF-8 character becomes U+FFFD.
std::string Framed(const Json& message);

// Carries messages from the thread that reads them to the one that answers.
class Inbox {
 public:
  // It waits while the inbox is full. With `mayWait` false it gives false instead.
  bool Push(Incoming incoming, bool mayWait = true);
  // Empty if nothing has come in that time.
  std::optional<Incoming> Pop(std::chrono::milliseconds patience);

 private:
  static constexpr std::size_t kCapacity = 1000;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Incoming> queue_;
};

// Starts a thread that reads standard input until it ends, and calls `notify` after each message.
std::shared_ptr<Inbox> ReadStandardInput(std::size_t largest, std::function<void()> notify);

void WriteStandardOutput(const Json& message);

}  // namespace protocol
