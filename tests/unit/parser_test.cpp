#include "cli/parser.hpp"

#include <gmock/gmock.h>

#include <map>

namespace inject::tool {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

Arguments parsed(const std::vector<std::string>& words) { return parse_command_line(words); }

std::string refusal(const std::vector<std::string>& words) {
  try {
    parsed(words);
  } catch (const Failure& failure) {
    return failure.code() == Exit::usage ? failure.what() : "another exit code";
  }
  return "accepted";
}

}  // namespace

TEST(Parser, TheTargetHasManyForms) {
  for (const auto& words : std::vector<std::vector<std::string>>{
           {"42", "stat"}, {"-p", "42", "STAT"}, {"stat", "--pid=42"}, {"stat", "42"}, {" 42\r", "stat"}}) {
    EXPECT_EQ(parsed(words).text("pid"), "42");
    EXPECT_EQ(parsed(words).command->name, "stat");
  }
  EXPECT_EQ(parsed({"ps", "42"}).text("pid"), "42");
  EXPECT_EQ(parsed({"42"}).command->name, "overview");
  EXPECT_EQ(parsed({"--name", "com.shop.Shop"}).command->name, "overview");
}

TEST(Parser, AllAfterADiagnosticCommandIsTheJvms) {
  const Arguments arguments =
      parsed({"--name", "shop.jar", "--json", "GC.heap_dump", "-all", "--help", "-v", "--", ""});
  EXPECT_THAT(arguments.operands, ElementsAre("GC.heap_dump", "-all", "--help", "-v", "--", ""));
  EXPECT_FALSE(arguments.has("help"));
  EXPECT_TRUE(arguments.has("json"));
  EXPECT_THAT(parsed({"42", "jcmd", "--json", "Thread.print", "-l"}).operands, ElementsAre("Thread.print", "-l"));
}

TEST(Parser, HelpWithATargetIsTheJvms) {
  EXPECT_THAT(parsed({"42", "help", "-all"}).operands, ElementsAre("help", "-all"));
}

TEST(Parser, AFileWithADotIsNoDiagnosticCommand) {
  const Arguments arguments = parsed({"42", "dumpheap", "a.hprof", "--force", "-all"});
  EXPECT_THAT(arguments.operands, ElementsAre("a.hprof"));
  EXPECT_TRUE(arguments.has("force"));
  EXPECT_TRUE(arguments.has("unreachable"));
}

TEST(Parser, AValueMayBeEmptyOrSpellAnOption) {
  for (const char* name : {"", "all", "json", "a.b"}) EXPECT_EQ(parsed({"--name", name, "stat"}).text("name"), name);
}

TEST(Parser, OperandsMayStartWithADash) {
  EXPECT_THAT(parsed({"42", "setflag", "X", "-1"}).operands, ElementsAre("X", "-1"));
  EXPECT_THAT(parsed({"42", "load", "a.so", "--", "--verbose"}).operands, ElementsAre("a.so", "--verbose"));
}

TEST(Parser, MistakesAreNamed) {
  EXPECT_THAT(refusal({"42", "threadump"}), HasSubstr("did you mean threaddump?"));
  EXPECT_THAT(refusal({"42", "--jsno"}), HasSubstr("did you mean --json?"));
  EXPECT_THAT(refusal({"42", "stat", "--force"}), HasSubstr("stat has no option --force"));
  EXPECT_THAT(refusal({"42", "dumpheap"}), HasSubstr("needs FILE"));
  EXPECT_THAT(refusal({"42", "stat", "now"}), HasSubstr("does not expect 'now'"));
  EXPECT_THAT(refusal({"42", "43", "stat"}), HasSubstr("twice"));
  EXPECT_THAT(refusal({"42", "--all", "stat"}), HasSubstr("cannot be combined"));
  EXPECT_THAT(refusal({"threaddump"}), HasSubstr("needs a JVM"));
  EXPECT_THAT(refusal({"42", "--timeout"}), HasSubstr("--timeout"));
}

TEST(Parser, Durations) {
  const std::map<std::string, int> millis{{"250ms", 250}, {"10s", 10'000}, {"2m", 120'000},
                                          {"3", 3000},    {"0.5", 500},    {" 1 H ", 3'600'000}};
  for (const auto& [text, value] : millis) EXPECT_EQ(parse_duration(text), Millis(value)) << text;
  for (const char* bad : {"", "0", "-1s", "s", "1x", "nan", "inf", "1e3", "99999999999h", "1,5s"})
    EXPECT_FALSE(parse_duration(bad)) << bad;
}

TEST(Parser, Pids) {
  EXPECT_EQ(parse_pid("42"), Pid{42});
  for (const char* bad : {"", "0", "-1", "4294967338", "42x", "1 2"}) EXPECT_FALSE(parse_pid(bad)) << bad;
}

// The parser reads every command's options as one set.
TEST(CommandTable, OneNameHasOneShape) {
  std::vector<Option> options(common_options().begin(), common_options().end());
  for (const Command& command : all_commands())
    options.insert(options.end(), command.options.begin(), command.options.end());
  for (const Option& one : options) {
    for (const Option& other : options) {
      if (one.name != other.name && (one.letter == 0 || one.letter != other.letter)) continue;
      EXPECT_TRUE(one.name == other.name && one.letter == other.letter && one.value.empty() == other.value.empty())
          << one.name;
    }
  }
}

}  // namespace inject::tool
