#include <boost/json/value_to.hpp>
#include <set>

#include "support/running.hpp"

namespace inject::test {
namespace {

using Cycles = std::set<std::set<std::string>>;

// Those of its threads that hold what another waits for; it also lists some that only wait.
Cycles deadlocks_by_jstack(const Jdk& jdk, const Target& target) {
  const std::string dump = output_of(jdk.tool("jstack") + Words{"-l", target.id()});
  std::map<std::string, std::set<std::string>> by_scene;
  for (const std::string_view line : split(dump, "\r\n")) {
    const auto holder = value_after(line, "which is held by \"");
    if (holder)
      by_scene[std::string(holder->substr(0, holder->find('-')))].emplace(holder->substr(0, holder->size() - 1));
  }
  Cycles cycles;
  for (const auto& [scene, names] : by_scene) cycles.insert(names);
  return cycles;
}

json::object thread_named(const Result& result, std::string_view name) {
  for (json::object& thread : result.records("thread")) {
    if (thread.at("name").as_string() == name) return std::move(thread);
  }
  throw std::runtime_error("no thread is named " + std::string(name));
}

}  // namespace

SUITE_ON_EACH_JDK(Threads);

TEST_P(Threads, OwnersAndDeadlocksAgreeWithJstack) {
  Target target(jdk());
  target.ask("Incidents.longWait m");
  target.ask("Incidents.longWait l");
  target.ask("Scenes.parkThreads 200");
  const Result waiting = target.tool({"threads", "--json"});
  EXPECT_THAT(waiting.records("deadlock"), IsEmpty());
  EXPECT_EQ(thread_named(waiting, "m-waiter-0").at("owner"), "m-holder");
  EXPECT_EQ(thread_named(waiting, "m-waiter-0").at("state"), "BLOCKED");
  EXPECT_EQ(thread_named(waiting, "l-waiter-1").at("owner"), "l-holder");
  EXPECT_GT(real_at(thread_named(waiting, "main"), "cpu_seconds"), 0);
  const Result text = target.tool({"threads"});
  EXPECT_THAT(text, AllOf(Prints(" and 197 more  WAITING"), Prints(">, held by l-holder\n"), Prints("; no deadlock.")));
  EXPECT_LT(occurrences(text.out, "\n"), 150U);
  EXPECT_THAT(target.tool({}), Not(Prints("Deadlock")));

  for (const std::string kinds : {"mm", "ll", "mlm"}) target.ask("Incidents.deadlock " + kinds);
  target.ask("Scenes.nameThreadWithControls");
  Cycles ours;
  for (const json::object& deadlock : target.tool({"threads", "--json"}).records("deadlock"))
    ours.insert(json::value_to<std::set<std::string>>(deadlock.at("threads")));
  EXPECT_EQ(ours, (Cycles{{"mm-0", "mm-1"}, {"ll-0", "ll-1"}, {"mlm-0", "mlm-1", "mlm-2"}}));
  EXPECT_EQ(ours, deadlocks_by_jstack(jdk(), target));
  EXPECT_THAT(target.tool({"threads"}).out, AllOf(StartsWith("Deadlock of "), HasSubstr("evil\\u001b[2J")));
  EXPECT_THAT(target.tool({}), Prints("Deadlock"));
  target.expect_unharmed();
}

TEST_P(Threads, TopFindsTheBusyOnes) {
  Target target(jdk(), {.options = {"-Xcheck:jni"}});
  target.ask("Scenes.parkThreads 100");
  target.ask("Incidents.startBusy");
  const auto by_cpu = target.tool({"top", "-n", "2", "-i", "300ms", "--json"}).records("top");
  const json::value& spinner = by_cpu.at(1).at("threads").at(0);
  EXPECT_EQ(spinner.at("name"), "spinner");
  EXPECT_THAT(spinner.at("cpu_percent").as_double(), AllOf(testing::Gt(10), testing::Lt(120)));
  EXPECT_THAT(json::serialize(spinner.at("frame")), HasSubstr("Incidents.lambda$startBusy"));
  EXPECT_GT(real_at(by_cpu[1], "process_cpu_percent"), 10);
  const Result by_allocation = target.tool({"top", "-n", "1", "--sort", "alloc", "--top", "1"});
  EXPECT_THAT(by_allocation, AllOf(Prints(" MiB  "), Prints("allocator"), Not(Prints("spinner"))));
  target.expect_unharmed();
}

TEST_P(Threads, EventsComeAsTheyHappen) {
  Target target(jdk(), {.options = {"-Xcheck:jni"}});
  Running events(target, {"events"});
  Running only_gc(target, {"events", "GC", "-n", "1"});
  target.ask("Incidents.contend m");
  target.ask("Facts.collect");
  const auto seen = events.finish().records("event");
  const auto count = [&](const char* event, const char* key, const char* value) {
    return std::ranges::count_if(
        seen, [&](const json::object& each) { return each.at("event") == event && each.at(key) == value; });
  };
  EXPECT_EQ(count("class_load", "class", "target.Incidents"), 1);
  EXPECT_EQ(count("class_load", "class", "java.lang.Object"), 0);
  EXPECT_EQ(count("thread_start", "thread", "waiter"), 4);
  EXPECT_EQ(count("thread_end", "thread", "waiter"), 4);
  EXPECT_THAT(column(seen, "/thread"), Not(HasSubstr("inject-agent")));
  EXPECT_GT(number_at(only_gc.wait().record("event"), "nanos"), 10'000);
  EXPECT_THAT(target.tool({"events", "cpu"}), Fails(2, "classes, threads and gc"));
  target.expect_unharmed();
}

SUITE_ON_JDKS_FROM(VirtualThreads, 21);

TEST_P(VirtualThreads, AreListedAndGrouped) {
  Target target(jdk());
  target.ask("Incidents.startVirtual 50");
  EXPECT_EQ(occurrences(column(target.tool({"threads", "--json"}).records("thread"), "/virtual"), "true"), 50U);
  EXPECT_THAT(target.tool({"threads"}),
              AllOf(Prints(" and 47 more  virtual, "), Prints("at target.Incidents.forever(")));
  target.ask("Incidents.startMounted");
  const Result mounted = target.tool({"threads", "--json"});
  EXPECT_THAT(column(mounted.records("thread"), "/name"), Not(HasSubstr("tid=")));
  EXPECT_EQ(occurrences(column(mounted.records("thread"), "/virtual"), "true"), 51U);
  target.ask("Incidents.stopBusy");
  target.expect_unharmed();
}

}  // namespace inject::test
