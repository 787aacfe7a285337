#include <fmt/format.h>

#include <algorithm>

#include "agent/agent_command.hpp"
#include "agent/injection.hpp"
#include "base/text.hpp"
#include "render/table.hpp"
#include "render/units.hpp"

namespace inject::tool {
namespace {

// A JVM that has never loaded the agent runs no command of ours, and need not load it to say so.
bool may_have_agent(Invocation& invocation) {
  invocation.jvm().require_hotspot();
  platform::Process& process = invocation.jvm().process();
  const auto ours = loaded_agent_path(process);
  const auto& files = process.mapped_files();
  if (std::ranges::any_of(files, [&](const auto& file) { return is_our_agent(file.path) && file.path != ours; })) {
    invocation.output.note(
        "another build of inject-agent has been in this JVM; only that build can see its own commands");
  }
  return ours || files.empty();
}

void run_status(Invocation& invocation) {
  std::vector<json::object> commands;
  if (may_have_agent(invocation)) commands = AgentCommand(invocation, {{"type", "status"}}).records();
  invocation.output.emit(commands, [&]() -> std::string {
    if (commands.empty()) return "No commands are running.\n";
    render::Table table({{"ID", render::Align::right}, {"USER"}, {"AGE", render::Align::right}, {"COMMAND"}});
    for (const json::object& command : commands) {
      table.add({std::to_string(wire::number_at(command, "id")), render::text_of(command, "user"),
                 render::time_of(command, "age_seconds"), render::text_of(command, "command")});
    }
    return table.with_titles(invocation.output.style());
  });
}

void run_stop(Invocation& invocation) {
  const std::string& typed = invocation.arguments.operands[0];
  const auto id = parse_number<std::int64_t>(trim(typed));
  if (!id) throw invocation.arguments.usage_error(fmt::format("stop needs an id from status, not '{}'", typed));
  if (!may_have_agent(invocation)) throw Failure(Exit::not_found, fmt::format("no running command has the id {}", *id));
  for (const json::object& stopped : AgentCommand(invocation, {{"type", "stop"}, {"id", *id}}).records()) {
    invocation.output.emit(stopped, [&] {
      return fmt::format("Stopped {}, started by {}: {}\n", *id, render::text_of(stopped, "user"),
                         render::text_of(stopped, "command"));
    });
  }
}

}  // namespace

Command status_command() {
  return {.name = "status",
          .summary = "the commands that are running in the JVM, with id, user and age",
          .examples = {"4242 status"},
          .group = Group::agent,
          .run = run_status};
}

Command stop_command() {
  return {.name = "stop",
          .operands = "ID",
          .fewest_operands = 1,
          .most_operands = 1,
          .summary = "end a running command, such as a colleague's forgotten one",
          .details = "That command prints its result and exits 0, as it would on Ctrl-C.",
          .examples = {"4242 stop 3"},
          .group = Group::agent,
          .disruptive = always,
          .run = run_stop};
}

}  // namespace inject::tool
