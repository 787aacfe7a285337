#pragma once

#include <atomic>
#include <optional>
#include <string>

#include "jvm/jni.hpp"
#include "wire/conversation.hpp"

namespace inject::agent {

// What other commands may know of a running one.
struct RunningCommand {
  std::int64_t id = 0;
  std::string user;
  std::string command_line;
  Clock::time_point started = Clock::now();
  std::atomic<bool> stop_requested = false;
  mutable std::atomic<bool> holds_threads = false;
};

// One command's connection, used by its own thread alone. All that the command sets up lives on that thread's stack,
// so it is undone however the command ends: send and wait throw Cancelled once the tool has gone.
class Session {
 public:
  Session(JavaVM* vm, wire::Channel& channel, const wire::Message& request, const RunningCommand& command)
      : vm_(vm), channel_(channel), request_(request), command_(command) {}

  [[nodiscard]] const json::object& request() const { return request_.fields; }
  [[nodiscard]] const std::string& payload() const { return request_.payload; }
  [[nodiscard]] std::int64_t id() const { return command_.id; }

  // The first use makes this a Java thread, which a command that needs no JVM need not pay for.
  const jvm::Jni& jni();

  // Records are sent in batches, and at the latest by the next wait.
  void send(const json::object& record, std::string_view payload = {});
  void flush();

  // While this lives, `work` is done every few moments for as long as the tool does not read.
  class WhileBlocked {
   public:
    WhileBlocked(Session& session, std::function<void()> work) : session_(session) {
      session.while_blocked_ = std::move(work);
    }
    WhileBlocked(const WhileBlocked&) = delete;
    WhileBlocked& operator=(const WhileBlocked&) = delete;
    ~WhileBlocked() { session_.while_blocked_ = nullptr; }

   private:
    Session& session_;
  };

  // For a command to which the tool sends more than "finish". One other thread may do this, and then none may wait.
  // Throws Cancelled once the tool has gone.
  std::optional<wire::Message> receive(Millis wait);
  // Other commands tell their users of it, who may be looking for the cause of a hang.
  void set_holds_threads(bool holds) const { command_.holds_threads = holds; }
  [[nodiscard]] bool is_stopped() const { return command_.stop_requested; }

  // False, at once, when it is time to send the last records and return.
  bool wait(Millis duration);

  // For a command that has no result until its end: throws Cancelled, or Failure after `stop`, if it is to end now.
  void check_wanted();

 private:
  JavaVM* vm_;
  wire::Channel& channel_;
  const wire::Message& request_;
  const RunningCommand& command_;
  std::optional<jvm::AttachedThread> thread_;
  std::function<void()> while_blocked_;
  bool finishing_ = false;
};

}  // namespace inject::agent
