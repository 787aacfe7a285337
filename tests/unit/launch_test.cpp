#include "attach/launch.hpp"

#include <gtest/gtest.h>

#include <map>

#include "attach/description.hpp"

namespace inject::attach {
namespace {

// `named` holds both variables and files.
Launch launch_of(std::vector<std::string> words, const std::map<std::string, std::string, std::less<>>& named = {}) {
  const auto look_up = [&](std::string_view name) {
    const auto found = named.find(name);
    return found == named.end() ? std::nullopt : std::optional(found->second);
  };
  words.insert(words.begin(), "java");
  return parse_launch({words, look_up, look_up});
}

}  // namespace

TEST(Launch, FindsTheMain) {
  EXPECT_EQ(launch_of({"-cp", "a.jar", "-Xmx1g", "com.Shop", "x"}).main, "com.Shop");
  EXPECT_EQ(launch_of({"-cp", "", "com.Shop"}).main, "com.Shop");
  EXPECT_EQ(launch_of({"--add-opens", "a/b=c", "-jar", "my shop.jar"}).main, "my shop.jar");
  EXPECT_EQ(launch_of({"-p", "mods", "--module=shop/com.Shop"}).main, "shop/com.Shop");
  EXPECT_EQ(launch_of({"@file", "x"}, {{"file", "-cp 'a b'\r\n# -jar no\r\ncom.Shop"}}).main, "com.Shop");
}

TEST(Launch, TheLastSettingWins) {
  EXPECT_EQ(launch_of({"-XX:-A", "Main"}, {{"JAVA_TOOL_OPTIONS", "-XX:+A"}}).flag("A"), false);
  EXPECT_EQ(launch_of({"-XX:-A", "Main"}, {{"_JAVA_OPTIONS", "-XX:+A"}}).flag("A"), true);
  EXPECT_EQ(launch_of({"-XX:-A", "-XX:Flags=f", "Main"}, {{"f", "+A +B"}}).flag("A"), false);
  EXPECT_EQ(launch_of({"-XX:VMOptionsFile=f", "Main"}, {{"f", "-Xrs"}}).flag("ReduceSignalUsage"), true);
  EXPECT_EQ(launch_of({"-XX:+BA", "Main", "-XX:+A"}).flag("A"), std::nullopt);
}

TEST(Launch, AFileThatNamesItselfEnds) {
  EXPECT_EQ(launch_of({"-XX:VMOptionsFile=f", "Main"}, {{"f", "-XX:VMOptionsFile=f -XX:VMOptionsFile=f"}}).main,
            "Main");
}

TEST(Launch, FeatureRelease) {
  EXPECT_EQ(feature_release("1.8.0_472"), 8);
  EXPECT_EQ(feature_release("21.0.10-internal"), 21);
  EXPECT_EQ(feature_release("26-ea"), 26);
  EXPECT_EQ(feature_release("unknown"), 0);
}

}  // namespace inject::attach
