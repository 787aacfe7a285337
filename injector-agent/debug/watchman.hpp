#pragma once

#include "debug/mailbox.hpp"
#include "session/session.hpp"

namespace inject::debug {

// A second thread, which reads what the tool sends and resumes the application when the debugger or the tool has gone.
// The command's own thread cannot be relied on for that: it may be waiting for a lock that a suspended thread holds.
class Watchman {
 public:
  // Throws Failure if the thread cannot start.
  Watchman(agent::Session& session, std::shared_ptr<Mailbox> mailbox);
  Watchman(const Watchman&) = delete;
  Watchman& operator=(const Watchman&) = delete;
  ~Watchman();

  // The command is to end: the tool has asked for that or has gone, the time is up, or `stop` was used.
  [[nodiscard]] bool is_over() const { return is_over_; }

 private:
  void watch(JavaVM* vm) noexcept;
  void relay(const jvm::Jni& jni);

  agent::Session& session_;
  std::shared_ptr<Mailbox> mailbox_;
  std::atomic<bool> is_over_ = false;
  std::atomic<bool> has_started_ = false;
  std::atomic<bool> has_ended_ = false;
};

}  // namespace inject::debug
