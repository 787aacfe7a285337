#include "probes/probe_command.hpp"
#include "render/hits.hpp"

namespace inject::tool {
namespace {

void run_watch(Invocation& invocation) {
  const auto as_text = [&](const json::object& call) { return render::call_text(call, invocation.output.style()); };
  run_probe_command(invocation, probe_request(invocation, "watch"), {"watching", "call", as_text});
}

}  // namespace

Command watch_command() {
  return {
      .name = "watch",
      .operands = "METHOD",
      .fewest_operands = 1,
      .most_operands = 1,
      .summary = "the arguments, result or exception, and duration of calls",
      .details =
          "Arguments are shown as they were on entry. A condition may also name result, thrown and elapsed; objects "
          "are then tested and shown as they are at the call's end.",
      .options = capturing_options({}),
      .examples = {"4242 watch Taxes.on -n 5",
                   "4242 watch Checkout.place --if 'order.country == \"BR\" && elapsed > 50ms' --stack -n 1"},
      .group = Group::agent,
      .disruptive = always,
      .run = run_watch};
}

}  // namespace inject::tool
