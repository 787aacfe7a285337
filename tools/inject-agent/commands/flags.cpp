#include <fmt/format.h>

#include "attach/diagnostic.hpp"
#include "attach/verdict.hpp"
#include "base/text.hpp"
#include "commands/operations.hpp"

namespace inject::tool {
namespace {

struct FlagSetting {
  std::string name;
  std::optional<std::string> value;
};

// Takes Name, Name=value, +Name and -XX:-Name, as people paste them from a command line.
FlagSetting parse_flag(std::string_view text) {
  text = trim(text);
  if (text.starts_with("-XX:")) text.remove_prefix(4);
  if (text.starts_with('+') || text.starts_with('-'))
    return {std::string(text.substr(1)), text[0] == '+' ? "true" : "false"};
  const std::size_t equals = text.find('=');
  if (equals == std::string_view::npos) return {std::string(text), std::nullopt};
  return {std::string(text.substr(0, equals)), std::string(text.substr(equals + 1))};
}

attach::Request flag_query(const std::string& name) { return {"printflag", {name}, true}; }

// The flag's current setting. Corrects the letter case of `name`, and reports a flag that does not exist.
std::string read_flag(Invocation& invocation, std::string& name) {
  attach::Jvm& jvm = invocation.jvm();
  const attach::Reply reply = jvm.send(flag_query(name));
  const auto failure = attach::judge(flag_query(name), reply);
  if (!failure) return reply.text;

  const std::string listing = attach::ask(jvm, attach::diagnostic_request("VM.flags -all"));
  std::vector<std::string> names;
  for (const std::string_view line : split(listing, "\n")) {
    if (const auto words = split(line, " "); words.size() > 2) names.emplace_back(words[1]);
  }
  const auto meant = nearest(name, names);
  if (!meant || !equal_ignoring_case(*meant, name)) {
    report_reply(
        invocation, reply.text,
        meant ? Failure(failure->code(), fmt::format("{}; did you mean {}?", failure->what(), *meant), failure->hint())
              : *failure);
  }
  name = meant.value();
  return attach::ask(jvm, flag_query(name));
}

void run_printflag(Invocation& invocation) {
  FlagSetting flag = parse_flag(invocation.arguments.operands[0]);
  report_reply(invocation, read_flag(invocation, flag.name));
}

void run_setflag(Invocation& invocation) {
  const Arguments& arguments = invocation.arguments;
  FlagSetting flag = parse_flag(arguments.operands[0]);
  if (flag.value.has_value() == (arguments.operands.size() == 2))
    throw arguments.usage_error("setflag needs one name and one value");
  std::string value = flag.value ? *flag.value : arguments.operands[1];
  const std::string before = read_flag(invocation, flag.name);
  if (!contains(before, "=")) {
    // JDK 8 takes only numbers for a switch, and any number that is not 0 for true.
    const std::string word = lower_case(trim(value));
    const bool on = word == "true" || word == "on" || word == "1";
    if (!on && word != "false" && word != "off" && word != "0") {
      throw arguments.usage_error(fmt::format("{} is a switch, and needs true or false, not '{}'", flag.name, value));
    }
    value = on ? "1" : "0";
  }
  const attach::Request request{"setflag", {flag.name, value}};
  const attach::Reply reply = invocation.jvm().send(request);
  const auto failure = attach::judge(request, reply);
  report_reply(invocation, failure ? reply.text : read_flag(invocation, flag.name), failure);
}

}  // namespace

Command printflag_command() {
  return {.name = "printflag",
          .operands = "NAME",
          .fewest_operands = 1,
          .most_operands = 1,
          .summary = "the value of a JVM flag",
          .examples = {"4242 printflag MaxHeapSize"},
          .run = run_printflag};
}

Command setflag_command() {
  return {.name = "setflag",
          .operands = "NAME VALUE",
          .fewest_operands = 1,
          .most_operands = 2,
          .summary = "change a manageable JVM flag, and print its new value",
          .details = "The change lasts until the JVM exits. NAME=VALUE, +NAME and -XX:+NAME work too.",
          .examples = {"4242 setflag HeapDumpOnOutOfMemoryError true"},
          .disruptive = always,
          .run = run_setflag};
}

}  // namespace inject::tool
