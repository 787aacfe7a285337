// What only the handshake on Windows can meet.
#include "support/system.hpp"
#include "support/target.hpp"

namespace inject::test {
namespace {

class MockJvm : public Child {
 public:
  explicit MockJvm(const std::string& behaviour)
      : Child({"rundll32", built_library("jvm") + ",serve"}, {.environment = {{"MOCK_JVM", behaviour}}}) {
    await_line("ready");
  }
};

}  // namespace

TEST(WindowsHandshake, A32BitJvmIsRefusedUntouched) {
  const MockJvm jvm("32-bit");
  EXPECT_THAT(tool({jvm.id(), "VM.version"}), Fails(3, "is 32-bit"));
  EXPECT_THAT(jvm.so_far().out, Not(HasSubstr("called")));
}

TEST(WindowsHandshake, EachRefusalHasItsOwnMessage) {
  EXPECT_THAT(tool({MockJvm("100").id(), "VM.version"}), Fails(4, "-XX:+DisableAttachMechanism"));
  EXPECT_THAT(tool({MockJvm("101").id(), "--timeout", "300ms", "VM.version"}), Fails(5, "attach queue of JVM"));
  EXPECT_THAT(tool({MockJvm("102").id(), "VM.version"}), Fails(2, "too long"));
  EXPECT_THAT(tool({MockJvm("103").id(), "VM.version"}), Fails(1, "error 103"));
}

TEST(WindowsHandshake, TheStubIsNotWritableAndTheWaitForAReplyEnds) {
  MockJvm silent("0");
  EXPECT_THAT(tool({silent.id(), "--timeout", "300ms", "VM.version"}), Fails(5, "did not answer"));
  EXPECT_EQ(silent.await_line("called"), "called from read-only code");

  Child waiting({tool_path(), "-v", silent.id(), "--timeout", "1h", "VM.version"});
  // Not before: Wine can lose a call into a process that is killed meanwhile, such as the freeing of the stub.
  waiting.await_error_text("the request is queued");
  silent.kill();
  EXPECT_THAT(waiting.wait(), Fails(1, "exited"));
}

TEST(WindowsHandshake, AnIdThatIsOffByOneIsNoProcess) {
  const Target target(usual_jdk());
  EXPECT_THAT(tool({std::to_string(number(target.pid()) + 1), "VM.version"}), Fails(3, "no process"));
}

TEST(WindowsHandshake, Version2NeedsNoStub) {
  const Target target(jdks().back());
  EXPECT_THAT(target.tool({"-v", "threaddump"}), Fails(0, "calling JVM_EnqueueOperation_v2"));
}

SUITE_ON_EACH_JDK(WindowsPaths);

TEST_P(WindowsPaths, ADiagnosticCommandsPathMayBeInAnyScript) {
  const Folder folder;
  Target target(jdk());
  EXPECT_THAT(target.tool({"GC.heap_dump", "'" + folder / "heap.hprof" + "'"}), Succeeds());
  EXPECT_THAT(target.tool({"GC.heap_dump", "'" + folder / "日本.hprof" + "'"}),
              Fails(2, "dumpheap and load commands take any path"));
  EXPECT_THAT(target.tool({"dumpheap", folder / "日本.hprof"}), Succeeds());
  EXPECT_THAT(folder.names(), ElementsAre("heap.hprof", "日本.hprof"));
  target.expect_unharmed();
}

TEST_P(WindowsPaths, TheJvmsTemporaryDirectoryMayBeInAnyScript) {
  const Folder folder;
  Target target(jdk(), {.setting = {.environment = {{"TMP", to_text(folder.path())}}}});
  EXPECT_THAT(target.tool({}), Prints("target.Main"));
  EXPECT_THAT(target.tool({"load", built("java-agent.jar"), "Grüße"}), Succeeds());
  EXPECT_EQ(target.ask("Facts.property agent.options"), "Grüße");
  target.expect_unharmed();
}

TEST_P(WindowsPaths, AKilledDumpLeavesNoFile) {
  const Folder folder;
  Target target(jdk());
  target.ask("Scenes.keepMarkers 150000");
  Child dumping({tool_path(), "-v", target.id(), "dumpheap", folder / "heap.hprof.gz", "--level", "9"});
  dumping.await_error_text("sending dumpheap");
  dumping.kill();
  EXPECT_THAT(target.tool({"--timeout", "1m", "VM.version"}), Succeeds());  // so the JVM has finished with the dump
  eventually("all was removed", [&] { return folder.names().empty(); });
}

}  // namespace inject::test
