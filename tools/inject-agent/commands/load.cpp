#include <fmt/format.h>

#include "agent/injection.hpp"
#include "attach/agent_file.hpp"
#include "attach/verdict.hpp"
#include "base/text.hpp"
#include "commands/operations.hpp"

namespace inject::tool {
namespace {

attach::Request load_request(Invocation& invocation) {
  const Arguments& arguments = invocation.arguments;
  std::vector<std::string> words = arguments.operands;
  // jattach's form, where "false" means a library on the JVM's search path.
  const std::string is_path = words.size() > 1 ? lower_case(words[1]) : "";
  if (is_path == "true" || is_path == "false") words.erase(words.begin() + 1);
  if (words.size() > 2) throw arguments.usage_error("an agent's options are one argument: put them in quotes");
  words.resize(2);
  std::string& file = words[0];
  std::string& options = words[1];

  if (is_path == "false" && file != "instrument") return {"load", {file, "false", options}};
  if (is_path == "false") file = std::exchange(options, "");
  // JAR=OPTIONS, as after -javaagent.
  const std::size_t equals = file.find('=');
  if (options.empty() && equals != std::string::npos &&
      !platform::own_files().identify(std::filesystem::absolute(to_path(file)))) {
    options = file.substr(equals + 1);
    file.resize(equals);
  }
  if (file.empty()) throw arguments.usage_error("load needs a file");
  return attach::agent_load_request(invocation.jvm(), to_path(file), options, invocation.path_in_jvm("agent-dir"));
}

void run_load(Invocation& invocation) {
  attach::Jvm& jvm = invocation.jvm();
  const attach::Request request = load_request(invocation);
  const attach::Reply reply = jvm.send(request);
  const auto failure = attach::judge_agent_load(jvm, request, reply);
  const bool is_jar = request.arguments[0] == "instrument";
  const std::string loaded =
      is_jar ? request.arguments[2].substr(0, request.arguments[2].find('=')) : request.arguments[0];
  report_reply(invocation, failure ? reply.text : fmt::format("Loaded {}\n", loaded), failure);
  note_agent_warning(invocation);
}

}  // namespace

Command load_command() {
  return {.name = "load",
          .operands = "FILE [OPTIONS]",
          .fewest_operands = 1,
          .most_operands = 3,
          .summary = "load a native agent or a Java agent's jar",
          .details =
              "If the JVM cannot read FILE where it is, it gets a private copy. An agent cannot be unloaded. jattach's "
              "form, load LIB true|false [OPTIONS], works too. Put -- before options that start with a dash.",
          .examples = {"4242 load ./libprofiler.so start,event=cpu", "4242 load agent.jar verbose=true"},
          .disruptive = always,
          .run = run_load};
}

}  // namespace inject::tool
