#pragma once

#include <unistd.h>

#include <cerrno>
#include <string>
#include <system_error>
#include <utility>

#include "base/failure.hpp"

namespace inject::platform {

// Owns a file descriptor. It may be empty, as after a call that failed; closing keeps that call's errno.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) noexcept : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor() {
    const int error = errno;
    if (number_ >= 0) ::close(number_);
    errno = error;
  }

  [[nodiscard]] int get() const noexcept { return number_; }
  explicit operator bool() const noexcept { return number_ >= 0; }

  // Names the open file itself, whatever has happened to its path since.
  [[nodiscard]] std::string link() const { return "/proc/self/fd/" + std::to_string(number_); }

 private:
  int number_;
};

// "WHAT: the system's reason", for the call that just failed.
inline Failure system_failure(const std::string& what, std::string hint = {}, int error = errno) {
  const bool forbidden = error == EACCES || error == EPERM || error == EROFS;
  return {forbidden ? Exit::denied : Exit::failed, what + ": " + std::generic_category().message(error),
          std::move(hint)};
}

// Our own lack of descriptors must not be taken for a missing file, or for a process that has gone.
inline void throw_if_exhausted(const Descriptor& opened) {
  if (!opened && (errno == EMFILE || errno == ENFILE || errno == ENOMEM))
    throw system_failure("cannot open a file", "Raise the limit: ulimit -n");
}

}  // namespace inject::platform
