#include "platform/loopback.hpp"

#include <arpa/inet.h>
#include <fmt/format.h>
#include <netinet/tcp.h>
#include <poll.h>

#include "base/text.hpp"
#include "platform-linux/procfs.hpp"
#include "platform-linux/socket_stream.hpp"
#include "platform/console.hpp"

namespace inject::platform {
namespace {

sockaddr_in loopback_address(Port port) {
  return {AF_INET, htons(static_cast<std::uint16_t>(port)), {htonl(INADDR_LOOPBACK)}, {}};
}

sockaddr_in address_of(int socket, int (*own_or_peer)(int, sockaddr*, socklen_t*)) {
  sockaddr_in address{};
  socklen_t size = sizeof address;
  own_or_peer(socket, reinterpret_cast<sockaddr*>(&address), &size);
  return address;
}

// As the kernel lists it. Java's sockets are of IPv6, with the address mapped.
std::string listed_address(const sockaddr_in& address, bool is_mapped) {
  return fmt::format("{}{:08X}:{:04X}", is_mapped ? fmt::format("{:024X}", htonl(0xFFFF)) : "", address.sin_addr.s_addr,
                     ntohs(address.sin_port));
}

// Only while a process has the socket open: one that was closed is listed as root's.
std::optional<uid_t> owner_of_socket(const sockaddr_in& own, const sockaddr_in& other) {
  constexpr std::string_view kEstablished = "01";
  for (const bool is_mapped : {true, false}) {
    const std::string table = read_kernel_file(is_mapped ? "/proc/self/net/tcp6" : "/proc/self/net/tcp").value_or("");
    const std::size_t at = table.find(
        fmt::format(": {} {} {} ", listed_address(own, is_mapped), listed_address(other, is_mapped), kEstablished));
    const auto columns = split(first_line(std::string_view(table).substr(std::min(at, table.size()))), " ");
    if (columns.size() > 9 && columns[9] != "0") return parse_number<uid_t>(columns[7]);
  }
  return std::nullopt;
}

class TcpStream final : public LoopbackStream {
 public:
  explicit TcpStream(Descriptor socket) : socket_(socket.get()), stream_(std::move(socket)) {
    const int on = 1;
    ::setsockopt(socket_, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  }

  std::optional<std::size_t> read(std::span<char> buffer, Millis wait) override { return stream_.read(buffer, wait); }
  bool write(std::string_view bytes, const Watchdog& watchdog) override { return stream_.write(bytes, watchdog); }
  void shut_down() override { ::shutdown(socket_, SHUT_RDWR); }

  std::optional<std::string> stranger() override {
    std::optional<uid_t> user;
    // The list may skip a line if it changes while it is read.
    for (int tries = 0; tries < 3 && !user; ++tries)
      user = owner_of_socket(address_of(socket_, ::getpeername), address_of(socket_, ::getsockname));
    if (!user) return "a process whose user is not known";
    const bool ran_sudo = user == parse_number<uid_t>(own_environment("SUDO_UID").value_or(""));
    return user == ::getuid() || ran_sudo ? std::nullopt : std::optional("user " + own_user_name(*user));
  }

 private:
  int socket_;
  SocketStream stream_;
};

class TcpListener final : public LoopbackListener {
 public:
  explicit TcpListener(Port port) : socket_(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)) {
    const sockaddr_in address = loopback_address(port);
    const int on = 1;
    if (!socket_ || ::setsockopt(socket_.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) != 0 ||
        ::bind(socket_.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 ||
        ::listen(socket_.get(), 8) != 0)
      throw system_failure(fmt::format("cannot listen at 127.0.0.1:{}", number(port)),
                           "Without --port, a free one is taken.");
  }

  [[nodiscard]] Port port() const override { return Port{ntohs(address_of(socket_.get(), ::getsockname).sin_port)}; }

  std::unique_ptr<LoopbackStream> accept(Millis wait) override {
    if (!wait_for_events(socket_, POLLIN, wait)) return nullptr;
    Descriptor peer(::accept4(socket_.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
    throw_if_exhausted(peer);
    return peer ? std::make_unique<TcpStream>(std::move(peer)) : nullptr;
  }

 private:
  Descriptor socket_;
};

}  // namespace

std::unique_ptr<LoopbackListener> listen_on_loopback(Port port) { return std::make_unique<TcpListener>(port); }

std::unique_ptr<LoopbackStream> connect_to_loopback(Port port) {
  Descriptor socket(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  const sockaddr_in address = loopback_address(port);
  const timeval patience{5, 0};
  if (!socket || ::setsockopt(socket.get(), SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience) != 0 ||
      ::connect(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 ||
      ::fcntl(socket.get(), F_SETFL, O_NONBLOCK) != 0)
    throw system_failure(fmt::format("cannot connect to 127.0.0.1:{}", number(port)),
                         fmt::format("Have the debugger listen first: jdb -listen {}", number(port)));
  return std::make_unique<TcpStream>(std::move(socket));
}

}  // namespace inject::platform
