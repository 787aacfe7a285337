#include <fmt/format.h>

#include "agent/embedded.hpp"
#include "base/printable.hpp"
#include "base/text.hpp"
#include "base/unicode.hpp"
#include "invocation.hpp"
#include "output_file.hpp"

namespace inject::tool {
namespace {

const EmbeddedFile& agent_asked(const Arguments& arguments) {
  for (const EmbeddedAgent& agent : embedded_agents()) {
    if ((agent.c_library == platform::CLibrary::musl) == arguments.has("musl")) return agent.file;
  }
  throw Failure(Exit::failed, "this build has no agent for musl", "The one from tools/package has.");
}

void run_save_agent(Invocation& invocation) {
  namespace fs = std::filesystem;
  const EmbeddedFile& agent = agent_asked(invocation.arguments);
  const Path typed = to_path(invocation.arguments.operands[0]);
  std::error_code unknown;
  const OutputFile file(fs::is_directory(typed, unknown) ? typed / agent.name : typed,
                        existing_files(invocation.arguments));
  if (contains(to_text(file.path()), "="))
    throw invocation.arguments.usage_error(
        "the JVM takes an agent's path to end at the first '=', so choose one without");
  file.write([&](platform::File& opened) { opened.write(agent.bytes); });
  // It holds nothing private, and the JVM's user must be able to read it.
  fs::permissions(file.path(), fs::perms::group_read | fs::perms::others_read, fs::perm_options::add);
  const std::string path = valid_utf8(to_text(file.path().lexically_normal()));
  invocation.output.emit(json::object{{"type", "file"}, {"path", path}},
                         [&] { return fmt::format("-agentpath:{}\n", printable_line(path)); });
}

}  // namespace

Command save_agent_command() {
  return {.name = "save-agent",
          .operands = "FILE|DIR",
          .fewest_operands = 1,
          .most_operands = 1,
          .summary = "write the agent out, for a JVM to load at its start; prints the option to give it",
          .details = "This build of the tool then uses that copy. Until a command comes, the agent does nothing.",
          .options = {kForce, {"musl", 0, "", "the agent for Alpine and other musl systems"}},
          .examples = {"save-agent ."},
          .group = Group::general,
          .targets = Targets::none,
          .run = run_save_agent};
}

}  // namespace inject::tool
