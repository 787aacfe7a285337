// The executable under the name jattach, beside Debian's jattach.
#include "support/drop_in.hpp"

namespace inject::test {

SUITE_ON_EACH_JDK(BesideJattach);

TEST_P(BesideJattach, OperationsMatchExactly) {
  const Folder folder;
  Target target(jdk());
  const std::string link = tool_named("jattach", folder);
  const std::string agent = built_library("native-agent");
  for (const Words& words : {Words{"jcmd", "VM.version"},
                             {"jcmd", "help GC.run"},
                             {"jcmd", "No.such"},
                             {"printflag", "MaxHeapSize"},
                             {"setflag", "PrintClassHistogram", "1"},
                             {"setflag", "MaxHeapSize", "1"},
                             {"inspectheap", "-wrong"},
                             {"nonsense"},
                             {"load", agent, "true", "a=b"},
                             {"load", agent, "true", "return=3"},
                             {"load", "instrument", "false", built("java-agent.jar")}}) {
    SCOPED_TRACE(join(words, " "));
    const Result ours = run(Words{link, target.id()} + words);
    const Result theirs = run(Words{"jattach", target.id()} + words);
    EXPECT_EQ(ours.out, theirs.out);
    EXPECT_EQ(ours.code, theirs.code);
  }
  output_of({"jattach", target.id(), "properties"});  // the first listing adds user.timezone
  for (const std::string operation : {"properties", "agentProperties", "threaddump"}) {
    EXPECT_EQ(shape_of(operation, output_of({link, target.id(), operation})),
              shape_of(operation, output_of({"jattach", target.id(), operation})));
  }
  EXPECT_NE(run({link, target.id(), "load", "/no/such.so", "true"}).code, 0);
  EXPECT_THAT(run({link, target.id(), "jcmd", "help", "GC.run"}), Prints("System.gc()"));
}

TEST_P(BesideJattach, EveryListedDiagnosticCommandMatches) {
  const Folder folder;
  const Start start{.options = {"-Xint", "-XX:+UseSerialGC", "-XX:NativeMemoryTracking=summary"},
                    .setting = {.directory = folder.path()}};
  Target for_ours(jdk(), start);
  Target for_theirs(jdk(), start);
  const std::string link = tool_named("jattach", folder);
  for (const std::string& command : listed_diagnostic_commands(for_ours)) {
    const Result ours = run({link, for_ours.id(), "jcmd", command});
    const Result theirs = run({"jattach", for_theirs.id(), "jcmd", command});
    EXPECT_EQ(shape_of(command, ours.out), shape_of(command, theirs.out)) << command;
    EXPECT_EQ(ours.code, theirs.code == 0 && fails_without_arguments(command, theirs.out) ? 1 : theirs.code)
        << command << ours;
  }
}

TEST(BesideJattachPath, NamesTheSocketsDirectory) {
  const Folder folder;
  Target target(usual_jdk(), {.options = {"-Xrs"}});
  ASSERT_THAT(target.tool({"VM.version"}), Succeeds());
  std::filesystem::rename("/tmp/.java_pid" + target.id(), folder / (".java_pid" + target.id()));
  const Words command{tool_named("jattach", folder), target.id(), "jcmd", "VM.version"};
  EXPECT_THAT(run(command, {.environment = {{"JATTACH_PATH", folder.path()}}}), Prints("JDK"));
  EXPECT_THAT(run(command), Fails(1, "-Xrs"));

  Target elsewhere(usual_jdk());
  EXPECT_THAT(
      run({command[0], elsewhere.id(), "jcmd", "VM.version"}, {.environment = {{"JATTACH_PATH", folder.path()}}}),
      Prints("JDK"));
  elsewhere.expect_unharmed();
}

}  // namespace inject::test
