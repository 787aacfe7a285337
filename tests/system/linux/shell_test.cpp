// The manual and the completions, in the programs that read them.
#include "support/target.hpp"

namespace inject::test {
namespace {

Setting with_tool_on_path(const std::string& shell) {
  write_file("/tmp/completions", output_of({tool_path(), "completions", shell}));
  return {.environment = {{"PATH", Path(tool_path()).parent_path().native() + ":/usr/bin:/bin"}, {"HOME", "/tmp"}}};
}

void expect_completions(const std::function<std::string(const std::string& line)>& complete) {
  Target target(usual_jdk());
  EXPECT_THAT(complete("inject-agent --pid "), AllOf(HasSubstr(target.id()), Not(HasSubstr("threaddump"))));
  EXPECT_THAT(complete("inject-agent "), AllOf(HasSubstr(target.id()), HasSubstr("threaddump")));
  EXPECT_THAT(complete("inject-agent 1 dumpheap --"),
              AllOf(HasSubstr("--force"), HasSubstr("--json"), Not(HasSubstr("--keep"))));
}

}  // namespace

TEST(Completions, Bash) {
  expect_completions([](const std::string& line) {
    return output_of(
        {"bash", "-c", R"(. /tmp/completions; read -ra COMP_WORDS <<<"$0"; [[ $0 != *' ' ]] || COMP_WORDS+=('')
        COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _inject_agent; echo "${COMPREPLY[*]}")",
         line},
        with_tool_on_path("bash"));
  });
}

// compadd works only inside the line editor, so here it prints its words.
TEST(Completions, Zsh) {
  expect_completions([](const std::string& line) {
    return output_of({"zsh", "-fc", R"(compdef() {}; compadd() { print -- "$@" }; . /tmp/completions
        words=("${(@s: :)1}"); CURRENT=$#words; _inject-agent)",
                      "zsh", line},
                     with_tool_on_path("zsh"));
  });
}

TEST(Completions, Fish) {
  expect_completions([](const std::string& line) {
    return output_of({"fish", "-c", "source /tmp/completions; complete -C $argv[1]", line}, with_tool_on_path("fish"));
  });
}

TEST(Manual, RendersWithoutWarnings) {
  write_file("/tmp/inject-agent.1", output_of({tool_path(), "manual"}));
  const Result page = run({"man", "--warnings", "-l", "/tmp/inject-agent.1"});
  EXPECT_THAT(page, AllOf(Prints("dumpheap FILE"), Prints("--agent-dir DIR"), Prints("EXIT STATUS")));
  EXPECT_EQ(page.err, "");
}

TEST(Executable, IsStatic) {
  EXPECT_THAT(output_of({"readelf", "--dynamic", tool_path()}), HasSubstr("no dynamic section"));
}

}  // namespace inject::test
