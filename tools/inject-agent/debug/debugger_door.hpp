#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>

#include "agent/agent_command.hpp"
#include "platform/loopback.hpp"

namespace inject::tool {

// Admits one debugger at a time, and passes its packets to the agent, on a thread of its own.
class DebuggerDoor {
 public:
  // With no listener, `outgoing` is the one debugger that there will be.
  DebuggerDoor(AgentCommand& command, render::Output& output, std::unique_ptr<platform::LoopbackListener> listener,
               std::unique_ptr<platform::LoopbackStream> outgoing);
  DebuggerDoor(const DebuggerDoor&) = delete;
  DebuggerDoor& operator=(const DebuggerDoor&) = delete;
  ~DebuggerDoor();

  // These are for the command's own thread.
  void pass_on(std::string_view packets, const Watchdog& watchdog);
  // The agent has undone all that the debugger set up.
  void release();
  // No debugger can come any more. Throws what kept the door from working.
  [[nodiscard]] bool is_shut();

 private:
  void keep() noexcept;
  // Throws Failure, with the reason, unless it is a debugger of ours.
  void admit(platform::LoopbackStream& stream);
  void serve(const std::shared_ptr<platform::LoopbackStream>& stream);
  void relay(platform::LoopbackStream& stream);
  void turn_others_away();

  AgentCommand& command_;
  render::Output& output_;
  std::unique_ptr<platform::LoopbackListener> listener_;
  // It has come while another was connected, who may be about to leave.
  std::shared_ptr<platform::LoopbackStream> next_;
  Clock::time_point next_since_;
  std::mutex lock_;
  std::condition_variable released_;
  std::shared_ptr<platform::LoopbackStream> connected_;
  std::exception_ptr fault_;
  std::atomic<bool> is_shut_ = false;
  std::thread thread_;
};

}  // namespace inject::tool
