#include <gmock/gmock.h>

#include "base/text.hpp"
#include "classes/class_sources.hpp"
#include "classes/compiler.hpp"
#include "classes/dump_paths.hpp"
#include "inspect/values/secrets.hpp"
#include "wire/typed_name.hpp"

namespace inject::tool {
namespace {

const std::vector<std::string> kLoaded{
    "com.shop.Cart", "com.shop.Cart$Line",        "com.shop.Cart$State", "com.shop.MiniCart", "org.other.Line",
    "Line",          "com.shop.Cart$$Lambda/0x01"};

// The classes, then the method if there is one.
std::string meaning(std::string_view typed) {
  const wire::TypedName name = wire::TypedName::parse(typed);
  const auto selection = name.query.select(kLoaded);
  std::vector<std::string> words;
  for (const std::size_t index : selection.indices) words.push_back(kLoaded[index]);
  if (const auto method = name.method(selection.members)) words.push_back(*method);
  return join(words, " ");
}

}  // namespace

TEST(Names, AsPeopleTypeAndPasteThem) {
  for (const char* typed :
       {"com.shop.Cart.add", "Cart.add", "Cart#add", "Cart::add", "com/shop/Cart.add", "shop.cart.add",
        " Cart.add(int, String)\r", "\uFEFFCart.add\u00A0", "\tat java.base@17/com.shop.Cart.add(Cart.java:42)",
        "at com.shop.Cart.add(Unknown Source) [x.jar]", "\"at com.shop.Cart.add(Cart.java:42)\",", "`Cart.add`",
        "“Cart.add”", "static Cart.add"}) {
    EXPECT_EQ(meaning(typed), "com.shop.Cart add") << typed;
  }
  for (const char* typed : {"Cart", "com/shop/Cart.class", "Lcom/shop/Cart;", "class com.shop.Cart", "Cart:42"})
    EXPECT_EQ(meaning(typed), "com.shop.Cart") << typed;
  EXPECT_EQ(meaning("Cart.Line"), "com.shop.Cart$Line");
  EXPECT_EQ(meaning("Cart.state"), "com.shop.Cart state") << "exact case outranks the class State";
  EXPECT_EQ(meaning("Line"), "Line") << "a full name outranks the ends of others";
  EXPECT_EQ(meaning("State"), "com.shop.Cart$State");
  EXPECT_EQ(meaning("*Cart"), "com.shop.Cart com.shop.MiniCart");
  EXPECT_EQ(meaning("Cart$$Lambda/0x01"), "com.shop.Cart$$Lambda/0x01");
  EXPECT_THAT(meaning("Cart.java:42"), testing::StartsWith("com.shop.Cart com.shop.Cart$Line com.shop.Cart$State"));
  for (const char* typed : {"(Cart.java:42)", "Cart.JAVA:42", "shop/src/main/java/com/shop/Cart.java:42"})
    EXPECT_EQ(meaning(typed), meaning("Cart.java:42")) << typed;
  EXPECT_EQ(meaning("new Cart$Line(int)"), "com.shop.Cart$Line new");
  EXPECT_THAT([] { meaning("com.shop"); },
              testing::ThrowsMessage<Failure>(testing::HasSubstr("did you mean 'com.shop.*'")));
  for (const char* bad : {"", "...", "add()", "Cart.add(int", "a b", "Nothing"})
    EXPECT_THROW(meaning(bad), Failure) << bad;
}

TEST(Names, ManyStarsStayQuick) {
  EXPECT_FALSE(wire::fits_wildcards(std::string(3000, 'a'), "*a*a*a*a*a*a*a*a*a*a*a*a*b"));
}

TEST(Names, Paths) {
  const wire::TypedPath path = wire::TypedPath::parse("Shop.CACHE[\"a.b]\"].items[ 3 ]");
  EXPECT_THAT(path.query.segments, testing::ElementsAre("Shop", "CACHE"));
  EXPECT_EQ(path.steps, (json::array{json::array(1, "a.b]"), "items", json::array(1, "3")}));
  EXPECT_THROW(wire::TypedPath::parse("Shop.CACHE[1"), Failure);
}

TEST(DumpPaths, StayInsideAndApart) {
  wire::ClassTable table{{{"bootstrap", {}}, {"Evil@1:../..", 0}}, {{}}, {}, 0};
  for (const std::string& name : {std::string("a.B"), std::string("a.b"), std::string("//.//.etc.x"),
                                  std::string("..."), std::string("C:\\x.aux"), std::string(999, 'n')}) {
    table.classes.push_back({name});
  }
  table.classes.push_back({"twice", 0});
  table.classes.push_back({"twice", 1});
  std::vector<std::string> paths;
  for (const Path& path : dump_paths(table)) paths.push_back(path.generic_string());
  EXPECT_THAT(paths, testing::ElementsAre("a/B.class", "a/b~2.class", "%2F%2F/%2F%2F/etc/x.class", "%.class",
                                          "C%3A%5Cx/aux%.class", testing::SizeIs(testing::Le(255)),
                                          "loader-bootstrap/twice.class", "loader-Evil@1/twice.class"));
}

TEST(Sources, UrlsLeadToFiles) {
  EXPECT_EQ(SourcePlace::of("file:/a%20b/c!.jar").value().file.generic_string(), "/a b/c!.jar");
  for (const char* url : {"jar:file:/app.jar!/BOOT-INF/lib/x.jar!/", "jar:nested:/app.jar/!BOOT-INF/lib/x.jar!/"}) {
    EXPECT_EQ(SourcePlace::of(url).value().file.generic_string(), "/app.jar");
    EXPECT_THAT(SourcePlace::of(url).value().inside, testing::ElementsAre("BOOT-INF/lib/x.jar"));
  }
  EXPECT_FALSE(SourcePlace::of("jrt:/java.base"));
}

TEST(Sources, DeclareTheirPackage) {
  EXPECT_EQ(declared_package("// package no;\r\n/* a; { */ package com . shop;"), "com.shop.");
  EXPECT_EQ(declared_package("import a.B; class C { /* package x; */ }"), "");
}

TEST(Secrets, AreKnownByName) {
  for (const char* name : {"password", "DB_PASSWORD", "spring.datasource.password", "apiKey", "AWS_SECRET_ACCESS_KEY",
                           "accessToken", "csrftoken", "Authorization", "pwd"}) {
    EXPECT_TRUE(agent::looks_secret(name)) << name;
  }
  for (const char* name : {"key", "keySet", "tokenizer", "tokenCount", "passwordEncoder", "passenger", "spinCount", ""})
    EXPECT_FALSE(agent::looks_secret(name)) << name;
  for (const char* text : {"x://bob:hun@ter2@db/", "bob:hunter2@db", "password = \"hun ter2\"",
                           R"({"token":"hunter2"})", "Authorization: Bearer hunter2"}) {
    EXPECT_THAT(agent::without_embedded_secrets(text),
                testing::AllOf(testing::HasSubstr("***"), testing::Not(testing::HasSubstr("ter2"))))
        << text;
  }
  EXPECT_EQ(agent::without_embedded_secrets("=a http://h:80/x -Ddb.pwd=1 b=2"), "=a http://h:80/x -Ddb.pwd=*** b=2");
}

}  // namespace inject::tool
