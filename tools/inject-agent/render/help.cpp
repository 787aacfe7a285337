#include "render/help.hpp"

#include <fmt/format.h>

#include <array>

#include "base/text.hpp"
#include "render/table.hpp"
#include "version.hpp"

namespace inject::render {
namespace {

using tool::Command;
using tool::Group;
using tool::Option;

constexpr std::size_t kHelpWidth = 100;
constexpr std::string_view kPurpose = "look inside a running HotSpot JVM, with no JDK and no restart";
constexpr std::string_view kAboutTargets =
    "TARGET is a PID, --name TEXT or --all. Options may stand anywhere, except that all after a diagnostic command's "
    "name goes to the JVM. Durations read 250ms, 10s or 2m.";

constexpr std::array<std::pair<Group, std::string_view>, 3> kGroups{{{Group::general, "Commands with no target"},
                                                                     {Group::attach, "Commands that need no agent"},
                                                                     {Group::agent, "Commands that use the agent"}}};

constexpr std::array<std::string_view, 6> kExitCodes{"it worked",
                                                     "the operation failed in the JVM, or the JVM exited",
                                                     "usage, or an input past a stated limit",
                                                     "no such JVM, class, method or line; not a HotSpot JVM",
                                                     "not allowed: permissions, or a JVM flag forbids it",
                                                     "timed out; the JVM is stopped or does not answer"};

std::string with_operands(const Command& command) {
  return std::string(trim(fmt::format("{} {}", command.name, command.operands)));
}

std::string spelled(const Option& option) {
  const std::string letter = option.letter == 0 ? "    " : fmt::format("-{}, ", option.letter);
  return fmt::format("{}--{}{}{}", letter, option.name, option.value.empty() ? "" : " ", option.value);
}

std::string option_rows(std::span<const Option> options) {
  Table table = fact_sheet();
  for (const Option& option : options) table.add({spelled(option), std::string(option.help)});
  return table.rows();
}

std::string roff(std::string_view text) {
  std::string escaped = "\\&";  // so that a leading dot or quote is text
  for (const char letter : trim(text)) {
    escaped += letter == '-' ? "\\-" : letter == '\\' ? "\\e" : letter == '\'' ? "\\(aq" : std::string(1, letter);
  }
  return escaped + "\n";
}

std::string roff_options(std::span<const Option> options) {
  std::string text;
  for (const Option& option : options) text += ".TP\n.B " + roff(spelled(option)) + roff(option.help);
  return text;
}

}  // namespace

std::string general_help(const Style& style) {
  std::string text = fmt::format(
      "inject-agent: {}\n\n{}\n"
      "  inject-agent ps                      list the JVMs\n"
      "  inject-agent TARGET                  inject the agent and print an overview\n"
      "  inject-agent TARGET COMMAND [ARGS]\n"
      "  inject-agent TARGET Thread.print -l  any diagnostic command, as with jcmd\n\n{}",
      kPurpose, style.bold("Usage"), wrap(kAboutTargets, kHelpWidth));
  for (const auto& [group, title] : kGroups) {
    Table table({{.title = "", .least_width = 26}, {}}, "  ");
    for (const Command& command : tool::all_commands()) {
      if (command.group == group) table.add({with_operands(command), std::string(command.summary)});
    }
    text += fmt::format("\n{}\n{}", style.bold(title), table.rows());
  }
  return text + fmt::format("\n{}\n{}\nFor one command: inject-agent COMMAND --help\n", style.bold("Options"),
                            option_rows(tool::common_options()));
}

std::string command_help(const Command& command, const Style& style) {
  std::string text =
      fmt::format("{}: {}\n\n{}\n  inject-agent {}{}{}\n", command.name, command.summary, style.bold("Usage"),
                  command.targets == tool::Targets::required   ? "TARGET "
                  : command.targets == tool::Targets::optional ? "[TARGET] "
                                                               : "",
                  with_operands(command), command.options.empty() ? "" : " [OPTIONS]");
  if (!command.details.empty()) text += "\n" + wrap(command.details, kHelpWidth);
  if (!command.options.empty()) text += fmt::format("\n{}\n{}", style.bold("Options"), option_rows(command.options));
  if (!command.examples.empty()) text += fmt::format("\n{}\n", style.bold("Examples"));
  for (const std::string_view example : command.examples) text += fmt::format("  inject-agent {}\n", example);
  return text + "\nFor targets and the common options: inject-agent --help\n";
}

std::string manual_page() {
  std::string text = fmt::format(
      ".TH INJECT\\-AGENT 1 \"\" \"inject\\-agent {}\"\n.SH NAME\ninject\\-agent \\- {}\n.SH SYNOPSIS\n.B "
      "inject\\-agent\n"
      "[TARGET] [COMMAND [ARGS]] [OPTIONS]\n.SH DESCRIPTION\n{}.PP\n{}.SH OPTIONS\n{}",
      kVersion, kPurpose, roff(kAboutTargets),
      roff("Run through a link named jcmd or jattach, it takes that tool's arguments and prints its output."),
      roff_options(tool::common_options()));
  for (const auto& [group, title] : kGroups) {
    text += fmt::format(".SH \"{}\"\n", title);
    for (const Command& command : tool::all_commands()) {
      if (command.group != group) continue;
      text += ".SS " + roff(with_operands(command)) + roff(command.summary);
      if (!command.details.empty()) text += ".PP\n" + roff(command.details);
      text += roff_options(command.options);
      if (!command.examples.empty()) text += ".PP\n";
      for (const std::string_view example : command.examples)
        text += roff(fmt::format("$ inject-agent {}", example)) + ".br\n";
    }
  }
  text += ".SH EXIT STATUS\n";
  for (std::size_t code = 0; code < kExitCodes.size(); ++code)
    text += fmt::format(".TP\n.B {}\n{}", code, roff(kExitCodes.at(code)));
  return text;
}

}  // namespace inject::render
