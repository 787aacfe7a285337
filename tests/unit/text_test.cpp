#include "base/text.hpp"

#include <gtest/gtest.h>

#include "base/printable.hpp"
#include "base/unicode.hpp"
#include "render/table.hpp"
#include "render/units.hpp"

namespace inject {

TEST(Text, ControlsAreEscaped) {
  EXPECT_EQ(printable("a\tb\r\nc\x1b[0m\x7f\rd\xC2\x9B"), "a\tb\r\nc\\u001b[0m\\u007f\\rd\\u009b");
  EXPECT_EQ(printable_line("a\tb\n"), "a\\tb\\n");
  EXPECT_EQ(printable("ü 日本"), "ü 日本");
}

TEST(Text, BrokenAndModifiedUtf8BecomeValid) {
  EXPECT_EQ(valid_utf8("\xED\xA0\xBD\xED\xB8\x80"), "😀");
  EXPECT_EQ(valid_utf8("a\xC0\x80"), std::string("a\0", 2));
  EXPECT_EQ(valid_utf8("\xE6z\xFF"), "\uFFFDz\uFFFD");
  EXPECT_EQ(from_utf16(u"😀"), "😀");
}

TEST(Text, Nearest) {
  const std::vector<std::string> names{"status", "stat", "stop"};
  EXPECT_EQ(nearest("STAT", names), "stat");
  EXPECT_EQ(nearest("statsu", names), "status");
  EXPECT_EQ(nearest("threads", names), std::nullopt);
}

TEST(Render, Units) {
  EXPECT_EQ(byte_size(1023), "1023 B");
  EXPECT_EQ(byte_size(1536), "1.5 KiB");
  EXPECT_EQ(byte_size(256U << 20), "256 MiB");
  EXPECT_EQ(render::time_span(0.25), "250 ms");
  EXPECT_EQ(render::time_span(59.99), "1m 00s");
  EXPECT_EQ(render::time_span(90000), "1d 1h");
  EXPECT_EQ(render::grouped(-1234567), "-1,234,567");
  EXPECT_EQ(render::bytes_of({{"size", "unknown"}}, "size"), "unknown");
}

TEST(Render, ColumnsIgnoreColourAndCountCharacters) {
  render::Table table({{"A"}, {"N", render::Align::right}});
  table.add({render::Style(true).bold("ü"), "1"});
  table.add({"abc", "22"});
  EXPECT_EQ(table.with_titles(render::Style()), "A     N\n\x1b[1mü\x1b[0m     1\nabc  22\n");
}

TEST(Render, AStreamedTableIsAsWideAsItsLastRowNeeds) {
  render::Table table({{"A"}, {"B"}});
  std::string printed;
  table.stream(
      1201,
      [&](std::size_t row) {
        table.add({row == 1200 ? "long" : "a", std::to_string(row)});
      },
      render::Style(), [&](std::string_view lines) { printed += lines; });
  std::string expected = "A     B\n";
  for (int row = 0; row < 1200; ++row) expected += "a     " + std::to_string(row) + "\n";
  EXPECT_EQ(printed, expected + "long  1200\n");
}

}  // namespace inject
