#include "probes/probe_command.hpp"

#include <fmt/format.h>

#include <boost/json/parse.hpp>
#include <set>

#include "agent/injection.hpp"
#include "attach/launch.hpp"
#include "base/printable.hpp"
#include "base/text.hpp"
#include "base/unicode.hpp"
#include "probes/condition_parser.hpp"
#include "render/units.hpp"
#include "wire/typed_name.hpp"

namespace inject::tool {
namespace {

constexpr std::size_t kMostNamed = 10;

double budget_percent(const Arguments& arguments) {
  const std::string typed = arguments.text("budget").value_or("1");
  const std::string_view digits = trim(std::string_view(typed).substr(0, typed.find('%')));
  double percent = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), percent);
  if (error != std::errc{} || end != digits.data() + digits.size() || !(percent > 0 && percent <= 100))
    throw arguments.usage_error(fmt::format("--budget needs a percentage above 0 and up to 100, not '{}'", typed));
  return percent;
}

void report_match(Invocation& invocation, const json::object& matched, const ProbeOutput& how) {
  render::Output& output = invocation.output;
  std::set<std::string> methods;
  for (const json::value& method : matched.at("methods").as_array()) methods.insert(printable_line(method.as_string()));
  output.emit(json::object{{"type", "matched"}, {"methods", matched.at("methods")}});
  if (methods.empty()) {
    output.note("no loaded code fits yet; classes are probed as they load");
  } else if (methods.size() > kMostNamed) {
    output.note(fmt::format("{} {} in {}", how.doing, render::counted(std::ssize(methods), "method"),
                            render::counted(wire::number_at(matched, "classes"), "class", "classes")));
  } else {
    const char* separator = methods.size() == 1 ? " " : "\n  ";
    output.note(how.doing + separator + join(std::vector(methods.begin(), methods.end()), separator));
  }
  if (const json::array& running = matched.at("running").as_array(); !running.empty()) {
    const json::object& first = running[0].as_object();
    output.note(fmt::format(
        "{}{} already in {}; a call that is under way keeps its old code, and is not seen",
        render::text_of(first, "thread"),
        running.size() == 1 ? " is" : " and " + render::counted(std::ssize(running) - 1, "other thread") + " are",
        render::text_of(first, "method")));
  }
}

void report_notes(Invocation& invocation, const json::array& notes) {
  const std::size_t shown = invocation.arguments.has("verbose") ? notes.size() : std::min(notes.size(), kMostNamed);
  for (const json::value& each : std::span(notes.data(), shown))
    invocation.output.note(render::text_of(each.as_object(), "subject") + ": " +
                           printable_line(first_line(each.at("why").as_string())));
  if (shown < notes.size()) invocation.output.note(fmt::format("and {} more such; -v shows all", notes.size() - shown));
}

void report_end(Invocation& invocation, const json::object& end, const ProbeOutput& how) {
  const std::int64_t dropped = wire::number_at(end, "dropped");
  if (how.before_end) how.before_end(end);
  invocation.output.emit(end);
  if (invocation.output.settings().json || !how.hit_text) return;
  invocation.output.note(render::counted(wire::number_at(end, "hits"), how.hit) +
                         (dropped == 0
                              ? ""
                              : fmt::format("; {} not shown, to spare the application{}", render::grouped(dropped),
                                            how.doing.empty() ? "" : ". Narrow it with --if, or raise --budget.")));
}

}  // namespace

// Until JDK 23, HotSpot records what compiled code depends on only if an agent could change classes from the start.
void note_recompiling(Invocation& invocation) {
  if (jvm_release(invocation) >= 23) return;
  const auto is_agent = [](const std::string& option) {
    return option.starts_with("-javaagent") || contains(option, "jdwp");
  };
  if (std::ranges::any_of(attach::read_launch(invocation.jvm().process()).vm_options, is_agent)) return;
  invocation.output.note(
      "the first change to a class makes this JDK throw away its compiled code; the application is slower for some "
      "seconds, this once");
}

std::vector<Option> capturing_options(std::vector<Option> own) {
  own.insert(own.begin(), kIf);
  own.insert(own.end(), {kStack,
                         kCount,
                         kDuration,
                         kDepth,
                         kLimit,
                         kReveal,
                         {"budget", 0, "PERCENT", "how much of the machine's time capturing may take; 1 by default"},
                         kWait,
                         kLoader});
  return own;
}

json::object limited_request(const Invocation& invocation, std::string_view type) {
  json::object request = class_request(invocation, type);
  if (const auto count = invocation.arguments.number("count")) request["count"] = *count;
  if (const auto duration = invocation.arguments.duration("duration")) request["duration_millis"] = duration->count();
  return request;
}

json::object probe_request(Invocation& invocation, std::string_view type) {
  const Arguments& arguments = invocation.arguments;
  wire::TypedName::parse(arguments.operands[0]);  // so that a slip needs no attach
  json::object request = limited_request(invocation, type);
  request["name"] = valid_utf8(trim(arguments.operands[0]));
  if (const auto condition = arguments.text("if")) request["condition"] = parse_condition(*condition).encode();
  request["depth"] = arguments.number("depth", 0, 8).value_or(2);
  request["limit"] = arguments.number("limit", 1, 10'000).value_or(20);
  request["budget_percent"] = budget_percent(arguments);
  for (const char* flag : {"reveal", "stack", "wait", "yes", "reads"}) request[flag] = arguments.has(flag);
  return request;
}

void run_probe_command(Invocation& invocation, json::object request, const ProbeOutput& how) {
  if (request.at("type") != "events") require_spare_metaspace(invocation);
  RunLimits limits(invocation, RunLimits::KeptBy::agent);
  AgentCommand command(invocation, with_verification(invocation, std::move(request)));
  while (const auto message = command.next(limits)) {
    const std::string_view type = message->type();
    if (type == "hits") {
      std::vector<json::object> hits;
      for (const std::string_view line : split(message->payload, "\n"))
        hits.push_back(std::move(json::parse(line, {}, {.max_depth = 64}).as_object()));
      invocation.output.emit(hits, [&] {
        std::string text;
        for (const json::object& hit : hits) text += how.hit_text(hit);
        return text;
      });
    } else if (type == "matched") {
      if (!how.doing.empty()) report_match(invocation, message->fields, how);
      if (wire::flag_at(message->fields, "first_change")) note_recompiling(invocation);
    } else if (type == "note") {
      report_notes(invocation, message->fields.at("notes").as_array());
    } else if (type == "ready") {
      if (!how.caveat.empty()) invocation.output.note(how.caveat);
      if (how.on_ready) how.on_ready();
      limits.ready();
    } else if (type == "end") {
      report_end(invocation, message->fields, how);
    } else if (how.on_record) {
      how.on_record(message->fields);
    }
  }
}

}  // namespace inject::tool
