#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "platform/stream.hpp"

// TCP on 127.0.0.1, which is all that debuggers speak. Any local user can reach it, so the other end must be asked for.
namespace inject::platform {

enum class Port : std::uint16_t { any = 0 };
inline int number(Port port) { return static_cast<int>(port); }

// One thread may read while another writes.
class LoopbackStream : public Stream {
 public:
  // Who has the other end, unless that is our own user or, under sudo, the one who ran it.
  virtual std::optional<std::string> stranger() = 0;
  // Ends the connection, and any read that is under way.
  virtual void shut_down() = 0;
};

class LoopbackListener {
 public:
  virtual ~LoopbackListener() = default;
  [[nodiscard]] virtual Port port() const = 0;
  // Null if none came within `wait`.
  virtual std::unique_ptr<LoopbackStream> accept(Millis wait) = 0;
};

// Both throw Failure.
std::unique_ptr<LoopbackListener> listen_on_loopback(Port port);
std::unique_ptr<LoopbackStream> connect_to_loopback(Port port);

}  // namespace inject::platform
