// The companion agent: its overview, and the life of a command.
#include "support/system.hpp"
#include "support/target.hpp"

namespace inject::test {

SUITE_ON_EACH_JDK(Overview);

TEST_P(Overview, AgreesWithTheJdk) {
  Target target(jdk(), {.options = {"-XX:+UseSerialGC", "-Xcheck:jni"}});
  target.ask("Scenes.blockThreads 3");
  target.ask("Scenes.keepMarkers 30000");
  for (const char* fact : {"Facts.threadCount", "Facts.usedHeap", "Facts.loadedClasses", "Facts.collect"})
    target.ask(fact);
  const std::int64_t uptime_before = target.ask_number("Facts.uptimeMillis");
  const std::int64_t classes_before = target.ask_number("Facts.loadedClasses");
  const json::object overview = target.tool({"--json"}).record("overview");

  EXPECT_GE(number_at(overview, "classes"), classes_before);
  EXPECT_LE(number_at(overview, "classes"), target.ask_number("Facts.loadedClasses"));
  EXPECT_NEAR(real_at(overview, "heap_used"), static_cast<double>(target.ask_number("Facts.usedHeap")), 4e6);
  EXPECT_GE(real_at(overview, "uptime_seconds") * 1000, static_cast<double>(uptime_before) - 50);
  EXPECT_LE(real_at(overview, "uptime_seconds") * 1000,
            static_cast<double>(target.ask_number("Facts.uptimeMillis")) + 500);
  EXPECT_EQ(number_at(overview, "pid"), number(target.pid()));
  EXPECT_EQ(text_at(overview, "version"), target.ask("Facts.property java.version"));
  EXPECT_EQ(text_at(overview, "main"), "target.Main");
  EXPECT_EQ(text_at(overview, "collector"), "Serial");
  EXPECT_EQ(number_at(overview, "heap_max"), target.ask_number("Facts.maxHeap"));
  EXPECT_EQ(number_at(overview, "threads"), target.ask_number("Facts.threadCount"));
  EXPECT_EQ(number_at(overview.at("thread_states").as_object(), "BLOCKED"),
            occurrences(target.jcmd({"Thread.print"}), "BLOCKED"));
  EXPECT_THAT(overview.at("agents").as_array(), IsEmpty());
  EXPECT_THAT(target.tool({}),
              AllOf(Prints("target.Main"), Prints("3 blocked"), Prints("inject-agent " + target.id())));
  target.expect_unharmed();
}

TEST_P(Overview, WorksWithoutACounterFile) {
  Target in_memory(jdk(), {.options = {"-XX:+PerfDisableSharedMem", "-XX:+UseParallelGC"}});
  const json::object known = in_memory.tool({"--json"}).record("overview");
  EXPECT_GT(number_at(known, "classes"), 300);
  EXPECT_EQ(text_at(known, "collector"), "Parallel");
  in_memory.expect_unharmed();

  Target without(jdk(), {.options = {"-XX:-UsePerfData", "-XX:+UseParallelGC"}});
  const json::object partly = without.tool({"--json"}).record("overview");
  EXPECT_EQ(partly.at("classes"), "unknown");
  EXPECT_EQ(text_at(partly, "collector"), "Parallel");
  EXPECT_EQ(text_at(partly, "main"), "target.Main");
  EXPECT_THAT(without.tool({}), Prints("Classes    unknown"));
  without.expect_unharmed();
}

TEST_P(Overview, NamesOtherAgentsButNotTheirOptions) {
  Target target(jdk(), {.options = {"-javaagent:" + built("java-agent.jar") + "=key=hunter2"}});
  ASSERT_THAT(target.tool({"load", built_library("native-agent")}), Succeeds());
  EXPECT_THAT(target.tool({}), AllOf(Prints("java-agent.jar"), Prints("native-agent"), Not(Prints("hunter2"))));
  const json::object overview = target.tool({"--json"}).record("overview");
  EXPECT_EQ(overview.at("agents").as_array().size(), 2U) << overview;  // Those two, and not our own.
}

TEST_P(Overview, RunsNoApplicationCodeAndLeavesNoThread) {
  Target target(jdk(), {.options = {"-XX:+StartAttachListener"}});
  target.ask("Scenes.overrideGetState");
  const std::string threads = target.ask("Facts.threadNames");
  ASSERT_THAT(target.tool({}), Succeeds());
  EXPECT_EQ(target.ask("Scenes.overrideWasCalled"), "false");
  EXPECT_EQ(target.ask("Facts.threadNames"), threads);
  target.expect_unharmed();
}

TEST_P(Overview, StatusAndStop) {
  Target target(jdk());
  EXPECT_THAT(target.tool({"status"}), Prints("No commands are running"));
  EXPECT_THAT(target.tool({"stop", "1"}), Fails(3, "no running command"));
  Child forgotten({tool_path(), target.id(), "overview", "--interval", "1h", "--json"});
  forgotten.await_line("\"overview\"");

  const json::object command = target.tool({"status", "--json"}).record("command");
  EXPECT_THAT(text_at(command, "command"), HasSubstr("overview --interval 1h"));
  EXPECT_THAT(text_at(command, "user"), Not(IsEmpty()));
  EXPECT_GT(real_at(command, "age_seconds"), 0);
  EXPECT_THAT(target.tool({"stop", "99"}), Fails(3, "no running command has the id 99"));
  EXPECT_THAT(target.tool({"stop", std::to_string(number_at(command, "id"))}), Prints("Stopped"));

  const Result stopped = forgotten.wait();
  EXPECT_THAT(stopped, Fails(0, "ended with stop"));
  EXPECT_EQ(stopped.record("end").at("hits"), 1);
  EXPECT_THAT(target.tool({"status"}), Prints("No commands are running"));
  target.expect_unharmed();
}

TEST_P(Overview, AKilledToolLeavesNothingRunning) {
  Target target(jdk());
  Child doomed({tool_path(), target.id(), "overview", "--interval", "1h", "--json"});
  doomed.await_line("\"overview\"");
  EXPECT_THAT(target.ask("Facts.threadNames"), HasSubstr("inject-agent"));
  doomed.kill();
  eventually("the agent's thread ended", [&] { return !contains(target.ask("Facts.threadNames"), "inject-agent"); });
  EXPECT_THAT(target.tool({"status"}), Prints("No commands are running"));
  target.expect_unharmed();
}

TEST_P(Overview, TheJvmMayExitDuringACommand) {
  for (const bool killed : {false, true}) {
    Target target(jdk());
    Child watcher({tool_path(), target.id(), "overview", "--interval", "1ms", "--json"});
    watcher.await_line("\"overview\"");
    killed ? target.kill() : target.expect_unharmed();
    EXPECT_THAT(watcher.wait(), Fails(1, "exited"));
  }
}

TEST(RunningCommand, EndsOnCountOrDuration) {
  Target target(usual_jdk());
  const Result counted = target.tool({"overview", "-i", "1ms", "-n", "3", "--json"});
  EXPECT_THAT(counted, Succeeds());
  EXPECT_EQ(counted.records("ready").size(), 1U);
  EXPECT_EQ(counted.records("overview").size(), 3U);
  EXPECT_EQ(counted.record("end").at("hits"), 3);
  EXPECT_EQ(target.tool({"overview", "-i", "1h", "-d", "100ms", "--json"}).record("end").at("hits"), 1);
}

TEST(RunningCommand, FiveHundredInjectionsLeakNothing) {
  // A heap that is resident from the start, and no compiler, leave only native memory to grow.
  Target target(usual_jdk(), {.options = {"-Xms16m", "-Xmx16m", "-XX:+AlwaysPreTouch", "-XX:+UseSerialGC", "-Xint"}});
  const auto inject = [&](int times) {
    for (int time = 0; time < times; ++time) ASSERT_THAT(target.tool({}), Succeeds());
  };
  inject(20);
  const std::int64_t handles = open_handles(target.pid());
  const std::int64_t memory = memory_in_use(target.pid());
  inject(500);
  eventually("the handles were closed", [&] { return open_handles(target.pid()) <= handles; });
  EXPECT_LT(memory_in_use(target.pid()) - memory, 512 * 1024);
  target.expect_unharmed();
}

TEST(Demo, StartsInjectsAndStops) {
  const Setting java{.environment = {{"JAVA_HOME", to_text(jdks().front().home)}}};
  const Result demo = tool({"demo", "--json"}, java);
  const json::object overview = demo.record("overview");
  EXPECT_EQ(text_at(overview, "main"), "com.shop.Shop");
  EXPECT_THAT(tool({std::to_string(number_at(overview, "pid"))}), Fails(3, "no process"));
}

TEST(Demo, KeepLeavesTheShopRunning) {
  const Setting java{.environment = {{"JAVA_HOME", to_text(jdks().back().home)}}};
  const auto pid =
      static_cast<std::uint32_t>(number_at(tool({"demo", "--keep", "--json"}, java).record("overview"), "pid"));
  EXPECT_THAT(tool({std::to_string(pid), "threaddump"}), Prints("\"clerk-4\""));
  kill_process(Pid{pid});
}

TEST(Demo, SaysThatItNeedsJava) {
  const Folder empty;
  EXPECT_THAT(tool({"demo"}, {.environment = {{"JAVA_HOME", empty / "none"}, {"PATH", empty / "none"}}}),
              Fails(3, "no java"));
}

}  // namespace inject::test
