#include <fmt/format.h>

#include <algorithm>

#include "agent/agent_command.hpp"
#include "agent/injection.hpp"
#include "attach/figures.hpp"
#include "base/text.hpp"
#include "platform/console.hpp"
#include "render/live_view.hpp"
#include "render/table.hpp"
#include "render/units.hpp"
#include "wire/java_names.hpp"

namespace inject::tool {
namespace {

enum class Order { cpu = 'c', allocation = 'a', name = 'n' };

double figure(const json::value& thread, const char* key) {
  return thread.at(key).is_number() ? thread.at(key).to_number<double>() : -1;
}

void sort_threads(json::object& sample, Order order) {
  json::array& threads = sample.at("threads").as_array();
  const char* key = order == Order::cpu ? "cpu_percent" : "bytes_per_second";
  std::ranges::stable_sort(threads, [&](const json::value& left, const json::value& right) {
    return order == Order::name ? left.at("name").as_string() < right.at("name").as_string()
                                : figure(left, key) > figure(right, key);
  });
}

// "Cart.add(Cart.java:42)".
std::string brief_frame(const std::string& frame) {
  const std::size_t method = frame.rfind('.', frame.find('('));
  return method == std::string::npos || method == 0 ? frame : frame.substr(frame.rfind('.', method - 1) + 1);
}

std::string frame_cell(const json::object& thread, const render::Style& style) {
  if (!thread.contains("frame")) return "";
  std::string frame = brief_frame(render::text_of(thread, "frame"));
  if (!thread.contains("own_frame") || thread.at("own_frame") == thread.at("frame")) return frame;
  return frame.substr(0, frame.find('(')) + style.dim(" ← ") + brief_frame(render::text_of(thread, "own_frame"));
}

std::string sample_text(const json::object& sample, std::size_t most_rows, const render::Style& style) {
  using render::Align;
  const auto percent = [](double share) {
    return share < 0 ? std::string(wire::kUnknown) : fmt::format("{:.1f}%", share);
  };
  render::Table table({{"ID", Align::right, 5},
                       {"CPU", Align::right, 6},
                       {"ALLOC/S", Align::right, 9},
                       {"STATE", Align::left, 13},
                       {"THREAD"},
                       {"IN"}});
  const json::array& threads = sample.at("threads").as_array();
  for (const json::value& each : std::span(threads.data(), std::min(most_rows, threads.size()))) {
    const json::object& thread = each.as_object();
    const double bytes = figure(each, "bytes_per_second");
    const std::string state = render::text_of(thread, "state");
    table.add({std::to_string(wire::number_at(thread, "id")), percent(figure(each, "cpu_percent")),
               bytes < 0 ? std::string(wire::kUnknown) : byte_size(static_cast<std::uint64_t>(bytes)),
               state == "BLOCKED" ? style.alarm(state) : state, render::text_of(thread, "name"),
               frame_cell(thread, style)});
  }
  const std::string pauses = render::is_known(sample, "gc_pauses")
                                 ? render::counted(wire::number_at(sample, "gc_pauses"), "pause") + ", " +
                                       render::time_of(sample, "gc_seconds")
                                 : std::string(wire::kUnknown);
  return fmt::format("{} {} ({})   {} {} of {}   {} {}   {} {}\n\n{}", style.bold("CPU"),
                     percent(sample.at("process_cpu_percent").to_number<double>()),
                     render::counted(wire::number_at(sample, "processors"), "core"), style.bold("Heap"),
                     render::bytes_of(sample, "heap_used"), render::bytes_of(sample, "heap_max"), style.bold("GC"),
                     pauses, style.bold("Threads"), render::count_of(sample, "thread_count"), table.with_titles(style));
}

// The whole terminal, with keys to sort by.
class TopScreen {
 public:
  TopScreen(render::Output& output, Order& order) : output_(output), order_(order), view_(output) {}

  void show(json::object sample) {
    sample_ = std::move(sample);
    draw();
  }

  // False once the user has asked to quit.
  bool attend() {
    const char key = screen_.key().value_or(0);
    if (key == 'c' || key == 'a' || key == 'n') order_ = static_cast<Order>(key);
    if (key != 0 || platform::terminal_size() != drawn_for_) draw();
    return key != 'q' && key != 'Q';
  }

 private:
  void draw() {
    if (sample_.empty()) return;
    drawn_for_ = platform::terminal_size();
    sort_threads(sample_, order_);
    const render::Style& style = output_.style();
    const auto label = [&](Order order, const char* text) {
      return order == order_ ? style.accent(fmt::format("[{}]", text)) : style.dim(text);
    };
    view_.show_from_top(fmt::format("{}  {}  {}  {}\n{}", label(Order::cpu, "c: by CPU"),
                                    label(Order::allocation, "a: by allocation"), label(Order::name, "n: by name"),
                                    style.dim("q: quit"), sample_text(sample_, drawn_for_.rows, style)));
  }

  platform::FullScreen screen_;
  render::Output& output_;
  Order& order_;
  render::LiveView view_;
  json::object sample_;
  platform::TerminalSize drawn_for_;
};

Order order_asked(const Arguments& arguments) {
  const std::string typed = lower_case(trim(arguments.text("sort").value_or("cpu")));
  if (typed != "cpu" && typed != "alloc" && typed != "name")
    throw arguments.usage_error("--sort needs cpu, alloc or name, not '" + typed + "'");
  return static_cast<Order>(typed[0]);
}

void run_top(Invocation& invocation) {
  const Arguments& arguments = invocation.arguments;
  render::Output& output = invocation.output;
  Order order = order_asked(arguments);
  const bool is_live = render::LiveView::is_possible(output);
  const std::int64_t rows = arguments.number("top", 1, 1000).value_or(is_live ? 60 : 15);
  const auto pauses_now = [&] {
    return attach::figures_of(attach::usable_counters(invocation.jvm().process())).all_gc_pauses();
  };
  const Millis half_the_run = std::max(arguments.duration("duration").value_or(Millis::max()) / 2, Millis(1));
  const Millis interval = arguments.duration("interval").value_or(std::min(half_the_run, Millis(1000)));
  RunLimits limits(invocation);
  require_spare_metaspace(invocation);
  AgentCommand command(invocation, {{"type", "top"}, {"rows", rows}, {"interval_millis", interval.count()}});
  std::optional<TopScreen> screen;
  command.while_waiting = [&] {
    if (screen && !screen->attend()) limits.stop();
  };
  auto pauses = pauses_now();
  while (auto message = command.next(limits)) {
    if (message->type() == "ready") {
      limits.ready();
      if (is_live) screen.emplace(output, order);
      continue;
    }
    if (limits.count_reached()) continue;
    json::object& sample = message->fields;
    const auto before = std::exchange(pauses, pauses_now());
    sample["gc_pauses"] = before && pauses ? json::value(pauses->count - before->count) : json::value(wire::kUnknown);
    sample["gc_seconds"] =
        before && pauses ? json::value(pauses->seconds - before->seconds) : json::value(wire::kUnknown);
    sort_threads(sample, order);
    limits.count_hit();
    screen ? screen->show(std::move(sample)) : output.emit(sample, [&] {
      return sample_text(sample, static_cast<std::size_t>(rows), output.style()) + "\n";
    });
  }
  limits.end();
}

}  // namespace

Command top_command() {
  return {.name = "top",
          .summary = "threads by CPU and allocation rate, live; piped, it prints samples",
          .details =
              "Keys: c, a and n sort by CPU, allocation and name; q quits. 100% is one core. A virtual thread's work "
              "shows on its carrier.",
          .options = {kInterval,
                      kCount,
                      kDuration,
                      {"sort", 0, "KEY", "cpu, alloc or name"},
                      {"top", 0, "N", "how many threads to show"}},
          .examples = {"4242 top -n 1", "4242 top --sort alloc -i 500ms -d 1s"},
          .group = Group::agent,
          .run = run_top};
}

}  // namespace inject::tool
