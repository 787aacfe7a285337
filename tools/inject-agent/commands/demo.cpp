#include <fmt/format.h>

#include "agent/embedded.hpp"
#include "attach/staging.hpp"
#include "base/text.hpp"
#include "child_process.hpp"
#include "invocation.hpp"
#include "platform/console.hpp"

namespace inject::tool {
namespace {

// Beside our staged agents. It stays, as the JVM reads from it and javac needs it to compile a fix.
Path stage_sample_application() {
  const auto self = platform::open_process(platform::own_pid());
  const EmbeddedFile jar = embedded_sample_application();
  Path path = attach::private_directory(*self, attach::Use::data, jar.bytes.size(), std::nullopt) / jar.name;
  attach::stage_file(*self, path, jar.bytes);
  return path;
}

void await_opening(ChildProcess& shop) {
  std::string said;
  while (const auto line = shop.read_line()) {
    if (trim(*line) == "The shop is open.") return;
    said += "\n" + *line;
  }
  throw Failure(Exit::failed, "the sample application did not start:" + said, "It needs Java 8 or later.");
}

void run_demo(Invocation& invocation) {
  const auto java = find_jdk_program("java");
  if (!java) {
    throw Failure(Exit::not_found,
                  "there is no java in JAVA_HOME or on the PATH, and the demo needs one to run its sample",
                  "Install any Java from 8 on, or try a JVM that is running already: inject-agent ps");
  }
  const bool keep = invocation.arguments.has("keep");
  ChildProcess shop(*java, {"-Xmx256m", "-cp", to_text(stage_sample_application()), "com.shop.Shop",
                            keep ? "for-an-hour" : "until-input-ends"});
  await_opening(shop);

  attach::Jvm jvm(shop.pid(), invocation.arguments.duration("timeout"));
  render::Output output(invocation.output.settings(), jvm.pid());
  output.note(fmt::format("started a sample shop as JVM {}, and injecting the agent", number(jvm.pid())));
  Invocation overview(invocation.arguments, output, &jvm);
  find_command("overview")->run(overview);
  if (keep) {
    shop.release();
    output.note(fmt::format("the shop closes by itself in an hour, or when you end process {}", number(jvm.pid())));
  } else {
    shop.finish();
    output.note("the shop has been stopped. To keep it running and try those commands: inject-agent demo --keep");
  }
}

}  // namespace

Command demo_command() {
  return {.name = "demo",
          .summary = "start the built-in sample application and inject into it",
          .details =
              "The sample is a small shop with a slow call, a contended lock and a slow leak. It runs on the java in "
              "JAVA_HOME or on the PATH, and opens no port.",
          .options = {{"keep", 0, "", "leave it running, for an hour"}},
          .examples = {"demo", "demo --keep"},
          .group = Group::general,
          .targets = Targets::none,
          .run = run_demo};
}

}  // namespace inject::tool
