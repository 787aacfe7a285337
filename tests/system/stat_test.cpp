#include "support/system.hpp"
#include "support/target.hpp"

namespace inject::test {
namespace {

// By column title. A column that jstat shows as "-" is missing.
std::map<std::string, double> jstat(const Jdk& jdk, const Target& target, const std::string& option) {
  const std::string table = output_of(jdk.tool("jstat") + Words{option, target.id()});
  const auto lines = split(table, "\r\n");
  const auto titles = split(lines.at(0), " ");
  const auto cells = split(lines.at(1), " ");
  std::map<std::string, double> columns;
  for (std::size_t at = 0; at < std::min(titles.size(), cells.size()); ++at) {
    if (std::isdigit(cells[at][0]) != 0) columns.emplace(titles[at], std::stod(std::string(cells[at])));
  }
  return columns;
}

void expect_agreement_with_jstat(const Jdk& jdk, const std::string& collector) {
  SCOPED_TRACE(collector);
  const std::string flag = collector == "ZGC" ? "-XX:+UseZGC" : "-XX:+Use" + collector + "GC";
  Target target(jdk, {.options = {"-XX:+UnlockExperimentalVMOptions", flag, "-Xmx64m"}});
  target.ask("Scenes.keepMarkers 5000");
  target.ask("Scenes.churn 200");
  target.ask("Facts.collect");

  // The JVM runs on, so take jstat's figures between two of our own that are the same.
  json::object stat;
  std::map<std::string, double> theirs;
  const auto sample = [&] {
    json::object record = target.tool({"stat", "--json"}).record("stat");
    record.erase("uptime_seconds");
    return record;
  };
  eventually("the JVM was still", [&] {
    stat = sample();
    theirs = jstat(jdk, target, "-gc");
    theirs.merge(jstat(jdk, target, "-class"));
    theirs.merge(jstat(jdk, target, "-compiler"));
    return stat == sample();
  });

  EXPECT_EQ(text_at(stat, "collector"), collector);
  EXPECT_EQ(stat.at("heap_max"), 64 << 20);
  const auto expect_same = [&](const char* key, const Words& columns, double unit, double rounding) {
    double sum = 0;
    for (const std::string& column : columns) sum += theirs.contains(column) ? theirs.at(column) : 0;
    EXPECT_NEAR(stat.contains(key) ? real_at(stat, key) / unit : 0, sum, rounding) << key;
  };
  const std::map<const char*, Words> kibibytes{{"heap_used", {"EU", "S0U", "S1U", "OU"}},
                                               {"heap_committed", {"EC", "S0C", "S1C", "OC"}},
                                               {"eden_used", {"EU"}},
                                               {"survivor_committed", {"S0C", "S1C"}},
                                               {"old_used", {"OU"}},
                                               {"metaspace_used", {"MU"}},
                                               {"class_space_committed", {"CCSC"}}};
  for (const auto& [key, columns] : kibibytes) expect_same(key, columns, 1024, 0.2);
  const std::map<const char*, std::string> plain{{"young_gcs", "YGC"},
                                                 {"young_gc_seconds", "YGCT"},
                                                 {"full_gcs", "FGC"},
                                                 {"full_gc_seconds", "FGCT"},
                                                 {"concurrent_gcs", "CGC"},
                                                 {"classes_loaded", "Loaded"},
                                                 {"classes_unloaded", "Unloaded"},
                                                 {"compilations", "Compiled"}};
  for (const auto& [key, column] : plain) expect_same(key, {column}, 1, 0.001);
  EXPECT_GT(real_at(stat, "heap_used"), 5e6);
}

}  // namespace

SUITE_ON_EACH_JDK(Stat);

TEST_P(Stat, AgreesWithJstat) {
  for (const char* collector : {"Serial", "Parallel", "G1"}) expect_agreement_with_jstat(jdk(), collector);
}

SUITE_ON_JDKS_FROM(StatOfConcurrentCollectors, 17);

TEST_P(StatOfConcurrentCollectors, AgreesWithJstat) {
  for (const std::string& collector : concurrent_collectors()) expect_agreement_with_jstat(jdk(), collector);
}

TEST(StatWithoutAttaching, WorksWhereAttachingIsDisabled) {
  Target target(usual_jdk(), {.options = {"-XX:+DisableAttachMechanism"}});
  EXPECT_THAT(target.tool({"stat"}), Prints("256 MiB"));
  EXPECT_EQ(target.tool({"stat", "--json"}).record("stat").at("metaspace_used"), "unknown")
      << "before the first collection";
  const Result rows = target.tool({"stat", "--interval", "1ms", "--count", "3"});
  EXPECT_THAT(rows, Prints("UPTIME"));
  EXPECT_EQ(occurrences(rows.out, "\n"), 4U);
  target.expect_unharmed();
}

TEST(StatWithoutAttaching, SaysWhyThereAreNoCounters) {
  Target target(usual_jdk(), {.options = {"-XX:-UsePerfData"}});
  EXPECT_THAT(target.tool({"stat"}), Fails(1, "has no counter file"));
}

TEST(StatWithoutAttaching, EndsWhenTheJvmDoes) {
  Target target(usual_jdk());
  Child watcher({tool_path(), target.id(), "stat", "--interval", "1h"});
  watcher.await_line("UPTIME");
  target.kill();
  EXPECT_THAT(watcher.wait(), Fails(1, "exited"));
}

}  // namespace inject::test
