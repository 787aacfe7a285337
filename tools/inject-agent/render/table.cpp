#include "render/table.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace inject::render {
namespace {

// One very long cell pushes only its own row aside.
constexpr std::size_t kWidestPadding = 80;

// Counts characters, not the bytes of UTF-8 or of colour codes.
std::size_t visible_width(std::string_view cell) {
  std::size_t width = 0;
  bool in_code = false;
  for (const char byte : cell) {
    in_code = in_code || byte == '\x1b';
    if (!in_code && (byte & 0xC0) != 0x80) ++width;
    in_code = in_code && byte != 'm';
  }
  return width;
}

}  // namespace

std::string Table::with_titles(const Style& style) const {
  std::vector<std::string> titles;
  for (const Column& column : columns_) titles.push_back(style.bold(column.title));
  return lay_out(titles);
}

std::string Table::lay_out(const std::vector<std::string>& titles) const {
  std::vector<std::size_t> widths;
  for (const Column& column : columns_) widths.push_back(std::max(column.title.size(), column.least_width));
  for (const auto& row : rows_) {
    for (std::size_t at = 0; at < row.size(); ++at) {
      if (const std::size_t width = visible_width(row[at]); width <= kWidestPadding)
        widths.at(at) = std::max(widths.at(at), width);
    }
  }
  std::string text;
  const auto add_row = [&](const std::vector<std::string>& row) {
    text += indent_;
    for (std::size_t at = 0; at < row.size(); ++at) {
      const std::size_t padding = widths[at] - std::min(widths[at], visible_width(row[at]));
      const bool right = columns_[at].align == Align::right;
      text.append(right ? padding : 0, ' ').append(row[at]).append((right ? 0 : padding) + 2, ' ');
    }
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  };
  if (!titles.empty()) add_row(titles);
  std::ranges::for_each(rows_, add_row);
  return text;
}

std::string wrap(std::string_view text, std::size_t width) {
  std::string wrapped;
  std::size_t line = 0;
  for (const std::string_view word : split(text, " ")) {
    if (line > 0) {
      const bool fits = line + 1 + word.size() <= width;
      wrapped += fits ? ' ' : '\n';
      line = fits ? line + 1 : 0;
    }
    wrapped += word;
    line += word.size();
  }
  return wrapped + "\n";
}

}  // namespace inject::render
