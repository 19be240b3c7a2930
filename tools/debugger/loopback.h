// What the adapter needs of the system: sockets on the loopback address, and a file that only its user can read.
// Each function that can fail throws std::system_error.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

namespace dap {

class Socket {
 public:
  explicit Socket(std::intptr_t handle) : handle_(handle) {}
  Socket(const Socket&) = delete;
  Socket& operator=(const Socket&) = delete;
  ~Socket();

  // On a port that the system chooses.
  static std::unique_ptr<Socket> Listen();
  int Port() const;
  // Null if the client has already gone.
  std::unique_ptr<Socket> Accept() const;

  struct Readable {
    bool listener;
    bool client;
  };
  // It waits for a tenth of a second at most. There may be no client.
  static Readable Wait(const Socket& listener, const Socket* client);

  // Empty once the connection has ended.
  std::string Receive() const;
  // A client that takes no bytes for five seconds is dropped.
  void Send(std::string_view bytes) const;
  void Drop() const;

 private:
  std::intptr_t handle_;
};

// It replaces the file, and follows no link in its place.
void WritePrivateFile(const std::filesystem::path& path, std::string_view text);

}  // namespace dap
