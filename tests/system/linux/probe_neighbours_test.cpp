// Probes beside other agents, on code of other compilers, on H2, and with a reader that has stalled.
#include <csignal>

#include "base/waiting.hpp"
#include "support/java_sources.hpp"
#include "support/linux/libraries.hpp"
#include "support/linux/processes.hpp"
#include "support/running.hpp"
#include "support/system.hpp"

namespace inject::test {

TEST(ProbesOnH2, LeaveItsResultsAsTheyWere) {
  Target target(usual_jdk(), {.program = {"-cp", built("target.jar") + ":" + kH2, "target.Main"}});
  Running from_the_start(target, {"time", "org.h2.*", "--wait"});
  const std::string as_loaded = target.ask("Sql.run");
  const auto first = from_the_start.finish().records("timing");
  const std::string plain = target.ask("Sql.run");
  Running time(target, {"time", "org.h2.*"});
  EXPECT_THAT(plain, AllOf(HasSubstr("error 23505"), HasSubstr("item 999")));
  EXPECT_EQ(as_loaded, plain);
  EXPECT_EQ(target.ask("Sql.run"), plain);
  for (const auto& timings : {first, time.finish().records("timing")}) {
    EXPECT_GT(timings.size(), 1500U);
    const auto execute = std::ranges::find_if(timings, [](const json::object& each) {
      return each.at("class") == "org.h2.jdbc.JdbcStatement" && each.at("method") == "execute";
    });
    ASSERT_NE(execute, timings.end());
    EXPECT_EQ(execute->at("calls"), 11);
    EXPECT_EQ(execute->at("failures"), 2);
  }
  target.expect_unharmed();
}

SUITE_ON_EACH_JDK(ProbesOnOldCode);

TEST_P(ProbesOnOldCode, SubroutinesKeepWorking) {
  Workshop workshop(usual_jdk());
  const std::string source = workshop.write("old", "Old", R"(public class Old { static int total;
    static int run() { return sum(3); }
    static int sum(int limit) { long wide = 5;
      for (int turn = 0; turn < limit; turn++) {
        try { if (turn == 2) return total + (int) wide; Integer.parseInt(turn == 0 ? "1" : "x"); }
        catch (RuntimeException failure) { total += 10; }
        finally {
          total += turn + 1; } }
      return -1; } })");
  output_of({usual_jdk().program("java"), "-cp", "/usr/share/java/eclipse-jdt-core.jar",
             "org.eclipse.jdt.internal.compiler.batch.Main", "-source", "1.3", "-target", "1.1", "-g", "-nowarn",
             "-proc:none", "-d", workshop / "old", source});
  ASSERT_THAT(output_of({usual_jdk().program("javap"), "-c", "-p", class_in(workshop / "old", "Old")}),
              HasSubstr("jsr"));
  Target target(jdk(), {.options = {"-Xverify:all"}});
  target.ask("Loaders.open plain " + workshop / "old");
  const std::string result = target.ask("Loaders.call plain fix.Old run");
  target.ask("Loaders.open one " + workshop / "old");
  target.ask("Loaders.load one fix.Old");
  Running trace(target, {"trace", "Old.sum"});
  Running snapshot(target, {"snapshot", "Old:8"});
  Running field(target, {"watch-field", "Old.total"});
  EXPECT_EQ(target.ask("Loaders.call one fix.Old run"), result);
  const json::object call = trace.finish().record("trace");
  EXPECT_EQ(json::serialize(call.at("result")), result);
  EXPECT_EQ(call.at("calls").at(0).at("failures"), 1);
  EXPECT_EQ(column(snapshot.finish().records("snapshot"), "/locals/turn"), "[0,1,2]");
  EXPECT_EQ(column(field.finish().records("field"), "/new"), "[1,11,13,16]");
  target.expect_unharmed();
}

TEST(ProbesWithOtherAgents, JacocoAndBytemanBeforeAndAfter) {
  Workshop workshop(usual_jdk());
  const std::string classes = workshop.compile("first",
                                               {{"Price",
                                                 "class Price { static int run() { return of(1); }\n static int of(int "
                                                 "count) { return count > 0 ? 10 * count : 0; } }"}},
                                               {"-g", "--release", "8"});
  write_file("/tmp/rule.btm", "RULE more\nCLASS fix.Price\nMETHOD of\nAT EXIT\nIF true\nDO return $! + 1\nENDRULE\n");
  const std::string byteman = "/usr/share/java/byteman.jar";
  for (const bool byteman_first : {true, false}) {
    SCOPED_TRACE(byteman_first ? "Byteman came first" : "we came first");
    Target target(usual_jdk(),
                  {.options = Words{jacoco_option()} +
                              (byteman_first ? Words{"-javaagent:" + byteman + "=script:/tmp/rule.btm"} : Words{})});
    const auto price = [&] { return target.ask("Loaders.call one fix.Price run"); };
    target.ask("Loaders.open one " + classes);
    EXPECT_EQ(price(), byteman_first ? "11" : "10");
    Running watch(target, {"watch", "Price.of", "--if", "count == 1"});
    Running time(target, {"time", "Price.of"});
    if (!byteman_first) {
      ASSERT_THAT(target.tool({"load", byteman, "script:/tmp/rule.btm"}), Succeeds());
    }
    EXPECT_EQ(price(), "11");
    EXPECT_EQ(watch.finish().record("call").at("result"), byteman_first ? 11 : 10);
    EXPECT_EQ(price(), "11");
    EXPECT_EQ(time.finish().record("timing").at("calls"), 2);
    EXPECT_EQ(price(), "11");
    EXPECT_THAT(target.tool({"class", "fix.Price"}), Prints("$jacocoInit"));
    target.expect_unharmed();
  }
}

TEST(StalledReader, HoldsUpNoCallAndOutlastsNoDuration) {
  Target target(usual_jdk());
  target.ask("Calls.callFill");
  Running watch(target, {"watch", "Calls.hot", "--budget", "100"});
  Running force(target, {"force", "Calls.inner", "--return", "0", "--budget", "100", "-d", "3s"});
  stop_process(watch.pid());
  stop_process(force.pid());
  target.ask("Calls.callHot 1000000");
  target.ask("Calls.callOuter 20000");
  eventually("the forcing has ended", [&] { return target.ask("Calls.callOuter 1") == "[2]"; });
  send_signal(watch.pid(), SIGCONT);
  send_signal(watch.pid(), SIGINT);
  const json::object end = watch.wait().record("end");
  EXPECT_LT(number_at(end, "hits"), 50'000);
  EXPECT_EQ(number_at(end, "hits") + number_at(end, "dropped"), 2'000'000);
  force.kill();
  target.expect_unharmed();
}

TEST(StalledReader, GetsItsResultAfterAStopIfItWakesSoonAndCannotHoldTheStopUp) {
  for (const bool wakes : {true, false}) {
    Target target(usual_jdk());
    target.ask("Calls.callOuter 1");
    Running force(target, {"force", "Calls.inner", "--return", "0", "--budget", "100"});
    const std::int64_t id = number_at(target.tool({"status", "--json"}).record("command"), "id");
    stop_process(force.pid());
    target.ask("Calls.callOuter 20000");
    Child stop({tool_path(), target.id(), "stop", std::to_string(id)});
    eventually("the forcing has ended", [&] { return target.ask("Calls.callOuter 1") == "[2]"; });
    if (!wakes) stop.wait();
    send_signal(force.pid(), SIGCONT);
    EXPECT_THAT(stop.wait(), Succeeds());
    EXPECT_EQ(force.wait().records("end").size(), wakes ? 1U : 0U);
    target.expect_unharmed();
  }
}

TEST(StalledReader, HearsOfNoEventPastTheDuration) {
  Target target(usual_jdk());
  Running events(target, {"events", "threads", "-d", "3s"});
  const auto end = Clock::now() + std::chrono::seconds(4);
  stop_process(events.pid());
  while (Clock::now() < end) target.ask("Scenes.startAndJoin early 2000");
  target.ask("Scenes.startAndJoin late 1");
  send_signal(events.pid(), SIGCONT);
  const Result result = events.wait();
  EXPECT_THAT(result, AllOf(Prints("early"), Not(Prints("late"))));
}

TEST(ProfileOfAStorm, IsSampledAndSaysSo) {
  Target target(usual_jdk());
  Running many(target, {"profile", "exceptions"});
  target.ask("Incidents.throwMany 3000000");
  const Result result = many.finish();
  EXPECT_NEAR(real_at(result.records("site").at(0), "count") / 3'000'000, 1, 0.1);
  EXPECT_EQ(result.record("end").at("sampled"), true);
}

TEST(ManyProbes, AThousandCyclesKeepMemoryBounded) {
  Target target(usual_jdk(), {.options = {"-Xms32m", "-Xmx32m", "-XX:+AlwaysPreTouch", "-XX:+UseSerialGC", "-Xint"}});
  target.ask("Shapes.areas");
  const auto cycle = [&] {
    output_of({"bash", "-ec",
               R"(for n in {1..100}; do "$0" "$1" watch Square.area --if 'side > 1' -d 1ms 2>/dev/null; done)",
               tool_path(), target.id()});
    return std::pair{target.ask_number("Loaders.metaspaceAfterCollection"), memory_in_use(target.pid())};
  };
  cycle();
  const auto early = cycle();
  for (int round = 2; round < 9; ++round) cycle();
  const auto late = cycle();
  EXPECT_LT(late.first - early.first, 2 << 20);
  EXPECT_LT(late.second - early.second, 4 << 20);
  target.expect_unharmed();
}

}  // namespace inject::test
