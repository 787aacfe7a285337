#pragma once

#include <sys/un.h>

#include <optional>
#include <string>

#include "platform-linux/descriptor.hpp"
#include "platform/stream.hpp"

namespace inject::platform {

class SocketStream final : public Stream {
 public:
  explicit SocketStream(Descriptor socket) : socket_(std::move(socket)) {}

  std::optional<std::size_t> read(std::span<char> buffer, Millis wait) override;
  bool write(std::string_view bytes, const Watchdog& watchdog) override;

 private:
  Descriptor socket_;
};

// Each returns a non-blocking UNIX socket, or an empty descriptor with errno set.
Descriptor connect_socket(const std::string& path);
Descriptor listen_socket(const std::string& path);

// False if `wait` passed, or a signal came, first.
bool wait_for_events(const Descriptor& descriptor, short events, Millis wait);

// As our PID namespace numbers it; 0 if it is outside.
pid_t peer_process(const Descriptor& socket);

}  // namespace inject::platform
