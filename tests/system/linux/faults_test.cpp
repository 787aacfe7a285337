// Damage and interruptions that only this system can stage.
#include <csignal>

#include "support/linux/processes.hpp"

namespace inject::test {

SUITE_ON_EACH_JDK(InterruptedDump);

TEST_P(InterruptedDump, LeavesNoFile) {
  Target target(jdk());
  target.ask("Scenes.keepMarkers 150000");
  for (const int signal : {SIGINT, SIGKILL}) {
    const Folder folder;
    Child dumping({tool_path(), "-v", target.id(), "dumpheap", folder / "heap.hprof.gz", "--level", "9"});
    dumping.await_error_text("sending dumpheap");
    send_signal(dumping.pid(), signal);
    EXPECT_EQ(dumping.wait().code, 128 + signal);
    EXPECT_THAT(target.tool({"VM.version"}), Succeeds());  // so the JVM has finished with the dump
    eventually("all was removed", [&] { return folder.names().empty() && litter().empty(); });
  }
  EXPECT_EQ(target.ask("Facts.ping"), "pong");
}

TEST(DumpDestination, IsNeverALink) {
  Target target(usual_jdk());
  std::filesystem::create_symlink("/proc/self/fd/1", "/tmp/stdout");
  EXPECT_THAT(target.tool({"dumpheap", "/tmp/stdout", "--force"}), Fails(2, "not a regular file"));
  EXPECT_TRUE(std::filesystem::is_symlink("/tmp/stdout"));
}

TEST(OurOwnLimits, AreNotTakenForTheJvmsDeath) {
  Target target(usual_jdk());
  for (const Words& command : {Words{"ps"}, {target.id(), "VM.version"}}) {
    EXPECT_THAT(run(Words{"sh", "-c", "exec prlimit --nofile=4 \"$@\" 3<&-", "sh", tool_path()} + command),
                Fails(1, "Too many open files"));
  }
}

TEST(StoppedJvm, DoesNotHoldUpCtrlC) {
  Target target(usual_jdk());
  Child running({tool_path(), target.id(), "overview", "--interval", "1h"});
  running.await_line("Classes");
  stop_process(target.pid());
  send_signal(running.pid(), SIGINT);
  EXPECT_THAT(running.wait(), Fails(5, "is stopped"));
}

TEST(DumpProgress, ShowsOnATerminal) {
  Target target(usual_jdk());
  EXPECT_THAT(output_of({"script", "-qec", tool_path() + " " + target.id() + " dumpheap /tmp/heap.gz", "/dev/null"}),
              AllOf(HasSubstr("dumping: "), HasSubstr("\r\x1b[KWrote /tmp/heap.gz")));
}

// The JVM is stopped meanwhile, as it would crash on a file that shrinks under its mapping.
TEST(CounterFile, DamageIsAnErrorAndNeverACrash) {
  Target target(usual_jdk());
  stop_process(target.pid());
  const Path path = "/tmp/hsperfdata_root/" + target.id();
  const std::string whole = read_file(path);
  for (const std::string& damaged :
       {std::string(), whole.substr(0, 20), whole.substr(0, 3000), "junk" + whole,
        whole.substr(0, 32) + std::string(4000, '\xFF'), whole.substr(0, 28) + "\xFF\xFF\xFF\x7F" + whole.substr(32)}) {
    write_file(path, damaged);
    EXPECT_THAT(target.tool({"stat"}), Fails(1, "counter file is damaged at offset"));
    EXPECT_THAT(tool({"ps"}), Prints("target.Main"));
  }
  write_file(path, whole + std::string(100'000, '\0'));
  EXPECT_THAT(target.tool({"stat"}), Succeeds());
}

TEST(OneBadJvmOfMany, DelaysNoOther) {
  Target stopped(usual_jdk());
  Target hung(usual_jdk());
  Target healthy(usual_jdk());
  stop_process(stopped.pid());
  output_of({"mkfifo", "/tmp/never"});
  Child blocker({tool_path(), "-v", hung.id(), "Compiler.directives_add", "/tmp/never"});
  blocker.await_error_text("sending jcmd");
  eventually("its listener blocked", [&] { return hung.tool({"--timeout", "100ms", "VM.uptime"}).code == 5; });

  Child all({tool_path(), "--all", "--json", "--timeout", "1h", "VM.version"});
  EXPECT_THAT(all.await_line("\"reply\""), HasSubstr("\"pid\":" + healthy.id() + "}"));
  all.await_error_text(stopped.id() + ": error: JVM " + stopped.id() + " is stopped");
  hung.kill();
  EXPECT_THAT(all.wait(), Fails(1, "it failed on 2 of 3 JVMs"));
}

}  // namespace inject::test
