// What each probe command shows, beside what the target itself says.
#include <boost/json/parse.hpp>

#include "support/java_sources.hpp"
#include "support/running.hpp"
#include "support/system.hpp"

namespace inject::test {
namespace {

json::array values_of(const json::value& variables, const Words& names) {
  json::array values;
  for (const std::string& name : names) values.push_back(variables.at(name));
  return values;
}

Start checked_start(const Words& more = {}) { return {.options = Words{"-Xverify:all", "-Xcheck:jni"} + more}; }

}  // namespace

SUITE_ON_EACH_JDK(Probes);

TEST_P(Probes, ValuesAreRightInInterpretedAndInCompiledCode) {
  for (const bool compiled : {false, true}) {
    Target target(jdk(), checked_start(compiled ? Words{"-Xbatch", "-XX:-TieredCompilation"} : Words{"-Xint"}));
    target.ask("Calls.callEvery false");
    Running watch(target, {"watch", "Calls.every", "--if", "i < 0", "-n", "1"});
    Running wide(target, {"snapshot", marked_line("Calls", "wide"), "--if", "i < 0", "-n", "1"});
    Running reused(target, {"snapshot", marked_line("Calls", "reused"), "--if", "i < 0", "-n", "1"});
    const json::value printed = json::parse(target.ask(compiled ? "Calls.callEvery true" : "Calls.callEvery false"));
    const json::object call = watch.wait().record("call");
    EXPECT_EQ(values_of(call.at("args"), {"z", "b", "c", "s", "i", "j", "f", "d", "text", "nothing"}), printed.at(0));
    EXPECT_EQ(call.at("result"), printed.at(1));
    EXPECT_EQ(call.at("thread"), "main");
    EXPECT_EQ(values_of(wide.wait().record("snapshot").at("locals"), {"wide", "wider"}), printed.at(2));
    const json::value locals = reused.wait().record("snapshot").at("locals");
    EXPECT_EQ(values_of(locals, {"narrow", "reused", "last"}), printed.at(3));
    EXPECT_FALSE(locals.as_object().contains("wide"));
    target.expect_unharmed();
  }
}

TEST_P(Probes, WatchShowsEntryValuesAndChangesNoException) {
  Target target(jdk(), checked_start());
  const std::string before = target.ask("Calls.callOuter 4");
  Running fill(target, {"watch", "Calls#fill", "-n", "1"});
  Running outer(target, {"watch", "target.Calls.outer(int)", "--stack", "-n", "4"});
  Running jdks(target, {"watch", "Integer.parseInt(String)", "--if", "arg0 == '4242'", "-n", "1"});
  EXPECT_EQ(target.ask("Calls.callFill"), "1");
  EXPECT_EQ(target.ask("Calls.callOuter 4"), before);
  EXPECT_EQ(target.ask("Calls.parse 4242"), "4242");
  EXPECT_EQ(column(fill.wait().records("call"), "/args/list"), "[[]]");
  const Result result = outer.wait();
  const auto calls = result.records("call");
  EXPECT_EQ(column(calls, "/result"), R"([2,3,4,"-"])");
  EXPECT_EQ(json::serialize(calls.at(3).at("thrown")), R"({"@class":"java.io.IOException","message":"number 4"})");
  EXPECT_THAT(json::serialize(calls[0].at("stack")),
              testing::ContainsRegex("^..target.Calls.outer.Calls.java:.*target.Calls.callOuter.Calls"));
  EXPECT_EQ(result.record("end").at("hits"), 4);
  EXPECT_EQ(jdks.wait().record("call").at("result"), 4242);
  EXPECT_EQ(target.ask("Calls.callOuter 4"), before);
  target.expect_unharmed();
}

TEST_P(Probes, ConditionsAgreeWithJava) {
  Target target(jdk(), checked_start());
  const std::int64_t cases = target.ask_number("Conditions.count");
  // Under Wine a command takes long to start, so each JDK there takes a share of the cases.
  const std::int64_t step = kProgramSuffix.empty() ? 1 : 7;
  for (std::int64_t each = jdk().release % step; each < cases; each += step) {
    std::string condition = target.ask("Conditions.text " + std::to_string(each));
    if (!kProgramSuffix.empty())
      std::ranges::replace(condition, '"', '\'');  // Boost.Process does not escape them there
    Running watch(target, {"watch", "Conditions.take", "--depth", "0", "--budget", "100", "--if", condition});
    const std::string expected = target.ask("Conditions.run " + std::to_string(each));
    EXPECT_NE(expected, "[]") << condition;
    EXPECT_EQ(column(watch.finish().records("call"), "/args/id"), expected) << condition;
  }
  target.expect_unharmed();
}

TEST(ProbeMistakes, AreExplainedBeforeAnythingChanges) {
  Target target(usual_jdk(), {.options = opening_java_lang(usual_jdk())});
  target.ask("Conditions.count");
  target.ask("Shapes.areas");
  target.ask("Loaders.open one nowhere");
  const auto watch_if = [&](const std::string& condition) {
    return target.tool({"watch", "Conditions.take", "--if", condition});
  };
  EXPECT_THAT(watch_if("id > 1 && itme == null"), AllOf(Fails(2, "  id > 1 && itme == null\n            ^\n"),
                                                        Fails(2, "Did you mean item? These are: id, item, ratio")));
  EXPECT_THAT(watch_if("item.totl > 1"), Fails(2, "Its fields are: total, rate"));
  EXPECT_THAT(watch_if("text > 1"), Fails(2, "String cannot be compared with long"));
  EXPECT_THAT(watch_if("id == null"), Fails(2, "int cannot be compared with null"));
  EXPECT_THAT(watch_if("item.state == PAYED"), Fails(2, "It has: NEW, PAID."));
  EXPECT_THAT(watch_if("key != noSuchName"), Fails(2, "there is no 'noSuchName'"));
  EXPECT_THAT(watch_if("item.state == Other.PAID"), Fails(2, "that is not Conditions.State"));
  EXPECT_THAT(watch_if("id"), Fails(2, "not a test"));
  EXPECT_THAT(watch_if("id > 5ms"), Fails(2, "a duration"));
  EXPECT_THAT(watch_if("item.getTotal() > 1"), Fails(2, "never runs the application's code"));
  EXPECT_THAT(target.tool({"watch", "Conditions.tak"}), Fails(3, "did you mean take?"));
  EXPECT_THAT(target.tool({"watch", "Conditions.take(int)"}), Fails(3, "there are: take(int, "));
  EXPECT_THAT(target.tool({"watch", "Shapes.Heir.area"}), Fails(3, "only inherits area from target.Shapes$Plain"));
  EXPECT_THAT(target.tool({"watch", "Absent.take"}), Fails(3, "--wait"));
  EXPECT_THAT(target.tool({"watch", "System.nanoTime"}), Fails(1, "it is native"));
  EXPECT_THAT(target.tool({"watch", "java.*"}), Fails(2, "past this command's limit of 2000"));
  EXPECT_THAT(target.tool({"snapshot", "Conditions:2"}), Fails(3, "the nearest line with code is 14"));
  EXPECT_THAT(target.tool({"force", "Conditions.t*", "--delay", "1s"}),
              AllOf(Fails(2, "target.Conditions.take("), Fails(2, "--yes")));
  EXPECT_THAT(target.tool({"force", "Conditions.take", "--return", "4000000000"}), Fails(2, "it returns int"));
  EXPECT_THAT(target.tool({"force", "Conditions.take", "--throw", "String"}), Fails(2, "is not an exception"));
  EXPECT_THAT(target.tool({"force", "Square.new", "--return", "void"}), Fails(2, "a constructor"));
  EXPECT_THAT(target.tool({"watch-field", "Square.sied"}), Fails(3, "did you mean side?"));
  EXPECT_EQ(target.ask("Loaders.timesRedefined one target.Conditions"), "0");
  EXPECT_THAT(target.tool({"watch", "Math.max(int, int)", "--if", "arg0 == -77", "-d", "1ms"}),
              Fails(0, "it is an intrinsic"));
  target.expect_unharmed();
}

TEST_P(Probes, SnapshotsFireOnceForEachRunOfALine) {
  Target target(jdk(), checked_start());
  const std::string result = target.ask("Calls.callLines");
  std::map<std::string, Running> running;
  for (const char* mark : {"loop", "finally", "lambda", "nested", "continued"})
    running.try_emplace(mark, target, Words{"snapshot", marked_line("Calls", mark)});
  EXPECT_EQ(target.ask("Calls.callLines"), result);
  const auto seen = [&](const char* mark, const char* pointer) {
    return column(running.at(mark).finish().records("snapshot"), pointer);
  };
  EXPECT_EQ(seen("loop", "/locals/turn"), R"(["-",0,1,2])");
  EXPECT_EQ(seen("finally", "/locals/sum"), "[5,6,107]");
  EXPECT_EQ(seen("lambda", "/locals/number"), "[108]");
  EXPECT_EQ(seen("nested", "/locals/number"), "[216]");
  EXPECT_EQ(seen("continued", "/stack/0"), "[\"target.Calls.lines(" + marked_line("Calls", "continued") + ")\"]");
  target.expect_unharmed();
}

TEST_P(Probes, TimeCountsExactlyAndMissesNoSlowCall) {
  Target target(jdk());
  target.ask("Calls.callOuter 1");
  Running passing(target, {"time", "Calls.outer"});
  target.ask("Calls.callOuter 1000");
  const json::object outer = passing.finish().record("timing");
  EXPECT_EQ(outer.at("calls"), 1000);
  EXPECT_EQ(outer.at("failures"), 250);

  Running counted(target, {"time", "Calls.inner", "-n", "10"});
  target.ask("Calls.callOuter 1000");
  EXPECT_EQ(counted.wait().record("timing").at("calls"), 10);

  Running sampled(target, {"time", "Calls.hot"});
  target.ask("Calls.callHot 20000000");
  const json::object hot = sampled.finish().record("timing");
  EXPECT_EQ(hot.at("calls"), 40'000'000);
  EXPECT_EQ(hot.at("sampled"), true);
  EXPECT_LT(number_at(hot, "p99_nanos"), 100'000);
  EXPECT_GT(number_at(hot, "max_nanos"), 10'000'000);
  std::int64_t slow = 0;
  for (const json::value& row : hot.at("histogram").as_array())
    slow += row.at("from_nanos").as_int64() >= 10'000'000 ? row.at("calls").as_int64() : 0;
  // A thread that loses its processor makes a call slow too, but a sample's weight would make hundreds.
  EXPECT_THAT(slow, AllOf(testing::Ge(2), testing::Lt(100)));
  target.expect_unharmed();
}

TEST_P(Probes, TraceShowsWhereTheTimeWent) {
  Target target(jdk(), checked_start());
  target.ask("Calls.callRequest 0");
  Running trace(target, {"trace", "Calls.request", "--if", "elapsed > 250ms && millis > 1", "-n", "1"});
  target.ask("Calls.callRequest 1");
  const std::int64_t whole = target.ask_number("Calls.callRequest 300");
  const json::object slow = trace.wait().record("trace");
  EXPECT_EQ(slow.at("args").at("millis"), 300);
  EXPECT_LE(number_at(slow, "nanos"), whole);
  const json::value& folded = slow.at("calls").at(0);
  EXPECT_EQ(values_of(folded, {"method", "count", "failures", "at"}),
            (json::array{"inner", 5, 1, marked_line("Calls", "folded")}));
  const json::value& query = slow.at("calls").at(1);
  EXPECT_EQ(query.at("at").as_string(), marked_line("Calls", "slow"));
  const json::value& sleep = query.at_pointer("/calls/0/calls/0");
  EXPECT_EQ(sleep.at("class"), "java.lang.Thread");
  EXPECT_THAT(sleep.at("nanos").as_int64(), AllOf(testing::Ge(280'000'000), testing::Le(query.at("nanos").as_int64())));
  target.expect_unharmed();
}

TEST_P(Probes, WatchFieldSeesEveryUserAndNoNamesake) {
  Target target(jdk(), checked_start());
  target.ask("Shapes.areas");
  Running side(target, {"watch-field", "Square.side"});
  Running total(target, {"watch-field", "Shapes.total", "--reads", "--if", "new != 0"});
  target.ask("Shapes.areas");
  target.ask("Shapes.late LateSquare");
  EXPECT_EQ(target.ask("Shapes.late LateNamesake"), "88");
  EXPECT_EQ(target.ask("Shapes.add 5000000000"), "5000000000");
  const Result sides = side.finish();
  EXPECT_EQ(column(sides.records("field"), "/old") + column(sides.records("field"), "/new"), "[0,0,5][3,5,6]");
  EXPECT_THAT(column(sides.records("field"), "/stack/0"), HasSubstr("target.Shapes$LateSquare.<init>(Shapes.java:"));
  EXPECT_THAT(sides.err, HasSubstr("reflection, a VarHandle"));
  EXPECT_THAT(sides.err, testing::AllOf(HasSubstr("Square."), testing::Not(HasSubstr("Plain."))));
  const auto totals = total.finish().records("field");
  EXPECT_EQ(column(totals, "/access") + column(totals, "/old"), R"(["write","read"][0,5000000000])");
  target.expect_unharmed();
}

TEST_P(Probes, ForceChangesExactlyTheCallsAskedFor) {
  Target target(jdk(), checked_start());
  target.ask("Calls.callOuter 1");
  Running watch(target, {"watch", "Calls.inner", "-n", "3"});
  Running returning(target, {"force", "Calls.inner", "--return", "-1", "--if", "number > 1", "-n", "1"});
  EXPECT_EQ(target.ask("Calls.callOuter 3"), "[2, 0, 4]");
  EXPECT_EQ(returning.wait().record("forced").at("args").at("number"), 2);
  EXPECT_EQ(column(watch.wait().records("call"), "/result"), "[1,-1,3]");

  Running throwing(target,
                   {"force", "Calls.outer", "--throw", "SocketTimeoutException", "--message", "späť", "-n", "1"});
  EXPECT_THAT(target.ask("Calls.callOuter 2"),
              AllOf(StartsWith("[java.net.SocketTimeoutException: späť "), testing::EndsWith(", 3]")));
  Running delaying(target, {"force", "Calls.request", "--delay", "200ms", "-n", "1"});
  EXPECT_GE(target.ask_number("Calls.callRequest 0"), 200'000'000);
  EXPECT_THAT(delaying.wait(), Succeeds());
  EXPECT_THAT(throwing.wait(), Succeeds());
  target.expect_unharmed();
}

TEST(ForcedResults, TakeEveryType) {
  Target target(usual_jdk(), checked_start());
  target.ask("Shapes.state");
  const std::vector<Words> cases{{"truth", "true", "true"}, {"letter", "z", "z"},
                                 {"small", "-128", "-128"}, {"real", "0.1", "0.1"},
                                 {"boxed", "7", "7"},       {"text", "12 ünï", "12 ünï"},
                                 {"text", "null", "null"},  {"state", "BLOCKED", "BLOCKED"},
                                 {"list", "null", "null"},  {"count", "void", "null"}};
  for (const Words& each : cases) {
    Running force(target, {"force", "Shapes." + each[0], "--return", each[1], "-n", "1"});
    EXPECT_EQ(target.ask("Shapes." + each[0]), each[2]) << each[0];
    EXPECT_THAT(force.wait(), Succeeds());
  }
  EXPECT_EQ(target.ask("Shapes.add 0"), "0");
  target.expect_unharmed();
}

TEST_P(Probes, AnInterfaceMeansItsImplementations) {
  Target target(jdk(), checked_start());
  const std::string areas = target.ask("Shapes.areas");
  Running area(target, {"watch", "Shape.area"});
  Running label(target, {"watch", "Shape.label", "-n", "1"});
  Running made(target, {"watch", "Square.<init>", "--if", "this.side == 3 || side < 0"});
  Running failed(target, {"watch", "Square.new", "--if", "side < 0", "-n", "1"});
  EXPECT_EQ(target.ask("Shapes.areas"), areas);
  target.ask("Shapes.late Stranger");
  target.ask("Shapes.late Late");
  EXPECT_EQ(target.ask("Shapes.make -1"), "threw java.lang.IllegalArgumentException: negative");
  const Result result = area.finish();
  EXPECT_EQ(column(result.records("call"), "/result"), "[9,2,1,3]");
  EXPECT_THAT(result.err, HasSubstr("target.Shapes::referred in target.Shapes: not probed"));
  EXPECT_EQ(label.wait().record("call").at("result"), "shape");
  EXPECT_EQ(column(made.finish().records("call"), "/args/side"), "[3,-1]");
  EXPECT_EQ(failed.wait().record("call").at("thrown").at("message"), "negative");
  target.expect_unharmed();
}

TEST(ProbeCorners, LateHeirsOverridesBridgesAndSecrets) {
  Target target(jdks().back(), checked_start());
  target.ask("Loaders.open one nowhere");
  Running waited_for(target, {"watch", "Shapes.Shape.area", "--wait"});
  Running misspelt(target, {"watch", "Shapes.Square.aera", "--wait"});
  target.ask("Shapes.areas");
  eventually("the implementations are probed",
             [&] { return target.ask("Shapes.areas"), contains(waited_for.so_far().out, "\"result\":9"); });
  waited_for.finish();
  EXPECT_THAT(misspelt.finish().err, HasSubstr("target.Shapes$Square has no such method"));

  for (const std::string name : {"Narrowed", "Counter"}) target.ask("Loaders.load one target.Shapes$" + name);
  target.ask("Shapes.makeCube 1");
  EXPECT_THAT(target.tool({"watch", "Shape.area", "-d", "1ms"}), Succeeds());
  EXPECT_THAT(target.tool({"watch", "Square.area", "-d", "1ms"}),
              Fails(0, "Cube.area(Integer): not probed, as it overrides"));
  EXPECT_THAT(target.tool({"force", "Iterator.hasNext", "--delay", "1ms"}), Fails(2, "--yes"));

  Running counter(target, {"watch-field", "Shapes.Counter.count", "-n", "1"});
  Running cube(target, {"trace", "Cube.new", "-n", "1"});
  Running setting(target, {"watch", "Shapes.setting", "-n", "2"});
  target.ask("Shapes.late LateUser");
  target.ask("Shapes.makeCube -1");
  target.ask("Shapes.makeCube 2");
  target.ask("Shapes.setting db.url");
  target.ask("Shapes.setting db.password");
  EXPECT_EQ(counter.wait().record("field").at("new"), 9);
  EXPECT_EQ(cube.wait().record("trace").at("args").at("side"), 2);
  EXPECT_EQ(column(setting.wait().records("call"), "/result"), R"(["value of db.url",{"@masked":true}])");
  target.expect_unharmed();
}

SUITE_ON_JDKS_FROM(VirtualThreadProbes, 21);

// Before virtual threads that method was native.
TEST_P(VirtualThreadProbes, ADelayOfSleepDoesNotDelayItself) {
  Target target(jdk(), checked_start());
  Running delay(target, {"force", "Thread.sleep(long)", "--delay", "60ms", "-n", "2"});
  target.ask("Calls.callRequest 1");
  target.ask("Calls.callRequest 2");
  EXPECT_EQ(column(delay.wait().records("forced"), "/args/millis"), "[1,2]");
  target.expect_unharmed();
}

TEST_P(VirtualThreadProbes, FollowTheThreadAcrossItsCarriers) {
  Target target(jdk(), checked_start());
  target.ask("Calls.callOnVirtualThread");
  Running trace(target, {"trace", "Calls.request", "--stack", "-n", "1"});
  Running delay(target, {"force", "Calls.query", "--delay", "20ms", "-n", "1"});
  Running thread(target, {"watch", "java.lang.Thread.*", "--stack", "--depth", "0"});
  target.ask("Calls.callOnVirtualThread");
  const json::object call = trace.wait().record("trace");
  EXPECT_THAT(json::serialize(call.at("stack")), HasSubstr("java.lang.VirtualThread.run"));
  EXPECT_GE(call.at("calls").at(1).at("nanos").as_int64(), 20'000'000);
  EXPECT_THAT(column(thread.finish().records("call"), "/method"), HasSubstr("\"sleep\""));
  target.expect_unharmed();
}

}  // namespace inject::test
