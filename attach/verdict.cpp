#include "attach/verdict.hpp"

#include <fmt/format.h>

#include "attach/diagnostic.hpp"
#include "base/text.hpp"

namespace inject::attach {
namespace {

Failure agents_forbidden() {
  return {Exit::denied, "the JVM was started with -XX:-EnableDynamicAgentLoading, which forbids loading agents",
          "Only a restart without that flag allows it. Diagnostic commands, threaddump, dumpheap and stat still work."};
}

std::string said(const Reply& reply) {
  const std::string_view text = trim(reply.text);
  return text.empty() ? fmt::format("the JVM answered status {} and gave no reason", reply.status) : std::string(text);
}

Failure java_agent_failure(std::string_view jar, int code) {
  const auto failure = [&](std::string_view cause, const char* hint) {
    return Failure(Exit::failed, fmt::format("the Java agent {} did not start: {}", jar, cause), hint);
  };
  switch (code) {
    case 100:
      return failure("it is not a jar that the JVM can open, or its manifest has no Agent-Class",
                     "A jar with only Premain-Class can be loaded at start-up alone, with -javaagent.");
    case 101:
      return failure("the system class loader cannot add it to the class path", "");
    case 102:
      return failure("its Agent-Class is missing, or agentmain threw", "The JVM's own error output has the exception.");
    case -4:
      return failure("the JVM is out of memory", "");
    default:
      return failure(fmt::format("the JVM returned code {}", code), "");
  }
}

std::optional<Failure> judge_load(const Request& request, const Reply& reply) {
  const auto argument = [&](std::size_t index) {
    return index < request.arguments.size() ? request.arguments[index] : "";
  };
  const std::string library = argument(0);
  const auto code = agent_return_code(reply);
  if (code == 0) return std::nullopt;
  if (code && library == "instrument") return java_agent_failure(argument(2).substr(0, argument(2).find('=')), *code);
  if (code) {
    return Failure(Exit::failed,
                   fmt::format("the agent {} refused to start: Agent_OnAttach returned {}", library, *code),
                   "Check its options. Agents usually explain in the JVM's own output.");
  }
  if (contains(reply.text, "Agent_OnAttach") && contains(reply.text, " is not available")) {
    return Failure(Exit::failed, fmt::format("{} does not export Agent_OnAttach", library),
                   "An agent with only Agent_OnLoad can be loaded at start-up alone, with -agentpath.");
  }
  return Failure(
      Exit::failed, fmt::format("the JVM could not load {}: {}", library, said(reply)),
      library == "instrument" ? "Java agents need the module java.instrument, which this runtime may lack." : "");
}

std::string diagnostic_hint(const Reply& reply) {
  if (contains(reply.text, "Native memory tracking is not enabled")) {
    return "It can be turned on only at start-up, with -XX:NativeMemoryTracking=summary.";
  }
  if (contains(reply.text, "Unknown argument '-"))
    return "Our own options go before the command's name. For its options: inject-agent PID help COMMAND";
  if (contains(reply.text, "Unknown argument")) {
    return "The JVM splits at spaces, so a value with one needs quotes of its own: '\"a b\"'. For the arguments: "
           "inject-agent PID help COMMAND";
  }
  return {};
}

}  // namespace

std::optional<int> agent_return_code(const Reply& reply_to_load) {
  if (reply_to_load.status != 0) return std::nullopt;
  constexpr std::string_view kLabel = "return code: ";  // JDK 8 sends the number alone
  const std::string_view line = first_line(reply_to_load.text);
  return parse_number<int>(line.starts_with(kLabel) ? line.substr(kLabel.size()) : line);
}

std::optional<Failure> judge(const Request& request, const Reply& reply) {
  const std::string& operation = request.operation;
  const std::string subject = request.arguments.empty() ? "" : request.arguments[0];
  if (reply.text.starts_with("Dynamic agent loading is not enabled")) return agents_forbidden();
  if (operation == "load") return judge_load(request, reply);
  if (operation == "jcmd") {
    if (reply.status == 0 && diagnostic_succeeded(subject, reply.text)) return std::nullopt;
    return Failure(Exit::failed, fmt::format("{} failed: {}", diagnostic_name(subject), said(reply)),
                   diagnostic_hint(reply));
  }
  if (operation == "printflag" && reply.text.starts_with("no such flag")) {
    return Failure(Exit::failed, fmt::format("the JVM has no flag {}", subject),
                   "List them with: inject-agent PID VM.flags -all");
  }
  if (operation == "setflag" && reply.status != 0) {
    return Failure(Exit::failed, fmt::format("the JVM did not set {}: {}", subject, said(reply)),
                   contains(reply.text, "cannot be changed") || contains(reply.text, "writeable")
                       ? "Only flags that VM.flags -all marks as manageable can change while it runs."
                       : "");
  }
  const bool no_dump = operation == "dumpheap" && !contains(reply.text, "Heap dump file created");
  const bool no_histogram = operation == "inspectheap" && reply.text.starts_with("Failed to");
  if (reply.status == 0 && !no_dump && !no_histogram) return std::nullopt;
  return Failure(Exit::failed, fmt::format("{} failed: {}", operation, said(reply)));
}

std::string live_flag(Jvm& jvm, const std::string& name) {
  const std::string text = jvm.send({"printflag", {name}, true}).text;
  return !text.starts_with("-XX:") ? ""
                                   : std::string(value_after(text, "=").value_or(std::string_view(text).substr(4, 1)));
}

void require_agents_allowed(Jvm& jvm) {
  if (live_flag(jvm, "EnableDynamicAgentLoading") == "-") throw agents_forbidden();
}

Reply send_permitted(Jvm& jvm, const Request& request, const std::function<void()>& while_waiting) {
  if (request.operation != "jcmd" || request.arguments.empty()) return jvm.send(request, while_waiting);
  for (const std::string_view line : split(request.arguments[0], "\n")) {
    // JDK 11 and 17 forget to check the flag on this path.
    if (diagnostic_name(line) == "JVMTI.agent_load") require_agents_allowed(jvm);
  }
  Request spelled = request;
  spelled.arguments[0] = respell_paths(
      request.arguments[0], [&](const std::string& path) { return jvm.process().spell_path(to_path(path)); });
  return jvm.send(spelled, while_waiting);
}

std::string ask(Jvm& jvm, const Request& request, const std::function<void()>& while_waiting) {
  Reply reply = send_permitted(jvm, request, while_waiting);
  if (const auto failure = judge(request, reply)) throw Failure(*failure);
  return std::move(reply.text);
}

}  // namespace inject::attach
