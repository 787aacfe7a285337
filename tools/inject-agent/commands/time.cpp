#include <fmt/format.h>

#include <algorithm>

#include "base/printable.hpp"
#include "base/text.hpp"
#include "classfile/java_types.hpp"
#include "probes/probe_command.hpp"
#include "render/hits.hpp"
#include "render/live_view.hpp"
#include "render/table.hpp"
#include "render/units.hpp"

namespace inject::tool {
namespace {

using render::count_of;
using render::nanos_of;

std::string histogram_text(const json::array& rows, const render::Style& style) {
  constexpr std::int64_t kLongestBar = 40;
  std::int64_t most = 1;
  for (const json::value& row : rows) most = std::max(most, wire::number_at(row.as_object(), "calls"));
  render::Table table({{"FROM", render::Align::right}, {"CALLS", render::Align::right}, {}}, "  ");
  for (const json::value& each : rows) {
    const json::object& row = each.as_object();
    std::string bar;
    const double share = static_cast<double>(wire::number_at(row, "calls")) / static_cast<double>(most);
    for (double left = std::min(share, 1.0) * kLongestBar; left > 0; --left) bar += left >= 1 ? "█" : "▏";
    table.add({nanos_of(row, "from_nanos"), count_of(row, "calls"), style.accent(bar)});
  }
  return table.with_titles(style);
}

std::string timings_text(const std::vector<json::object>& timings, std::size_t most_rows, const render::Style& style) {
  if (timings.empty()) return "No calls.\n";
  std::vector<render::Column> columns;
  for (const char* title : {"CALLS", "FAILED", "TOTAL", "P50", "P90", "P99", "MAX"})
    columns.push_back({title, render::Align::right});
  columns.push_back({"METHOD"});
  render::Table table(std::move(columns));
  bool any_sampled = false;
  for (const json::object& timing : std::span(timings).first(std::min(timings.size(), most_rows))) {
    const auto time = [&](const char* key) { return render::is_known(timing, key) ? nanos_of(timing, key) : "-"; };
    const bool is_sampled = wire::flag_at(timing, "sampled");
    any_sampled = any_sampled || is_sampled;
    const std::string parameters =
        join(classfile::java_method_type(wire::text_at(timing, "descriptor")).parameters, ", ");
    table.add({count_of(timing, "calls"), count_of(timing, "failures"), (is_sampled ? "~" : "") + time("total_nanos"),
               time("p50_nanos"), time("p90_nanos"), time("p99_nanos"), time("max_nanos"),
               render::short_method(timing) + "(" + printable_line(parameters) + ")"});
  }
  std::string text = table.with_titles(style);
  if (timings.size() > most_rows)
    text += fmt::format("… and {} with less time; --top N shows more\n",
                        render::counted(std::ssize(timings) - static_cast<std::int64_t>(most_rows), "method"));
  const auto was_called = [](const json::object& timing) { return wire::number_at(timing, "calls") > 0; };
  if (std::ranges::count_if(timings, was_called) == 1)
    text += "\n" + histogram_text(timings[0].at("histogram").as_array(), style);
  if (any_sampled)
    text += style.dim("\n~ Durations are sampled. Counts are exact, and no call of over about 2 ms is missed.") + "\n";
  return text;
}

void run_time(Invocation& invocation) {
  render::Output& output = invocation.output;
  const auto interval = invocation.arguments.duration("interval");
  const auto most_rows = static_cast<std::size_t>(invocation.arguments.number("top").value_or(30));
  const bool is_live = render::LiveView::is_possible(output);
  json::object request = probe_request(invocation, "time");
  request["interval_millis"] = interval.value_or(Millis(500)).count();

  render::LiveView live(output);
  std::vector<json::object> timings;
  std::vector<json::object> arriving;
  bool is_printed = false;
  const auto print = [&](const char* gap) {
    if (is_live) live.clear();
    output.emit(timings, [&] { return timings_text(timings, most_rows, output.style()) + gap; });
  };
  ProbeOutput how{"timing", "call"};
  how.on_record = [&](const json::object& record) {
    if (record.at("type") == "timing") return arriving.push_back(record);
    timings = std::exchange(arriving, {});
    std::ranges::stable_sort(timings, std::greater(), [](const json::object& timing) {
      return render::is_known(timing, "total_nanos") ? wire::number_at(timing, "total_nanos") : -1;
    });
    const bool is_last = wire::flag_at(record, "last");
    is_printed = is_last || (interval && !is_live);
    if (is_printed) print(is_last ? "" : "\n");
    if (is_live && !is_last) live.show(timings_text(timings, most_rows, output.style()));
  };
  try {
    run_probe_command(invocation, std::move(request), how);
  } catch (const Failure&) {
    if (is_printed || timings.empty()) throw;
    print("");
    output.note("these are the last figures that came, and lack the calls since");
    throw;
  }
}

}  // namespace

Command time_command() {
  return {.name = "time",
          .operands = "METHOD",
          .fewest_operands = 1,
          .most_operands = 1,
          .summary = "calls, failures and latency percentiles; with a wildcard, methods by total time",
          .details =
              "Figures count from the command's start, and a method's time includes its callees'. On a terminal they "
              "are live.",
          .options = {kIf,
                      kInterval,
                      {"count", 'n', "N", "end after N calls"},
                      kDuration,
                      {"top", 0, "N", "how many rows to show; 30 by default"},
                      kWait,
                      kLoader},
          .examples = {"4242 time Checkout.place -d 2s", "4242 time 'com.shop.*' -d 2s"},
          .group = Group::agent,
          .disruptive = always,
          .run = run_time};
}

}  // namespace inject::tool
