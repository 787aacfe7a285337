#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string_view>

#include "base/waiting.hpp"

namespace inject::platform {

// A local two-way byte stream: a UNIX socket or a named pipe. Destroying it closes it.
class Stream {
 public:
  virtual ~Stream() = default;

  // The number of bytes read, 0 once the peer has closed, or nothing if none came within `wait`.
  virtual std::optional<std::size_t> read(std::span<char> buffer, Millis wait) = 0;

  // Writes all of `bytes`. False if the peer has closed.
  virtual bool write(std::string_view bytes, const Watchdog& watchdog) = 0;
};

}  // namespace inject::platform
