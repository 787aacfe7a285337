#include <fmt/format.h>

#include "agent/injection.hpp"
#include "base/printable.hpp"
#include "base/text.hpp"
#include "classes/live_classes.hpp"
#include "debug/debugger_door.hpp"
#include "platform/console.hpp"
#include "probes/probe_command.hpp"
#include "render/units.hpp"
#include "wire/jdwp.hpp"
#include "wire/typed_name.hpp"

namespace inject::tool {
namespace {

using platform::Port;

std::optional<Port> port_in(const Arguments& arguments, std::string_view option, std::int64_t least) {
  const auto typed = arguments.number(option, least, UINT16_MAX);
  return typed ? std::optional(static_cast<Port>(*typed)) : std::nullopt;
}

json::array class_patterns(const Arguments& arguments) {
  json::array patterns;
  const std::string typed = arguments.text("classes").value_or("");
  for (const std::string_view each : split(typed, ", ")) {
    wire::ClassQuery query = wire::TypedName::parse(each).query.with_members(0);
    query.with_nested = true;
    patterns.push_back(query.encode());
  }
  return patterns;
}

std::string how_to_attach(const Invocation& invocation, Port port) {
  const auto duration = invocation.arguments.duration("duration");
  return fmt::format(
      "A debugger can attach to JVM {0} at {2}, {3}.\n"
      "  jdb       jdb -connect com.sun.jdi.SocketAttach:hostname=127.0.0.1,port={1}\n"
      "  IntelliJ  Run > Edit Configurations > Remote JVM Debug, host 127.0.0.1, port {1}\n"
      R"(  VS Code   {{"type": "java", "name": "JVM {0}", "request": "attach", "hostName": "127.0.0.1", "port": {1}}})"
      "\n",
      number(invocation.jvm().pid()), number(port),
      invocation.output.style().bold(fmt::format("127.0.0.1:{}", number(port))),
      duration ? "for " + render::time_span(in_seconds(*duration)) : "until Ctrl-C");
}

void announce(Invocation& invocation, const json::object& ready, Port port, bool is_listening) {
  render::Output& output = invocation.output;
  const std::int64_t prepared = wire::number_at(ready, "prepared");
  if (invocation.arguments.has("classes")) {
    output.note(prepared == 0 ? "no class in use fits --classes yet; classes are prepared as they load"
                              : "prepared " + render::counted(prepared, "class", "classes"));
  }
  if (!invocation.arguments.has("classes"))
    output.note(
        "variables and steps are there only in classes that have a breakpoint or were stepped into. To have them in "
        "callers too, add --classes 'your.package.*'");
  output.note(
      "a breakpoint stops application threads: all of them, unless the debugger is set to suspend only one. They "
      "resume when it disconnects.");
  output.emit(json::object{{"type", "ready"}, {"port", number(port)}},
              [&] { return is_listening ? how_to_attach(invocation, port) : ""; });
}

void run_debug(Invocation& invocation) {
  const Arguments& arguments = invocation.arguments;
  const auto remote = port_in(arguments, "connect", 1);
  if (remote && arguments.has("port"))
    throw arguments.usage_error("--port listens for a debugger and --connect calls one, so give only one of them");
  json::object request = limited_request(invocation, "debug");
  request["classes"] = class_patterns(arguments);
  auto listener = remote ? nullptr : platform::listen_on_loopback(port_in(arguments, "port", 0).value_or(Port::any));
  const Port port = remote ? *remote : listener->port();
  if (listener) request["port"] = number(port);

  require_spare_metaspace(invocation);
  RunLimits limits(invocation, RunLimits::KeptBy::agent);
  AgentCommand command(invocation, with_verification(invocation, std::move(request)));
  std::optional<DebuggerDoor> door;
  command.while_waiting = [&] {
    if (door && door->is_shut()) limits.stop();
  };
  const Watchdog unless_ending = [&] {
    if (limits.reached() || invocation.jvm().process().is_gone()) throw Cancelled();
  };
  try {
    while (const auto message = command.next(limits)) {
      const std::string_view type = message->type();
      if (type == wire::jdwp::kPackets && door) {
        door->pass_on(message->payload, unless_ending);
      } else if (type == wire::jdwp::kReleased && door) {
        if (const std::string why = render::text_of(message->fields, "why"); !why.empty()) invocation.output.note(why);
        limits.count_hit();
        invocation.output.emit(json::object{{"type", "disconnected"}},
                               [] { return "The debugger has gone. All threads run, and all probes are out.\n"; });
        door->release();
      } else if (type == "ready" && !door) {
        auto outgoing = remote ? platform::connect_to_loopback(port) : nullptr;
        announce(invocation, message->fields, port, !remote);
        door.emplace(command, invocation.output, std::move(listener), std::move(outgoing));
      } else if (type == "first_change") {
        note_recompiling(invocation);
      } else if (type == "note") {
        invocation.output.note(render::text_of(message->fields, "text"));
      }
    }
  } catch (const Failure&) {
    if (door && invocation.jvm().process().is_gone()) door->pass_on(wire::jdwp::vm_death_packet(), unless_ending);
    throw;
  }
  if (door && !remote) invocation.output.note("the port is closed. All threads run, and all probes are out.");
  limits.end();
}

}  // namespace

Command debug_command() {
  return {.name = "debug",
          .summary = "a JDWP port for jdb or an IDE, on a JVM that was not started for debugging",
          .details =
              "The port is the tool's, on loopback, and admits only your own user. A breakpoint stops application "
              "threads. Variables and "
              "steps exist in calls that begin after their class was prepared, as a breakpoint or a step into it does.",
          .options = {{"port", 0, "N", "listen there; by default on a free port"},
                      {"connect", 0, "PORT", "call a debugger that listens there, as jdb -listen does"},
                      {"classes", 0, "PATTERN", "prepare these beforehand too; several are separated by commas"},
                      kDuration},
          .examples = {"4242 debug", "4242 debug --port 5005 --classes 'com.shop.*' -d 10m"},
          .group = Group::agent,
          .disruptive = always,
          .run = run_debug};
}

}  // namespace inject::tool
