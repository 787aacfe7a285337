// classes, class, locals and dump-class.
#include "classfile/class_file.hpp"
#include "support/java_sources.hpp"

namespace inject::test {
namespace {

const Sources kShapes{
    {"Base", "public abstract class Base<T> implements Comparable<T> { protected static volatile int[] counts; }"},
    {"Cart", R"(public class Cart<T extends Number & Comparable<T>> extends Base<T> {
  private final Map<String, List<int[]>> index = new HashMap<>();
  public int compareTo(T other) { return 0; }
  static String name() { return "plain"; }
  synchronized <E> void add(long wide, List<? super E> sink, String... names) throws java.io.IOException {
    Map<String, List<int[]>> copy = index;
    for (int i = 0; i < names.length; i++) {
      Map.Entry<?, ? extends T> entry = null;
      sink.add(null);
    }
  }
  void add(int count) {}
  class Line { int total(int price) { return price; } }
})"},
    {"Idle",
     R"(public class Idle { static { System.out.println("initialised"); } static Base<?> make(int size) { return new Cart<Integer>(); } })"}};

}  // namespace

SUITE_ON_EACH_JDK(Classes);

TEST_P(Classes, ListsWhatTheJvmLoaded) {
  Workshop workshop(jdk());
  const std::string first = workshop.compile("first", kShapes);
  const std::string jar = workshop / "second.jar";
  output_of(usual_jdk().tool("jar") + Words{"cf", jar, "-C", first, "."});
  Target target(jdk(), {.options = {"-Xcheck:jni"}});
  const std::string one = target.ask("Loaders.open one " + first);
  const std::string two = target.ask("Loaders.open two " + jar);
  target.ask("Loaders.call one fix.Cart name");
  target.ask("Loaders.call two fix.Cart name");
  target.ask("Facts.loadedClasses");

  const std::int64_t before = target.ask_number("Facts.loadedClasses");
  const Result all = target.tool({"classes", "--json"});
  EXPECT_GE(std::ssize(all.records("class")), before - 5) << "JDK 8 also counts classes that it failed to define";
  EXPECT_LE(std::ssize(all.records("class")), target.ask_number("Facts.loadedClasses"));
  EXPECT_THAT(all.err, HasSubstr("fix.Cart: " + first + " and " + jar));

  const json::object copy = target.tool({"classes", "Cart", "--loader", two, "--json"}).record("class");
  EXPECT_EQ(copy.at("name"), "fix.Cart");
  EXPECT_EQ(text_at(copy, "loader"), "Loaders$Counting@" + two);
  EXPECT_EQ(text_at(copy, "source"), jar);
  EXPECT_EQ(copy.at("modifiable"), true);
  const json::object string = target.tool({"classes", "java/lang/String", "--json"}).record("class");
  EXPECT_EQ(string.at("loader"), "bootstrap");
  EXPECT_EQ(string.at("source"), jdk().release == 8 ? "unknown" : "jrt:/java.base");
  EXPECT_THAT(target.tool({"classes", "target.Main*Lambda*"}), Prints("(not modifiable)"));
  EXPECT_THAT(target.tool({"classes", "--loaders"}), Prints("2        Loaders$Counting@" + one + " "));
  EXPECT_THAT(target.tool({"classes", "Crat"}), Fails(3, "did you mean fix.Cart?"));
  EXPECT_THAT(target.tool({"classes", "Cart", "--loader", "app"}), Fails(3, "has a loader that fits"));

  ASSERT_THAT(target.tool({"dump-class", "Cart", "-o", workshop / "dump"}), Prints("Wrote 2 classes"));
  for (const std::string& loader : {one, two}) {
    EXPECT_THAT(read_file(to_path(class_in(workshop / ("dump/loader-Loaders$Counting@" + loader), "Cart"))),
                HasSubstr("plain"));
  }
  EXPECT_EQ(target.ask("Loaders.closeAndCollect one"), "true") << "we must hold no class";
  target.expect_unharmed();
}

TEST_P(Classes, ShowsAClassAndItsLocalsAsJava) {
  Workshop workshop(jdk());
  Target target(jdk(), {.options = {"-Xcheck:jni"}});
  target.ask("Loaders.open one " + workshop.compile("first", kShapes));
  target.ask("Loaders.call one fix.Cart name");
  EXPECT_THAT(
      target.tool({"class", "cart"}),
      AllOf(Prints("public class fix.Cart<T extends Number & Comparable<T>> extends Base<T>\n"),
            Prints("private final Map<String, List<int[]>> index\n"),
            Prints("synchronized <E> void add(long wide, List<? super E> sink, String... names) throws IOException\n"),
            Prints("initialised, modifiable")));
  EXPECT_THAT(target.tool({"class", "target.Main$$Lambda*"}), Prints("public void run()"));
  EXPECT_THAT(target.tool({"class", "ConcurrentHashMap.Node"}),
              Prints("class java.util.concurrent.ConcurrentHashMap$Node<K, V>"));
  EXPECT_THAT(target.tool({"class", "Node"}),
              AllOf(Fails(2, "java.util.HashMap$Node"), Fails(2, "ConcurrentHashMap$Node")));

  const auto types = [&](const std::string& name) {
    Words found;
    for (const json::object& local : target.tool({"locals", name, "--json"}).records("local"))
      found.push_back(text_at(local, "java_type") + " " + text_at(local, "name"));
    return found;
  };
  const Words of_add{"Cart<T> this",
                     "long wide",
                     "List<? super E> sink",
                     "String[] names",
                     "Map<String, List<int[]>> copy",
                     "int i",
                     "Map.Entry<?, ? extends T> entry"};
  for (const char* name :
       {"Cart.add(long, List, String...)", "fix.Cart#add(long wide, java.util.List<? super E> sink, String[] names)",
        "Cart.java:8", "\tat app//fix.Cart.add(Cart.java:9) ~[shop.jar:?]\r"}) {
    EXPECT_EQ(types(name), of_add) << name;
  }
  EXPECT_EQ(types("Cart::add").size(), of_add.size() + 2);
  EXPECT_THAT(target.tool({"locals", "Cart.add"}).out, testing::ContainsRegex("entry +Map.Entry<., . extends T> +9 "));
  EXPECT_THAT(target.tool({"locals", "Cart.ad"}), Fails(3, "did you mean add?"));
  EXPECT_THAT(target.tool({"locals", "Cart.java:999"}), Fails(3, "no code at line 999"));
  target.expect_unharmed();
}

TEST_P(Classes, LookingLoadsNothingAndChangesNothing) {
  Workshop workshop(jdk());
  Target target(jdk(), {.options = opening_java_lang(jdk())});
  target.ask("Loaders.open one " + workshop.compile("first", kShapes));
  target.ask("Loaders.load one fix.Idle");  // linking it would load Cart and Base
  const std::int64_t asked = target.ask_number("Loaders.timesAsked one");
  EXPECT_THAT(target.tool({"locals", "Idle.make"}), AllOf(Prints("size"), Fails(0, "read fix.Idle from disk")));
  EXPECT_THAT(target.tool({"class", "Idle"}), Prints("loaded, modifiable"));
  EXPECT_THAT(target.tool({"get", "Idle.anything"}), Fails(1, "has not been initialised"));
  EXPECT_THAT(target.tool({"dump-class", "*", "-o", workshop / "all"}), Succeeds());
  EXPECT_EQ(target.ask_number("Loaders.timesAsked one"), asked);
  for (const std::string name : {"fix.Idle", "java.lang.String", "target.Main"})
    EXPECT_EQ(target.ask("Loaders.timesRedefined one " + name), "0");

  // Every file holds the class that its path names.
  const std::string listing = output_of(
      jdk().tool("javap") + Words{"-p", workshop / "all/java/util/HashMap.class", workshop / "all/target/Main.class"});
  EXPECT_THAT(listing, AllOf(HasSubstr("class java.util.HashMap<K, V>"), HasSubstr("haltInTime()")));
  for (const auto& entry : std::filesystem::recursive_directory_iterator(to_path(workshop / "all"))) {
    if (!entry.is_regular_file()) continue;
    const Path name = entry.path().lexically_relative(to_path(workshop / "all")).replace_extension();
    EXPECT_EQ(classfile::ClassFile::parse(read_file(entry.path())).name(), name.generic_string());
  }
  EXPECT_THAT(target.tool({"dump-class", "target.Main", "-o", workshop / "all"}), Fails(2, "already exists"));
  EXPECT_THAT(target.tool({"dump-class", "target.Main", "-o", workshop / "all", "--force"}), Succeeds());
  target.expect_unharmed();
}

TEST_P(Classes, LookingLoadsNothingWhereVerificationIsOff) {
  Workshop workshop(jdk());
  Target target(jdk(), {.options = opening_java_lang(jdk()) + Words{"-XX:-PrintWarnings", "-Xverify:none"}});
  target.ask("Loaders.open one " +
             workshop.compile("first", {{"A",
                                         "class A { static B make() { return new C(); } static int f() { return 1; } } "
                                         "class B {} class C extends B {}"}}));
  target.ask("Loaders.load one fix.B");
  target.ask("Loaders.call one fix.A f");
  const std::int64_t asked = target.ask_number("Loaders.timesAsked one");
  EXPECT_THAT(target.tool({"dump-class", "*", "-o", workshop / "all"}), Succeeds());
  EXPECT_THAT(read_file(to_path(class_in(workshop / "all", "A"))), HasSubstr("make"));
  EXPECT_EQ(target.ask_number("Loaders.timesAsked one"), asked);
  EXPECT_EQ(target.ask("Loaders.timesRedefined one fix.A"), "0");
  target.expect_unharmed();
}

TEST_P(Classes, TheDumpHasAnotherAgentsChanges) {
  Workshop workshop(jdk());
  Target target(jdk());
  target.ask("Loaders.open one " + workshop.compile("first", kShapes));
  target.ask("Loaders.call one fix.Cart name");
  ASSERT_THAT(target.tool({"class", "Cart"}), Succeeds());  // so that the other agent comes after us
  ASSERT_THAT(target.tool({"load", built("java-agent.jar"), "weave"}), Succeeds());
  target.ask("Loaders.retransform one fix.Cart");
  ASSERT_EQ(target.ask("Loaders.call one fix.Cart name"), "woven");
  ASSERT_THAT(target.tool({"dump-class", "fix.Cart", "-o", workshop / "dump"}), Succeeds());
  EXPECT_THAT(output_of(jdk().tool("javap") + Words{"-c", "-p", class_in(workshop / "dump", "Cart")}),
              HasSubstr("String woven"));
  target.expect_unharmed();
}

TEST(LocalsInFiles, NeedNoJvm) {
  Workshop workshop(usual_jdk());
  const std::string full = workshop.compile("full", kShapes);
  output_of(usual_jdk().tool("jar") + Words{"cf", workshop / "shop.jar", "-C", full, "."});
  EXPECT_THAT(tool({"locals", class_in(full, "Cart")}), Prints("Map<String, List<int[]>>"));
  EXPECT_THAT(tool({"locals", class_in(full, "Cart"), "compareTo"}), AllOf(Prints("other"), Not(Prints("wide"))));
  EXPECT_THAT(tool({"locals", workshop / "shop.jar", "Cart.Line.total"}), Prints("price"));
  EXPECT_THAT(tool({"locals", "Cart.add"}), Fails(2, "give its PID"));

  const Result bare =
      tool({"locals", "--json", class_in(workshop.compile("bare", kShapes, {}), "Cart"), "add(long, *, *)"});
  EXPECT_THAT(bare, Fails(0, "compiled without -g"));
  ASSERT_EQ(bare.records("local").size(), 4U);
  EXPECT_EQ(bare.records("local")[2].at("slot"), 3);
  EXPECT_EQ(bare.records("local")[2].at("name"), "unknown");
  EXPECT_EQ(bare.records("local")[2].at("java_type"), "List<? super E>");
  EXPECT_THAT(tool({"locals", class_in(workshop.compile("named", kShapes, {"-parameters"}), "Cart")}),
              AllOf(Prints("sink"), Not(Prints("copy"))));

  write_file(to_path(workshop / "Cut.class"), read_file(to_path(class_in(full, "Cart"))).substr(0, 100));
  EXPECT_THAT(tool({"locals", workshop / "Cut.class"}), Fails(1, "Cut.class: the class file is damaged at offset"));
  write_file(to_path(workshop / "cut.jar"), read_file(to_path(workshop / "shop.jar")).substr(0, 900));
  EXPECT_THAT(tool({"locals", workshop / "cut.jar"}), Fails(1, "cut.jar: the jar is damaged"));
}

}  // namespace inject::test
