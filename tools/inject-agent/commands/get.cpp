#include <fmt/format.h>

#include <boost/json/serialize.hpp>

#include "base/text.hpp"
#include "classes/live_classes.hpp"
#include "render/units.hpp"
#include "render/value.hpp"
#include "wire/typed_name.hpp"

namespace inject::tool {
namespace {

void note_what_is_left_out(render::Output& output, const std::vector<json::object>& values) {
  std::string all;
  for (const json::object& value : values) all += json::serialize(value);
  std::vector<std::string> ways;
  if (contains(all, "\"@cut\":")) ways.emplace_back("--depth N shows what {…} hides");
  if (contains(all, "\"@more\":") || contains(all, "\"@length\":"))
    ways.emplace_back("--limit N shows more of what is long");
  if (contains(all, "\"@masked\":")) ways.emplace_back("--reveal shows what looks secret");
  if (!ways.empty() && !output.settings().json) output.note(join(ways, "; "));
}

void run_get(Invocation& invocation) {
  const Arguments& arguments = invocation.arguments;
  wire::TypedPath path = wire::TypedPath::parse(arguments.operands[0]);
  if (path.query.segments.size() < 2)
    throw arguments.usage_error("get needs a class and one of its static fields, as in Shop.ORDERS");
  json::object request = class_request(invocation, "get", path.query, true);
  request["steps"] = std::move(path.steps);
  request["depth"] = arguments.number("depth", 0, 32).value_or(3);
  request["limit"] = arguments.number("limit", 1, 100'000).value_or(50);
  request["reveal"] = arguments.has("reveal");

  render::Output& output = invocation.output;
  std::vector<json::object> values;
  const std::vector<json::object> records = AgentCommand(invocation, std::move(request)).records();
  for (const json::object& record : records) {
    if (record.at("type") == "value") {
      values.push_back(record);
    } else {
      output.note(
          fmt::format("in loader {}, {}", render::text_of(record, "loader"), render::text_of(record, "reason")));
    }
  }
  output.emit(values, [&] {
    std::string text;
    for (const json::object& value : values) {
      const std::string name = render::text_of(value, "class") + "." + render::text_of(value, "path");
      text += fmt::format("{}{} = {}\n", output.style().bold(name),
                          records.size() > 1 ? " in " + render::text_of(value, "loader") : "",
                          render::value_text(value.at("value"), output.style()));
    }
    return text;
  });
  note_what_is_left_out(output, values);
}

}  // namespace

Command get_command() {
  return {
      .name = "get",
      .operands = "CLASS.FIELD[...]",
      .fewest_operands = 1,
      .most_operands = 1,
      .summary = "the value of a static field, or of what a path from it leads to",
      .details =
          "A path goes on with .field, [index] and [key]. Only fields are read: none of the application's code runs.",
      .options = {{"depth", 0, "N", "how many levels of objects to show; 3 by default"},
                  {"limit", 0, "N", "how many elements of a collection to show; 50 by default"},
                  kReveal,
                  kLoader},
      .examples = {"4242 get Shop.SETTINGS", "4242 get 'Sessions.CACHE[customer-1].order'"},
      .group = Group::agent,
      .run = run_get};
}

}  // namespace inject::tool
