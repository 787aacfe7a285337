// Probes leave the application as it was, whatever happens to them.
#include "classfile/differences.hpp"
#include "support/java_sources.hpp"
#include "support/running.hpp"
#include "support/system.hpp"

namespace inject::test {
namespace {

Sources echo_class(const std::string& word) {
  return {{"Echo", "public class Echo {\n static String say() {\n  String word = \"" + word +
                       "\"; long stamp = 7;\n  return word;\n }\n void ship(int parcels) {} }"}};
}

std::string live_bytes(const Target& target, const std::string& name) {
  const Folder folder;
  return read_file(to_path(
      text_at(target.tool({"dump-class", name, "-o", to_text(folder.path()), "--json"}).record("dumped"), "path")));
}

}  // namespace

SUITE_ON_EACH_JDK(ProbeSafety);

TEST_P(ProbeSafety, AKilledToolLeavesTheOriginalCodeAndNoThread) {
  Target target(jdk());
  target.ask("Calls.startSitting");
  const auto original = classfile::ClassFile::parse(live_bytes(target, "target.Calls"));
  const std::string locals = target.tool({"locals", "Calls.hot"}).out;
  const std::string threads = target.ask("Facts.threadNames");
  Running time(target, {"time", "Calls.*"});
  Running force(target, {"force", "Calls.outer", "--return", "0"});
  target.ask("Calls.callHot 2000000");
  const auto changed = [&] {
    return classfile::differences(original, classfile::ClassFile::parse(live_bytes(target, "target.Calls"))).changed;
  };
  EXPECT_THAT(changed(), testing::Contains("outer(int)"));
  EXPECT_EQ(target.tool({"locals", "Calls.hot"}).out, locals);
  EXPECT_THAT(time.so_far().err, HasSubstr("sitter is already in target.Calls.sleep"));
  time.kill();
  force.kill();
  eventually("our threads have ended", [&] { return target.ask("Facts.threadNames") == threads; });
  EXPECT_THAT(changed(), IsEmpty());
  EXPECT_EQ(target.ask("Calls.callOuter 1"), "[2]");
  target.expect_unharmed();
}

TEST_P(ProbeSafety, ProbesSwapsAndOtherAgentsEndInAnyOrder) {
  Workshop workshop(jdk());
  const std::string first = workshop.compile("first", echo_class("one plain"), {"-g", "-parameters"});
  const std::string second = workshop.compile("second", echo_class("two plain"), {"-g", "-parameters"});
  // Before 17 that check counts our references against the other agent's callback.
  Target target(jdk(), {.options = jdk().release >= 17 ? Words{"-Xcheck:jni"} : Words{}});
  target.ask("Loaders.open one " + first);
  const auto expect_state = [&](const char* word) {
    EXPECT_EQ(target.ask("Loaders.call one fix.Echo say"), word);
    EXPECT_EQ(target.ask("Loaders.parameterNames one fix.Echo"), "[parcels]") << word;
  };
  expect_state("one plain");
  Running watch(target, {"watch", "Echo.say"});
  Running snapshot(target, {"snapshot", "Echo:4"});
  expect_state("one plain");
  EXPECT_THAT(target.tool({"redefine", first}), Prints("Nothing differs"));
  ASSERT_THAT(target.tool({"redefine", second}), Succeeds());
  expect_state("two plain");
  EXPECT_EQ(column(watch.finish().records("call"), "/result"), R"(["one plain","two plain"])");
  expect_state("two plain");
  ASSERT_THAT(target.tool({"redefine", "--undo"}), Succeeds());
  expect_state("one plain");
  EXPECT_EQ(column(snapshot.finish().records("snapshot"), "/locals/word"),
            R"(["one plain","two plain","two plain","one plain"])");
  expect_state("one plain");
  EXPECT_EQ(target.ask("Loaders.closeAndCollect one"), "true");

  // After a probe, an old HotSpot would undo another agent's swap at the next retransformation.
  target.ask("Loaders.open one " + first);
  expect_state("one plain");
  ASSERT_THAT(target.tool({"watch", "Echo.say", "-d", "1ms"}), Succeeds());
  ASSERT_THAT(target.tool({"load", built("java-agent.jar"), "weave"}), Succeeds());
  EXPECT_EQ(target.ask("Loaders.redefine one fix.Echo " + class_in(second, "Echo")), "accepted");
  Running later(target, {"watch", "Echo.say"});
  expect_state("two woven");
  EXPECT_EQ(later.finish().record("call").at("result"), "two woven");
  expect_state("two woven");
  target.expect_unharmed();
}

TEST_P(ProbeSafety, AClassIsProbedAsItLoadsAndIsNotHeld) {
  Workshop workshop(jdk());
  const std::string bare = workshop.compile("bare", echo_class("late"), {"-g:lines"});
  Target target(jdk(), {.options = {"-Xcheck:jni"}});
  Running watch(target, {"watch", "fix.Echo.say", "--wait", "--if", "result.length == 4"});
  Running snapshot(target, {"snapshot", "Echo:4", "--wait"});
  for (const std::string alias : {"one", "two"}) {
    target.ask("Loaders.open " + alias + " " + bare);
    target.ask("Loaders.call " + alias + " fix.Echo say");
  }
  EXPECT_EQ(target.ask("Loaders.closeAndCollect one"), "true");
  EXPECT_EQ(column(watch.finish().records("call"), "/result"), R"(["late","late"])");
  EXPECT_EQ(column(snapshot.finish().records("snapshot"), "/locals"),
            R"([{"slot0":"late","slot1":7},{"slot0":"late","slot1":7}])");
  EXPECT_THAT(classfile::differences(classfile::ClassFile::parse(read_file(to_path(class_in(bare, "Echo")))),
                                     classfile::ClassFile::parse(live_bytes(target, "fix.Echo")))
                  .changed,
              IsEmpty());
  target.expect_unharmed();
}

TEST_P(ProbeSafety, AHitIsGivenUpWhenStackOrMemoryRunsOut) {
  Target target(jdk(), {.options = {"-Xmx16m", "-XX:+UseSerialGC", "-Xss512k"}});
  const std::string sum = target.ask("Calls.callWithNoMemory");
  // Under Wine, HotSpot's own lock makes naming a stack a hundred times slower, so there the budget must hold.
  Running deep(target, {"watch", "Calls.deep", "--stack", "--budget", kProgramSuffix.empty() ? "100" : "1", "--if",
                        "depth > 0 && thrown != null"});
  Running traced(target, {"trace", "Calls.deep", "--depth", "0"});
  Running timed(target, {"time", "Calls.deep"});
  Running hot(target, {"watch", "Calls.hot"});
  for (int round = 0; round < 3; ++round) EXPECT_EQ(target.ask("Calls.overflow"), "deep");
  EXPECT_EQ(target.ask("Calls.callWithNoMemory"), sum);
  EXPECT_GT(number_at(deep.finish().record("end"), "dropped"), 0);
  EXPECT_EQ(traced.finish().records("trace").size(), 3U);
  EXPECT_GT(number_at(timed.finish().record("timing"), "failures"), 1000);
  hot.finish();
  target.expect_unharmed();
}

TEST(ProbeBudget, EveryCallOfAHotMethodIsShownOrCountedAsDropped) {
  Target target(usual_jdk());
  target.ask("Calls.callFill");
  Running watch(target, {"watch", "Calls.hot"});
  target.ask("Calls.callHot 5000000");
  const Result result = watch.finish();
  const json::object end = result.record("end");
  EXPECT_EQ(number_at(end, "hits"), std::ssize(result.records("call")));
  EXPECT_GT(number_at(end, "hits"), 0);
  EXPECT_GT(number_at(end, "dropped"), 9'000'000);
  EXPECT_EQ(number_at(end, "hits") + number_at(end, "dropped"), 10'000'000);
  target.expect_unharmed();
}

TEST(LargeMethods, AreNamedOrGetWideJumps) {
  const auto method = [](const std::string& name, int statements) {
    std::string body = "static int " + name + "() { int sum = 0;\n while (sum == 0) {";
    for (int left = statements; left > 0; --left) body += "total += 1; ";  // eight bytes each
    return body + "sum++; } return total; }\n";
  };
  Workshop workshop(usual_jdk());
  Target target(usual_jdk());
  target.ask("Loaders.open one " +
             workshop.compile("large", {{"Large", "class Large { static int total;\n" + method("compiled", 995) +
                                                      method("full", 8185) + "}"},
                                        {"Wide", "class Wide { static int total;\n" + method("wide", 1100) + "}"}}));
  target.ask("Loaders.call one fix.Large compiled");
  target.ask("Loaders.load one fix.Wide");
  EXPECT_THAT(target.tool({"watch", "Large.compiled"}), Fails(1, "the size above which HotSpot stops compiling"));
  EXPECT_THAT(target.tool({"watch", "Large.full"}), Fails(1, "limit of 64 KB"));
  Running field(target, {"watch-field", "Wide.total", "--budget", "100", "--depth", "0"});
  EXPECT_EQ(target.ask("Loaders.call one fix.Wide wide"), "1100");
  const json::object end = field.finish().record("end");
  EXPECT_EQ(number_at(end, "hits") + number_at(end, "dropped"), 1100);
  target.expect_unharmed();
}

}  // namespace inject::test
