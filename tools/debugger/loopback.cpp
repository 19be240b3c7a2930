// The same calls on POSIX and on Windows.
#include "loopback.h"

#include <cerrno>
#include <system_error>

#ifdef _WIN32
// clang-format off
#include <winsock2.h>
#include <ws2tcpip.h>
#include <windows.h>
#include <sddl.h>
// clang-format on
#else
#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>
#endif

namespace dap {
namespace {

#ifdef _WIN32
using Handle = SOCKET;
using ByteCount = int;
constexpr DWORD kSendPatience = 5000;
constexpr int kBothWays = SD_BOTH;
constexpr int kSendFlags = 0;
int LastError() { return static_cast<int>(GetLastError()); }
void Close(Handle handle) { closesocket(handle); }
int Poll(pollfd* sockets, ULONG count, int milliseconds) { return WSAPoll(sockets, count, milliseconds); }
void KeepFromChildren(Handle handle) { SetHandleInformation(reinterpret_cast<HANDLE>(handle), HANDLE_FLAG_INHERIT, 0); }
#else
using Handle = int;
using ByteCount = std::size_t;
constexpr timeval kSendPatience = {5, 0};
constexpr int kBothWays = SHUT_RDWR;
constexpr int kSendFlags = MSG_NOSIGNAL;
int LastError() { return errno; }
void Close(Handle handle) { close(handle); }
int Poll(pollfd* sockets, nfds_t count, int milliseconds) { return poll(sockets, count, milliseconds); }
void KeepFromChildren(Handle handle) { fcntl(handle, F_SETFD, FD_CLOEXEC); }
#endif

void Require(bool worked, const char* what) {
  if (!worked) throw std::system_error(LastError(), std::system_category(), what);
}

template <class T>
void SetOption(Handle handle, int level, int option, const T& value) {
  setsockopt(handle, level, option, reinterpret_cast<const char*>(&value), sizeof value);
}

}  // namespace

Socket::~Socket() { Close(static_cast<Handle>(handle_)); }

std::unique_ptr<Socket> Socket::Listen() {
#ifdef _WIN32
  WSADATA library;
  Require(WSAStartup(MAKEWORD(2, 2), &library) == 0, "cannot start Windows Sockets");
#endif
  const Handle handle = socket(AF_INET, SOCK_STREAM, 0);
  Require(handle != static_cast<Handle>(-1), "cannot make a socket");
  auto listener = std::make_unique<Socket>(handle);
  KeepFromChildren(handle);
  sockaddr_in address = {};
  address.sin_family = AF_INET;
  address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  Require(bind(handle, reinterpret_cast<sockaddr*>(&address), sizeof address) == 0 && listen(handle, 4) == 0,
          "cannot listen on the loopback address");
  return listener;
}

int Socket::Port() const {
  sockaddr_in address = {};
  socklen_t size = sizeof address;
  Require(getsockname(static_cast<Handle>(handle_), reinterpret_cast<sockaddr*>(&address), &size) == 0,
          "cannot find the port");
  return ntohs(address.sin_port);
}

std::unique_ptr<Socket> Socket::Accept() const {
  const Handle handle = accept(static_cast<Handle>(handle_), nullptr, nullptr);
  if (handle == static_cast<Handle>(-1)) return nullptr;
  KeepFromChildren(handle);
  SetOption(handle, IPPROTO_TCP, TCP_NODELAY, 1);
  SetOption(handle, SOL_SOCKET, SO_SNDTIMEO, kSendPatience);
  return std::make_unique<Socket>(handle);
}

Socket::Readable Socket::Wait(const Socket& listener, const Socket* client) {
  pollfd sockets[] = {{static_cast<Handle>(listener.handle_), POLLIN, 0},
                      {static_cast<Handle>(client ? client->handle_ : 0), POLLIN, 0}};
  Poll(sockets, client ? 2 : 1, 100);
  return {sockets[0].revents != 0, sockets[1].revents != 0};
}

std::string Socket::Receive() const {
  char block[16384];
  const auto count = recv(static_cast<Handle>(handle_), block, sizeof block, 0);
  return {block, count > 0 ? static_cast<std::size_t>(count) : 0};
}

void Socket::Send(std::string_view bytes) const {
  while (!bytes.empty()) {
    const auto count =
        send(static_cast<Handle>(handle_), bytes.data(), static_cast<ByteCount>(bytes.size()), kSendFlags);
    if (count < 0 && LastError() == EINTR) continue;
    if (count <= 0) return Drop();
    bytes.remove_prefix(static_cast<std::size_t>(count));
  }
}

void Socket::Drop() const { shutdown(static_cast<Handle>(handle_), kBothWays); }

// The file is always a new one, since someone else may have the old one open. It gets its name when it is whole.
void WritePrivateFile(const std::filesystem::path& path, std::string_view text) {
  std::filesystem::path draft = path;
  draft += ".new";
  std::filesystem::remove(draft);
#ifdef _WIN32
  SECURITY_ATTRIBUTES security = {sizeof security, nullptr, FALSE};
  Require(ConvertStringSecurityDescriptorToSecurityDescriptorW(L"D:P(A;;FA;;;OW)", SDDL_REVISION_1,
                                                               &security.lpSecurityDescriptor, nullptr),
          "cannot describe a private file");
  const HANDLE file =
      CreateFileW(draft.c_str(), GENERIC_WRITE, 0, &security, CREATE_NEW, FILE_ATTRIBUTE_NORMAL, nullptr);
  LocalFree(security.lpSecurityDescriptor);
  Require(file != INVALID_HANDLE_VALUE, "cannot create the file");
  DWORD written = 0;
  const bool isWhole = WriteFile(file, text.data(), static_cast<DWORD>(text.size()), &written, nullptr);
  CloseHandle(file);
#else
  const int file = open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
  Require(file >= 0, "cannot create the file");
  const bool isWhole = write(file, text.data(), text.size()) == static_cast<ssize_t>(text.size());
  close(file);
#endif
  Require(isWhole, "cannot write the file");
  std::filesystem::rename(draft, path);
}

}  // namespace dap
