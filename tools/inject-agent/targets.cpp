#include "targets.hpp"

#include <fmt/format.h>

#include "attach/description.hpp"
#include "base/parallel.hpp"
#include "base/printable.hpp"
#include "base/text.hpp"
#include "invocation.hpp"
#include "platform/console.hpp"
#include "render/units.hpp"

namespace inject::tool {
namespace {

// The threads mostly wait for their JVMs, so there are many more than processors.
constexpr std::size_t kMostAtOnce = 32;

// A command that keeps running needs a thread for each JVM.
constexpr std::size_t kMostWatchedAtOnce = 128;

struct Candidate {
  Pid pid{};
  std::string main;
};

std::string listed(const std::vector<Candidate>& candidates) {
  std::string lines;
  for (const Candidate& candidate : candidates)
    lines += fmt::format("\n  {}  {}", number(candidate.pid), printable_line(candidate.main));
  return lines;
}

std::vector<Candidate> select_jvms(const Arguments& arguments) {
  std::vector<Candidate> chosen;
  std::vector<Candidate> others;
  const auto identify = [](platform::Process& process) {
    return Candidate{process.pid(), attach::main_name(process, attach::usable_counters(process))};
  };
  for (const Candidate& candidate : attach::describe_jvms<Candidate>(identify)) {
    (name_selects(arguments, candidate.main) ? chosen : others).push_back(candidate);
  }
  if (!chosen.empty()) return chosen;
  if (others.empty()) {
    throw Failure(Exit::not_found, "no JVM is running, as far as this user and container can see",
                  "To try the tool on a sample application: inject-agent demo --keep");
  }
  throw Failure(Exit::not_found, fmt::format("no JVM's main class or jar contains '{}'. These are running:{}",
                                             *arguments.text("name"), listed(others)));
}

Exit run_on_one(const Arguments& arguments, Pid pid, const render::OutputSettings& settings, bool labelled) {
  std::optional<render::Output> output(std::in_place, settings, pid, labelled);
  std::optional<attach::Jvm> jvm;
  if (const Exit code = reporting_failure(*output, [&] { jvm.emplace(pid, arguments.duration("timeout")); });
      code != Exit::ok) {
    return code;
  }
  if (jvm->pid() != pid) {
    output.emplace(settings, jvm->pid(), labelled);
    output->note(fmt::format("{} is a thread of process {}, so that is the target", number(pid), number(jvm->pid())));
  }
  Invocation invocation(arguments, *output, &*jvm);
  return reporting_failure(*output, [&] { arguments.command->run(invocation); });
}

bool keeps_running(const Arguments& arguments) {
  const auto& options = arguments.command->options;
  const auto offers = [&](const Option& option) {
    return std::ranges::find(options, option.name, &Option::name) != options.end();
  };
  return offers(kCount) &&
         (!offers(kInterval) || arguments.has("interval") || arguments.has("count") || arguments.has("duration"));
}

std::vector<Exit> run_in_parallel(const Arguments& arguments, const std::vector<Candidate>& jvms,
                                  const render::OutputSettings& settings) {
  const bool watching = keeps_running(arguments);
  if (watching && jvms.size() > kMostWatchedAtOnce) {
    throw Failure(Exit::usage,
                  fmt::format("{} JVMs are past the limit of {} for a command that keeps running", jvms.size(),
                              kMostWatchedAtOnce),
                  "Narrow them with --name.");
  }
  std::vector<Exit> codes(jvms.size(), Exit::failed);
  in_parallel(jvms.size(), watching ? kMostWatchedAtOnce : kMostAtOnce, [&](std::size_t index) {
    if (platform::interrupted()) throw Cancelled();
    codes[index] = run_on_one(arguments, jvms[index].pid, settings, true);
  });
  return codes;
}

Exit run_on_all(const Arguments& arguments, const std::vector<Candidate>& jvms, render::Output& output) {
  const Command& command = *arguments.command;
  const std::string how_many = render::counted(std::ssize(jvms), "JVM");
  if (command.disruptive != nullptr && command.disruptive(arguments) && !arguments.has("yes")) {
    throw Failure(Exit::usage, fmt::format("this may pause or change {}:{}", how_many, listed(jvms)),
                  "Add --yes to go ahead.");
  }
  const std::vector<Exit> codes = run_in_parallel(arguments, jvms, output.settings());
  json::array failed_pids;
  std::vector<Candidate> failed;
  Exit overall = Exit::ok;
  for (std::size_t index = 0; index < jvms.size(); ++index) {
    if (codes[index] == Exit::ok) continue;
    failed_pids.emplace_back(number(jvms[index].pid));
    failed.push_back(jvms[index]);
    overall = overall == Exit::ok || overall == codes[index] ? codes[index] : Exit::failed;
  }
  reporting_failure(output, [&] {
    output.emit(json::object{{"type", "summary"}, {"targets", jvms.size()}, {"failed", std::move(failed_pids)}});
  });
  output.note(failed.empty() ? "it worked on " + how_many
                             : fmt::format("it failed on {} of {}:{}", failed.size(), how_many, listed(failed)));
  return overall;
}

}  // namespace

bool name_selects(const Arguments& arguments, std::string_view main) {
  const auto name = arguments.text("name");
  // An unset shell variable must not select every JVM.
  if (name && trim(*name).empty()) throw arguments.usage_error("--name is empty");
  return !name || contains(lower_case(main), lower_case(trim(*name)));
}

Pid given_pid(const Arguments& arguments) {
  const std::string given = arguments.text("pid").value();
  if (const auto pid = parse_pid(given)) return *pid;
  throw Failure(Exit::usage, fmt::format("'{}' is not a process id", given),
                "Give one PID, from: inject-agent ps. For a main class use --name, and for every JVM --all.");
}

Exit run_on_targets(const Arguments& arguments, render::Output& output) {
  if (arguments.has("pid")) return run_on_one(arguments, given_pid(arguments), output.settings(), false);
  const std::vector<Candidate> jvms = select_jvms(arguments);
  if (arguments.has("all")) return run_on_all(arguments, jvms, output);
  if (jvms.size() > 1) {
    throw Failure(Exit::usage, fmt::format("'{}' fits {} JVMs:{}", *arguments.text("name"), jvms.size(), listed(jvms)),
                  "Give one of these PIDs, or add --all to mean them all.");
  }
  return run_on_one(arguments, jvms[0].pid, output.settings(), false);
}

}  // namespace inject::tool
