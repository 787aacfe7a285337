#include "platform-linux/socket_stream.hpp"

#include <poll.h>
#include <sys/socket.h>

namespace inject::platform {
namespace {

Descriptor open_socket(const std::string& path, int (*connect_or_bind)(int, const sockaddr*, socklen_t)) {
  sockaddr_un address{};
  address.sun_family = AF_UNIX;
  if (path.size() >= sizeof address.sun_path) {
    errno = ENAMETOOLONG;
    return Descriptor{};
  }
  path.copy(address.sun_path, path.size());
  Descriptor socket(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  if (!socket || connect_or_bind(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
    return Descriptor{};
  }
  return socket;
}

}  // namespace

Descriptor connect_socket(const std::string& path) { return open_socket(path, ::connect); }

Descriptor listen_socket(const std::string& path) {
  Descriptor socket = open_socket(path, ::bind);
  if (!socket || ::listen(socket.get(), 8) != 0) return Descriptor{};
  return socket;
}

bool wait_for_events(const Descriptor& descriptor, short events, Millis wait) {
  pollfd watched{descriptor.get(), events, 0};
  return ::poll(&watched, 1, static_cast<int>(wait.count())) > 0;
}

pid_t peer_process(const Descriptor& socket) {
  ucred peer{};
  socklen_t size = sizeof peer;
  return ::getsockopt(socket.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 ? peer.pid : 0;
}

std::optional<std::size_t> SocketStream::read(std::span<char> buffer, Millis wait) {
  ssize_t count = ::recv(socket_.get(), buffer.data(), buffer.size(), 0);
  if (count < 0 && errno == EAGAIN) {
    if (!wait_for_events(socket_, POLLIN, wait)) return std::nullopt;
    count = ::recv(socket_.get(), buffer.data(), buffer.size(), 0);
  }
  if (count >= 0) return static_cast<std::size_t>(count);
  if (errno == EAGAIN || errno == EINTR) return std::nullopt;
  return 0;
}

bool SocketStream::write(std::string_view bytes, const Watchdog& watchdog) {
  while (!bytes.empty()) {
    const ssize_t count = ::send(socket_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (count >= 0) {
      bytes.remove_prefix(static_cast<std::size_t>(count));
    } else if (errno != EAGAIN && errno != EINTR) {
      return false;
    } else if (!wait_for_events(socket_, POLLOUT, kWaitSlice)) {
      watchdog();
    }
  }
  return true;
}

}  // namespace inject::platform
