#pragma once

#include <functional>
#include <string>
#include <vector>

#include "render/style.hpp"

namespace inject::render {

enum class Align { left, right };

struct Column {
  std::string title;
  Align align = Align::left;
  std::size_t least_width = 0;  // keeps the rows of separate tables under each other
};

// Cells must be printable already. They may be coloured.
class Table {
 public:
  explicit Table(std::vector<Column> columns, std::string indent = {})
      : columns_(std::move(columns)), indent_(std::move(indent)) {}

  // One cell for each column.
  void add(std::initializer_list<std::string_view> cells) { add_cells(cells); }
  void add(const std::vector<std::string>& cells) { add_cells(cells); }

  [[nodiscard]] bool empty() const { return cells_.empty(); }
  [[nodiscard]] std::string with_titles(const Style& style) const;
  [[nodiscard]] std::string rows() const;

  // The same as with_titles for an empty table, in pieces, for more rows than are worth holding. `add_row` is asked
  // twice for each, first to measure it.
  void stream(std::size_t count, const std::function<void(std::size_t)>& add_row, const Style& style,
              const std::function<void(std::string_view)>& print);

 private:
  struct Cell {
    std::size_t end;  // in text_
    std::size_t width;
  };

  template <class Cells>
  void add_cells(const Cells& cells) {
    for (const std::string_view cell : cells) add_cell(cell);
  }
  void add_cell(std::string_view cell);
  [[nodiscard]] std::vector<std::size_t> column_widths() const;
  void lay_out(const std::vector<std::size_t>& widths, std::string& lines) const;

  std::vector<Column> columns_;
  std::string indent_;
  std::string text_;  // all cells in one
  std::vector<Cell> cells_;
};

// Indented labels and values.
inline Table fact_sheet() { return Table({{}, {}}, "  "); }

// Breaks lines at spaces.
std::string wrap(std::string_view text, std::size_t width);

}  // namespace inject::render
