#include <fmt/format.h>

#include <algorithm>

#include "probes/probe_command.hpp"
#include "render/hits.hpp"
#include "render/table.hpp"
#include "render/units.hpp"

namespace inject::tool {
namespace {

class TreeWriter {
 public:
  TreeWriter(std::int64_t whole_nanos, const render::Style& style)
      : whole_(std::max<double>(1, static_cast<double>(whole_nanos))), style_(style) {}

  // Calls too quick to matter share a row, and so does the time that is in none of them.
  void add_level(const json::array& calls, std::int64_t nanos, const std::string& indent) {
    std::vector<const json::object*> shown;
    std::int64_t quick_calls = 0;
    std::int64_t quick_nanos = 0;
    for (const json::value& each : calls) {
      const json::object& call = each.as_object();
      const std::int64_t own = wire::number_at(call, "nanos");
      nanos -= own;
      if (matters(own) || wire::number_at(call, "failures") > 0) {
        shown.push_back(&call);
      } else {
        quick_calls += wire::number_at(call, "count");
        quick_nanos += own;
      }
    }
    if (shown.empty() && !indent.empty()) return;
    std::vector<std::pair<std::int64_t, std::string>> remainders;
    if (quick_calls > 0) remainders.emplace_back(quick_nanos, render::counted(quick_calls, "quick call"));
    if (matters(nanos)) remainders.emplace_back(nanos, "the method's own code");
    std::size_t left = shown.size() + remainders.size();
    for (const json::object* call : shown) {
      add_call(*call, indent + (--left == 0 ? "└─ " : "├─ "));
      add_level(call->at("calls").as_array(), wire::number_at(*call, "nanos"), indent + (left == 0 ? "   " : "│  "));
    }
    for (const auto& [time, what] : remainders)
      add_row(time, indent + (--left == 0 ? "└─ " : "├─ ") + style_.dim(what), "");
  }

  [[nodiscard]] std::string text() const { return table_.rows(); }

 private:
  [[nodiscard]] bool matters(std::int64_t nanos) const { return static_cast<double>(nanos) >= whole_ / 200; }

  void add_call(const json::object& call, const std::string& branch) {
    const std::int64_t nanos = wire::number_at(call, "nanos");
    const std::int64_t count = wire::number_at(call, "count");
    const std::int64_t failures = wire::number_at(call, "failures");
    const std::string name = render::short_method(call);
    add_row(nanos,
            branch + (static_cast<double>(nanos) > whole_ / 2 ? style_.bold(name) : name) +
                (count > 1 ? " ×" + render::grouped(count) : "") +
                (failures == 0
                     ? ""
                     : style_.alarm(count == 1 ? " threw" : fmt::format(" ({} threw)", render::grouped(failures)))),
            render::text_of(call, "at"));
  }

  void add_row(std::int64_t nanos, const std::string& what, const std::string& where) {
    table_.add({render::nano_span(static_cast<double>(nanos)),
                fmt::format("{:.0f}%", 100 * static_cast<double>(nanos) / whole_), what, style_.dim(where)});
  }

  double whole_;
  const render::Style& style_;
  render::Table table_{{{"", render::Align::right, 8}, {"", render::Align::right, 4}, {}, {}}, "  "};
};

void run_trace(Invocation& invocation) {
  json::object request = probe_request(invocation, "trace");
  request["levels"] = invocation.arguments.number("levels", 1, 10).value_or(3);
  if (!invocation.arguments.has("depth")) request["depth"] = 1;
  const render::Style& style = invocation.output.style();
  const auto as_text = [&](const json::object& trace) {
    TreeWriter tree(wire::number_at(trace, "nanos"), style);
    tree.add_level(trace.at("calls").as_array(), wire::number_at(trace, "nanos"), "");
    return render::call_text(trace, style) + tree.text() +
           (wire::flag_at(trace, "cut")
                ? "  It made too many calls to follow: the later ones count as their callers' own code.\n"
                : "") +
           "\n";
  };
  run_probe_command(invocation, std::move(request), {"tracing", "call", as_text});
}

}  // namespace

Command trace_command() {
  return {
      .name = "trace",
      .operands = "METHOD",
      .fewest_operands = 1,
      .most_operands = 1,
      .summary = "where a call's time went, by callee and line",
      .details =
          "It follows calls into the application's own classes, but not into the JDK's. The condition is as for watch.",
      .options = capturing_options({{"levels", 0, "N", "how many levels of calls to follow; 3 by default"}}),
      .examples = {"4242 trace Checkout.place --if 'elapsed > 100ms' -n 1"},
      .group = Group::agent,
      .disruptive = always,
      .run = run_trace};
}

}  // namespace inject::tool
