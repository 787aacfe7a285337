// Commands that see every JVM. Each test here runs where the only JVMs are its own.
#include "support/target.hpp"

namespace inject::test {
namespace {

json::object record_for(const Result& result, std::string_view type, const Child& process) {
  for (const json::object& record : result.records(type)) {
    if (number_at(record, "pid") == number(process.pid())) return record;
  }
  throw std::runtime_error("no " + std::string(type) + " for " + process.id() + " in:\n" + result.out + result.err);
}

}  // namespace

SUITE_ON_EACH_JDK(FleetList);

TEST_P(FleetList, ShowsEveryJvmAndTouchesNone) {
  const Folder folder;
  std::filesystem::copy_file(to_path(built("target.jar")), to_path(folder / "my app.jar"));
  Target plain(jdk());
  Target no_counters(jdk(), {.options = {"-XX:-UsePerfData"}});
  Target closed(jdk(), {.options = {"-XX:+DisableAttachMechanism"},
                        .program = {"-jar", "my app.jar", "x"},
                        .setting = {.directory = folder.path()}});
  const Result listing = tool({"ps", "--json"});
  EXPECT_EQ(listing.records("jvm").size(), 3U);

  const json::object first = record_for(listing, "jvm", plain);
  EXPECT_EQ(text_at(first, "version"), plain.ask("Facts.property java.version"));
  EXPECT_EQ(text_at(first, "user"), plain.ask("Facts.property user.name"));
  EXPECT_EQ(first.at("main"), "target.Main");
  EXPECT_EQ(first.at("heap_max"), 256 << 20);
  EXPECT_EQ(first.at("attachable"), true);
  EXPECT_FALSE(first.contains("container"));

  const json::object second = record_for(listing, "jvm", no_counters);
  EXPECT_EQ(second.at("main"), "target.Main");
  EXPECT_EQ(second.at("heap_used"), "unknown");
  EXPECT_EQ(second.at("attachable"), true);
  EXPECT_THAT(text_at(second, "version"),
              testing::AnyOf("unknown", StartsWith(text_at(first, "version").substr(0, 4))));

  const json::object third = record_for(listing, "jvm", closed);
  EXPECT_EQ(third.at("main"), "my app.jar");
  EXPECT_EQ(third.at("attachable"), false);
  EXPECT_THAT(tool({"ps"}), Prints("no: attach disabled  my app.jar"));
  EXPECT_EQ(tool({"ps", "-q", "--name", "MY APP"}).out, closed.id() + "\n");

  EXPECT_EQ(no_counters.ask("Facts.threadNames"), plain.ask("Facts.threadNames"));
  for (Target* target : {&plain, &no_counters, &closed}) target->expect_unharmed();
}

TEST(Fleet, WithNoJvm) {
  EXPECT_THAT(tool({"ps"}), Fails(0, "no JVM is running"));
  EXPECT_THAT(tool({"--all", "VM.version"}), Fails(3, "no JVM is running"));
}

TEST(Fleet, NamePicksOneOrListsThem) {
  Target one(usual_jdk());
  Target two(usual_jdk());
  Target jar(usual_jdk(), {.program = {"-jar", built("target.jar")}});
  EXPECT_EQ(number_at(tool({"--name", " Target.JAR ", "--json"}).record("overview"), "pid"), number(jar.pid()));
  EXPECT_THAT(tool({"--name", "target.Main"}),
              AllOf(Fails(2, one.id() + "  target.Main"), Fails(2, two.id() + "  target.Main")));
  EXPECT_THAT(tool({"--name", "nothing"}), AllOf(Fails(3, "contains 'nothing'"), Fails(3, "target.jar")));
  EXPECT_THAT(tool({"--name", " ", "--all"}), Fails(2, "--name is empty"));
  EXPECT_EQ(tool({"--name", "target.main", "--all", "--json"}).records("overview").size(), 2U);
}

TEST(Fleet, AllLabelsEachLineAndReportsFailures) {
  std::vector<std::unique_ptr<Target>> targets;
  for (const Jdk& jdk : jdks()) targets.push_back(std::make_unique<Target>(jdk));
  const Result dumps = tool({"--all", "Thread.print"});
  EXPECT_THAT(dumps, Fails(0, "it worked on"));
  Words labels;
  for (const std::string_view line : split(dumps.out, "\n")) labels.emplace_back(line.substr(0, line.find(": ")));
  labels.erase(std::unique(labels.begin(), labels.end()), labels.end());
  Words pids;
  for (const auto& target : targets) pids.push_back(target->id());
  EXPECT_THAT(labels, testing::UnorderedElementsAreArray(pids)) << "each dump must be in one piece";

  Target closed(usual_jdk(), {.options = {"-XX:+DisableAttachMechanism"}});
  const Result mixed = tool({"--all", "--json", "VM.version"});
  EXPECT_THAT(mixed, Fails(4, "it failed on 1 of"));
  EXPECT_EQ(mixed.records("reply").size(), targets.size());
  EXPECT_EQ(record_for(mixed, "error", closed).at("code"), 4);
  EXPECT_EQ(mixed.record("summary").at("failed"), json::array{number(closed.pid())});
  EXPECT_EQ(tool({"--all", "stat", "-i", "1ms", "-n", "2", "--json"}).records("stat").size(), 2 * (targets.size() + 1));
  for (const auto& target : targets) target->expect_unharmed();
}

TEST(Fleet, WhatPausesOrChangesNeedsYes) {
  const Folder folder;
  Target one(usual_jdk());
  Target two(usual_jdk());
  for (const Words& command :
       {Words{"dumpheap", folder / "heap.hprof"}, {"GC.run"}, {"inspectheap"}, {"setflag", "+PrintClassHistogram"}}) {
    EXPECT_THAT(tool(Words{"--all"} + command), AllOf(Fails(2, "--yes"), Fails(2, two.id() + "  target.Main")));
  }
  EXPECT_EQ(one.tool({"stat", "--json"}).record("stat").at("full_gcs"), 0);
  EXPECT_THAT(tool({"--all", "--yes", "dumpheap", folder / "heap.hprof"}), Succeeds());
  EXPECT_THAT(folder.names(),
              testing::UnorderedElementsAre("heap-" + one.id() + ".hprof", "heap-" + two.id() + ".hprof"));
}

}  // namespace inject::test
