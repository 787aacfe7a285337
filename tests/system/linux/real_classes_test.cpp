// The class reader on real code: each JDK's runtime, Tomcat and H2.
#include <fmt/format.h>

#include <set>

#include "classes/jar.hpp"
#include "classfile/code.hpp"
#include "classfile/declarations.hpp"
#include "support/java_sources.hpp"
#include "support/linux/libraries.hpp"

namespace inject::test {
namespace {

// Also takes each method's code apart and puts it back, and spells out each declaration.
void expect_round_trip(const std::string& name, const std::string& bytes) {
  classfile::ClassFile file = classfile::ClassFile::parse(bytes);
  for (classfile::Member& method : file.methods) {
    const auto code = classfile::Code::of(file, method);
    for (classfile::Attribute& attribute : method.attributes) {
      if (file.pool.is(attribute.name, "Code")) attribute.bytes = code->write();
    }
    if ((code && classfile::decode(*code).empty()) || classfile::method_declaration(file, method).empty())
      ADD_FAILURE() << name;
  }
  EXPECT_TRUE(file.write() == bytes) << name;
}

std::size_t round_trip_jar(const Path& path) {
  const tool::Jar jar(read_file(path));
  const auto entries = jar.class_entries(0);
  for (const auto& [name, entry] : entries) expect_round_trip(name, jar.read(entry).value());
  return entries.size();
}

// One line a variable and table: class, method, descriptor, start, length, slot, name, signature.
std::multiset<std::string> variables_by_javap(const std::string& class_path, const Words& classes) {
  const std::string text =
      output_of(Words{usual_jdk().program("javap"), "-l", "-p", "-v", "-cp", class_path} + classes);
  std::multiset<std::string> variables;
  std::string class_name;
  std::string method;
  std::string_view previous;
  bool in_table = false;
  for (const std::string_view line : split(text, "\n")) {
    if (line.starts_with("  this_class:")) class_name = value_after(line, "// ").value();
    if (line.starts_with("    descriptor: (")) {
      const std::string_view head = previous.substr(0, previous.find('('));
      const std::string_view name = head.substr(head.rfind(' ') + 1);
      method = std::string(previous == "  static {};" ? "<clinit>"
                           : contains(name, ".")      ? "<init>"
                                                      : name) +
               " " + std::string(line.substr(16));
    }
    const bool is_row = in_table && line.starts_with("        ");
    if (is_row && !contains(line, "Start  Length"))
      variables.insert(fmt::format("{} {} {}", class_name, method, fmt::join(split(line, " "), " ")));
    in_table = is_row || line.starts_with("      LocalVariable");
    previous = line;
  }
  return variables;
}

}  // namespace

SUITE_ON_EACH_JDK(RealClasses);

TEST_P(RealClasses, TheWholeRuntimeRoundTrips) {
  std::size_t count = 0;
  if (jdk().release > 8)
    output_of({jdk().program("jimage"), "extract", "--dir", "/dev/shm/runtime", jdk().home / "lib/modules"});
  for (const auto& entry :
       std::filesystem::recursive_directory_iterator(jdk().release > 8 ? "/dev/shm/runtime" : jdk().home / "jre/lib")) {
    if (entry.path().extension() == ".jar") count += round_trip_jar(entry.path());
    if (entry.path().extension() != ".class") continue;
    expect_round_trip(entry.path(), read_file(entry.path()));
    ++count;
  }
  EXPECT_GT(count, 20'000U);
}

TEST(RealLibraries, TomcatAndH2RoundTrip) {
  std::size_t count = round_trip_jar(kH2);
  for (const Path& jar : entries_of(kTomcatLibraries)) count += round_trip_jar(jar);
  EXPECT_GT(count, 3000U);
}

TEST_P(RealClasses, LiveLocalsEqualJavaps) {
  const Words jars{kH2, kTomcatLibraries + "/catalina.jar"};
  const Words class_path{"/dev/shm/classes"};
  unpack_libraries(jdk(), class_path[0]);
  Target target(jdk());
  const std::string loader = target.ask("Loaders.open one " + join(class_path, ","));
  for (const std::string& jar : jars) EXPECT_GT(target.ask_number("Loaders.linkAll one " + jar), 500);

  std::multiset<std::string> ours;
  std::set<std::string> classes;
  const Result result = target.tool({"locals", "*", "--loader", loader, "--json"});
  for (const json::object& local : result.records("local")) {
    std::string name = text_at(local, "class");
    classes.insert(name);
    std::ranges::replace(name, '.', '/');
    for (const char* signature : {"signature", "generic_signature"}) {
      if (local.at("in_table") == false || local.at(signature).is_null()) continue;
      ours.insert(fmt::format("{} {} {} {} {} {} {} {}", name, text_at(local, "method"), text_at(local, "descriptor"),
                              number_at(local, "start"), number_at(local, "length"), number_at(local, "slot"),
                              text_at(local, "name"), text_at(local, signature)));
    }
  }
  EXPECT_GT(ours.size(), 20'000U);
  const auto theirs = variables_by_javap(join(class_path, ":"), {classes.begin(), classes.end()});
  Words differing;
  std::ranges::set_symmetric_difference(ours, theirs, std::back_inserter(differing));
  EXPECT_THAT(differing, IsEmpty());
  target.expect_unharmed();
}

TEST(ManyReads, TenThousandChangeNothingAndMetaspaceStaysBounded) {
  Target target(usual_jdk(), {.options = opening_java_lang(usual_jdk())});
  target.ask("Loaders.open one /tmp");
  const auto read_many = [&](int times) {
    output_of({"bash", "-ec", R"(for ((n = $0; n > 0; n--)); do "$1" "$2" class java.util.HashMap >/dev/null; done)",
               std::to_string(times), tool_path(), target.id()});
    return target.ask_number("Loaders.metaspaceAfterCollection");
  };
  // A read takes some 20 KB until the next collection, after which later reads use that space again.
  std::int64_t early = 0;
  std::int64_t late = 0;
  for (int round = 1; round <= 40; ++round) (round <= 4 ? early : late) = read_many(250);
  EXPECT_LT(late - early, 2 << 20);
  EXPECT_EQ(target.ask("Loaders.timesRedefined one java.util.HashMap"), "0");
  target.expect_unharmed();
}

TEST_P(RealClasses, ReadingThrowsAwayNoCompiledCode) {
  if (jdk().release == 8) {
    // It has no list of compiled code to ask for, but logs each method that it throws away.
    Target target(jdk(), {.options = {"-XX:+PrintCompilation", "-Xbatch"}, .await_ready = false});
    target.await_line("@ready");
    ASSERT_THAT(target.tool({"class", "String"}), Succeeds());
    const std::size_t before = occurrences(target.so_far().out, "made ");
    ASSERT_THAT(target.tool({"dump-class", "*", "-o", "/tmp/all"}), Succeeds());
    target.close_input();
    EXPECT_EQ(occurrences(target.wait().out, "made "), before);
    return;
  }
  Target target(jdk(), {.options = {"-XX:TieredStopAtLevel=1"}});
  target.ask("Values.prepare");
  const auto in_use = [&] {
    const std::string list = target.jcmd({"Compiler.codelist"});
    std::set<std::string> ids;
    for (const std::string_view line : split(list, "\n")) {
      if (const auto words = split(line, " "); words.size() > 3 && words[2] == "0") ids.emplace(words[0]);
    }
    return ids;
  };
  ASSERT_THAT(target.tool({"class", "String"}), Succeeds());
  const auto before = in_use();
  ASSERT_GT(before.size(), 100U);
  ASSERT_THAT(target.tool({"dump-class", "*", "-o", "/tmp/all"}), Succeeds());
  EXPECT_THAT(in_use(), testing::IsSupersetOf(before));
}

TEST(WithJacoco, ItsMembersAreShownAndTheirLossIsExplained) {
  Workshop workshop(usual_jdk());
  const auto version = [&](const std::string& name) {
    return workshop.compile(name, {{"Greeter", "class Greeter { static String greet() { return \"" + name + "\"; } }"}},
                            {"--release", "8"});
  };
  Target target(usual_jdk(), {.options = {jacoco_option()}});
  target.ask("Loaders.open one " + version("first"));
  target.ask("Loaders.call one fix.Greeter greet");
  EXPECT_THAT(target.tool({"class", "Greeter"}), Prints("$jacocoInit"));
  // JaCoCo does not instrument a class again when it is redefined, so the JVM refuses.
  EXPECT_THAT(target.tool({"redefine", version("second")}),
              AllOf(Fails(1, "removes field `$jacocoData`"), Fails(1, "An agent or a build step")));
  EXPECT_EQ(target.ask("Loaders.call one fix.Greeter greet"), "first");
}

}  // namespace inject::test
