#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "attach/counters.hpp"
#include "attach/obstacle.hpp"
#include "attach/protocol.hpp"
#include "platform/process.hpp"

namespace inject::attach {

inline constexpr Millis kDefaultHandshakeTimeout{10'000};

// One target, for one thread. Nothing is sent, and no signal, until a request needs it.
class Jvm {
 public:
  // Without a `timeout`, the handshake has the default one and an operation may take as long as it needs.
  // Throws Failure if there is no such process.
  Jvm(Pid pid, std::optional<Millis> timeout);

  [[nodiscard]] Pid pid() const { return process_->pid(); }
  platform::Process& process() { return *process_; }

  // Returns whatever the JVM answers; see verdict.hpp for what that means. `while_waiting` is called every slice.
  Reply send(const Request& request, const std::function<void()>& while_waiting = {});

  // Does the handshake, so that a later request cannot be left waiting in the queue of a JVM that does not answer.
  Dialect negotiate();

  // Waits until the process is known to be a HotSpot JVM, without attaching.
  void require_hotspot();

  // A fresh copy, without attaching. Waits for a JVM that is starting, and throws if it has no counter file.
  Counters counters();

  // Gives up on Ctrl-C, when the JVM exits or stays stopped, and at the deadline for `activity`.
  enum class Phase { handshake, operation };
  Watchdog watchdog(Phase phase, std::string activity);

  [[nodiscard]] Failure exited() const { return platform::exited_early(pid()); }

 private:
  Reply exchange(const Request& request, Dialect dialect, Phase phase, const std::function<void()>& while_waiting);
  std::unique_ptr<platform::Stream> submit(const platform::AttachMessage& message);
  bool wait_out(const Obstacle& obstacle, const Poller& poller);
  [[nodiscard]] Millis handshake_timeout() const { return timeout_.value_or(kDefaultHandshakeTimeout); }

  std::unique_ptr<platform::Process> process_;
  std::optional<Millis> timeout_;
  std::optional<Dialect> dialect_;
  bool has_answered_ = false;
};

}  // namespace inject::attach
