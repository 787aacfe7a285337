// Our verdict on each kind of change, beside the JVM's own.
#include "support/java_sources.hpp"

namespace inject::test {
namespace {

struct Rule {
  std::string name;
  std::string before;  // '@' stands for the class's name
  std::string after;
  std::string explanation;  // what we say where the JVM refuses
  int from_release = 8;
};

const std::vector<Rule> kRules{
    {"Body", "class @ { int f() { return 1; } }", "class @ { int f() { return 2; } }", "-"},
    {"MethodOrder", "class @ { int f() { return 1; } void g() {} }", "class @ { void g() {} int f() { return 2; } }",
     "-"},
    {"Native", "class @ { void f() {} }", "class @ { native void f(); }", "-"},
    {"Super", "class @ {}", "class @ extends Random {}",
     "changes its superclass from `java.lang.Object` to `java.util.Random`"},
    {"Interface", "class @ {}", "class @ implements Cloneable {}", "from none to `java.lang.Cloneable`"},
    {"InterfaceOrder", "class @ implements RandomAccess, Cloneable {}", "class @ implements Cloneable, RandomAccess {}",
     "or their order"},
    {"ClassFlags", "class @ {}", "final class @ {}", "changes the modifiers of the class from none to final"},
    {"AddField", "class @ {}", "class @ { int retries; }", "adds field `retries`"},
    {"DropField", "class @ { int retries; }", "class @ {}", "removes field `retries`"},
    {"FieldType", "class @ { int n; }", "class @ { long n; }", "changes the type of field `n` from int to long"},
    {"FieldFlags", "class @ { int n; }", "class @ { volatile int n; }", "modifiers of field `n` from none to volatile"},
    {"FieldOrder", "class @ { int a, b; }", "class @ { int b, a; }", "changes the order of its fields"},
    {"Assert", "class @ { void f(int n) {} }", "class @ { void f(int n) { assert n > 0; } }", "first assert statement"},
    {"MethodFlags", "class @ { void f() {} }", "class @ { synchronized void f() {} }",
     "modifiers of method `f()` from none to synchronized"},
    {"Signature", "class @ { void f(int n) {} }", "class @ { void f(long n) {} }", "adds method `f(long)`"},
    {"AddPrivate", "class @ {}", "class @ { private void f() {} }", "adds method `f()`"},
    {"AddPrivateStatic", "class @ {}", "class @ { private static void f() {} }",
     "without -XX:+AllowRedefinitionToAddDeleteMethods"},
    {"AddPrivateFinal", "class @ {}", "class @ { private final void f() {} }", "adds method `f()`"},
    {"DropPublic", "class @ { public void f() {} }", "class @ {}", "removes method `f()`"},
    {"DropPrivateStatic", "class @ { private static void f() {} }", "class @ {}", "removes method `f()`"},
    {"Lambda", "class @ { void total() {} }", "class @ { void total() { Runnable r = () -> {}; } }",
     "the new lambda in `total()` adds a method"},
    {"ThisLambda", "class @ { void total() {} }", "class @ { void total() { Runnable r = () -> total(); } }",
     "the new lambda in `total()` adds a method"},
    {"NestMember", "class @ { void f() {} }", "class @ { void f() { new Object() {}; } }",
     "adds `fix.NestMember$1` to its nest members"},
    {"Record", "record @(int a) {}", "record @(long a) {}", "record components from `int a` to `long a`", 17},
    {"Sealed", "sealed class @ {} final class A extends @ {}",
     "sealed class @ {} final class A extends @ {} final class B extends @ {}",
     "adds `fix.B` to its permitted subclasses", 17},
};

Sources rule_sources(const Jdk& jdk, std::string Rule::*version) {
  Sources sources;
  for (const Rule& rule : kRules) {
    std::string& text = rule.from_release <= jdk.release ? sources[rule.name] = rule.*version : sources["Body"];
    for (std::size_t at = 0; (at = text.find('@')) != std::string::npos;) text.replace(at, 1, rule.name);
  }
  return sources;
}

}  // namespace

SUITE_ON_EACH_JDK(SwapRules);

TEST_P(SwapRules, OurVerdictIsTheJvms) {
  Workshop workshop(jdk());
  const std::string before = workshop.compile("before", rule_sources(jdk(), &Rule::before));
  const std::string after = workshop.compile("after", rule_sources(jdk(), &Rule::after));
  std::vector<Words> flag_sets{{}};
  if (jdk().release >= 13) flag_sets.push_back({"-XX:-PrintWarnings", "-XX:+AllowRedefinitionToAddDeleteMethods"});
  for (const Words& flags : flag_sets) {
    Target ours(jdk(), {.options = flags});
    Target judge(jdk(), {.options = flags + Words{"-javaagent:" + built("java-agent.jar")}});
    for (Target* target : {&ours, &judge}) target->ask("Loaders.open one " + before);
    for (const Rule& rule : kRules) {
      if (rule.from_release > jdk().release) continue;
      ours.ask("Loaders.load one fix." + rule.name);
      const Result verdict = ours.tool({"redefine", class_in(after, rule.name)});
      if (judge.ask("Loaders.redefine one fix." + rule.name + " " + class_in(after, rule.name)) == "accepted") {
        EXPECT_THAT(verdict, Prints("Swapped")) << rule.name;
      } else {
        EXPECT_THAT(verdict, Fails(1, rule.explanation)) << rule.name;
      }
    }
    EXPECT_THAT(ours.tool({"redefine", "--undo"}), Succeeds());
    ours.expect_unharmed();
  }
}

TEST_P(SwapRules, ARefusedSetChangesNothing) {
  Workshop workshop(jdk());
  const auto version = [&](const std::string& name, const std::string& number, const std::string& extra) {
    return workshop.compile(name,
                            {{"Good", "class Good { static int number() { return " + number + "; } }"},
                             {"Other", "class Other { static int number() { return " + number + "; } " + extra + " }"},
                             {"New" + name, "class New" + name + " { static int number() { return 127; } }"}});
  };
  Target ours(jdk(), {.options = opening_java_lang(jdk())});
  Target judge(jdk(), {.options = {"-javaagent:" + built("java-agent.jar")}});
  const std::string first = version("first", "1", "");
  for (Target* target : {&ours, &judge}) target->ask("Loaders.open one " + first);
  for (const std::string name : {"Good", "Other"}) ours.ask("Loaders.call one fix." + name + " number");
  const std::string valid = version("valid", "127", "");
  const auto patched = [&](const std::string& name, const std::string& file,
                           const std::function<void(std::string&)>& patch) {
    std::filesystem::copy(to_path(valid), to_path(workshop / name), std::filesystem::copy_options::recursive);
    std::string bytes = read_file(to_path(class_in(valid, file)));
    patch(bytes);
    write_file(to_path(class_in(workshop / name, file)), bytes);
    return workshop / name;
  };
  const auto return_wrong_type = [](std::string& bytes) {
    bytes.replace(bytes.find("\x10\x7F\xAC"), 3, "\x10\x7F\xB0");
  };  // ireturn to areturn
  const std::vector<std::array<std::string, 3>> sets{
      {version("field", "2", "int retries;"), "UnsupportedOperationException", "fix.Other: adds field `retries`"},
      {patched("new", "Other", [](std::string& bytes) { bytes[7] = 100; }), "UnsupportedClassVersionError",
       "fix.Other: is compiled for Java 56, and the JVM is Java "},
      {patched("wrong", "Other", return_wrong_type), "VerifyError",
       "fix.Other fails verification, so nothing was changed:\nfix.Other: java.lang.VerifyError: Bad type on operand "
       "stack"}};
  for (const auto& [set, error, explanation] : sets) {
    EXPECT_EQ(judge.ask("Loaders.redefine one fix.Other " + class_in(set, "Other")), "refused: java.lang." + error);
    EXPECT_THAT(ours.tool({"redefine", set}), Fails(1, explanation));
  }
  EXPECT_THAT(ours.tool({"redefine", patched("wrong-helper", "Newvalid", return_wrong_type)}),
              Fails(1, "a new class cannot be loaded, so nothing was changed"));

  EXPECT_EQ(ours.ask("Loaders.call one fix.Good number"), "1");
  EXPECT_EQ(ours.ask("Loaders.timesRedefined one fix.Good"), "0");
  EXPECT_THAT(ours.ask("Loaders.load one fix.Newvalid"), HasSubstr("ClassNotFoundException"));
  EXPECT_THAT(ours.tool({"status", "--json"}).records("swapped"), IsEmpty());
  EXPECT_THAT(ours.tool({"redefine", valid}), Succeeds()) << "the trials must leave no copy that is in the way";
  EXPECT_EQ(ours.ask("Loaders.call one fix.Good number"), "127");
  ours.expect_unharmed();
}

}  // namespace inject::test
