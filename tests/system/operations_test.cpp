// The attach operations and diagnostic commands, and their exit codes.
#include "support/target.hpp"

namespace inject::test {

SUITE_ON_EACH_JDK(Operations);

TEST_P(Operations, DiagnosticCommandGivesWhatJcmdGives) {
  Target target(jdk());
  const Result ours = target.tool({"VM.version"});
  ASSERT_THAT(ours, Prints("JDK "));
  EXPECT_EQ(ours.err, "");
  EXPECT_THAT(target.jcmd({"VM.version"}), HasSubstr(ours.out));
  EXPECT_EQ(target.tool({"jcmd", "VM.version"}).out, ours.out);
  EXPECT_EQ(target.tool({"vm.VERSION"}).out, ours.out);
  EXPECT_THAT(target.tool({"help"}), Prints("GC.heap_info"));
  EXPECT_THAT(target.tool({"help", "GC.run"}), Prints("System.gc()"));

  const json::object reply = target.tool({"--json", "VM.version"}).record("reply");
  EXPECT_EQ(reply.at("ok"), true);
  EXPECT_EQ(text_at(reply, "text"), ours.out);
  EXPECT_EQ(number_at(reply, "pid"), number(target.pid()));
  target.expect_unharmed();
}

TEST_P(Operations, ThreadDump) {
  Target target(jdk());
  target.ask("Scenes.blockThreads 2");
  const Result plain = target.tool({"threaddump"});
  EXPECT_THAT(plain, AllOf(Prints("\"blocked-2\""), Not(Prints("Locked ownable synchronizers"))));
  EXPECT_EQ(occurrences(plain.out, "BLOCKED"), occurrences(target.jcmd({"Thread.print"}), "BLOCKED"));
  EXPECT_THAT(target.tool({"threaddump", "-l"}), Prints("ReentrantLock$NonfairSync"));
  EXPECT_THAT(target.tool({"Thread.print", "-l"}), Prints("ReentrantLock$NonfairSync"));
  if (jdk().release >= 11) {
    EXPECT_THAT(target.tool({"threaddump", "-l", "-e"}), AllOf(Prints("allocated="), Prints("NonfairSync")));
  } else {
    EXPECT_THAT(target.tool({"threaddump", "-l", "-e"}), Fails(1, "-e"));
  }
  target.expect_unharmed();
}

TEST_P(Operations, TargetTextStaysText) {
  Target target(jdk());
  target.ask("Scenes.nameThreadWithControls");
  EXPECT_THAT(target.tool({"threaddump"}), Prints("evil\\u001b[2J\\u009b\\u0007 日本 😀"));
  const Result as_json = target.tool({"threaddump", "--json"});
  EXPECT_THAT(as_json.out, AllOf(Not(HasSubstr("\x1b")), Not(HasSubstr("\xC2\x9B"))));
  EXPECT_THAT(text_at(as_json.record("reply"), "text"), HasSubstr("evil\x1b[2J\xC2\x9B\a 日本 😀"));
}

TEST_P(Operations, HeapHistogram) {
  Target target(jdk());
  target.ask("Scenes.keepMarkers 1234");
  for (const Words& flags : {Words{}, Words{"-all"}, Words{"-live"}}) {
    EXPECT_THAT(target.tool(Words{"inspectheap"} + flags).out,
                testing::ContainsRegex(" 1234 +19744 +target.Scenes.Marker"));
  }
  target.expect_unharmed();
}

TEST_P(Operations, Properties) {
  Target target(jdk(), {.options = {"-Dshop.colour=teal"}});
  EXPECT_THAT(target.tool({"properties"}), Prints("shop.colour=teal"));
  EXPECT_THAT(target.tool({"agentProperties"}), Prints("sun.java.command=target.Main"));
  target.expect_unharmed();
}

TEST_P(Operations, DataDumpGoesToTheTargetsOutput) {
  Target target(jdk());
  EXPECT_THAT(target.tool({"datadump"}), Succeeds());
  EXPECT_THAT(target.await_line("Full thread dump"), HasSubstr("VM"));
}

TEST_P(Operations, Flags) {
  Target target(jdk());
  EXPECT_THAT(target.tool({"printflag", "MaxHeapSize"}), Prints("-XX:MaxHeapSize=268435456"));
  EXPECT_THAT(target.tool({"printflag", "maxheapsize"}), Prints("-XX:MaxHeapSize=268435456"));
  EXPECT_THAT(target.tool({"setflag", "HeapDumpOnOutOfMemoryError", "true"}),
              Prints("-XX:+HeapDumpOnOutOfMemoryError"));
  EXPECT_THAT(target.jcmd({"VM.flags"}), HasSubstr("-XX:+HeapDumpOnOutOfMemoryError"));
  EXPECT_THAT(target.tool({"setflag", "-XX:-HeapDumpOnOutOfMemoryError"}), Prints("-XX:-HeapDumpOnOutOfMemoryError"));
  EXPECT_THAT(target.tool({"setflag", "HeapDumpPath=true"}), Prints("-XX:HeapDumpPath=true"));
  EXPECT_THAT(target.tool({"setflag", "HeapDumpOnOutOfMemoryError", "maybe"}), Fails(2, "true or false"));
  EXPECT_THAT(target.tool({"setflag", "MaxHeapSize", "1"}), Fails(1, "manageable"));
  target.expect_unharmed();
}

// HotSpot answers status 0 to each of these.
TEST_P(Operations, FalseSuccessesAreFailures) {
  Target target(jdk());
  const std::string nowhere = "/no/such/directory/file";
  EXPECT_THAT(target.tool({"printflag", "MaxHeapSise"}), Fails(1, "no flag MaxHeapSise; did you mean MaxHeapSize?"));
  EXPECT_THAT(target.tool({"setflag", "NoSuchFlagAtAll", "1"}), Fails(1, "no flag NoSuchFlagAtAll"));
  EXPECT_THAT(target.tool({"GC.heap_dump", nowhere}), Fails(1, "No such file"));
  EXPECT_THAT(target.tool({"VM.native_memory"}), Fails(1, "-XX:NativeMemoryTracking"));
  EXPECT_THAT(target.tool({"help", "No.such"}), Fails(1, "No such command"));
  EXPECT_THAT(target.tool({"JFR.stop", "name=none"}), Fails(1, "JFR.stop failed"));
  EXPECT_THAT(target.tool({"JFR.start", "settings=none-such"}), Fails(1, "none-such"));
  if (jdk().release >= 11) {
    EXPECT_THAT(target.tool({"VM.set_flag", "MaxHeapSize", "1"}), Fails(1, "writeable"));
    EXPECT_THAT(target.tool({"JVMTI.agent_load", built_library("native-agent"), "\"return=7\""}),
                Fails(1, "return code: 7"));
    EXPECT_THAT(target.tool({"Compiler.directives_add", nowhere}), Fails(1, "Could not load"));
    EXPECT_THAT(target.tool({"VM.log", "what=nonsense"}), Fails(1, "Invalid tag"));
  }
  if (jdk().release >= 21) {
    EXPECT_THAT(target.tool({"Thread.dump_to_file", nowhere}), Fails(1, "NoSuchFile"));
    EXPECT_THAT(target.tool({"VM.cds", "static_dump", nowhere}), Fails(1, "VM.cds failed"));
  }
  const Result as_json = target.tool({"--json", "VM.native_memory"});
  EXPECT_EQ(as_json.record("reply").at("ok"), false);
  EXPECT_EQ(as_json.record("error").at("code"), 1);
  target.expect_unharmed();
}

TEST_P(Operations, TrueSuccessesAreNotTakenForFailures) {
  const Folder folder;
  Target target(jdk(), {.options = {"-XX:NativeMemoryTracking=summary", "-Dnote=Could not is not supported"}});
  const std::string recording = to_text(std::filesystem::temp_directory_path() / (target.id() + ".jfr"));
  for (const Words& command : {Words{"VM.native_memory"},
                               {"VM.system_properties"},
                               {"VM.command_line"},
                               {"GC.run"},
                               {"JFR.start", "name=r"},
                               {"JFR.check"},
                               {"JFR.dump", "name=r", "filename=" + recording},
                               {"JFR.stop", "name=r"}}) {
    EXPECT_THAT(target.tool(command), Succeeds()) << command[0];
  }
  EXPECT_TRUE(std::filesystem::remove(to_path(recording)));
}

TEST_P(Operations, MistakesAreNamed) {
  Target target(jdk());
  EXPECT_THAT(target.tool({"Thread.prnt"}), Fails(1, "did you mean Thread.print?"));
  EXPECT_THAT(target.tool({"Thread.print", "--json"}), Fails(1, "Unknown argument"));
  EXPECT_THAT(target.tool({"VM.version", "\nGC.run"}), Fails(2, "line break"));
  target.expect_unharmed();
}

TEST_P(Operations, LongArgumentsArriveWholeOrAreRefused) {
  Target target(jdk());
  const bool version_2 = jdk().release >= 24;
  for (const std::size_t length : {1023U, 1024U, 1025U, 20'000U}) {
    const std::string options = std::string(length - 1, 'a') + "z";
    const Result result = target.tool({"load", built_library("native-agent"), options});
    if (result.code == 0) {
      EXPECT_EQ(target.ask("Facts.property agent.options"), options);
    } else {
      EXPECT_THAT(result, Fails(2, std::to_string(length) + " bytes is past this JVM's limit of 102"));
    }
    if (length <= 1024 || version_2) {
      EXPECT_THAT(result, Succeeds()) << length;
    }
  }
  target.expect_unharmed();
}

TEST_P(Operations, TwentyAtOnceOnAFreshJvm) {
  Target target(jdk());
  std::vector<std::unique_ptr<Child>> tools;
  for (int index = 0; index < 20; ++index) {
    tools.push_back(
        std::make_unique<Child>(Words{tool_path(), target.id(), index % 2 == 0 ? "overview" : "VM.uptime"}));
  }
  for (const auto& each : tools) EXPECT_THAT(each->wait(), Succeeds());
  target.expect_unharmed();
}

TEST_P(Operations, DisabledAttachIsFinal) {
  const Folder folder;
  write_file(to_path(folder / "options"), "# no counters\r\n-XX:-UsePerfData \"-XX:+DisableAttachMechanism\"\r\n");
  std::vector<Start> ways{{.options = {"-XX:+DisableAttachMechanism"}},
                          {.options = {"-XX:-UsePerfData", "-XX:+DisableAttachMechanism"}},
                          {.options = {"-XX:-UsePerfData"},
                           .setting = {.environment = {{"JAVA_TOOL_OPTIONS", "-XX:+DisableAttachMechanism"}}}}};
  if (jdk().release >= 11) ways.push_back({.options = {"@options"}, .setting = {.directory = folder.path()}});
  for (const Start& start : ways) {
    Target target(jdk(), start);
    EXPECT_THAT(target.tool({"VM.version"}), Fails(4, "-XX:+DisableAttachMechanism"));
    EXPECT_THAT(target.tool({}), Fails(4, "-XX:+DisableAttachMechanism"));
    target.expect_unharmed();
  }
}

TEST(Attach, AnApplicationArgumentIsNoFlag) {
  Target target(usual_jdk(), {.options = {"-XX:-UsePerfData"},
                              .program = {"-jar", built("target.jar"), "-XX:+DisableAttachMechanism"}});
  EXPECT_THAT(target.tool({"VM.version"}), Succeeds());
}

TEST(Attach, NoSuchProcess) {
  EXPECT_THAT(tool({"4000000", "VM.version"}), Fails(3, "there is no process 4000000"));
  const json::object error = tool({"--json", "4000000"}).record("error");
  EXPECT_EQ(error.at("code"), 3);
  EXPECT_EQ(error.at("pid"), 4000000);
  EXPECT_THAT(text_at(error, "hint"), HasSubstr("inject-agent ps"));
}

TEST(Attach, AProcessThatIsNoJvmIsLeftAlone) {
  Target watched(usual_jdk());
  Child bystander({tool_path(), watched.id(), "stat", "--interval", "1h", "--json"});  // it would end on SIGQUIT
  bystander.await_line("\"stat\"");
  EXPECT_THAT(tool({bystander.id(), "VM.version"}), Fails(3, "is not a HotSpot JVM"));
  EXPECT_THAT(tool({bystander.id()}), Fails(3, "is not a HotSpot JVM"));
  EXPECT_TRUE(bystander.running());
  EXPECT_THAT(bystander.so_far().out, Not(HasSubstr("\"end\"")));
}

}  // namespace inject::test
