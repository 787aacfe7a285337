#include <fmt/format.h>

#include "attach/diagnostic.hpp"
#include "attach/verdict.hpp"
#include "base/text.hpp"
#include "base/unicode.hpp"
#include "commands/operations.hpp"

namespace inject::tool {
namespace {

std::string diagnostic_line(const Arguments& arguments) {
  std::string line(trim(join(arguments.operands, " ")));
  if (line.find_first_of("\r\n") != std::string::npos) {
    throw arguments.usage_error("a line break would start a second diagnostic command");
  }
  if (line.starts_with('#')) throw arguments.usage_error("the JVM would take that line for a comment");
  return line.empty() ? "help" : line;
}

// The command that `typed` stands for in other letter case. Otherwise throws, with the nearest one.
std::string correct_diagnostic_name(Invocation& invocation, std::string_view typed) {
  const std::string help = attach::ask(invocation.jvm(), attach::diagnostic_request("help"));
  std::vector<std::string> names{std::string(kPrintCounters)};
  for (const std::string_view line : split(help, "\r\n")) {
    if (!contains(line, " ")) names.emplace_back(line);
  }
  const auto meant = nearest(typed, names);
  if (meant && equal_ignoring_case(*meant, typed)) return *meant;
  const Failure unknown(Exit::failed,
                        fmt::format("this JVM has no diagnostic command {}{}", typed, did_you_mean(meant)),
                        fmt::format("List its commands with: inject-agent {} help", number(invocation.jvm().pid())));
  report_reply(invocation, "", unknown);
  return {};
}

void note_output_file(Invocation& invocation, const std::string& name, bool written_later) {
  platform::Process& process = invocation.jvm().process();
  const Path in_jvm = (process.working_directory().value_or("") / to_path(name)).lexically_normal();
  if (!written_later && !process.files().identify(in_jvm)) return;
  const Path here = process.files().seen_from_here(in_jvm);
  invocation.output.emit(json::object{{"type", "file"}, {"path", valid_utf8(to_text(here))}});
  if (here != to_path(name))
    invocation.output.note(fmt::format("seen from here, the JVM's {} is {}", name, to_text(here)));
}

void run_jcmd(Invocation& invocation) {
  attach::Jvm& jvm = invocation.jvm();
  std::string line = diagnostic_line(invocation.arguments);
  if (equal_ignoring_case(line, kPrintCounters)) return report_reply(invocation, counter_listing(jvm));
  attach::Reply reply = attach::send_permitted(jvm, attach::diagnostic_request(line));
  if (reply.status != 0 && contains(first_line(reply.text), "Unknown diagnostic command")) {
    const std::string_view typed = attach::diagnostic_name(line);
    line.replace(0, typed.size(), correct_diagnostic_name(invocation, typed));
    reply = attach::send_permitted(jvm, attach::diagnostic_request(line));
  }
  report_reply(invocation, reply.text, attach::judge(attach::diagnostic_request(line), reply));
  if (const auto file = attach::diagnostic_output_file(line, reply.text))
    note_output_file(invocation, *file, line.starts_with("JFR.start"));
}

}  // namespace

Command jcmd_command() {
  return {.name = "jcmd",
          .operands = "COMMAND [ARGS]",
          .most_operands = kAnyNumber,
          .summary = "run a diagnostic command; a dotted name needs no jcmd before it",
          .details =
              "All after the command's name goes to the JVM untouched, so put our own options before it. Files "
              "that it names are opened by the JVM, in its own file system.",
          .examples = {"4242 help", "4242 GC.heap_info", "--json 4242 Thread.print -l"},
          .disruptive =
              [](const Arguments& arguments) { return !attach::is_harmless_diagnostic(diagnostic_line(arguments)); },
          .run = run_jcmd};
}

}  // namespace inject::tool
