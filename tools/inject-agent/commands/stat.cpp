#include <fmt/format.h>

#include "attach/figures.hpp"
#include "base/unicode.hpp"
#include "render/table.hpp"
#include "render/units.hpp"
#include "run_limits.hpp"

namespace inject::tool {
namespace {

using render::bytes_of;
using render::count_of;
using render::time_of;

// What the collector in use does not have, such as ZGC's survivor spaces, is left out.
json::object stat_record(const attach::Figures& figures) {
  using render::or_unknown;
  json::object record{{"type", "stat"},
                      {"uptime_seconds", or_unknown(figures.uptime_seconds)},
                      {"collector", or_unknown(figures.collector)},
                      {"heap_max", or_unknown(figures.heap_max)}};
  for (const auto& [name, space] : {std::pair{"heap", figures.heap},
                                    {"eden", figures.eden},
                                    {"survivor", figures.survivor},
                                    {"old", figures.old},
                                    {"metaspace", figures.metaspace},
                                    {"class_space", figures.class_space}}) {
    if (!space && name != std::string_view("heap") && name != std::string_view("metaspace")) continue;
    record[fmt::format("{}_used", name)] = space ? json::value(space->used) : json::value(wire::kUnknown);
    record[fmt::format("{}_committed", name)] = space ? json::value(space->committed) : json::value(wire::kUnknown);
  }
  for (const auto& [name, runs] :
       {std::pair{"young", figures.young_gc}, {"full", figures.full_gc}, {"concurrent", figures.concurrent_gc}}) {
    if (!runs) continue;
    record[fmt::format("{}_gcs", name)] = runs->count;
    record[fmt::format("{}_gc_seconds", name)] = runs->seconds;
  }
  record["last_gc_cause"] = valid_utf8(figures.last_gc_cause.value_or(std::string(wire::kUnknown)));
  record["classes_loaded"] = or_unknown(figures.classes_loaded);
  record["classes_unloaded"] = or_unknown(figures.classes_unloaded);
  record["compilations"] = or_unknown(figures.compilations);
  record["failed_compilations"] = or_unknown(figures.failed_compilations);
  record["compile_seconds"] = or_unknown(figures.compile_seconds);
  record["threads"] = or_unknown(figures.threads);
  return record;
}

std::string stat_sheet(const json::object& stat, const render::Style& style) {
  using render::Align;
  render::Table memory({{"MEMORY"}, {"USED", Align::right}, {"COMMITTED", Align::right}, {"MAX", Align::right}});
  for (const auto& [label, key] : {std::pair<const char*, std::string>{"heap", "heap"},
                                   {"  eden", "eden"},
                                   {"  survivor", "survivor"},
                                   {"  old", "old"},
                                   {"metaspace", "metaspace"},
                                   {"  class space", "class_space"}}) {
    if (!stat.contains(key + "_used")) continue;
    memory.add({label, bytes_of(stat, key + "_used"), bytes_of(stat, key + "_committed"),
                key == "heap" ? bytes_of(stat, "heap_max") : ""});
  }
  render::Table pauses({{"GC PAUSES", Align::left, 13}, {"COUNT", Align::right}, {"TIME", Align::right}});
  for (const std::string kind : {"young", "full", "concurrent"}) {
    if (stat.contains(kind + "_gcs"))
      pauses.add({kind, count_of(stat, kind + "_gcs"), time_of(stat, kind + "_gc_seconds")});
  }
  render::Table facts({{"", Align::left, 13}, {}});
  facts.add({"collector", fmt::format("{}, last cause: {}", render::text_of(stat, "collector"),
                                      render::text_of(stat, "last_gc_cause"))});
  facts.add({"classes", fmt::format("{} loaded, {} unloaded", count_of(stat, "classes_loaded"),
                                    count_of(stat, "classes_unloaded"))});
  facts.add({"compiler", fmt::format("{} compilations in {}, {} failed", count_of(stat, "compilations"),
                                     time_of(stat, "compile_seconds"), count_of(stat, "failed_compilations"))});
  facts.add({"threads", count_of(stat, "threads")});
  facts.add({"uptime", time_of(stat, "uptime_seconds")});
  return memory.with_titles(style) + "\n" + pauses.with_titles(style) + "\n" + facts.rows();
}

std::string stat_row(const json::object& stat, bool with_titles, const render::Style& style) {
  std::vector<render::Column> columns;
  std::vector<std::string> cells;
  const auto add = [&](const char* title, std::string_view key, auto show, std::size_t width) {
    columns.push_back({title, render::Align::right, width});
    cells.push_back(stat.contains(key) ? show(stat, key) : "-");
  };
  add("UPTIME", "uptime_seconds", time_of, 7);
  add("HEAP", "heap_used", bytes_of, 8);
  add("EDEN", "eden_used", bytes_of, 8);
  add("OLD", "old_used", bytes_of, 8);
  add("META", "metaspace_used", bytes_of, 8);
  add("YOUNG", "young_gcs", count_of, 7);
  add("TIME", "young_gc_seconds", time_of, 7);
  add("FULL", "full_gcs", count_of, 5);
  add("TIME", "full_gc_seconds", time_of, 7);
  add("CONC", "concurrent_gcs", count_of, 6);
  add("TIME", "concurrent_gc_seconds", time_of, 7);
  add("CLASSES", "classes_loaded", count_of, 7);
  add("COMPILED", "compilations", count_of, 8);
  render::Table table(std::move(columns));
  table.add(cells);
  return with_titles ? table.with_titles(style) : table.rows();
}

void run_stat(Invocation& invocation) {
  attach::Jvm& jvm = invocation.jvm();
  render::Output& output = invocation.output;
  const auto sample = [&] { return stat_record(attach::Figures(jvm.counters())); };
  const auto interval = repeat_interval(invocation.arguments);
  RunLimits limits(invocation);
  json::object stat = sample();
  if (!interval) return output.emit(stat, [&] { return stat_sheet(stat, output.style()); });

  constexpr std::int64_t kRowsPerTitle = 20;
  limits.ready();
  for (auto due = Clock::now();; stat = sample()) {
    output.emit(stat, [&] { return stat_row(stat, limits.hits() % kRowsPerTitle == 0, output.style()); });
    limits.count_hit();
    due = std::max(due + *interval, Clock::now());
    while (!limits.reached() && Clock::now() < due) {
      std::this_thread::sleep_until(std::min(due, Clock::now() + kWaitSlice));
      if (jvm.process().is_gone()) throw jvm.exited();
    }
    if (limits.reached()) return limits.end();
  }
}

}  // namespace

Command stat_command() {
  return {.name = "stat",
          .summary = "heap, GC, class and compiler figures, without attaching",
          .details =
              "It reads the JVM's counter file, so it works on a JVM that is hung or has attaching disabled. "
              "The JVM updates most memory figures only when it collects, so some are unknown until it first has.",
          .options = {kInterval, kCount, kDuration},
          .examples = {"4242 stat", "4242 stat --interval 1s --count 3"},
          .run = run_stat};
}

}  // namespace inject::tool
