#include <fmt/format.h>

#include <algorithm>
#include <boost/json/value_from.hpp>
#include <boost/json/value_to.hpp>

#include "agent/agent_command.hpp"
#include "agent/injection.hpp"
#include "attach/description.hpp"
#include "attach/figures.hpp"
#include "attach/launch.hpp"
#include "attach/verdict.hpp"
#include "base/printable.hpp"
#include "base/text.hpp"
#include "base/unicode.hpp"
#include "render/table.hpp"
#include "render/units.hpp"
#include "threads/thread_dump.hpp"

namespace inject::tool {
namespace {

std::optional<attach::Counters> counters_in(const std::string& payload) {
  if (payload.empty()) return std::nullopt;
  try {
    return attach::Counters({payload.begin(), payload.end()});
  } catch (const Failure&) {  // their figures are shown as unknown
    return std::nullopt;
  }
}

std::optional<std::string> collector_from_flags(attach::Jvm& jvm) {
  for (const auto& [flag, name] : {std::pair{"UseG1GC", "G1"},
                                   {"UseSerialGC", "Serial"},
                                   {"UseParallelGC", "Parallel"},
                                   {"UseZGC", "ZGC"},
                                   {"UseShenandoahGC", "Shenandoah"},
                                   {"UseConcMarkSweepGC", "CMS"}}) {
    if (attach::live_flag(jvm, flag) == "+") return name;
  }
  return std::nullopt;
}

// Their options are left out, as they often hold a licence key.
json::array other_agents(platform::Process& process, const json::array& libraries) {
  std::vector<std::string> agents;
  for (const std::string& option : attach::read_launch(process).vm_options) {
    constexpr std::string_view kJavaAgent = "-javaagent:";
    if (option.starts_with(kJavaAgent)) agents.push_back(option.substr(0, option.find('=')).substr(kJavaAgent.size()));
  }
  const bool has_named_java_agents = !agents.empty();
  for (const json::value& library : libraries) {
    const Path path = to_path(library.as_string());
    if (path.stem() == "libinstrument" || path.stem() == "instrument") {
      if (!has_named_java_agents) agents.emplace_back("a Java agent that was loaded late");
    } else if (!is_our_agent(path) && path != loaded_agent_path(process)) {
      agents.push_back(to_text(path));
    }
  }
  json::array names;
  for (const std::string& agent : agents) names.emplace_back(valid_utf8(agent));
  return names;
}

// Adds what the counters and the system know to what the agent saw.
json::object complete_overview(attach::Jvm& jvm, wire::Message message) {
  platform::Process& process = jvm.process();
  json::object overview = std::move(message.fields);
  const auto counters = message.payload.empty() ? attach::usable_counters(process) : counters_in(message.payload);
  const attach::Figures figures = attach::figures_of(counters);
  overview["main"] = valid_utf8(attach::main_name(process, counters));
  overview["user"] = valid_utf8(process.user());
  if (const auto container = process.container()) overview["container"] = valid_utf8(*container);
  overview["uptime_seconds"] = attach::uptime_seconds(process, figures);
  overview["collector"] = render::or_unknown(figures.collector ? figures.collector : collector_from_flags(jvm));
  const auto pauses = figures.all_gc_pauses();
  overview["gc_pauses"] = pauses ? json::value(pauses->count) : json::value(wire::kUnknown);
  overview["gc_seconds"] = pauses ? json::value(pauses->seconds) : json::value(wire::kUnknown);
  overview["classes"] = render::or_unknown(figures.classes_now());
  json::array agents = other_agents(process, overview.at("agent_libraries").as_array());
  overview["agents"] = std::move(agents);
  overview.erase("agent_libraries");
  // Only a thread dump can tell, and that pauses the JVM, so it is taken only if there could be one.
  json::array deadlocks;
  if (wire::number_at(overview, "locked_out") >= 2) {
    const ThreadDump dump = ThreadDump::parse(attach::ask(jvm, {"threaddump", {""}}));
    for (const auto& cycle : dump.deadlocks) deadlocks.push_back(json::value_from(dump.names_in(cycle)));
  }
  overview["deadlocks"] = std::move(deadlocks);
  overview.erase("locked_out");
  return overview;
}

std::string thread_summary(const json::object& overview, const render::Style& style) {
  std::vector<std::string> parts;
  for (const auto& entry : overview.at("thread_states").as_object()) {
    const auto count = entry.value().to_number<std::int64_t>();
    std::string state = printable_line(lower_case(entry.key()));
    std::ranges::replace(state, '_', ' ');
    const std::string part = fmt::format("{} {}", render::grouped(count), state);
    if (count > 0) parts.push_back(state == "blocked" ? style.alarm(part) : part);
  }
  return fmt::format("{}: {}", render::count_of(overview, "threads"), join(parts, ", "));
}

std::string overview_sheet(const json::object& overview, Pid pid, const render::Style& style) {
  using render::bytes_of;
  using render::text_of;
  render::Table facts = render::fact_sheet();
  const auto add = [&](std::string_view label, const std::string& value) { facts.add({style.dim(label), value}); };
  add("Java",
      fmt::format("{}, {} ({})", text_of(overview, "version"), text_of(overview, "vm"), text_of(overview, "vendor")));
  add("Process",
      fmt::format("up {}, user {}, {}{}", render::time_of(overview, "uptime_seconds"), text_of(overview, "user"),
                  render::counted(wire::number_at(overview, "processors"), "processor"),
                  overview.contains("container") ? ", container " + text_of(overview, "container") : ""));
  add("Heap", fmt::format("{} used, {} committed, {} at most", bytes_of(overview, "heap_used"),
                          bytes_of(overview, "heap_committed"), bytes_of(overview, "heap_max")));
  add("Collector", !render::is_known(overview, "gc_pauses")
                       ? text_of(overview, "collector")
                       : fmt::format("{}, {}, {} in all", text_of(overview, "collector"),
                                     render::counted(wire::number_at(overview, "gc_pauses"), "pause"),
                                     render::time_of(overview, "gc_seconds")));
  add("Threads", thread_summary(overview, style));
  for (const json::value& cycle : overview.at("deadlocks").as_array())
    add("Deadlock", style.alarm(printable_line(join(json::value_to<std::vector<std::string>>(cycle), ", "))));
  add("Classes", render::is_known(overview, "classes") ? render::count_of(overview, "classes") + " loaded" : "unknown");
  std::vector<std::string> agents;
  for (const json::value& agent : overview.at("agents").as_array()) agents.push_back(printable_line(agent.as_string()));
  add("Agents", agents.empty() ? "no others" : join(agents, ", "));
  return fmt::format("{}\n{}", style.bold(fmt::format("JVM {}  {}", number(pid), text_of(overview, "main"))),
                     facts.rows());
}

std::string next_commands(Pid pid, const render::Style& style) {
  render::Table commands = render::fact_sheet();
  for (const auto& [command, purpose] : {std::pair{"threads", "what each thread is doing, and any deadlock"},
                                         {"top", "threads by CPU and allocation, live"},
                                         {"inspectheap", "which classes fill the heap; pauses the JVM"},
                                         {"classes --loaders", "what is loaded, and from where"},
                                         {"help", "this JVM's diagnostic commands"}}) {
    commands.add({fmt::format("inject-agent {} {}", number(pid), command), style.dim(purpose)});
  }
  return fmt::format("\n{}\n{}", style.bold("Next"), commands.rows());
}

void run_overview(Invocation& invocation) {
  attach::Jvm& jvm = invocation.jvm();
  render::Output& output = invocation.output;
  const auto interval = repeat_interval(invocation.arguments);
  RunLimits limits(invocation);
  jvm.require_hotspot();
  AgentCommand command(invocation, {{"type", "overview"},
                                    {"interval_millis", interval.value_or(Millis{}).count()},
                                    {"counters", !jvm.process().counter_file()}});
  if (interval) limits.ready();
  while (auto message = interval ? command.next(limits) : command.next()) {
    if (limits.count_reached()) continue;
    const json::object overview = complete_overview(jvm, std::move(*message));
    output.emit(overview, [&] {
      const bool brief = interval || invocation.arguments.has("all");
      return overview_sheet(overview, jvm.pid(), output.style()) +
             (brief ? "\n" : next_commands(jvm.pid(), output.style()));
    });
    limits.count_hit();
  }
  if (interval) limits.end();
}

}  // namespace

Command overview_command() {
  return {.name = "overview",
          .summary = "version, heap, threads, classes and agents; the default command",
          .details =
              "If several threads are kept out of locks, it takes a thread dump to look for a deadlock; otherwise it "
              "causes no pause. Threads are the JVM's platform threads, not virtual ones.",
          .options = {kInterval, kCount, kDuration},
          .examples = {"4242", "--name shop --json", "4242 overview --interval 1s --count 3"},
          .group = Group::agent,
          .run = run_overview};
}

}  // namespace inject::tool
