#include <boost/json/parse.hpp>

#include "support/java_sources.hpp"

namespace inject::test {
namespace {

// As the value's own toString would have it.
std::string as_java_text(const json::value& value) {
  if (value.is_string()) return std::string(value.get_string());
  Words parts;
  if (const json::array* elements = value.if_array()) {
    for (const json::value& element : *elements) parts.push_back(as_java_text(element));
    return "[" + join(parts, ", ") + "]";
  }
  if (!value.is_object()) return json::serialize(value);
  if (const json::value* text = value.get_object().if_contains("@text")) return as_java_text(*text);
  if (!value.get_object().contains("@entries")) return json::serialize(value);
  for (const json::value& entry : value.at("@entries").as_array())
    parts.push_back(as_java_text(entry.at("key")) + "=" + as_java_text(entry.at("value")));
  return "{" + join(parts, ", ") + "}";
}

json::value value_of(const Target& target, const Words& words) {
  return target.tool(Words{"get", "--json"} + words).record("value").at("value");
}

}  // namespace

SUITE_ON_EACH_JDK(Get);

TEST_P(Get, TheJdksValuesReadAsTheirOwnToStringDoes) {
  Target target(jdk(), {.options = {"-Xcheck:jni"}});
  const std::int64_t count = target.ask_number("Values.prepare");
  const json::array samples = value_of(target, {"Values.SAMPLES", "--limit", "200"}).at("@entries").as_array();
  ASSERT_EQ(std::ssize(samples), count);
  for (const json::value& sample : samples) {
    const std::string name = as_java_text(sample.at("key"));
    const std::string ours = as_java_text(sample.at("value"));
    const std::string theirs = target.ask("Values.text " + name);
    if (name.starts_with("unordered")) {
      EXPECT_THAT(split(ours, "[]{}, "), testing::UnorderedElementsAreArray(split(theirs, "[]{}, "))) << name;
    } else {
      EXPECT_EQ(ours, theirs) << name;
    }
  }
  target.expect_unharmed();
}

TEST_P(Get, PrimitivesPathsAndMarks) {
  Target target(jdk());
  target.ask("Values.prepare");
  const std::map<std::string, std::string> expected{
      {"yes", "true"},
      {"smallest", "-128"},
      {"letter", R"("é")"},
      {"small", "-300"},
      {"largest", "9223372036854775807"},
      {"tenth", "0.1"},
      {"notANumber", R"("NaN")"},
      {"nothing", "null"},
      {"scripts", R"("日本 😀 \u001b[2J")"},
      {"grid", "[[1, 2], [3]]"},
      {"grid[0][1]", "2"},
      {"grid.length", "2"},
      {"many[999]", "7"},
      {"SAMPLES['ordered1']", "2"},
      {"derived.size", "2"},
      {"many.size", "1000"},
      {"registry", R"({"@class": "target.Values$Registry", "@elements": [], "extra": 4})"},
      {"derived", R"({"@class": "target.Values$Derived", "super.size": 1, "size": 2})"},
      {"ring", R"({"@class": "target.Values$Node", "next": {"@class": "target.Values$Node", "@cycle": true}})"}};
  for (const auto& [path, text] : expected) EXPECT_EQ(value_of(target, {"Values." + path}), json::parse(text)) << path;

  EXPECT_EQ(value_of(target, {"Values.many", "--limit", "2"}), json::parse(R"([7, 7, {"@more": 998}])"));
  EXPECT_EQ(value_of(target, {"Values.grid", "--depth", "1"}).at(0),
            json::parse(R"({"@class": "int[]", "@size": 2, "@cut": true})"));
  EXPECT_EQ(value_of(target, {"Values.longText"}).at("@length"), 5000);
  EXPECT_THAT(target.tool({"get", "Values.many"}), AllOf(Prints("… 950 more"), Fails(0, "--limit")));
  EXPECT_THAT(target.tool({"get", "Values.scripts"}), Prints("= \"日本 😀 \\u001b[2J\""));
  EXPECT_THAT(target.tool({"get", "Values.nothing.length"}), Fails(1, "nothing is null"));
  EXPECT_THAT(target.tool({"get", "Values.grid[2]"}), Fails(3, "grid has no element 2"));
  EXPECT_THAT(target.tool({"get", "Values.ring.nxt"}), Fails(3, "did you mean next?"));
  EXPECT_THAT(target.tool({"get", "Values.gird"}), Fails(3, "did you mean grid?"));
  target.expect_unharmed();
}

TEST_P(Get, RunsNoApplicationCodeAndSurvivesChange) {
  Target target(jdk());
  target.ask("Values.prepare");
  EXPECT_THAT(target.tool({"get", "Values.hostile"}), Prints("field = 5"));
  EXPECT_EQ(target.ask("Values.field applicationCalls"), "0");
  target.ask("Values.stir");
  for (int round = 0; round < 5; ++round) {
    for (const std::string name : {"busyMap", "busyTree", "busyConcurrent", "busyList"}) {
      EXPECT_THAT(target.tool({"get", "Values." + name, "--limit", "3000"}), Succeeds());
    }
  }
  target.expect_unharmed();
}

TEST_P(Get, SecretsAreMaskedByEveryWayIn) {
  Target target(jdk());
  target.ask("Values.prepare");
  const Result whole = target.tool({"get", "Values.secrets"});
  EXPECT_THAT(whole, Prints("<masked>")) << "the name of this very field looks secret";
  const json::value inside = value_of(target, {"Values.account", "--depth", "9"});
  EXPECT_EQ(inside.at("tokenCount"), 3);
  EXPECT_EQ(inside.at("url"), "jdbc:db://admin:***@host/shop?user=a&password=***&ssl=true");
  for (const char* field : {"password", "apiKey", "material"}) EXPECT_EQ(inside.at(field).at("@masked"), true) << field;
  EXPECT_THAT(json::serialize(inside), Not(HasSubstr("hunter2")));
  for (const std::string path :
       {"password[0]", "apiKey.value", "material.key", "settings[db.Password]", "settings.head.value", "url.value",
        "address.userInfo", "command[1]", "command.a", "single.v", "built.value"}) {
    EXPECT_EQ(value_of(target, {"Values.account." + path}).at("@masked"), true) << path;
  }
  EXPECT_THAT(target.tool({"get", "Values.account.url", "--limit", "1"}), Prints("admin:***"));
  EXPECT_EQ(value_of(target, {"Values.account.settings[db.Password]", "--reveal"}), "hunter2");
}

SUITE_ON_JDKS_FROM(GetOfRecords, 17);

TEST_P(GetOfRecords, ShowsTheirComponents) {
  Workshop workshop(jdk());
  Target target(jdk());
  target.ask("Loaders.open one " +
             workshop.compile("first", {{"Point",
                                         "public record Point(int x, String label) { static Point ORIGIN = new "
                                         "Point(0, \"o\"); static int touch() { return 0; } }"}}));
  target.ask("Loaders.call one fix.Point touch");
  EXPECT_THAT(target.tool({"get", "Point.ORIGIN"}), Prints("fix.Point.ORIGIN = Point {x = 0, label = \"o\"}"));
  EXPECT_THAT(target.tool({"class", "fix.Point"}), Prints("public record fix.Point\n"));
}

}  // namespace inject::test
