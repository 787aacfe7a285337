#include "support/java_sources.hpp"

namespace inject::test {
namespace {

// The extra text moves every later constant, as a real edit does.
Sources greeter(const std::string& greeting, const std::string& extra = "") {
  return {{"Greeter", "public class Greeter { static String more() { return \"" + extra +
                          "\".trim(); }\n static String greet() { return \"" + greeting +
                          "\"; }\n void ship(int parcels, String address) {} }"}};
}

std::string greeting_of(Target& target) { return target.ask("Loaders.call one fix.Greeter greet"); }

Setting with_javac_of(const Jdk& jdk) { return {.environment = {{"JAVA_HOME", to_text(jdk.home)}}}; }

}  // namespace

SUITE_ON_EACH_JDK(Redefine);

TEST_P(Redefine, SwapsAndUndoesAndKeepsParameterNames) {
  Workshop workshop(jdk());
  Target target(jdk(), {.options = opening_java_lang(jdk()) + Words{"-Xcheck:jni"}});
  target.ask("Loaders.open one " + workshop.compile("first", greeter("one"), {"-g", "-parameters"}));
  const auto expect_state = [&](const char* greeting) {
    EXPECT_EQ(greeting_of(target), greeting);
    EXPECT_EQ(target.ask("Loaders.parameterNames one fix.Greeter"), "[address, parcels]") << greeting;
  };
  expect_state("one");
  const std::string second = workshop.compile("second", greeter("two", "a\" + Math.PI + \"b"), {"-parameters"});
  EXPECT_THAT(target.tool({"redefine", second, "--dry-run"}),
              Prints("Would swap fix.Greeter\n  changed more()\n  changed greet()\n"));
  EXPECT_THAT(target.tool({"redefine", workshop / "first"}), Prints("Nothing differs"));
  EXPECT_EQ(target.ask("Loaders.timesRedefined one fix.Greeter"), "0");

  EXPECT_THAT(target.tool({"redefine", second}), Prints("Swapped fix.Greeter"));
  expect_state("two");
  EXPECT_THAT(target.tool({"redefine", class_in(workshop.compile("third", greeter("three"), {}), "Greeter")}),
              Succeeds());
  expect_state("three");
  const json::object swapped = target.tool({"status", "--json"}).record("swapped");
  EXPECT_EQ(swapped.at("class"), "fix.Greeter");
  EXPECT_EQ(swapped.at("swaps"), 2);

  EXPECT_THAT(target.tool({"redefine", "--undo", "Greeter"}), Prints("Restored fix.Greeter"));
  expect_state("one");
  EXPECT_THAT(target.tool({"status", "--json"}).records("swapped"), IsEmpty());
  EXPECT_THAT(target.tool({"redefine", "--undo", "Greeter"}), Fails(3, "is not swapped"));
  EXPECT_THAT(target.tool({"redefine", second}), Succeeds());
  expect_state("two");
  EXPECT_EQ(target.ask("Loaders.closeAndCollect one"), "true") << "a swap must not hold its class";
  EXPECT_THAT(target.tool({"status", "--json"}).records("swapped"), IsEmpty());
  target.expect_unharmed();
}

TEST_P(Redefine, LivesWithAnAgentThatRetransforms) {
  Workshop workshop(jdk());
  const std::string first = workshop.compile("first", greeter("one plain"));
  const std::string second = workshop.compile("second", greeter("two plain"));
  for (const bool comes_first : {true, false}) {
    SCOPED_TRACE(comes_first ? "the other agent came first" : "we came first");
    Target target(jdk(),
                  {.options = comes_first ? Words{"-javaagent:" + built("java-agent.jar") + "=weave"} : Words{}});
    target.ask("Loaders.open one " + first);
    greeting_of(target);
    if (!comes_first) {
      ASSERT_THAT(target.tool({"redefine", second}), Succeeds());
      ASSERT_THAT(target.tool({"redefine", "--undo"}), Succeeds());
      ASSERT_THAT(target.tool({"load", built("java-agent.jar"), "weave"}), Succeeds());
    }
    const auto expect_lasting = [&](const char* greeting) {
      EXPECT_EQ(greeting_of(target), greeting);
      target.ask("Loaders.retransform one fix.Greeter");
      EXPECT_EQ(greeting_of(target), greeting) << "after a retransformation";
    };
    target.ask("Loaders.retransform one fix.Greeter");  // from here on the JVM keeps a copy of this version
    expect_lasting("one woven");
    ASSERT_THAT(target.tool({"redefine", second}), Succeeds());
    expect_lasting("two woven");
    ASSERT_THAT(target.tool({"dump-class", "Greeter", "-o", workshop / "dump", "--force"}), Succeeds());
    EXPECT_THAT(read_file(to_path(class_in(workshop / "dump", "Greeter"))), HasSubstr("two woven"));
    ASSERT_THAT(target.tool({"redefine", "--undo"}), Succeeds());
    expect_lasting("one woven");
    EXPECT_EQ(target.ask("Loaders.redefine one fix.Greeter " + class_in(second, "Greeter")), "accepted");
    EXPECT_EQ(greeting_of(target), "two woven") << "the other agent's own swap must not be overruled";
    target.expect_unharmed();
  }
}

TEST_P(Redefine, ClassesThatAreNotLoadedTakeEffectToo) {
  Workshop workshop(jdk());
  const std::string base = "public class Base { String text() { return \"base\"; } }";
  const auto late = [](const std::string& text) {
    return "public class Late { static String text() { return \"" + text + "\"; } }";
  };
  Sources before = greeter("one");
  before.insert({{"Base", base}, {"Late", late("old")}, {"Same", "class Same {}"}});
  // Passing a Helper as a Base makes the verifier load it, before it exists.
  Sources after = greeter("\" + pass(new Helper()) + Late.text() + \"");
  after.insert({{"Base", base},
                {"Late", late("new")},
                {"Same", "class Same {}"},
                {"Middle", "class Middle extends Base { static String pass(Base base) { return base.text(); } }"},
                {"Helper",
                 "class Helper extends Middle { String text() { return new Inner().text; } static class Inner { String "
                 "text = \"helped \"; } }"}});
  after["Greeter"].replace(after["Greeter"].find("pass("), 0, "Middle.");
  const std::string second = workshop.compile("second", after);
  Target target(jdk());
  target.ask("Loaders.open one " + workshop.compile("first", before));
  greeting_of(target);

  EXPECT_THAT(target.tool({"redefine", second, "--dry-run"}),
              AllOf(Prints("Would define fix.Helper: a new class"), Not(Prints("Same"))));
  EXPECT_THAT(target.tool({"classes", "fix.Helper"}), Fails(3, "no class fits"));
  EXPECT_THAT(target.tool({"redefine", second}), Prints("Defined fix.Late: it was not loaded yet"));
  EXPECT_EQ(greeting_of(target), "helped new");
  EXPECT_THAT(target.tool({"classes", "fix.Helper"}), Prints(workshop / "first"))
      << "it has its neighbour's protection domain";

  EXPECT_THAT(target.tool({"redefine", "--undo"}), AllOf(Prints("Restored fix.Late"), Prints("fix.Helper stays")));
  EXPECT_EQ(greeting_of(target), "one");
  EXPECT_EQ(target.ask("Loaders.call one fix.Late text"), "old");
  target.expect_unharmed();
}

TEST_P(Redefine, NewClassesAreTriedWithTheirPackagesAccess) {
  Workshop workshop(jdk());
  const auto version = [&](const std::string& name, const std::string& greeting, Sources more) {
    more.merge(greeter(greeting));
    more["Base"] = "class Base { protected String text() { return \"base\"; } }";
    return workshop.compile(name, more);
  };
  Target target(jdk());
  target.ask("Loaders.open one " + version("first", "one", {{"Late", "class Late { static void old() {} }"}}));
  greeting_of(target);
  const std::string lacking =
      version("lacking", "two",
              {{"Bad", "class Bad extends Base { Base f() { return new Gone(); } } class Gone extends Base {}"}});
  std::filesystem::remove(to_path(class_in(lacking, "Gone")));
  EXPECT_THAT(target.tool({"redefine", lacking}), AllOf(Fails(1, "nothing was changed"), Fails(1, "Gone")));

  const Sources sound{{"Sub", "class Sub extends Base { static String ask(Base base) { return base.text(); } }"},
                      {"Late", "class Late { static void other() {} }"}};
  EXPECT_THAT(target.tool({"redefine", version("sound", "\" + Sub.ask(new Base()) + \"", sound)}), Succeeds());
  EXPECT_THAT(target.tool({"redefine", "--undo"}), Fails(1, "fix.Late cannot be restored, so nothing was changed"));
  EXPECT_EQ(greeting_of(target), "base");
  EXPECT_THAT(target.tool({"redefine", "--undo", "--yes"}), Prints("fix.Late stays"));
  EXPECT_EQ(greeting_of(target), "one");
  target.expect_unharmed();
}

TEST_P(Redefine, CompilesSourcesAgainstTheJvmsClassPath) {
  Workshop workshop(jdk());
  Sources before = greeter("one");
  before["Library"] = "public class Library { static String text() { return \"Grüße\"; } }";
  Target target(jdk());
  target.ask("Loaders.open one " + workshop.compile("first", before, {"-g", "-encoding", "UTF-8"}));
  greeting_of(target);

  const Folder folder;
  const auto redefine_as = [&](const std::string& greeting) {
    write_file(to_path(folder / "Greeter.java"),
               "\xEF\xBB\xBF/* package no; */\r\npackage fix;\r\n" + greeter(greeting).at("Greeter"));
    return tool({target.id(), "redefine", folder / "Greeter.java"}, with_javac_of(jdk()));
  };
  EXPECT_THAT(redefine_as("日本 \" + Library.text() + \""), Prints("changed greet()"));
  EXPECT_EQ(greeting_of(target), "日本 Grüße");
  EXPECT_THAT(redefine_as("\" + missing + \""),
              AllOf(Fails(1, folder / "Greeter.java:4"), Fails(1, "cannot find symbol")));
  EXPECT_THAT(tool({target.id(), "redefine", folder / "Greeter.java"},
                   {.environment = {{"JAVA_HOME", folder / "none"}, {"PATH", folder / "none"}}}),
              Fails(1, "there is no javac"));
  EXPECT_THAT(folder.names(), ElementsAre("Greeter.java"));
  target.expect_unharmed();
}

SUITE_ON_JDKS_FROM(RedefineRecords, 17);

TEST_P(RedefineRecords, WithAnnotatedComponents) {
  Workshop workshop(jdk());
  const auto version = [&](const std::string& name, const std::string& check) {
    return workshop.compile(name, {{"Point", R"(import java.lang.annotation.*;
        @Retention(RetentionPolicy.RUNTIME) @Target(ElementType.TYPE_USE) @interface Seen {}
        @Retention(RetentionPolicy.CLASS) @Target(ElementType.RECORD_COMPONENT) @interface Unseen {}
        record Point(@Unseen int x, @Seen String label) { Point { )" +
                                                 check + R"( }
          static String show() { return new Point(1, "a") + " " + Point.class.getRecordComponents()[1].getAnnotatedType(); } })"}});
  };
  Target target(jdk());
  target.ask("Loaders.open one " + version("first", ""));
  EXPECT_EQ(target.ask("Loaders.call one fix.Point show"), "Point[x=1, label=a] @fix.Seen() java.lang.String");
  ASSERT_THAT(target.tool({"redefine", version("second", "label = label.toUpperCase(Locale.ROOT);")}), Succeeds());
  EXPECT_EQ(target.ask("Loaders.call one fix.Point show"), "Point[x=1, label=A] @fix.Seen() java.lang.String");
  ASSERT_THAT(target.tool({"redefine", "--undo"}), Succeeds());
  EXPECT_EQ(target.ask("Loaders.call one fix.Point show"), "Point[x=1, label=a] @fix.Seen() java.lang.String");
  target.expect_unharmed();
}

TEST_P(Redefine, SeveralLoadersNeedAChoice) {
  Workshop workshop(jdk());
  const std::string first = workshop.compile("first", greeter("one"));
  const std::string second = workshop.compile("second", greeter("two"));
  Target target(jdk());
  EXPECT_THAT(target.tool({"redefine", second}), Fails(3, "nor any class of its package"));
  const std::string one = target.ask("Loaders.open one " + first);
  target.ask("Loaders.open two " + first);
  greeting_of(target);
  target.ask("Loaders.call two fix.Greeter greet");
  EXPECT_THAT(target.tool({"redefine", first, second}), Fails(2, "two versions of fix.Greeter"));
  EXPECT_THAT(target.tool({"redefine", second}), AllOf(Fails(2, "2 loaders define fix.Greeter"), Fails(2, one)));
  EXPECT_THAT(target.tool({"redefine", second, "--loader", one}), Succeeds());
  EXPECT_EQ(greeting_of(target), "two");
  EXPECT_EQ(target.ask("Loaders.call two fix.Greeter greet"), "one");
}

}  // namespace inject::test
