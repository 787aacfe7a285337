// Loading other people's agents.
#include "support/system.hpp"
#include "support/target.hpp"

namespace inject::test {

SUITE_ON_EACH_JDK(Load);
SUITE_ON_JDKS_FROM(LoadWithFlag, 11);

TEST_P(Load, NativeAgent) {
  Target target(jdk());
  EXPECT_THAT(target.tool({"load", built_library("native-agent"), "a=b,c=d e"}), Prints("Loaded"));
  EXPECT_EQ(target.ask("Facts.property agent.options"), "a=b,c=d e");
  EXPECT_THAT(target.tool({"load", built_library("native-agent"), "true", "as jattach"}), Succeeds());
  EXPECT_EQ(target.ask("Facts.property agent.options"), "as jattach");
  target.expect_unharmed();
}

TEST_P(Load, JavaAgent) {
  Target target(jdk());
  const std::string jar = built("java-agent.jar");
  const std::vector<std::pair<Words, std::string>> forms{{{jar, "a=b,c=d"}, "a=b,c=d"},
                                                         {{jar + "=glued"}, "glued"},
                                                         {{"instrument", "false", jar + "=as jattach"}, "as jattach"}};
  for (const auto& [words, options] : forms) {
    EXPECT_THAT(target.tool(Words{"load"} + words), Succeeds());
    EXPECT_EQ(target.ask("Facts.property agent.options"), options);
  }
  target.expect_unharmed();
}

TEST_P(Load, PathsAreTheUsersOwn) {
  const Folder folder;
  const std::string library = "ägent one" + std::string(kLibrarySuffix);
  std::filesystem::copy_file(to_path(built("java-agent.jar")), to_path(folder / "a=b.jar"));
  std::filesystem::copy_file(to_path(built_library("native-agent")), to_path(folder / library));
  Target target(jdk());
  for (const std::string& name : {std::string("a=b.jar"), library}) {
    EXPECT_THAT(tool({target.id(), "load", name, "relative"}, {.directory = folder.path()}), Succeeds());
    EXPECT_EQ(target.ask("Facts.property agent.options"), "relative");
  }
  target.expect_unharmed();
}

TEST_P(Load, FailuresAreFailures) {
  const Folder folder;
  write_file(to_path(folder / "text.so"), "not a library");
  Target target(jdk());
  EXPECT_THAT(target.tool({"load", folder / "missing.so"}), Fails(1, "is not a readable file"));
  EXPECT_THAT(target.tool({"load", "no-such-library", "false"}), Fails(1, "could not load no-such-library"));
  EXPECT_THAT(target.tool({"load", built_library("no-entry")}), Fails(1, "does not export Agent_OnAttach"));
  EXPECT_THAT(target.tool({"load", built_library("native-agent"), "return=256"}),
              Fails(1, "Agent_OnAttach returned 256"));
  EXPECT_THAT(target.tool({"load", folder / "text.so"}), Fails(1, "not a shared library"));
  target.expect_unharmed();
}

TEST_P(Load, JavaAgentFailuresAreExplained) {
  Target target(jdk());
  EXPECT_THAT(target.tool({"load", built("target.jar")}), Fails(1, "no Agent-Class"));
  EXPECT_THAT(target.tool({"load", built("java-agent.jar"), "throw"}), Fails(1, "agentmain threw"));
  EXPECT_EQ(target.ask("Facts.ping"), "pong");
}

TEST_P(LoadWithFlag, TheOperatorsNoIsFinal) {
  Target target(jdk(), {.options = {"-XX:-EnableDynamicAgentLoading"}});
  const std::string library = built_library("native-agent");
  for (const Words& command : {Words{},
                               {"load", library},
                               {"load", "instrument", "false", built("java-agent.jar")},
                               {"JVMTI.agent_load", library}}) {
    EXPECT_THAT(target.tool(command), Fails(4, "-XX:-EnableDynamicAgentLoading"));
  }
  EXPECT_EQ(target.ask("Facts.property agent.options"), "null");
  EXPECT_THAT(target.tool({"threaddump"}), Succeeds());
  EXPECT_THAT(target.tool({"status"}), Prints("No commands"));
  target.expect_unharmed();
}

TEST_P(LoadWithFlag, WeMentionTheWarningExactlyWhenTheJvmPrintsIt) {
  for (const Words& options : {Words{}, Words{"-XX:+EnableDynamicAgentLoading"}}) {
    Target target(jdk(), {.options = options});
    const bool mentioned = contains(target.tool({}).err, "-XX:+EnableDynamicAgentLoading silences");
    EXPECT_EQ(target.tool({}).err, "");
    target.close_input();
    EXPECT_EQ(occurrences(target.wait().err, "has been loaded dynamically"), mentioned ? 1U : 0U);
    EXPECT_EQ(mentioned, jdk().release >= 21 && options.empty());
  }
}

}  // namespace inject::test
