#include "render/help.hpp"

#include "invocation.hpp"

namespace inject::tool {
namespace {

void run_help(Invocation& invocation) {
  const auto& operands = invocation.arguments.operands;
  render::Output& output = invocation.output;
  if (operands.empty()) return output.print(render::general_help(output.style()));
  const Command* command = find_command(operands[0]);
  if (command == nullptr) {
    throw Failure(Exit::usage, "there is no command '" + operands[0] + "'",
                  "For a diagnostic command, ask a JVM: inject-agent PID help " + operands[0]);
  }
  output.print(render::command_help(*command, output.style()));
}

}  // namespace

Command help_command() {
  return {.name = "help",
          .operands = "[COMMAND]",
          .most_operands = 1,
          .summary = "show help; with a target, list that JVM's diagnostic commands",
          .examples = {"help dumpheap", "4242 help GC.heap_info"},
          .group = Group::general,
          .targets = Targets::none,
          .run = run_help};
}

Command completions_command() {
  return {.name = "completions",
          .operands = "SHELL",
          .fewest_operands = 1,
          .most_operands = 1,
          .summary = "print completions for bash, zsh, fish or powershell",
          .examples = {"completions bash"},
          .group = Group::general,
          .targets = Targets::none,
          .run = [](Invocation& invocation) {
            invocation.output.print(render::completion_script(invocation.arguments.operands[0]));
          }};
}

Command manual_command() {
  return {.name = "manual",
          .summary = "print the manual page, for man -l -",
          .group = Group::general,
          .targets = Targets::none,
          .run = [](Invocation& invocation) { invocation.output.print(render::manual_page()); }};
}

}  // namespace inject::tool
