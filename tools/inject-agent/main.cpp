#include <fmt/format.h>

#include <algorithm>

#include "base/log.hpp"
#include "base/text.hpp"
#include "cli/parser.hpp"
#include "drop_in/drop_in.hpp"
#include "invocation.hpp"
#include "platform/console.hpp"
#include "render/help.hpp"
#include "targets.hpp"
#include "version.hpp"

namespace inject::tool {
namespace {

using platform::Sink;

render::Style choose_style(const Arguments& arguments, Sink sink) {
  const std::string choice = lower_case(arguments.text("color").value_or("auto"));
  if (choice == "always" || choice == "never") return render::Style(choice == "always");
  if (choice != "auto")
    throw arguments.usage_error(fmt::format("--color needs auto, always or never, not '{}'", choice));
  return render::Style(platform::own_environment("NO_COLOR").value_or("").empty() &&
                       platform::own_environment("TERM") != "dumb" && platform::is_terminal(sink));
}

Exit run_arguments(const Arguments& arguments, render::Output& output) {
  const Command* command = arguments.command;
  if (arguments.has("version")) {
    output.emit(json::object{{"type", "version"}, {"version", kVersion}},
                [] { return fmt::format("inject-agent {}\n", kVersion); });
  } else if (command == nullptr) {
    output.print(render::general_help(output.style()));
    return arguments.has("help") ? Exit::ok : Exit::usage;
  } else if (arguments.has("help")) {
    output.print(render::command_help(*command, output.style()));
  } else if (command->targets != Targets::filter && arguments.has_target()) {
    return run_on_targets(arguments, output);
  } else {
    Invocation invocation(arguments, output);
    command->run(invocation);
  }
  return Exit::ok;
}

Exit run_as_itself(std::span<const std::string> words) {
  // Even a line that cannot be parsed gets its error in the form that it asked for.
  render::Output early_output({.json = std::ranges::find(words, "--json") != words.end()});
  Exit code = Exit::ok;
  const Exit parsing = reporting_failure(early_output, [&] {
    const Arguments arguments = parse_command_line(words);
    if (arguments.has("verbose")) log::enable();
    render::Output output(
        {arguments.has("json"), choose_style(arguments, Sink::out), choose_style(arguments, Sink::err)});
    const Exit running = reporting_failure(output, [&] { code = run_arguments(arguments, output); });
    code = std::max(code, running);
  });
  return std::max(code, parsing);
}

int run(const std::vector<std::string>& words) {
  if (words.empty()) return static_cast<int>(Exit::usage);
  const std::string program = lower_case(to_text(to_path(words[0]).stem()));
  const auto rest = std::span(words).subspan(1);
  if (program == "jcmd") return run_as_jcmd(rest);
  if (program == "jattach") return run_as_jattach(rest);
  return static_cast<int>(run_as_itself(rest));
}

}  // namespace
}  // namespace inject::tool

int main(int argc, char** argv) {
  try {
    return inject::tool::run(inject::platform::start_console(argc, argv));
  } catch (const inject::Cancelled&) {
    inject::platform::exit_as_interrupted();
  } catch (const std::exception&) {  // even reporting it failed
    return static_cast<int>(inject::Exit::failed);
  }
}
