#include <fmt/format.h>

#include "classes/live_classes.hpp"
#include "heap/objects_request.hpp"
#include "heap/pause.hpp"
#include "render/table.hpp"
#include "render/units.hpp"
#include "render/value.hpp"

namespace inject::tool {
namespace {

std::string instances_text(const std::vector<json::object>& records, const render::Style& style) {
  render::Table table({{"OBJECTS", render::Align::right}, {"SIZE", render::Align::right}, {"CLASS"}, {"LOADER"}});
  std::string examples;
  for (const json::object& record : records) {
    if (record.at("type") == "instance") {
      examples += "\n" + render::value_text(record.at("value"), style) + "\n";
    } else {
      table.add({render::count_of(record, "count"), render::bytes_of(record, "bytes"), render::text_of(record, "class"),
                 render::text_of(record, "loader")});
    }
  }
  return table.with_titles(style) + examples;
}

void run_instances(Invocation& invocation) {
  const Arguments& arguments = invocation.arguments;
  json::object request = objects_request(invocation, "instances");
  request["examples"] = arguments.number("count", 0, 1000).value_or(3);
  request["depth"] = arguments.number("depth", 0, 32).value_or(2);
  request["limit"] = arguments.number("limit", 1, 100'000).value_or(20);
  request["reveal"] = arguments.has("reveal");
  confirm_pause(invocation, "a full collection and a walk of the heap");
  std::vector<json::object> records = AgentCommand(invocation, std::move(request)).records();
  const double paused = records.at(0).at("seconds").to_number<double>();
  records.erase(records.begin());
  invocation.output.emit(records, [&] { return instances_text(records, invocation.output.style()); });
  report_pause(invocation.output, paused);
}

}  // namespace

Command instances_command() {
  return {.name = "instances",
          .operands = "CLASS",
          .fewest_operands = 1,
          .most_operands = 1,
          .summary = "how many objects of a class and its subtypes are alive, and a few of them",
          .details =
              "The application is paused for a full collection and a walk of the heap. Sizes are of the objects alone, "
              "not of what they hold.",
          .options = {{"count", 'n', "N", "how many objects to show; 3 by default"}, kDepth, kLimit, kReveal, kLoader},
          .examples = {"4242 instances Order"},
          .group = Group::agent,
          .disruptive = always,
          .run = run_instances};
}

}  // namespace inject::tool
