// Profiles, beside the target's own figures.
#include <boost/json/parse.hpp>

#include "support/running.hpp"

namespace inject::test {
namespace {

double sum_of(const std::vector<json::object>& sites, const char* key, std::string_view part, const char* amount) {
  double sum = 0;
  for (const json::object& site : sites) sum += contains(text_at(site, key), part) ? real_at(site, amount) : 0;
  return sum;
}

}  // namespace

SUITE_ON_JDKS_FROM(AllocationProfile, 11);

TEST_P(AllocationProfile, EstimatesAreTheJvmsOwnCounts) {
  const Folder folder;
  Target target(jdk(), {.options = {"-XX:+UseSerialGC"}});
  target.ask("Incidents.allocate 200");
  Running profile(target, {"profile", "alloc", "-o", folder / "out.collapsed"});
  EXPECT_THAT(target.tool({"profile", "alloc"}), Fails(1, "only one agent at a time"));
  // From n samples, the total has a standard error of 1/sqrt(n), and a share half of that at most. This gives some
  // 4,000, which puts each bound below at six such errors.
  const json::array counted = json::parse(target.ask("Incidents.allocate 16000")).as_array();
  const Result result = profile.finish();
  EXPECT_GT(real_at(result.record("end"), "hits"), 2500);
  const auto sites = result.records("site");
  double whole = 0;
  for (const json::value& bytes : counted) whole += bytes.to_number<double>();
  const double estimate = sum_of(sites, "site", "", "bytes");
  EXPECT_NEAR(estimate / whole, 1, 0.1);
  const json::value* site = counted.begin();
  for (const char* method : {"allocateSmall", "allocateMedium", "allocateLarge"})
    EXPECT_NEAR(sum_of(sites, "site", method, "bytes") / estimate, site++->to_number<double>() / whole, 0.05) << method;

  const std::string collapsed = read_file(to_path(folder / "out.collapsed"));
  double in_file = 0;
  for (const std::string_view line : split(collapsed, "\n"))
    in_file += std::stod(std::string(line.substr(line.rfind(' '))));
  EXPECT_EQ(in_file, estimate);
  EXPECT_THAT(collapsed, AllOf(StartsWith("target.Main.main;"), HasSubstr(";target.Incidents.allocateLarge;byte[] ")));
  EXPECT_THAT(target.tool({"profile", "alloc", "-o", folder / "out.collapsed"}), Fails(2, "--force"));
  EXPECT_THAT(folder.names(), ElementsAre("out.collapsed"));
  target.expect_unharmed();
}

TEST_P(AllocationProfile, ShortThreadsCountForWhatTheyAllocated) {
  Target target(jdk(), {.options = {"-Xcheck:jni"}});
  target.ask("Incidents.allocateOnNewThreads 1");
  Running profile(target, {"profile", "alloc"});
  const auto bytes = static_cast<double>(target.ask_number("Incidents.allocateOnNewThreads 500"));
  EXPECT_NEAR(sum_of(profile.finish().records("site"), "site", "allocateMedium", "bytes") / bytes, 1, 0.1);
  target.expect_unharmed();
}

TEST(ProfileToTheEnd, OutlastsTheJvm) {
  Target target(usual_jdk());
  Running to_the_end(target, {"profile", "exceptions", "-d", "1h"});
  target.ask("Incidents.throwMany 7");
  target.ask("Calls.callRequest 4000");  // no event tells of a copy, which comes each second
  target.expect_unharmed();
  const Result cut_short = to_the_end.wait();
  EXPECT_THAT(cut_short, Fails(1, "exited"));
  EXPECT_EQ(sum_of(cut_short.records("site"), "class", "Refusal", "count"), 7);
}

TEST_P(AllocationProfile, LiveKeepsOnlyTheLeak) {
  Target target(jdk(), {.options = {"-Xcheck:jni"}});
  Running profile(target, {"profile", "alloc", "--live"});
  target.ask("Incidents.leakAmongGarbage 150");
  const Result result = profile.finish();
  EXPECT_EQ(result.records("site").at(0).at("class"), "char[]");
  // Of 1.8 GB of garbage only the last array is alive, which stands for megabytes if it was sampled.
  EXPECT_LT(sum_of(result.records("site"), "site", "allocateMedium", "bytes"), 70e6);
  EXPECT_GT(real_at(result.record("pause"), "seconds"), 0);
  target.expect_unharmed();
}

SUITE_ON_EACH_JDK(Profiles);

TEST_P(Profiles, LockTimeIsWhatTheWaitersMeasured) {
  Target target(jdk(), {.options = {"-Xcheck:jni"}});
  target.ask("Incidents.throwMany 0");
  Running profile(target, {"profile", "locks"});
  const auto monitor = static_cast<double>(target.ask_number("Incidents.contend m"));
  const auto parked = static_cast<double>(target.ask_number("Incidents.contend l"));
  auto sites = profile.finish().records("site");
  EXPECT_THAT(column(sites, "/class"), Not(HasSubstr("Condition")));
  std::erase_if(sites, [](const json::object& site) { return !contains(text_at(site, "site"), "Incidents.holding"); });
  EXPECT_NEAR(sum_of(sites, "class", "java.lang.Object", "nanos") / monitor, 1, 0.1);
  EXPECT_NEAR(sum_of(sites, "class", "ReentrantLock", "nanos") / parked, 1, 0.1);
  EXPECT_EQ(sum_of(sites, "class", "java.lang.Object", "count"), 4);
  target.expect_unharmed();
}

TEST_P(Profiles, ExceptionsAreCountedAtTheirSites) {
  Target target(jdk());
  target.ask("Incidents.throwMany 1");
  Running few(target, {"profile", "exceptions"});
  target.ask("Incidents.throwMany 5000");
  target.ask("Calls.callOuter 40");
  const Result result = few.finish();
  EXPECT_EQ(sum_of(result.records("site"), "site", "target.Incidents.refuse(Incidents.java:", "count"), 5000);
  EXPECT_EQ(sum_of(result.records("site"), "class", "java.io.IOException", "count"), 10);
  EXPECT_THAT(result.err, HasSubstr("NullPointerException"));
  target.expect_unharmed();
}

TEST(ProfileMistakes, PointToWhatWorks) {
  Target target(usual_jdk());
  EXPECT_THAT(target.tool({"profile", "cpu"}), Fails(2, target.id() + " JFR.start "));
  EXPECT_THAT(target.tool({"profile", "locks", "-o", "out.svg"}), Fails(2, ".html, .collapsed or .pb.gz"));
  if (jdks().front().release == 8) {
    EXPECT_THAT(Target(jdks().front()).tool({"profile", "alloc"}), Fails(1, "inspectheap"));
  }
}

}  // namespace inject::test
