// Every command, in a JVM that dies or has run out of something, and with a disk that is full.
#include <csignal>
#include <list>
#include <regex>

#include "agent/embedded.hpp"
#include "support/files.hpp"
#include "support/java_sources.hpp"
#include "support/linux/processes.hpp"
#include "support/running.hpp"

namespace inject::test {
namespace {

const std::vector<Words> kRunningCommands{{"stat", "-i", "50ms"},
                                          {"overview", "-i", "50ms"},
                                          {"top", "-i", "50ms"},
                                          {"watch", "Shortages.work"},
                                          {"trace", "Shortages.workOnce"},
                                          {"time", "Shortages.work"},
                                          {"snapshot", "Shortages.java:30"},
                                          {"watch-field", "Shortages.chain"},
                                          {"force", "Shortages.work", "--delay", "1ms"},
                                          {"profile", "alloc"},
                                          {"profile", "locks"},
                                          {"profile", "exceptions"},
                                          {"events"},
                                          {"debug", "--classes", "Shortages"}};

const std::vector<Words> kShortCommands{{"overview"},
                                        {"threads"},
                                        {"classes"},
                                        {"class", "Shortages"},
                                        {"locals", "Shortages"},
                                        {"get", "Shortages.EXHAUSTED"},
                                        {"dump-class", "Shortages", "-o", "/tmp/live", "--force"},
                                        {"instances", "Shortages", "--yes"},
                                        {"why-alive", "Shortages", "--yes"},
                                        {"redefine", "--undo"},
                                        {"threaddump"},
                                        {"inspectheap"},
                                        {"dumpheap", "/tmp/heap.hprof", "--force"},
                                        {"VM.flags"}};

// It worked, or it names a cause in the user's terms.
MATCHER_P(WorksOrBlames, causes, "exits 0, or says " + std::string(causes)) {
  return arg.code == 0 ||
         (arg.code <= 5 && std::regex_search(arg.err, std::regex(std::string("error: [^]*(") + causes + ")")));
}

void expect_all_to_cope(Target& target, const std::string& what, const char* causes) {
  target.ask("Shortages.workOnce");
  // Or HotSpot could not start its own listener, and nothing would work but stat.
  ASSERT_THAT(target.tool({"VM.version"}), Succeeds());
  ASSERT_EQ(target.ask("Shortages.exhaust " + what), "exhausted");
  for (const Words& command : kShortCommands)
    EXPECT_THAT(target.tool(Words{"--timeout", "20s"} + command), WorksOrBlames(causes)) << command[0];
  for (const Words& command : kRunningCommands)
    EXPECT_THAT(target.tool(command + Words{"-d", "50ms"}), WorksOrBlames(causes)) << command[0];
  ASSERT_EQ(target.ask(""), "relieved");
  for (const Words& command : kRunningCommands) {
    if (command == Words{"profile", "alloc"}) continue;  // which JDK 8 lacks
    EXPECT_THAT(target.tool(command + Words{"-d", "10ms"}), Succeeds()) << command[0];
  }
  Running watch(target, {"watch", "Shortages.work", "-n", "1"});
  EXPECT_EQ(target.ask("Shortages.workOnce"), "worked 2");
  EXPECT_EQ(watch.wait().record("call").at("result"), 2);
  EXPECT_THAT(litter(), IsEmpty());
}

}  // namespace

SUITE_ON_EACH_JDK(Shortage);

TEST_P(Shortage, OfHeap) {
  Target target(jdk(), {.options = {"-Xmx16m", "-XX:+UseSerialGC"}});
  expect_all_to_cope(target, "heap", "heap is full|OutOfMemoryError|out of memory|JDK 11");
}

TEST_P(Shortage, OfMetaspace) {
  Target target(jdk(), {.options = {"-XX:MaxMetaspaceSize=16m", "-XX:+UseSerialGC"}});
  expect_all_to_cope(target, "metaspace", "OutOfMemoryError|out of memory|JDK 11");
}

TEST(ShortageOf, Descriptors) {
  Target target(usual_jdk(), {.wrapper = {"prlimit", "--nofile=64"}});
  expect_all_to_cope(target, "descriptors", "descriptors|Too many open files");
}

TEST(ShortageAsRoot, OfThreads) {
  Target target(usual_jdk(), {.options = {"-Xlog:disable"},
                              .wrapper = Words{"prlimit", "--nproc=60"} + as_user(1, 1),
                              .program = {"-jar", public_copy(built("target.jar"))}});
  expect_all_to_cope(target, "threads", "limit of threads");
  ASSERT_EQ(target.ask("Shortages.exhaust threads"), "exhausted");
  EXPECT_THAT(target.tool({"classes"}), Fails(1, "threaddump, dumpheap and stat need no agent"));
  EXPECT_THAT(target.tool({"threaddump"}), Prints("Shortages.exhaust"));
}

TEST(ShortageAsRoot, OfRoomForTheOutput) {
  Target target(usual_jdk());
  target.ask("Shortages.workOnce");
  output_of({"sh", "-ec",
             "mkdir /tmp/full; mount -t tmpfs -o size=8k none /tmp/full; echo kept > /tmp/full/old.html; head -c 4096 "
             "/dev/zero > /tmp/full/rest"});
  for (const Words& command : {Words{"profile", "exceptions", "-d", "10ms", "-o", "/tmp/full/old.html", "--force"},
                               {"dump-class", "Shortages", "-o", "/tmp/full"},
                               {"dumpheap", "/tmp/full/heap.gz"}})
    EXPECT_THAT(target.tool(command), AllOf(Not(Succeeds()), WorksOrBlames("space left"))) << command[0];
  EXPECT_EQ(output_of({"find", "/tmp/full", "-type", "f", "!", "-name", "rest", "-exec", "cat", "{}", "+"}), "kept\n");
  EXPECT_THAT(target.tool({"profile", "exceptions", "-d", "10ms", "-o", "/tmp/full/new.html"}).out,
              HasSubstr("Exceptions: "));
  target.expect_unharmed();
}

using DyingJvm = testing::TestWithParam<int>;
INSTANTIATE_TEST_SUITE_P(, DyingJvm, testing::Values(SIGTERM, SIGKILL));

TEST_P(DyingJvm, EndsEveryRunningCommandWithThatCause) {
  Target target(usual_jdk());
  target.ask("Shortages.workOnce");
  std::list<Running> commands;
  for (const Words& command : kRunningCommands) commands.emplace_back(target, command);
  send_signal(target.pid(), GetParam());
  const Result end = target.wait();
  EXPECT_EQ(end.code, 128 + GetParam()) << end;
  for (Running& command : commands) EXPECT_THAT(command.wait(), Fails(1, "exited before the command had finished"));
  EXPECT_THAT(litter(), IsEmpty());
}

TEST_P(DyingJvm, EndsEveryShortCommandWithItsResultOrThatCause) {
  for (const Words& command : kShortCommands) {
    Target target(usual_jdk());
    target.ask("Shortages.workOnce");
    Child running(Words{tool_path(), "-v", target.id()} + command);
    running.await_error_text("sending");
    send_signal(target.pid(), GetParam());
    const Result end = target.wait();
    EXPECT_EQ(end.code, 128 + GetParam()) << end;
    EXPECT_THAT(running.wait(), WorksOrBlames("exited|shutting down|no process|without an answer")) << command[0];
  }
  eventually("all was removed", [] { return litter().empty(); });
}

// To the JVM, an agent of another name is another build's.
TEST(TwoBuilds, WorkSideBySideAndKeepEachOthersSwaps) {
  const std::string name(tool::embedded_agents()[0].file.name);
  write_file("/tmp/other", with_replaced(read_file(tool_path()), name, "inject-agent-" + std::string(16, '0') + ".so"));
  std::filesystem::permissions("/tmp/other", std::filesystem::perms::owner_all);
  Workshop workshop(usual_jdk());
  const auto version = [&](const std::string& answer) {
    return workshop.compile(answer, {{"A", "public class A { public static int get() { return " + answer + "; } }"}});
  };
  Target target(usual_jdk());
  target.ask("Loaders.open one " + version("1"));
  ASSERT_EQ(target.ask("Loaders.call one fix.A get"), "1");
  Running ours(target, {"watch", "fix.A.get", "-n", "2"});
  Child theirs({"/tmp/other", target.id(), "--json", "watch", "fix.A.get", "-n", "1"});
  theirs.await_line("\"ready\"");
  EXPECT_EQ(target.ask("Loaders.call one fix.A get"), "1");
  EXPECT_EQ(theirs.wait().record("call").at("result"), 1);
  EXPECT_THAT(target.tool({"status"}).err, HasSubstr("another build of inject-agent"));
  EXPECT_THAT(target.tool({"redefine", version("2")}), Succeeds());
  EXPECT_THAT(run({"/tmp/other", target.id(), "redefine", version("3")}), Fails(4, "swapped by another build"));
  EXPECT_EQ(target.ask("Loaders.call one fix.A get"), "2");
  EXPECT_EQ(column(ours.wait().records("call"), "/result"), "[1,2]");
  EXPECT_THAT(run({"/tmp/other", target.id(), "time", "fix.A.get", "-d", "10ms"}), Succeeds());
  EXPECT_EQ(target.ask("Loaders.call one fix.A get"), "2");
  EXPECT_THAT(target.tool({"redefine", "--undo"}), Succeeds());
  EXPECT_EQ(target.ask("Loaders.call one fix.A get"), "1");
  target.expect_unharmed();
}

}  // namespace inject::test
