#include <fmt/format.h>

#include "probes/probe_command.hpp"
#include "render/hits.hpp"
#include "wire/typed_name.hpp"

namespace inject::tool {
namespace {

void run_snapshot(Invocation& invocation) {
  const Arguments& arguments = invocation.arguments;
  const auto line = wire::TypedName::parse(arguments.operands[0]).line;
  if (!line) throw arguments.usage_error("snapshot needs a class and a line, as in Taxes:24 or Taxes.java:24");
  const render::Style& style = invocation.output.style();
  const auto as_text = [&](const json::object& snapshot) {
    return fmt::format("{}{}, line {}\n{}{}", render::hit_prefix(snapshot, style),
                       style.bold(render::short_method(snapshot)), *line,
                       render::variable_lines(snapshot.at("locals").as_object(), style),
                       render::stack_lines(snapshot, style, arguments.has("stack") ? SIZE_MAX : 6));
  };
  run_probe_command(invocation, probe_request(invocation, "snapshot"),
                    {fmt::format("watching line {} of", *line), "snapshot", as_text});
}

}  // namespace

Command snapshot_command() {
  return {.name = "snapshot",
          .operands = "CLASS:LINE",
          .fewest_operands = 1,
          .most_operands = 1,
          .summary = "the local variables and stack at a line, with no thread stopped",
          .details =
              "Values are as they are just before the line runs. In a class compiled without -g, variables are named "
              "slotN.",
          .options = capturing_options({}),
          .examples = {"4242 snapshot Taxes.java:24 --if 'known == null' -n 1"},
          .group = Group::agent,
          .disruptive = always,
          .run = run_snapshot};
}

}  // namespace inject::tool
