#include "agent/agent_command.hpp"

#include <fmt/format.h>

#include "agent/injection.hpp"
#include "base/unicode.hpp"
#include "platform/console.hpp"

namespace inject::tool {

using Phase = attach::Jvm::Phase;

AgentCommand::AgentCommand(Invocation& invocation, json::object request, std::string_view payload)
    : AgentCommand(invocation, std::move(request), payload, platform::random_token()) {}

AgentCommand::AgentCommand(Invocation& invocation, json::object request, std::string_view payload,
                           const std::string& token)
    : invocation_(invocation),
      channel_(inject_agent(invocation, token)),
      watchdog_(invocation.jvm().watchdog(Phase::operation, "finish " + wire::text_at(request, "type"))) {
  request["token"] = token;
  request["user"] = valid_utf8(platform::operator_name());
  request["command_line"] = valid_utf8(invocation.arguments.as_typed);
  channel_.post(request, payload);
  if (!channel_.flush(watchdog_)) report_lost_connection();
}

void AgentCommand::ask_to_finish() {
  finishing_since_ = Clock::now();
  send({{"type", wire::kFinish}});
}

void AgentCommand::send(const json::object& record, std::string_view payload) {
  const std::scoped_lock held(sending_);
  channel_.post(record, payload);
  channel_.flush([] {
    if (platform::interrupted()) throw Cancelled();
  });
}

void AgentCommand::report_lost_connection() {
  attach::Jvm& jvm = invocation_.jvm();
  if (jvm.process().is_gone()) throw jvm.exited();
  throw Failure(Exit::failed,
                "the agent closed the connection early: the JVM is short of memory, or the command was stopped while "
                "its output was blocked");
}

std::optional<wire::Message> AgentCommand::receive(const RunLimits* limits) {
  for (;;) {
    if (while_waiting) while_waiting();
    // A command that keeps running has no deadline, and waits for a stopped JVM, until it is asked to finish.
    if (limits == nullptr) {
      watchdog_();
    } else if (!finishing_since_ && limits->reached()) {
      ask_to_finish();
    } else if (finishing_since_ && invocation_.jvm().process().vitality() == platform::Vitality::stopped) {
      throw attach::stopped_process(invocation_.jvm().pid());
    } else if (finishing_since_ && Clock::now() - *finishing_since_ > attach::kDefaultHandshakeTimeout) {
      throw Failure(Exit::timed_out,
                    fmt::format("JVM {} did not send the command's result", number(invocation_.jvm().pid())),
                    "The agent undoes the command as soon as the JVM runs again.");
    }
    auto message = channel_.receive(kWaitSlice);
    if (!message && channel_.closed()) report_lost_connection();
    if (!message) continue;
    if (message->type() == wire::kError) throw wire::failure_from(message->fields);
    if (message->type() != wire::kDone) return message;
    if (wire::flag_at(message->fields, "stopped")) invocation_.output.note("this command was ended with stop");
    if (const std::int64_t holder = wire::number_at(message->fields, "holder"); holder != 0)
      invocation_.output.note(fmt::format(
          "a debugger has suspended threads, which the JVM shows as running. To resume them: inject-agent {} stop {}",
          number(invocation_.jvm().pid()), holder));
    return std::nullopt;
  }
}

std::vector<json::object> AgentCommand::records() {
  std::vector<json::object> all;
  while (auto message = next()) all.push_back(std::move(message->fields));
  return all;
}

}  // namespace inject::tool
