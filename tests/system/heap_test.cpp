#include "support/running.hpp"

namespace inject::test {

SUITE_ON_EACH_JDK(Heap);

TEST_P(Heap, InstancesAgreeWithTheJvmsHistogram) {
  Target target(jdk(), {.options = {"-Xcheck:jni"}});
  target.ask("Incidents.leak 1000");
  const Result result = target.tool({"instances", "Person", "-n", "2", "--json"});
  const std::string histogram = target.jcmd({"GC.class_histogram"});
  for (const json::object& kind : result.records("instances")) {
    const std::string_view before =
        std::string_view(histogram).substr(0, histogram.find("  " + text_at(kind, "class")));
    const auto row = split(before.substr(before.rfind('\n')), " \n");
    EXPECT_EQ(row.at(1), json::serialize(kind.at("count")));
    EXPECT_EQ(row.at(2), json::serialize(kind.at("bytes")));
  }
  EXPECT_EQ(column(result.records("instances"), "/count"), "[1052,30]");
  EXPECT_EQ(column(result.records("instance"), "/value/password/@masked"), "[true,true]");
  EXPECT_GT(real_at(result.record("pause"), "seconds"), 0);
  target.expect_unharmed();
}

TEST_P(Heap, WhyAliveGroupsTheStrongChains) {
  Target target(jdk());
  target.ask("Incidents.leak 100000");
  const Result result = target.tool({"why-alive", "Incidents.User", "--json"});
  EXPECT_EQ(column(result.records("path"), "/objects"), "[100000,50,28,1,1,1]");
  EXPECT_EQ(json::serialize(result.records("path").at(0).at("steps")),
            R"(["static target.Incidents.SESSIONS","java.util.HashMap","target.Incidents$Session.user"])");
  EXPECT_EQ(result.record("alive").at("without_chain"), 1);
  EXPECT_THAT(target.tool({"why-alive", "Person"}),
              AllOf(Prints(" 50  static Incidents.QUEUE → LinkedList → Incidents$User\n"),
                    Prints(" 1  a local variable → Incidents$User\n"),
                    Prints(" 28  static Incidents.chain → Incidents$Link.next (repeatedly) → Incidents$Link.admin → "
                           "Incidents$Admin\n"),
                    Fails(0, "paused for")));
  EXPECT_THAT(target.tool({"why-alive", "Usre"}), Fails(3, "did you mean"));
  target.expect_unharmed();
}

TEST(LargeHeap, APauseOfOverASecondNeedsYes) {
  Target target(usual_jdk(), {.options = {"-Xmx600m"}});
  target.ask("Scenes.keepMarkers 250000");
  for (const char* command : {"instances", "why-alive"})
    EXPECT_THAT(target.tool({command, "Marker"}), Fails(2, "--yes"));
  EXPECT_THAT(target.tool({"instances", "Marker", "--yes"}), Prints("250,000"));
  EXPECT_GT(number_at(target.tool({"instances", "byte[]", "--yes", "--json", "-n", "0"}).record("instances"), "count"),
            250'000);
  EXPECT_THAT(target.tool({"why-alive", "[B (java.base@17)", "--yes"}),
              Prints("~242 MiB  250,000  static Scenes.KEPT → ArrayList → Scenes$Marker.payload → byte[]\n"));
}

SUITE_ON_EACH_JDK(AtStartUp);

TEST_P(AtStartUp, TheSavedAgentIsFoundAndUsed) {
  const Folder folder("agent-");
  const Result saved = tool({"save-agent", folder / "ours.agent.dll"});
  EXPECT_THAT(tool({"save-agent", folder / "ours.agent.dll"}), Fails(2, "--force"));
  Target target(jdk(), {.options = {std::string(trim(saved.out))}});
  const Result first = target.tool({"-v", "get", "Main.LIFETIME_MILLIS"});
  EXPECT_THAT(first, AllOf(Prints("900000"), Not(Fails(0, "staging"))));
  EXPECT_THAT(target.tool({"--json"}).record("overview").at("agents").as_array(), IsEmpty());
  EXPECT_THAT(target.so_far().err, Not(HasSubstr("WARNING")));
  target.expect_unharmed();
}

}  // namespace inject::test
