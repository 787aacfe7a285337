// The ways in which SIGQUIT and the attach socket can hurt a process.
#include <fmt/format.h>

#include <csignal>

#include "support/linux/processes.hpp"

namespace inject::test {
namespace {

Path socket_of(const Child& jvm) { return "/tmp/.java_pid" + jvm.id(); }

std::string jvm_library(const Jdk& jdk) {
  return jdk.home / (jdk.release == 8 ? "jre/lib/amd64/server/libjvm.so" : "lib/server/libjvm.so");
}

void expect_to_answer(Child& embedder) {
  embedder.write_line("");
  EXPECT_EQ(embedder.await_line("alive"), "alive");
}

}  // namespace

SUITE_ON_EACH_JDK(NoHarm);

TEST(NoHarmToOthers, APlainProcessIsNotSignalled) {
  Child cat({"cat"});
  EXPECT_THAT(tool({cat.id(), "threaddump"}), Fails(3, "cat) is not a HotSpot JVM"));
  cat.write_line("alive");
  EXPECT_EQ(cat.await_line("alive"), "alive");
  EXPECT_THAT(litter(), IsEmpty());
}

// There is no OpenJ9 package to test with, so this process only has its libraries' names.
TEST(NoHarmToOthers, OpenJ9IsNamedAndRefused) {
  for (const char* name : {"/tmp/libjvm.so", "/tmp/libj9vm29.so"})
    std::filesystem::copy_file(built_library("no-entry"), name);
  Child j9({built("embedder"), "/tmp/libjvm.so"}, {.environment = {{"LD_PRELOAD", "/tmp/libj9vm29.so"}}});
  j9.await_line("ready");
  EXPECT_THAT(tool({j9.id(), "threaddump"}), Fails(3, "OpenJ9"));
  expect_to_answer(j9);
}

TEST_P(NoHarm, AProgramThatOnlyLoadedTheLibraryIsNotSignalled) {
  Child program({built("embedder"), jvm_library(jdk())});
  program.await_line("ready");
  EXPECT_THAT(tool({program.id(), "--timeout", "200ms", "VM.version"}), Fails(5, "not signalled"));
  expect_to_answer(program);
}

TEST_P(NoHarm, AnEmbeddedJvmWhoseHostCatchesTheSignal) {
  Child program({built("embedder"), jvm_library(jdk()), "-Xmx64m"});
  program.await_line("ready");
  EXPECT_THAT(tool({program.id(), "VM.version"}), Succeeds());
  std::filesystem::remove(socket_of(program));
  EXPECT_THAT(tool({program.id(), "VM.version"}), Fails(4, "-Xrs"));
  expect_to_answer(program);
}

TEST_P(NoHarm, ReducedSignalsWithTheSocketGone) {
  Target target(jdk(), {.options = {"-Xrs"}});
  EXPECT_THAT(target.tool({}), Succeeds());
  std::filesystem::remove(socket_of(target));
  EXPECT_THAT(target.tool({"VM.version"}), Fails(4, "-Xrs"));
  target.expect_unharmed();
}

TEST_P(NoHarm, AStartingJvmIsWaitedFor) {
  for (const char* counters : {"-XX:+UsePerfData", "-XX:-UsePerfData"}) {
    const Path pause = "/tmp/paused";
    Target target(jdk(), {.options = {counters, "-XX:+UnlockDiagnosticVMOptions", "-XX:+PauseAtStartup",
                                      "-XX:PauseAtStartupFile=/tmp/paused"},
                          .await_ready = false});
    eventually("the JVM paused", [&] { return std::filesystem::exists(pause); });
    EXPECT_THAT(target.tool({"--timeout", "100ms", "VM.version"}), Fails(5, "has not finished starting"));
    Child patient({tool_path(), "-v", target.id(), "VM.version"});
    patient.await_error_text("starting");
    std::filesystem::remove(pause);
    EXPECT_THAT(patient.wait(), Prints("JDK"));
    target.await_line("@ready");
    target.expect_unharmed();
  }
}

TEST_P(NoHarm, AttachingFromTheFirstInstant) {
  for (const Words& wrapper : {Words{}, Words{"sh", "-c", "exec \"$@\"", "sh"}}) {
    Target target(jdk(), {.wrapper = wrapper, .await_ready = false});
    EXPECT_THAT(target.tool({}), Prints("target.Main"));
    target.await_line("@ready");
    target.expect_unharmed();
  }
}

TEST_P(NoHarm, AThreadIdMeansItsProcess) {
  Target target(jdk());
  const auto threads = entries_of(fmt::format("/proc/{}/task", target.id()));
  const auto other =
      std::ranges::find_if(threads, [&](const Path& thread) { return thread.filename() != target.id(); });
  const Result result = tool({other->filename(), "--json", "VM.version"});
  EXPECT_THAT(result, Fails(0, "is a thread of process " + target.id()));
  EXPECT_EQ(number_at(result.record("reply"), "pid"), number(target.pid()));
  target.expect_unharmed();
}

TEST_P(NoHarm, AStoppedJvmIsNeitherSignalledNorWaitedFor) {
  Target target(jdk());
  for (const char* socket : {"without a socket", "with one"}) {
    stop_process(target.pid());
    EXPECT_THAT(target.tool({"--timeout", "1h", "GC.run"}), Fails(5, "is stopped")) << socket;
    EXPECT_THAT(target.tool({"stat"}), Succeeds());
    send_signal(target.pid(), SIGCONT);
    EXPECT_THAT(target.tool({"VM.version"}), Succeeds());
  }
  EXPECT_EQ(target.tool({"stat", "--json"}).record("stat").at("full_gcs"), 0) << "a refused command ran later";
  EXPECT_THAT(litter(), IsEmpty());
  target.expect_unharmed();
}

TEST_P(NoHarm, ADeletedOrDeadSocketIsMadeAgain) {
  Target target(jdk());
  ASSERT_THAT(target.tool({"VM.version"}), Succeeds());
  std::filesystem::remove(socket_of(target));
  EXPECT_THAT(target.tool({"VM.version"}), Succeeds());

  Target dead(jdk(), {.options = {"-XX:+StartAttachListener"}});
  ASSERT_THAT(dead.tool({"VM.version"}), Succeeds());
  dead.kill();
  std::filesystem::rename(socket_of(dead), socket_of(target));
  EXPECT_THAT(target.tool({"VM.version"}), Succeeds());
  EXPECT_THAT(litter(), IsEmpty());
  target.expect_unharmed();
}

TEST_P(NoHarm, ASlowReaderDoesNotHoldTheJvm) {
  Target target(jdk());
  target.ask("Scenes.parkThreads 1500");
  // The reader takes one line of some 2 MB, and then none until it is told to.
  Child pipeline({"sh", "-c",
                  R"(exec 3<&0; "$0" "$1" threaddump | { read -r line; echo "got $line"; read -r go <&3; cat; })",
                  tool_path(), target.id()});
  pipeline.await_line("got ");
  EXPECT_EQ(target.ask("Facts.collect"), "collected");
  pipeline.write_line("go");
  EXPECT_EQ(occurrences(pipeline.wait().out, "\"parked-"), 1500U);
  target.expect_unharmed();
}

TEST(Handshake, AnotherProcesssSocketIsNotTrusted) {
  Target target(usual_jdk());
  Target other(usual_jdk());
  ASSERT_THAT(other.tool({"VM.version"}), Succeeds());
  std::filesystem::create_hard_link(socket_of(other), socket_of(target));
  EXPECT_THAT(target.tool({"GC.run"}), Fails(4, "belongs to process " + other.id()));
  target.expect_unharmed();
}

TEST(Handshake, ALeftOverTriggerIsTakenOverAndRemoved) {
  Target target(usual_jdk());
  write_file("/tmp/.attach_pid" + target.id(), "");
  EXPECT_THAT(target.tool({"VM.version"}), Succeeds());
  EXPECT_THAT(litter(), IsEmpty());
  target.expect_unharmed();
}

// Stands for a JVM that takes the signal and never listens: the flag is in a file that has since gone.
TEST(Handshake, TheTriggerGoesOnTimeoutAndOnCtrlC) {
  write_file("/tmp/flags", "+DisableAttachMechanism\n");
  Target deaf(usual_jdk(), {.options = {"-XX:-UsePerfData", "-XX:Flags=/tmp/flags"}});
  EXPECT_THAT(deaf.tool({"VM.version"}), Fails(4, "DisableAttachMechanism"));
  std::filesystem::remove("/tmp/flags");

  EXPECT_THAT(deaf.tool({"--timeout", "50ms", "VM.version"}),
              Fails(5, "did not open its attach listener within 0.05s"));
  EXPECT_THAT(litter(), IsEmpty());
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    Child waiting({tool_path(), "-v", deaf.id(), "VM.version"});
    waiting.await_error_text("SIGQUIT");
    EXPECT_THAT(litter(), ElementsAre(".attach_pid" + deaf.id()));
    send_signal(waiting.pid(), signal);
    EXPECT_EQ(waiting.wait().code, 128 + signal);
    EXPECT_THAT(litter(), IsEmpty());
  }
}

TEST(Handshake, ABusyListenerTimesOutAndTheCommandNeverRuns) {
  Target target(usual_jdk());
  ASSERT_THAT(target.tool({"VM.version"}), Succeeds());
  Child stalled({"perl", "-MIO::Socket::UNIX", "-e",
                 R"($| = 1; $s = IO::Socket::UNIX->new($ARGV[0]) or die; print "connected\n"; <STDIN>)",
                 socket_of(target)});
  stalled.await_line("connected");
  EXPECT_THAT(target.tool({"--timeout", "200ms", "setflag", "+PrintClassHistogram"}),
              Fails(5, "did not answer within 0.2s"));
  stalled.kill();
  EXPECT_THAT(target.tool({"printflag", "PrintClassHistogram"}), Prints("-XX:-PrintClassHistogram"));
  target.expect_unharmed();
}

TEST(Handshake, AJvmThatDiesBeforeItsReplyIsNoSuccess) {
  Target target(usual_jdk());
  output_of({"mkfifo", "/tmp/never"});  // the JVM blocks in opening it
  Child waiting({tool_path(), "-v", target.id(), "Compiler.directives_add", "/tmp/never"});
  waiting.await_error_text("sending jcmd");
  EXPECT_THAT(target.tool({"--timeout", "1ms", "stat"}), Succeeds());
  target.kill();
  EXPECT_THAT(waiting.wait(), testing::AnyOf(Fails(1, "exited"), Fails(3, "no process")));
}

TEST(Console, CtrlCEndsARunningCommandWithItsResult) {
  Target target(usual_jdk());
  for (const char* command : {"overview", "stat"}) {
    for (const int signal : {SIGINT, SIGTERM}) {
      Child running({tool_path(), target.id(), command, "--interval", "1h", "--json"});
      running.await_line("uptime_seconds");
      send_signal(running.pid(), signal);
      const Result result = running.wait();
      EXPECT_THAT(result, Succeeds());
      EXPECT_EQ(result.record("end").at("hits"), 1);
    }
  }
  EXPECT_THAT(litter(), IsEmpty());
}

TEST(Console, AClosedPipeEndsQuietlyAndAFullDiskDoesNot) {
  Target target(usual_jdk());
  const Result piped =
      run({"bash", "-o", "pipefail", "-c", R"("$0" "$1" overview -i 1ms | head -n 1)", tool_path(), target.id()});
  EXPECT_THAT(piped, Prints("JVM " + target.id()));
  EXPECT_EQ(piped.err, "");
  EXPECT_THAT(run({"sh", "-c", R"("$0" "$1" threaddump >/dev/full)", tool_path(), target.id()}),
              Fails(1, "No space left"));
  const std::string into_closed_pipe =
      R"(mkfifo /tmp/pipe; exec 3<>/tmp/pipe 4>/tmp/pipe 3<&-; exec "$0" --json "$1" printflag None >&4)";
  EXPECT_THAT(run({"sh", "-c", into_closed_pipe, tool_path(), target.id()}), Fails(1, "no flag None"));
}

TEST(Console, ColourIsForTerminalsThatWantIt) {
  const auto on_terminal = [](const std::string& variables) {
    return output_of({"script", "-qec", "TERM=xterm " + variables + " " + tool_path() + " --help", "/dev/null"});
  };
  EXPECT_THAT(on_terminal(""), HasSubstr("\x1b[1mUsage"));
  EXPECT_THAT(on_terminal("NO_COLOR=1"), Not(HasSubstr("\x1b")));
  EXPECT_THAT(tool({"--help"}).out, Not(HasSubstr("\x1b")));
  EXPECT_THAT(tool({"--help", "--color=always"}), Prints("\x1b[1mUsage"));
}

SUITE_ON_EACH_JDK(Footprint);

TEST_P(Footprint, NoPortNoNativeThreadAndNoLitter) {
  Target target(jdk());
  ASSERT_THAT(target.tool({"VM.version"}), Succeeds());
  const auto sockets = [&] {
    return occurrences(output_of({"ls", "-l", fmt::format("/proc/{}/fd", target.id())}), "socket:");
  };
  const std::size_t before = sockets();
  ASSERT_THAT(target.tool({}), Succeeds());
  eventually("the agent's thread and socket went", [&] {
    return sockets() <= before && !contains(output_of({"ps", "-L", "-o", "comm", "-p", target.id()}), "inject");
  });
  EXPECT_THAT(litter(), IsEmpty());
  target.expect_unharmed();
}

TEST_P(Footprint, ACleanedOrDamagedAgentFileIsReplacedNotRewritten) {
  Target target(jdk());
  Child running({tool_path(), target.id(), "overview", "--interval", "1h", "--json"});
  running.await_line("uptime_seconds");
  const Path agent = entries_of("/tmp/.inject-agent-0").at(0);
  std::filesystem::remove_all("/tmp/.inject-agent-0");
  EXPECT_THAT(target.tool({"status"}), Prints("--interval 1h"));

  const std::string whole = read_file(agent);
  std::filesystem::remove(agent);
  write_file(agent, std::string(whole.size(), '\0'));
  Target second(jdk());
  EXPECT_THAT(second.tool({}), Succeeds());
  EXPECT_EQ(read_file(agent), whole);
  second.expect_unharmed();
}

TEST_P(Footprint, ADamagedLibraryNeverReachesTheJvm) {
  Target target(jdk());
  write_file("/tmp/cut.so", read_file(built_library("native-agent")).substr(0, 5000));
  EXPECT_THAT(target.tool({"load", "/tmp/cut.so"}), Fails(1, "is cut short"));
  write_file("/tmp/other.dll", "MZ" + std::string(200, '0'));
  EXPECT_THAT(target.tool({"load", "/tmp/other.dll"}), Fails(1, "not a shared library for this system"));
  target.expect_unharmed();
}

TEST_P(Footprint, LoadingAReplacedLibraryRunsTheNewCode) {
  Target target(jdk());
  for (const auto& [library, edition] : {std::pair{"native-agent", "1"}, {"native-agent-2", "2"}}) {
    write_file("/tmp/agent.so", read_file(built_library(library)));  // in place, as cp does
    ASSERT_THAT(target.tool({"load", "/tmp/agent.so"}), Succeeds());
    EXPECT_EQ(target.ask("Facts.property agent.edition"), edition);
  }
  target.expect_unharmed();
}

}  // namespace inject::test
