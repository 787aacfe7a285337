#include <fmt/format.h>

#include "probes/probe_command.hpp"
#include "render/hits.hpp"
#include "render/units.hpp"
#include "render/value.hpp"
#include "wire/java_names.hpp"

namespace inject::tool {
namespace {

std::string access_text(const json::object& access, const render::Style& style, std::size_t most_frames) {
  const std::string holder = access.contains("object") ? render::text_of(access, "object") : "";
  const std::string field = (holder.empty() ? "" : std::string(wire::simple_name(holder)) + ".") +
                            style.bold(render::text_of(access, "field"));
  const std::string value = render::value_text(access.at("new"), style, 2);
  return render::hit_prefix(access, style) +
         (access.at("access") == "read"
              ? fmt::format("read {} = {}\n", field, value)
              : fmt::format("{}: {} → {}\n", field, render::value_text(access.at("old"), style, 2), value)) +
         render::stack_lines(access, style, most_frames);
}

void run_watch_field(Invocation& invocation) {
  const auto as_text = [&](const json::object& access) {
    return access_text(access, invocation.output.style(), invocation.arguments.has("stack") ? SIZE_MAX : 4);
  };
  ProbeOutput how{"watching the field in", "hit", as_text};
  how.caveat = "access by reflection, a VarHandle, an atomic updater, Unsafe or JNI is not seen";
  run_probe_command(invocation, probe_request(invocation, "watch-field"), how);
}

}  // namespace

Command watch_field_command() {
  return {.name = "watch-field",
          .operands = "CLASS.FIELD",
          .fewest_operands = 1,
          .most_operands = 1,
          .summary = "who writes or reads a field, with the old and the new value",
          .details = "A condition may name old, new, and this for the object that has the field.",
          .options = capturing_options({{"reads", 0, "", "show reads too"}}),
          .examples = {"4242 watch-field Order.state --if 'new == PAID' -n 3"},
          .group = Group::agent,
          .disruptive = always,
          .run = run_watch_field};
}

}  // namespace inject::tool
