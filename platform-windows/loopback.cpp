#include "platform/loopback.hpp"

#include <fmt/format.h>
#include <winsock2.h>

#include <vector>

#include "platform-windows/identity.hpp"

// It needs winsock2.h first.
#include <iphlpapi.h>

namespace inject::platform {
namespace {

class Socket {
 public:
  explicit Socket(SOCKET socket) : socket_(socket) {}
  Socket(Socket&& other) noexcept : socket_(std::exchange(other.socket_, INVALID_SOCKET)) {}
  ~Socket() { ::closesocket(socket_); }

  static Socket open() {
    WSADATA unused{};
    ::WSAStartup(MAKEWORD(2, 2), &unused);
    return Socket(::WSASocketW(AF_INET, SOCK_STREAM, 0, nullptr, 0, WSA_FLAG_OVERLAPPED | WSA_FLAG_NO_HANDLE_INHERIT));
  }

  [[nodiscard]] SOCKET get() const { return socket_; }
  void turn_on(int level, int option) const {
    const BOOL on = TRUE;
    ::setsockopt(socket_, level, option, reinterpret_cast<const char*>(&on), sizeof on);
  }
  void never_block() const {
    u_long on = 1;
    ::ioctlsocket(socket_, static_cast<long>(FIONBIO), &on);
  }
  [[nodiscard]] bool wait_for(short events, Millis wait) const {
    WSAPOLLFD watched{socket_, events, 0};
    return ::WSAPoll(&watched, 1, static_cast<int>(wait.count())) > 0;
  }
  [[nodiscard]] sockaddr_in address(decltype(&::getsockname) own_or_peer) const {
    sockaddr_in found{};
    int size = sizeof found;
    own_or_peer(socket_, reinterpret_cast<sockaddr*>(&found), &size);
    return found;
  }
  [[nodiscard]] bool go_to(Port port, decltype(&::connect) connect_or_bind) const {
    sockaddr_in loopback{AF_INET, ::htons(static_cast<u_short>(port)), {}, {}};
    loopback.sin_addr.s_addr = ::htonl(INADDR_LOOPBACK);
    return connect_or_bind(socket_, reinterpret_cast<const sockaddr*>(&loopback), sizeof loopback) == 0;
  }

 private:
  SOCKET socket_;
};

// The library is loaded only now, as it would slow the start of every command.
template <class Table>
std::vector<char> connections(ULONG family) {
  const HMODULE library = ::LoadLibraryExW(L"iphlpapi.dll", nullptr, LOAD_LIBRARY_SEARCH_SYSTEM32);
  const auto list = reinterpret_cast<decltype(&::GetExtendedTcpTable)>(
      reinterpret_cast<void*>(::GetProcAddress(library, "GetExtendedTcpTable")));
  std::vector<char> table(sizeof(Table));
  for (auto size = static_cast<DWORD>(table.size());
       list != nullptr &&
       list(table.data(), &size, FALSE, family, TCP_TABLE_OWNER_PID_CONNECTIONS, 0) == ERROR_INSUFFICIENT_BUFFER;)
    table.assign(size, 0);
  return table;
}

std::optional<DWORD> process_at(const sockaddr_in& own, const sockaddr_in& other) {
  const auto is_it = [&](const auto& row) {
    return row.dwState == MIB_TCP_STATE_ESTAB && static_cast<u_short>(row.dwLocalPort) == own.sin_port &&
           static_cast<u_short>(row.dwRemotePort) == other.sin_port;
  };
  const std::vector<char> plain = connections<MIB_TCPTABLE_OWNER_PID>(AF_INET);
  const auto* rows = reinterpret_cast<const MIB_TCPTABLE_OWNER_PID*>(plain.data());
  for (const auto& row : std::span(&rows->table[0], rows->dwNumEntries)) {
    if (is_it(row) && row.dwLocalAddr == own.sin_addr.s_addr && row.dwRemoteAddr == other.sin_addr.s_addr)
      return row.dwOwningPid;
  }
  // Java's sockets are of IPv6, with the address mapped.
  const auto maps = [](const UCHAR* bytes, const sockaddr_in& address) {
    return std::string_view(reinterpret_cast<const char*>(bytes), 16) ==
           std::string(10, '\0') + "\xFF\xFF" + std::string(reinterpret_cast<const char*>(&address.sin_addr), 4);
  };
  const std::vector<char> mapped = connections<MIB_TCP6TABLE_OWNER_PID>(AF_INET6);
  const auto* more_rows = reinterpret_cast<const MIB_TCP6TABLE_OWNER_PID*>(mapped.data());
  for (const auto& row : std::span(&more_rows->table[0], more_rows->dwNumEntries)) {
    if (is_it(row) && maps(row.ucLocalAddr, own) && maps(row.ucRemoteAddr, other)) return row.dwOwningPid;
  }
  return std::nullopt;
}

class TcpStream final : public LoopbackStream {
 public:
  explicit TcpStream(Socket socket) : socket_(std::move(socket)) {
    socket_.turn_on(IPPROTO_TCP, TCP_NODELAY);
    socket_.never_block();
  }

  std::optional<std::size_t> read(std::span<char> buffer, Millis wait) override {
    if (!socket_.wait_for(POLLRDNORM, wait)) return std::nullopt;
    const int count = ::recv(socket_.get(), buffer.data(), static_cast<int>(buffer.size()), 0);
    if (count < 0 && ::WSAGetLastError() == WSAEWOULDBLOCK) return std::nullopt;
    return static_cast<std::size_t>(std::max(count, 0));
  }

  bool write(std::string_view bytes, const Watchdog& watchdog) override {
    while (!bytes.empty()) {
      const int count =
          ::send(socket_.get(), bytes.data(), static_cast<int>(std::min<std::size_t>(bytes.size(), 1 << 20)), 0);
      if (count >= 0) {
        bytes.remove_prefix(static_cast<std::size_t>(count));
      } else if (::WSAGetLastError() != WSAEWOULDBLOCK) {
        return false;
      } else if (!socket_.wait_for(POLLWRNORM, kWaitSlice)) {
        watchdog();
      }
    }
    return true;
  }

  void shut_down() override { ::shutdown(socket_.get(), SD_BOTH); }

  std::optional<std::string> stranger() override {
    const auto pid = process_at(socket_.address(::getpeername), socket_.address(::getsockname));
    const Handle process(pid ? ::OpenProcess(PROCESS_QUERY_LIMITED_INFORMATION, FALSE, *pid) : nullptr);
    const std::string sid = process ? user_sid_of(process.get()) : "";
    if (sid.empty()) return "a process whose user is not known";
    return sid == own_user_sid() ? std::nullopt : std::optional("user " + account_name(sid));
  }

 private:
  Socket socket_;
};

class TcpListener final : public LoopbackListener {
 public:
  explicit TcpListener(Port port) {
    socket_.turn_on(SOL_SOCKET, SO_EXCLUSIVEADDRUSE);
    if (!socket_.go_to(port, ::bind) || ::listen(socket_.get(), 8) != 0)
      throw system_failure(fmt::format("cannot listen at 127.0.0.1:{}", number(port)),
                           "Without --port, a free one is taken.");
    socket_.never_block();
  }

  [[nodiscard]] Port port() const override { return Port{::ntohs(socket_.address(::getsockname).sin_port)}; }

  std::unique_ptr<LoopbackStream> accept(Millis wait) override {
    const SOCKET peer = socket_.wait_for(POLLRDNORM, wait) ? ::accept(socket_.get(), nullptr, nullptr) : INVALID_SOCKET;
    return peer == INVALID_SOCKET ? nullptr : std::make_unique<TcpStream>(Socket(peer));
  }

 private:
  Socket socket_ = Socket::open();
};

}  // namespace

std::unique_ptr<LoopbackListener> listen_on_loopback(Port port) { return std::make_unique<TcpListener>(port); }

std::unique_ptr<LoopbackStream> connect_to_loopback(Port port) {
  Socket socket = Socket::open();
  if (!socket.go_to(port, ::connect))
    throw system_failure(fmt::format("cannot connect to 127.0.0.1:{}", number(port)),
                         "Have the debugger listen first.");
  return std::make_unique<TcpStream>(std::move(socket));
}

}  // namespace inject::platform
