#include "render/table.hpp"

#include <algorithm>

#include "base/printable.hpp"
#include "base/text.hpp"

namespace inject::render {
namespace {

// One very long cell pushes only its own row aside.
constexpr std::size_t kWidestPadding = 80;

// Counts characters, not the bytes of UTF-8 or of colour codes.
std::size_t visible_width(std::string_view cell) {
  if (is_plain_text(cell)) return cell.size();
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

void Table::add_cell(std::string_view cell) {
  text_ += cell;
  cells_.push_back({text_.size(), visible_width(cell)});
}

std::vector<std::size_t> Table::column_widths() const {
  std::vector<std::size_t> widths;
  for (const Column& column : columns_) widths.push_back(std::max(column.title.size(), column.least_width));
  for (std::size_t index = 0; index < cells_.size(); ++index) {
    std::size_t& width = widths[index % widths.size()];
    if (cells_[index].width <= kWidestPadding) width = std::max(width, cells_[index].width);
  }
  return widths;
}

void Table::lay_out(const std::vector<std::size_t>& widths, std::string& lines) const {
  lines.reserve(lines.size() + 2 * text_.size());
  std::size_t start = 0;
  for (std::size_t index = 0; index < cells_.size(); start = cells_[index++].end) {
    const std::size_t column = index % widths.size();
    const std::size_t padding = widths[column] - std::min(widths[column], cells_[index].width);
    const bool right = columns_[column].align == Align::right;
    if (column == 0) lines += indent_;
    if (right) lines.append(padding, ' ');
    lines.append(text_, start, cells_[index].end - start);
    if (column + 1 < widths.size()) {
      lines.append((right ? 0 : padding) + 2, ' ');
    } else {
      lines.erase(lines.find_last_not_of(' ') + 1);
      lines += '\n';
    }
  }
}

std::string Table::rows() const {
  std::string lines;
  lay_out(column_widths(), lines);
  return lines;
}

std::string Table::with_titles(const Style& style) const {
  Table titles(columns_, indent_);
  for (const Column& column : columns_) titles.add_cell(style.bold(column.title));
  const auto widths = column_widths();
  std::string lines;
  titles.lay_out(widths, lines);
  lay_out(widths, lines);
  return lines;
}

void Table::stream(std::size_t count, const std::function<void(std::size_t)>& add_row, const Style& style,
                   const std::function<void(std::string_view)>& print) {
  constexpr std::size_t kRowsAtOnce = 500;
  const auto fill_from = [&](std::size_t first) {
    text_.clear();
    cells_.clear();
    for (std::size_t row = first; row < std::min(first + kRowsAtOnce, count); ++row) add_row(row);
  };
  for (std::size_t first = 0; first < count; first += kRowsAtOnce) {
    fill_from(first);
    const auto widths = column_widths();
    for (std::size_t column = 0; column < widths.size(); ++column) columns_[column].least_width = widths[column];
  }
  fill_from(0);
  print(with_titles(style));
  for (std::size_t first = kRowsAtOnce; first < count; first += kRowsAtOnce) {
    fill_from(first);
    print(rows());
  }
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
