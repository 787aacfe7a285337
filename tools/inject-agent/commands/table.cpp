// The table of commands, in the order of --help.
#include <array>

#include "base/text.hpp"
#include "cli/command.hpp"

namespace inject::tool {

// Each is defined in the file of its name, or beside its closest kin.
#define INJECT_COMMANDS(COMMAND) \
  COMMAND(ps)                    \
  COMMAND(demo)                  \
  COMMAND(help)                  \
  COMMAND(completions)           \
  COMMAND(manual)                \
  COMMAND(save_agent)            \
  COMMAND(stat)                  \
  COMMAND(jcmd)                  \
  COMMAND(threaddump)            \
  COMMAND(inspectheap)           \
  COMMAND(dumpheap)              \
  COMMAND(properties)            \
  COMMAND(agent_properties)      \
  COMMAND(printflag)             \
  COMMAND(setflag)               \
  COMMAND(datadump)              \
  COMMAND(load)                  \
  COMMAND(overview)              \
  COMMAND(classes)               \
  COMMAND(class)                 \
  COMMAND(locals)                \
  COMMAND(dump_class)            \
  COMMAND(get)                   \
  COMMAND(redefine)              \
  COMMAND(watch)                 \
  COMMAND(snapshot)              \
  COMMAND(time)                  \
  COMMAND(trace)                 \
  COMMAND(watch_field)           \
  COMMAND(force)                 \
  COMMAND(threads)               \
  COMMAND(top)                   \
  COMMAND(profile)               \
  COMMAND(instances)             \
  COMMAND(why_alive)             \
  COMMAND(events)                \
  COMMAND(debug)                 \
  COMMAND(status)                \
  COMMAND(stop)

#define INJECT_DECLARE(name) Command name##_command();
INJECT_COMMANDS(INJECT_DECLARE)

namespace {

// A command is described only when it is asked for, as describing all would slow a short run by a thirtieth.
struct TableEntry {
  std::string_view identifier;
  const Command& (*command)();
};

template <Command (*Describe)()>
const Command& described_once() {
  static const Command command = Describe();
  return command;
}

#define INJECT_ENTRY(name) TableEntry{#name, described_once<name##_command>},
constexpr std::array kTable{INJECT_COMMANDS(INJECT_ENTRY)};

}  // namespace

const std::vector<Command>& all_commands() {
  static const std::vector<Command> commands = [] {
    std::vector<Command> all;
    for (const TableEntry& entry : kTable) all.push_back(entry.command());
    return all;
  }();
  return commands;
}

std::span<const Option> common_options() {
  static constexpr auto kOptions = std::to_array<Option>({
      {"pid", 'p', "PID", "the target, by process id; a bare number does the same"},
      {"name", 0, "TEXT", "the target, by part of its main class or jar"},
      {"all", 0, "", "every JVM, or every match of --name, at once"},
      {"json", 0, "", "print JSON Lines"},
      {"timeout", 0, "D", "give up after this long; by default 10s for the handshake, then no limit"},
      {"yes", 'y', "", "confirm a command that would pause or change much"},
      {"agent-dir", 0, "DIR", "where to put agents, as the JVM sees it, if not in its /tmp"},
      {"color", 0, "WHEN", "auto, always or never"},
      {"verbose", 'v', "", "show each step on standard error"},
      {"help", 'h', "", "show help"},
      {"version", 0, "", "show the version"},
  });
  return kOptions;
}

const Command* find_command(std::string_view name) {
  for (const auto& [identifier, command] : kTable) {
    // A name and its identifier differ only from the fourth letter on, as in why-alive and why_alive.
    if (equal_ignoring_case(identifier.substr(0, 3), name.substr(0, 3)) && equal_ignoring_case(command().name, name))
      return &command();
  }
  return nullptr;
}

}  // namespace inject::tool
