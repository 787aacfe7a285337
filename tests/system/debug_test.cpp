// The debugger, through JDI. tests/targets/debugger has the scenarios.
#include "support/debugging.hpp"

namespace inject::test {

SUITE_ON_EACH_JDK(Debug);
SUITE_ON_JDKS_FROM(DebugVirtualThreads, 21);

TEST_P(Debug, SeesWhatTheJdksOwnAgentSees) {
  const Words scenarios{"looking",     "suspending",        "variables",    "stepInto",     "stepOver", "callers",
                        "filters",     "withoutSuspending", "laterClasses", "threadEvents", "methods",  "exceptions",
                        "watchpoints", "invocations",       "earlyReturn",  "redefinition", "weakIds"};
  Target reference(jdk(), {.options = {"-agentlib:jdwp=transport=dt_socket,server=y,suspend=n,address=127.0.0.1:0"},
                           .await_ready = false});
  const std::string listening = reference.await_line("Listening for transport");
  reference.await_line("@ready");
  reference.ask("Debuggee.start");
  const std::string expected =
      output_of(jdi_command("port:" + std::string(value_after(listening, "address:").value())) + scenarios);
  ASSERT_GT(occurrences(expected, "\n"), 200U);
  EXPECT_THAT(reference.tool({"debug"}), Fails(1, "only one agent at a time can suspend threads"));

  Target target(jdk(), {.options = {"-Xcheck:jni", "-Xverify:all"}});
  DebugPort debug(target);
  EXPECT_EQ(output_of(jdi_command(debug.address()) + scenarios), expected);
  debug.finish();
  EXPECT_THAT(target.tool({"redefine", "--undo"}), Prints("Restored target.Debuggee$Swapped"));
  target.expect_unharmed();
}

TEST_P(Debug, StopsInALoopThatWasCompiledBeforeTheBreakpoint) {
  Target target(jdk(), {.options = {"-Xbatch"}});
  DebugPort debug(target);
  EXPECT_THAT(debug.observe({"compiledLoop"}),
              ElementsAre("StepEventImpl spin", "BreakpointEventImpl long", "outcome \"-1\""));
}

TEST_P(DebugVirtualThreads, MoreCanStopThanThereAreCarriers) {
  Target target(
      jdk(), {.options = {"-Djdk.virtualThreadScheduler.parallelism=1", "-Djdk.virtualThreadScheduler.maxPoolSize=1"}});
  DebugPort debug(target);
  EXPECT_THAT(debug.observe({"virtualThreads"}),
              AllOf(testing::Contains("int 40 \"of second120\""), testing::Contains("stopped 4 {n=int 2}")));
  EXPECT_EQ(target.ask("Debuggee.outcome"), "24");
}

TEST(DebugLimits, AreAnsweredWithErrorsAndExplained) {
  Target target(usual_jdk());
  DebugPort debug(target);
  EXPECT_THAT(debug.observe({"limits"}), ElementsAre("false false false true", "opaque in run", "outcome \"55\""));
  EXPECT_THAT(target.tool({"debug"}), Fails(1, "another debug command is running"));
  EXPECT_THAT(debug.finish().err, AllOf(HasSubstr("variables are not available in target.Debuggee$Scene.run"),
                                        HasSubstr("a step has returned into target.Debuggee$Scene.run"),
                                        HasSubstr("a breakpoint stops application threads")));
  DebugPort prepared(target, {"--classes", "target.Debuggee*"});
  EXPECT_THAT(prepared.observe({"preparedBeforehand"}), ElementsAre("target.Debuggee$Scene", "outcome \"55\""));
}

TEST(DebugLimits, OtherProbesInTheSameMethodChangeNoLocation) {
  Target target(usual_jdk());
  DebugPort debug(target);
  const Words alone = debug.observe({"callers", "variables"});
  Running watch(target, {"watch", "Plays.*", "--if", "elapsed > 1h"});
  EXPECT_EQ(debug.observe({"callers", "variables"}), alone);
}

TEST(DebugConnectors, ProcessAttachFindsThePortWhileTheCommandRuns) {
  Target target(usual_jdk());
  DebugPort debug(target);
  EXPECT_THAT(run(jdi_command("pid:" + target.id()) + Words{"callers"}), Prints("outcome"));
  debug.finish();
  EXPECT_THAT(target.tool({"agentProperties"}), AllOf(Succeeds(), Not(Prints("jdwp"))));
}

enum class Ending { dispose, debugger_killed, tool_killed, stopped };

class LettingGo : public testing::TestWithParam<std::tuple<std::string, Ending>> {};

INSTANTIATE_TEST_SUITE_P(, LettingGo,
                         testing::Combine(testing::Values("holding", "invoking"),
                                          testing::Values(Ending::dispose, Ending::debugger_killed, Ending::tool_killed,
                                                          Ending::stopped)));

TEST_P(LettingGo, ResumesAllAndTakesAllOut) {
  const auto [scenario, ending] = GetParam();
  Target target(usual_jdk());
  std::optional<DebugPort> debug(target);
  Child debugger(jdi_command(debug->address()) + Words{scenario});
  debugger.await_line("holding every thread");
  const Folder folder;
  const auto is_woven = [&] {
    EXPECT_THAT(target.tool({"dump-class", "Debuggee$Plays", "-o", folder / "live", "--force"}), Succeeds());
    return contains(read_file(folder.path() / "live/target/Debuggee$Plays.class"), "GATES");
  };
  ASSERT_TRUE(is_woven());
  EXPECT_THAT(target.tool({"status"}).err, HasSubstr("a debugger has suspended threads"));
  if (ending == Ending::dispose) debugger.close_input();
  if (ending == Ending::debugger_killed) debugger.kill();
  if (ending == Ending::tool_killed) debug->kill();
  if (ending == Ending::stopped) debug->finish();
  EXPECT_EQ(target.ask("Facts.ping"), "pong");
  if (ending >= Ending::tool_killed) {
    eventually("the command ended", [&] { return !contains(target.ask("Facts.threadNames"), "inject-agent"); });
  } else {
    debug->await_line("disconnected");
  }
  EXPECT_FALSE(is_woven());
  if (scenario == "holding") {
    EXPECT_THAT(target.ask("Debuggee.outcome"), StartsWith("7seven"));
    EXPECT_EQ(target.ask("Debuggee.isCollected"), "true");
  }
  if (ending >= Ending::tool_killed) debug.emplace(target);
  EXPECT_THAT(debug->observe({"withoutSuspending"}), testing::Contains("\"55\""));
}

}  // namespace inject::test
