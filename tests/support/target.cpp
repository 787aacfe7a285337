#include "support/target.hpp"

#include "base/waiting.hpp"
#include "support/system.hpp"

namespace inject::test {
namespace {

Words target_command(const Jdk& jdk, const Start& start) {
  const Words program = start.program.empty() ? Words{"-cp", built("target.jar"), "target.Main"} : start.program;
  return start.wrapper + Words{jdk.program("java"), "-Xmx256m"} + system_jvm_options() + start.options + program;
}

bool is_expected_output(std::string_view line) {
  const bool agent_warning =
      line.starts_with("WARNING: ") && (contains(line, "agent") || contains(line, "serviceability tool"));
  return line.starts_with('@') || agent_warning || contains(line, "Picked up ");
}

}  // namespace

std::string tool_path() {
  if (const char* other_build = std::getenv("INJECT_TEST_TOOL")) return other_build;
  return to_text(std::filesystem::absolute(Path(BUILD_DIRECTORY) / "inject-agent")).append(kProgramSuffix);
}

Result tool(const Words& arguments, const Setting& setting) { return run(Words{tool_path()} + arguments, setting); }

Target::Target(const Jdk& jdk, const Start& start) : Child(target_command(jdk, start), start.setting), jdk_(jdk) {
  if (start.await_ready) await_line("@ready");
}

std::string Target::ask(const std::string& call) {
  write_line(call);
  return await_line("@").substr(1);
}

void Target::expect_unharmed() {
  EXPECT_EQ(ask("Facts.collect"), "collected");
  close_input();
  const Result result = wait();
  EXPECT_EQ(result.code, 0);
  const std::string output = result.out + result.err;
  auto noise = split(output, "\r\n");
  std::erase_if(noise, is_expected_output);
  EXPECT_THAT(noise, IsEmpty());
}

void eventually(std::string_view what, const std::function<bool()>& holds) {
  for (const Poller poller; !holds(); poller.pause()) {
    if (poller.elapsed() > std::chrono::minutes(1))
      throw std::runtime_error("it never happened that " + std::string(what));
  }
}

std::size_t occurrences(std::string_view text, std::string_view part) {
  std::size_t count = 0;
  for (std::size_t at = 0; (at = text.find(part, at)) != std::string_view::npos; at += part.size()) ++count;
  return count;
}

}  // namespace inject::test
