// Reads and writes framed messages.
#include "messages.h"

#include <algorithm>
#include <charconv>
#include <csignal>
#include <cstdio>
#include <stdexcept>
#include <thread>
#include <utility>

#ifdef _WIN32
#include <fcntl.h>
#include <io.h>
#else
#include <unistd.h>
#endif

namespace protocol {
namespace {

constexpr std::size_t kLongestHeaderLine = 4096;

Incoming Broken(std::string problem) { return {Incoming::Kind::Broken, {}, std::move(problem)}; }

// The library copies and prints a value by recursion, so a deep one could overflow the stack.
Incoming Parse(std::string_view body) {
  constexpr int kDeepest = 100;
  const auto watchDepth = [](int depth, Json::parse_event_t, Json&) {
    if (depth > kDeepest) throw std::length_error("the message nests more than 100 deep");
    return true;
  };
  try {
    return {Incoming::Kind::Message, Json::parse(body, watchDepth)};
  } catch (const std::exception& error) {
    return Broken(std::string(error.what()).substr(0, 200));
  }
}

}  // namespace

std::vector<Incoming> MessageParser::Feed(std::string_view bytes) {
  std::vector<Incoming> messages;
  while (!bytes.empty()) {
    if (isInBody_) {
      const std::string_view part = bytes.substr(0, *length_);
      bytes.remove_prefix(part.size());
      *length_ -= part.size();
      if (!hasComplained_) pending_ += part;
    } else {
      const std::size_t end = bytes.find('\n');
      pending_ += bytes.substr(0, end);
      // What counts is at the end, since the rest of a body with a wrong length may stand before it.
      pending_.erase(0, pending_.size() - std::min(pending_.size(), kLongestHeaderLine));
      if (end == bytes.npos) break;
      bytes.remove_prefix(end + 1);
      ReadHeaderLine(std::exchange(pending_, {}), messages);
    }
    if (!isInBody_ || *length_ > 0) continue;
    if (!hasComplained_) messages.push_back(Parse(std::exchange(pending_, {})));
    length_.reset();
    isInBody_ = hasComplained_ = false;
  }
  return messages;
}

void MessageParser::ReadHeaderLine(std::string_view line, std::vector<Incoming>& messages) {
  const auto complain = [&](std::string problem) {
    if (!std::exchange(hasComplained_, true)) messages.push_back(Broken(std::move(problem)));
  };
  if (!line.empty() && line.back() == '\r') line.remove_suffix(1);
  if (line.empty()) {
    isInBody_ = length_.has_value();
    return;
  }
  std::string lower(line);
  for (char& letter : lower) letter = letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
  constexpr std::string_view kField = "content-length:";
  const std::size_t field = lower.rfind(kField);
  if (field == lower.npos) {
    if (!length_ && lower.rfind("content-type:", 0) != 0) complain("a message must start with 'Content-Length:'");
    return;
  }
  line.remove_prefix(std::min(line.size(), line.find_first_not_of(' ', field + kField.size())));
  std::size_t length = 0;
  if (std::from_chars(line.data(), line.data() + line.size(), length).ec != std::errc())
    return complain("Content-Length is no number of bytes");
  length_ = length;
  hasComplained_ = false;
  if (length > largest_) complain("the message is too large; the limit is " + std::to_string(largest_) + " bytes");
}

std::string Framed(const Json& message) {
  const std::string body = message.dump(-1, ' ', false, Json::error_handler_t::replace);
  return "Content-Length: " + std::to_string(body.size()) + "\r\n\r\n" + body;
}

bool Inbox::Push(Incoming incoming, bool mayWait) {
  std::unique_lock lock(mutex_);
  const auto hasRoom = [&] { return queue_.size() < kCapacity || incoming.kind == Incoming::Kind::End; };
  if (!mayWait && !hasRoom()) return false;
  changed_.wait(lock, hasRoom);
  queue_.push_back(std::move(incoming));
  changed_.notify_all();
  return true;
}

std::optional<Incoming> Inbox::Pop(std::chrono::milliseconds patience) {
  std::unique_lock lock(mutex_);
  if (patience.count() > 0) changed_.wait_for(lock, patience, [&] { return !queue_.empty(); });
  if (queue_.empty()) return {};
  Incoming first = std::move(queue_.front());
  queue_.pop_front();
  changed_.notify_all();
  return first;
}

// It reads below stdio, whose lock a waiting thread would hold while the process ends.
std::shared_ptr<Inbox> ReadStandardInput(std::size_t largest, std::function<void()> notify) {
#ifdef _WIN32
  _setmode(0, _O_BINARY);
  _setmode(1, _O_BINARY);
#else
  std::signal(SIGPIPE, SIG_IGN);
#endif
  auto inbox = std::make_shared<Inbox>();
  std::thread([inbox, largest, notify = std::move(notify)] {
    MessageParser parser(largest);
    std::vector<char> block(1 << 16);
    for (long count = 0; (count = read(0, block.data(), 1 << 16)) > 0;) {
      for (Incoming& incoming : parser.Feed({block.data(), static_cast<std::size_t>(count)})) {
        inbox->Push(std::move(incoming));
        notify();
      }
    }
    inbox->Push({});
    notify();
  }).detach();
  return inbox;
}

void WriteStandardOutput(const Json& message) {
  const std::string bytes = Framed(message);
  std::fwrite(bytes.data(), 1, bytes.size(), stdout);
  std::fflush(stdout);
}

}  // namespace protocol
