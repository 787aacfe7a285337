#include <fmt/format.h>

#include "base/printable.hpp"
#include "base/text.hpp"
#include "base/unicode.hpp"
#include "probes/condition_parser.hpp"
#include "probes/probe_command.hpp"
#include "render/hits.hpp"

namespace inject::tool {
namespace {

void run_force(Invocation& invocation) {
  const Arguments& arguments = invocation.arguments;
  const auto result = arguments.text("return");
  const auto thrown = arguments.text("throw");
  const auto delay = arguments.duration("delay");
  if (result && thrown) throw arguments.usage_error("a call cannot both --return and --throw");
  if (!result && !thrown && !delay) throw arguments.usage_error("force needs --return, --throw or --delay");
  if (!thrown && arguments.has("message")) throw arguments.usage_error("--message needs --throw");

  json::object request = probe_request(invocation, "force");
  std::vector<std::string> actions;
  request["delay_millis"] = delay.value_or(Millis{}).count();
  if (delay) actions.push_back(fmt::format("a delay of {} ms", delay->count()));
  if (result) {
    request["return"] = valid_utf8(*result);
    if (const auto literal = parse_literal(*result)) request["return_literal"] = literal->encode();
    actions.push_back("a return of " + printable_line(*result));
  }
  if (thrown) {
    request["throw"] = valid_utf8(trim(*thrown));
    request["message"] = valid_utf8(arguments.text("message").value_or("forced by inject-agent"));
    actions.push_back("a throw of " + printable_line(trim(*thrown)));
  }
  const auto as_text = [&](const json::object& call) { return render::call_text(call, invocation.output.style()); };
  run_probe_command(invocation, std::move(request),
                    {"forcing " + join(actions, " and ") + " in", "forced call", as_text});
}

}  // namespace

Command force_command() {
  return {
      .name = "force",
      .operands = "METHOD",
      .fewest_operands = 1,
      .most_operands = 1,
      .summary = "make calls return early, throw or slow down",
      .details =
          "This changes what the application does, for as long as the command runs. A wildcard or a whole class needs "
          "--yes.",
      .options = capturing_options(
          {{"return", 0, "VALUE", "return this at once: a number, true, false, text, an enum's constant, null or void"},
           {"throw", 0, "CLASS", "throw this exception at once"},
           {"message", 0, "TEXT", "the exception's message"},
           {"delay", 0, "D", "wait this long first"}}),
      .examples = {"4242 force Taxes.askTaxService --return 17 -n 2",
                   "4242 force Inventory.reserve --throw IllegalStateException -n 1",
                   "4242 force Cart.total --delay 200ms -d 1s"},
      .group = Group::agent,
      .disruptive = always,
      .run = run_force};
}

}  // namespace inject::tool
