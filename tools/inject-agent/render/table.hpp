#pragma once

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

  void add(std::vector<std::string> cells) { rows_.push_back(std::move(cells)); }

  [[nodiscard]] bool empty() const { return rows_.empty(); }
  [[nodiscard]] std::string with_titles(const Style& style) const;
  [[nodiscard]] std::string rows() const { return lay_out({}); }

 private:
  [[nodiscard]] std::string lay_out(const std::vector<std::string>& titles) const;

  std::vector<Column> columns_;
  std::string indent_;
  std::vector<std::vector<std::string>> rows_;
};

// Indented labels and values.
inline Table fact_sheet() { return Table({{}, {}}, "  "); }

// Breaks lines at spaces.
std::string wrap(std::string_view text, std::size_t width);

}  // namespace inject::render
