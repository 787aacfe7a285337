#include "platform-linux/janitor.hpp"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "platform-linux/procfs.hpp"

namespace inject::platform {
namespace {

// An inherited descriptor would keep the user's pipe, a lock, or another janitor's lifeline open.
void close_all_but(int lifeline, std::initializer_list<int> kept) {
  const Descriptor listing(::open("/proc/self/fd", O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  for_each_entry(listing, [&](const char* name) {
    const int number = parse_number<int>(name).value_or(lifeline);
    if (number != lifeline && number != listing.get() && std::ranges::find(kept, number) == kept.end()) ::close(number);
    return true;
  });
}

}  // namespace

Janitor::Janitor(const Credentials* owner, std::initializer_list<int> kept, const std::function<void()>& chore) {
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw system_failure("cannot start a clean-up process");
  }
  lifeline_ = Descriptor(ends[0]);
  const Descriptor far_end(ends[1]);
  const ActingAs acting(owner);
  child_ = ::fork();
  if (child_ < 0) throw system_failure("cannot start a clean-up process");
  if (child_ > 0) return;
  ::setsid();  // out of reach of a signal to the tool's process group
  close_all_but(far_end.get(), kept);
  char nothing = 0;
  TEMP_FAILURE_RETRY(::read(far_end.get(), &nothing, 1));
  chore();
  ::_exit(0);
}

Janitor::~Janitor() {
  ::shutdown(lifeline_.get(), SHUT_WR);
  TEMP_FAILURE_RETRY(::waitpid(child_, nullptr, 0));
}

}  // namespace inject::platform
