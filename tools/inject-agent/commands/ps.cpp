#include <fmt/format.h>

#include "attach/description.hpp"
#include "attach/figures.hpp"
#include "base/unicode.hpp"
#include "invocation.hpp"
#include "render/table.hpp"
#include "render/units.hpp"
#include "targets.hpp"

namespace inject::tool {
namespace {

json::object describe_jvm(platform::Process& process, const std::optional<attach::Counters>& counters,
                          const std::string& main) {
  const attach::Figures figures = attach::figures_of(counters);
  const auto obstacle = attach::find_obstacle(process, counters, process.door().is_open());
  json::object record{
      {"type", "jvm"},
      {"pid", number(process.pid())},
      {"user", valid_utf8(process.user())},
      {"version", valid_utf8(attach::java_version(process, counters).value_or(std::string(wire::kUnknown)))},
      {"main", valid_utf8(main)},
      {"uptime_seconds", attach::uptime_seconds(process, figures)},
      {"heap_used", figures.heap ? json::value(figures.heap->used) : json::value(wire::kUnknown)},
      {"heap_max", render::or_unknown(figures.heap_max)},
      {"attachable", !obstacle}};
  if (const auto container = process.container()) record["container"] = valid_utf8(*container);
  if (obstacle) record["reason"] = obstacle->brief;
  return record;
}

std::string jvm_table(const std::vector<json::object>& jvms, const render::Style& style) {
  using render::Align;
  if (jvms.empty()) return {};
  render::Table table({{"PID", Align::right},
                       {"USER"},
                       {"VERSION"},
                       {"UPTIME", Align::right},
                       {"HEAP", Align::right},
                       {"MAX", Align::right},
                       {"CONTAINER"},
                       {"ATTACH"},
                       {"MAIN"}});
  for (const json::object& jvm : jvms) {
    table.add({std::to_string(wire::number_at(jvm, "pid")), render::text_of(jvm, "user"),
               render::text_of(jvm, "version"), render::time_of(jvm, "uptime_seconds"),
               render::bytes_of(jvm, "heap_used"), render::bytes_of(jvm, "heap_max"),
               jvm.contains("container") ? render::text_of(jvm, "container") : "-",
               jvm.contains("reason") ? style.alarm("no: " + render::text_of(jvm, "reason")) : "yes",
               render::text_of(jvm, "main")});
  }
  return table.with_titles(style);
}

void run_ps(Invocation& invocation) {
  const Arguments& arguments = invocation.arguments;
  std::vector<json::object> jvms;
  const auto describe = [&](platform::Process& process) {
    const auto counters = attach::usable_counters(process);
    const std::string main = attach::main_name(process, counters);
    return name_selects(arguments, main) ? std::optional(describe_jvm(process, counters, main)) : std::nullopt;
  };
  if (arguments.has("pid")) {
    attach::Jvm jvm(given_pid(arguments), arguments.duration("timeout"));
    jvm.require_hotspot();
    jvms.push_back(describe(jvm.process()).value());
  } else {
    jvms = attach::describe_jvms<json::object>(describe);
  }
  invocation.output.emit(jvms, [&] {
    if (!arguments.has("quiet")) return jvm_table(jvms, invocation.output.style());
    std::string pids;
    for (const json::object& jvm : jvms) pids += fmt::format("{}\n", wire::number_at(jvm, "pid"));
    return pids;
  });
  if (!jvms.empty()) return;
  if (const auto name = arguments.text("name"))
    throw Failure(Exit::not_found, fmt::format("no JVM's main class or jar contains '{}'", *name));
  invocation.output.note(
      "no JVM is running, as far as this user and container can see. To start a sample: inject-agent demo --keep");
}

}  // namespace

Command ps_command() {
  return {.name = "ps",
          .summary = "list the JVMs on this machine, containers included",
          .details = "It only looks: no JVM is signalled or attached to. A PID or --name narrows the list.",
          .options = {{"quiet", 'q', "", "print only the PIDs"}},
          .examples = {"ps", "ps --name shop --json"},
          .group = Group::general,
          .targets = Targets::filter,
          .run = run_ps};
}

}  // namespace inject::tool
