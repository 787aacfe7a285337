#pragma once

#include <mutex>
#include <optional>

#include "invocation.hpp"
#include "run_limits.hpp"
#include "wire/conversation.hpp"

namespace inject::tool {

// One command running in the agent. Destroying this, like the tool's death, makes the agent undo it.
class AgentCommand {
 public:
  // The request's "type" names the agent's handler.
  AgentCommand(Invocation& invocation, json::object request, std::string_view payload = {});

  // The next record, or nothing once the command is done. Throws what the agent reports as an error.
  std::optional<wire::Message> next() { return receive(nullptr); }

  // The same, for a command that keeps running: it is asked to finish when the limits are reached.
  std::optional<wire::Message> next(const RunLimits& limits) { return receive(&limits); }

  // All remaining records.
  std::vector<json::object> records();

  // For a command that takes more than its request. Any thread may call it.
  void send(const json::object& record, std::string_view payload = {});

  // Called every slice of a wait.
  std::function<void()> while_waiting;

 private:
  AgentCommand(Invocation& invocation, json::object request, std::string_view payload, const std::string& token);
  std::optional<wire::Message> receive(const RunLimits* limits);
  void ask_to_finish();
  [[noreturn]] void report_lost_connection();

  Invocation& invocation_;
  wire::Channel channel_;
  Watchdog watchdog_;
  std::mutex sending_;
  std::optional<Clock::time_point> finishing_since_;
};

}  // namespace inject::tool
