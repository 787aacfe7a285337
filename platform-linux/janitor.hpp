#pragma once

#include <sys/types.h>

#include <functional>

#include "platform-linux/credentials.hpp"
#include "platform-linux/descriptor.hpp"

namespace inject::platform {

// A child process that runs `chore` once, when this object is destroyed or the tool dies, even of SIGKILL.
// The chore runs as `owner`, may use only the descriptors `kept`, and must not allocate or lock.
class Janitor {
 public:
  Janitor(const Credentials* owner, std::initializer_list<int> kept, const std::function<void()>& chore);
  Janitor(const Janitor&) = delete;
  Janitor& operator=(const Janitor&) = delete;
  ~Janitor();

 private:
  Descriptor lifeline_;
  pid_t child_ = -1;
};

}  // namespace inject::platform
