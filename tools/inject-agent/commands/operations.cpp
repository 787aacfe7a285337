#include "commands/operations.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "attach/verdict.hpp"
#include "base/printable.hpp"
#include "base/unicode.hpp"

namespace inject::tool {

void report_reply(Invocation& invocation, std::string_view text, const std::optional<Failure>& failure) {
  render::Output& output = invocation.output;
  if (output.settings().json) {
    json::object reply{{"type", "reply"}, {"ok", !failure}};
    reply["text"] = is_plain_text(text) ? json::value(text) : json::value(valid_utf8(text));
    try {
      output.emit(reply);
    } catch (const render::ReaderGone&) {
      if (!failure) throw;
    }
  } else if (!failure && text.ends_with('\n') && is_plain_text(text)) {
    output.print(text);  // with no copy: it may be megabytes
  } else if (!failure && !text.empty()) {
    output.print(text.ends_with('\n') ? printable(text) : printable(text) + "\n");
  }
  if (failure) throw Failure(*failure);
}

void run_operation(Invocation& invocation, const attach::Request& request) {
  const attach::Reply reply = attach::send_permitted(invocation.jvm(), request);
  report_reply(invocation, reply.text, attach::judge(request, reply));
}

std::string counter_listing(attach::Jvm& jvm) {
  const attach::Counters counters = jvm.counters();
  auto entries = counters.entries();
  std::ranges::sort(entries, {}, &attach::Counters::Entry::name);
  std::string lines;
  for (const auto& [name, value] : entries) {
    const auto* text = std::get_if<std::string_view>(&value);
    lines += text != nullptr ? fmt::format("{}=\"{}\"\n", name, *text)
                             : fmt::format("{}={}\n", name, std::get<std::int64_t>(value));
  }
  return lines;
}

Command threaddump_command() {
  return {
      .name = "threaddump",
      .summary = "the stacks of all threads, and any deadlock",
      .options = {{"locks", 'l', "", "also list java.util.concurrent locks; walks the heap, so the pause is longer"},
                  {"extended", 'e', "", "also show what each thread has allocated (JDK 11+)"}},
      .examples = {"4242 threaddump", "--all threaddump"},
      .run = [](Invocation& invocation) {
        const bool locks = invocation.arguments.has("locks");
        const bool extended = invocation.arguments.has("extended");
        // JDK 8 takes anything but exactly "-l" for no flags; its Thread.print rejects what it cannot do.
        if (extended) return run_operation(invocation, {"jcmd", {locks ? "Thread.print -l -e" : "Thread.print -e"}});
        run_operation(invocation, {"threaddump", {locks ? "-l" : ""}});
      }};
}

Command inspectheap_command() {
  return {.name = "inspectheap",
          .summary = "count the heap's objects by class",
          .details = "The application is paused for a full collection and a walk of the heap.",
          .options = {kLive, kUnreachable},
          .examples = {"4242 inspectheap"},
          .disruptive = always,
          .run = [](Invocation& invocation) {
            run_operation(invocation, {"inspectheap", {wants_live_only(invocation.arguments) ? "-live" : "-all"}});
          }};
}

bool wants_live_only(const Arguments& arguments) {
  if (arguments.has("live") && arguments.has("unreachable"))
    throw arguments.usage_error("--live and --unreachable contradict each other");
  return !arguments.has("unreachable");
}

Command properties_command() {
  return {.name = "properties",
          .summary = "the system properties",
          .examples = {"4242 properties"},
          .run = [](Invocation& invocation) {
            run_operation(invocation, {"properties", {}});
          }};
}

Command agent_properties_command() {
  return {.name = "agentProperties",
          .summary = "the JVM's command, arguments and management addresses",
          .examples = {"4242 agentProperties"},
          .run = [](Invocation& invocation) {
            run_operation(invocation, {"agentProperties", {}});
          }};
}

Command datadump_command() {
  return {.name = "datadump",
          .summary = "make the JVM print a thread dump in its own output",
          .disruptive = always,
          .run = [](Invocation& invocation) {
            run_operation(invocation, {"datadump", {}});
            invocation.output.note("the JVM prints the dump in its own output. To see one here, use threaddump.");
          }};
}

}  // namespace inject::tool
