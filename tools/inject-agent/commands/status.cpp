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

std::string status_text(const std::vector<json::object>& records, const render::Style& style) {
  using render::text_of;
  render::Table commands({{"ID", render::Align::right}, {"USER"}, {"AGE", render::Align::right}, {"COMMAND"}});
  render::Table swaps({{"SWAPPED CLASS"}, {"LOADER"}, {"USER"}, {"AGE", render::Align::right}, {""}});
  for (const json::object& record : records) {
    const std::string age = render::time_of(record, "age_seconds");
    if (record.at("type") == "command") {
      commands.add(
          {std::to_string(wire::number_at(record, "id")), text_of(record, "user"), age, text_of(record, "command")});
    } else {
      swaps.add({text_of(record, "class"), text_of(record, "loader"), text_of(record, "user"), age,
                 wire::flag_at(record, "added") ? "added" : render::counted(wire::number_at(record, "swaps"), "swap")});
    }
  }
  return (commands.empty() ? "No commands are running.\n" : commands.with_titles(style)) +
         (swaps.empty() ? "" : "\n" + swaps.with_titles(style));
}

void run_status(Invocation& invocation) {
  std::vector<json::object> records;
  if (may_have_agent(invocation)) records = AgentCommand(invocation, {{"type", "status"}}).records();
  invocation.output.emit(records, [&] { return status_text(records, invocation.output.style()); });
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
          .summary = "the commands that are running in the JVM, and the classes that are swapped",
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
