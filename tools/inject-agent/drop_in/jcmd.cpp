#include <fmt/format.h>

#include <fstream>

#include "attach/description.hpp"
#include "attach/diagnostic.hpp"
#include "attach/verdict.hpp"
#include "base/printable.hpp"
#include "base/text.hpp"
#include "base/unicode.hpp"
#include "commands/operations.hpp"
#include "drop_in/drop_in.hpp"
#include "platform/console.hpp"
#include "render/output.hpp"

namespace inject::tool {
namespace {

constexpr std::size_t kMaxCommandFileBytes = std::size_t{1} << 20;

constexpr std::string_view kJcmdUsage = R"(Usage: jcmd <pid | main class> <command ...|PerfCounter.print|-f file>
   or: jcmd -l
   or: jcmd -h

This is inject-agent, run under the name jcmd.

  pid                a JVM's process id; 0 means every JVM
  main class         any part of a main class or jar; every JVM that matches gets the command
  command            a diagnostic command; "help" lists those of that JVM
  PerfCounter.print  print the JVM's performance counters
  -f file            run the file's lines as commands, until one fails or reads "stop"
  -l                 list the JVMs; the default with no arguments
)";

struct ListedJvm {
  Pid pid{};
  std::string main;
  std::string command;
};

// As the JDK lists them: not those that we may not attach to.
std::vector<ListedJvm> listed_jvms() {
  return attach::describe_jvms<ListedJvm>([](platform::Process& process) -> std::optional<ListedJvm> {
    const auto counters = attach::usable_counters(process);
    const auto obstacle = attach::find_obstacle(process, counters, process.door().is_open());
    if (obstacle && obstacle->failure.code() != Exit::timed_out) return std::nullopt;
    const std::string main = attach::main_name(process, counters);
    const std::string_view command = counters ? counters->text("sun.rt.javaCommand").value_or("") : "";
    return ListedJvm{process.pid(), main, command.empty() ? main : std::string(command)};
  });
}

std::vector<Pid> select_pids(const std::string& target) {
  if (const auto pid = parse_pid(target)) return {*pid};
  if (trim(target).empty()) throw Failure(Exit::usage, "the target is empty");
  std::vector<Pid> pids;
  for (const ListedJvm& jvm : listed_jvms()) {
    if (target == "0" || contains(jvm.main, target)) pids.push_back(jvm.pid);
  }
  if (pids.empty()) throw Failure(Exit::not_found, fmt::format("Could not find any processes matching : '{}'", target));
  return pids;
}

std::string read_command_file(const std::string& name) {
  // A stream, because the file may be a pipe: -f /dev/stdin.
  std::ifstream file(to_path(name), std::ios::binary);
  std::string text(kMaxCommandFileBytes + 1, '\0');
  file.read(text.data(), std::ssize(text));
  if (!file.is_open() || file.bad()) throw platform::unreadable_file(to_path(name));
  if (!file.eof())
    throw Failure(Exit::usage, fmt::format("{} is past the limit of {}", name, byte_size(kMaxCommandFileBytes)));
  text.resize(static_cast<std::size_t>(file.gcount()));
  return without_invisibles(text_of_file(std::move(text), name));
}

std::string read_script(std::span<const std::string> words) {
  if (words.empty()) return "help";
  if (words[0] != "-f") return join(words, " ");
  if (words.size() != 2) throw Failure(Exit::usage, "-f needs one file, and nothing after it", "See: jcmd -h");
  return read_command_file(words[1]);
}

// False if a command failed.
bool run_script(attach::Jvm& jvm, std::string_view script, render::Output& output) {
  for (const std::string_view untrimmed : split(script, "\r\n")) {
    const std::string line(trim(untrimmed));
    if (line == "stop") break;
    if (line.empty() || line.starts_with('#')) continue;
    if (line == kPrintCounters) {
      print_verbatim(output, counter_listing(jvm));
      continue;
    }
    const attach::Request request = attach::diagnostic_request(line);
    const attach::Reply reply = attach::send_permitted(jvm, request);
    if (reply.status != 0) {
      platform::write_console(platform::Sink::err, printable(trim(reply.text)) + "\n");
      if (trim(script) != line)
        output.note("that was for '" + printable_line(line) + "'; any commands after it were not run");
      return false;
    }
    print_verbatim(output, reply.text.empty() ? "Command executed successfully\n" : std::string_view(reply.text));
    if (attach::judge(request, reply)) return false;
  }
  return true;
}

}  // namespace

void print_verbatim(render::Output& output, std::string_view text) {
  platform::is_terminal(platform::Sink::out) ? output.print(printable(text)) : output.print(text);
}

int run_as_jcmd(std::span<const std::string> words) {
  render::Output output({});
  bool all_worked = true;
  const Exit code = reporting_failure(output, [&] {
    if (words.empty() || words[0] == "-l") {
      for (const ListedJvm& jvm : listed_jvms())
        output.print(fmt::format("{} {}\n", number(jvm.pid), printable_line(jvm.command)));
      return;
    }
    if (words[0] == "-h" || words[0] == "-?" || words[0] == "-help" || words[0] == "--help")
      return output.print(kJcmdUsage);
    if (words[0].starts_with('-')) throw Failure(Exit::usage, "there is no option " + words[0], "See: jcmd -h");
    const std::string script = read_script(words.subspan(1));
    for (const Pid pid : select_pids(words[0])) {
      output.print(fmt::format("{}:\n", number(pid)));
      const Exit target_code = reporting_failure(output, [&] {
        attach::Jvm jvm(pid, std::nullopt);
        if (!run_script(jvm, script, output)) all_worked = false;
      });
      if (target_code != Exit::ok) all_worked = false;
    }
  });
  return code == Exit::ok && all_worked ? 0 : 1;
}

}  // namespace inject::tool
