#include <fmt/format.h>

#include "base/text.hpp"
#include "probes/probe_command.hpp"
#include "render/hits.hpp"
#include "render/units.hpp"

namespace inject::tool {
namespace {

std::string event_text(const json::object& event, const render::Style& style) {
  const std::string kind = wire::text_at(event, "event");
  const std::string what = kind == "gc"           ? "GC pause of " + style.bold(render::nanos_of(event, "nanos"))
                           : kind == "class_load" ? "loaded " + style.bold(render::text_of(event, "class"))
                           : kind == "thread_end" ? "thread ended"
                                                  : "thread started";
  return render::hit_prefix(event, style) + what + "\n";
}

void run_events(Invocation& invocation) {
  json::object request = limited_request(invocation, "events");
  const std::string typed = lower_case(join(invocation.arguments.operands, ","));
  for (const std::string_view kind :
       split(trim(typed).empty() ? std::string_view("classes,threads,gc") : typed, ", ")) {
    const std::string_view known = kind == "class" ? "classes" : kind == "thread" ? "threads" : kind;
    if (known != "classes" && known != "threads" && known != "gc")
      throw invocation.arguments.usage_error(fmt::format("the events are classes, threads and gc, not '{}'", kind));
    request[known] = true;
  }
  run_probe_command(invocation, std::move(request), {"", "event", [&](const json::object& event) {
                                                       return event_text(event, invocation.output.style());
                                                     }});
}

}  // namespace

Command events_command() {
  return {.name = "events",
          .operands = "[classes,threads,gc]",
          .most_operands = 3,
          .summary = "class loads, thread starts and ends, and GC pauses, as they happen",
          .details = "Threads are platform threads. Times of day are UTC.",
          .options = {kCount, kDuration},
          .examples = {"4242 events -d 1s", "4242 events gc,threads -d 1s"},
          .group = Group::agent,
          .run = run_events};
}

}  // namespace inject::tool
