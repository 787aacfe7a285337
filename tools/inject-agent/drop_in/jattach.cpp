#include <fmt/format.h>

#include "attach/diagnostic.hpp"
#include "attach/verdict.hpp"
#include "base/text.hpp"
#include "drop_in/drop_in.hpp"
#include "platform/console.hpp"
#include "render/output.hpp"

namespace inject::tool {
namespace {

constexpr std::size_t kMaxOperationName = 16;

constexpr std::string_view kJattachUsage = R"(Usage: jattach <pid> <cmd> [args ...]

This is inject-agent, run under the name jattach. cmd is one of:
  load, threaddump, dumpheap, setflag, properties, jcmd, inspectheap, datadump, printflag, agentProperties
)";

attach::Request jattach_request(const std::string& operation, std::span<const std::string> arguments) {
  if (operation == "jcmd") return attach::diagnostic_request(join(arguments, " "));
  if (operation.size() > kMaxOperationName || contains(operation, " ")) {
    throw Failure(Exit::usage, "there is no operation " + operation, "A diagnostic command needs jcmd before it.");
  }
  attach::Request request{operation, {arguments.begin(), arguments.end()}, operation == "printflag"};
  // Words past the third are taken as part of it.
  if (arguments.size() > 3) {
    request.arguments.resize(3);
    request.arguments[2] = join(arguments.subspan(2), " ");
  }
  return request;
}

// jattach exits with the JVM's status or the agent's code, of which a shell sees the low byte.
int jattach_exit_code(const attach::Request& request, const attach::Reply& reply) {
  if (!attach::judge(request, reply)) return 0;
  const int code = request.operation == "load" ? attach::agent_return_code(reply).value_or(reply.status) : reply.status;
  return (code & 0xFF) == 0 ? 1 : code & 0xFF;
}

}  // namespace

int run_as_jattach(std::span<const std::string> words) {
  render::Output output({});
  int code = 1;
  const Exit own_code = reporting_failure(output, [&] {
    if (words.size() < 2) return output.print(kJattachUsage);
    const auto pid = parse_pid(words[0]);
    if (!pid) throw Failure(Exit::usage, words[0] + " is not a valid process ID");
    if (const auto directory = platform::own_environment("JATTACH_PATH"); directory && !directory->empty()) {
      platform::also_look_in(std::filesystem::absolute(to_path(*directory)));
    }
    attach::Jvm jvm(*pid, std::nullopt);
    const attach::Request request = jattach_request(words[1], words.subspan(2));
    const attach::Reply reply = attach::send_permitted(jvm, request);
    code = jattach_exit_code(request, reply);
    print_verbatim(output,
                   fmt::format("Connected to remote JVM\nJVM response code = {}\n{}\n", reply.status, reply.text));
  });
  return own_code == Exit::ok ? code : 1;
}

}  // namespace inject::tool
