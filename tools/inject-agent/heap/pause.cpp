#include "heap/pause.hpp"

#include <fmt/format.h>

#include "agent/agent_command.hpp"
#include "base/text.hpp"
#include "render/units.hpp"

namespace inject::tool {

void confirm_pause(Invocation& invocation, std::string_view work) {
  // For a heap that is full of small live objects, on two cores. Garbage and large arrays are quicker.
  constexpr double kBytesASecond = 200 << 20;
  if (invocation.arguments.has("yes")) return;
  const auto used = static_cast<std::uint64_t>(wire::number_at(
      AgentCommand(invocation, {{"type", "overview"}, {"interval_millis", 0}}).records().at(0), "heap_used"));
  const double seconds = static_cast<double>(used) / kBytesASecond;
  if (seconds <= 1) return;
  throw Failure(Exit::usage,
                fmt::format("{} may pause the application for some {}, as {} of heap is in use", work,
                            render::time_span(seconds), byte_size(used)),
                "Add --yes to go ahead.");
}

void report_pause(render::Output& output, double seconds) {
  output.emit(json::object{{"type", "pause"}, {"seconds", seconds}});
  output.note("the application was paused for up to " + render::time_span(seconds));
}

}  // namespace inject::tool
