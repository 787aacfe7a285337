#include "render/live_view.hpp"

#include <fmt/format.h>

#include "platform/console.hpp"

namespace inject::render {

bool LiveView::is_possible(const Output& output) {
  return !output.settings().json && !output.is_labelled() && platform::is_terminal(platform::Sink::out) &&
         platform::own_environment("TERM") != "dumb";
}

void LiveView::show(std::string_view lines) {
  draw(lines_shown_ > 0 ? fmt::format("\r\x1b[{}A", lines_shown_) : "\r", lines);
}

// `text` moves the cursor to where the lines start.
void LiveView::draw(std::string text, std::string_view lines) {
  text += "\x1b[?7l";  // long lines are not wrapped, so that each is one row
  const std::size_t rows = platform::terminal_size().rows;
  for (lines_shown_ = 0; !lines.empty() && lines_shown_ + 1 < rows; ++lines_shown_) {
    const std::string_view line = lines.substr(0, lines.find('\n'));
    text.append("\x1b[2K").append(line).append("\n");
    lines.remove_prefix(std::min(line.size() + 1, lines.size()));
  }
  output_.print(text + "\x1b[J\x1b[?7h");
}

}  // namespace inject::render
