#pragma once

#include "render/output.hpp"

namespace inject::render {

// Text that replaces itself on a terminal. The terminal is left as it was after each call, so nothing need be undone.
class LiveView {
 public:
  explicit LiveView(Output& output) : output_(output) {}

  // Whether the output is a terminal, and this command's alone.
  static bool is_possible(const Output& output);

  // As much as fits.
  void show(std::string_view lines);
  void show_from_top(std::string_view lines) { draw("\x1b[H", lines); }
  void clear() { show({}); }

 private:
  void draw(std::string text, std::string_view lines);

  Output& output_;
  std::size_t lines_shown_ = 0;
};

}  // namespace inject::render
