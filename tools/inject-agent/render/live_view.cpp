#include "render/live_view.hpp"

#include <fmt/format.h>

#include "platform/console.hpp"

namespace inject::render {
namespace {

// Colour codes take no room.
std::string cut_to(std::string_view line, std::size_t columns) {
  std::size_t last_start = 0;
  std::size_t used = 0;
  for (std::size_t at = 0; at < line.size(); ++at) {
    if (line[at] == '\x1b') {
      at = std::min(line.find('m', at), line.size());
    } else if ((line[at] & 0xC0) != 0x80) {
      if (++used > columns) return std::string(line.substr(0, last_start)) + "…\x1b[0m";
      last_start = at;
    }
  }
  return std::string(line);
}

}  // namespace

bool LiveView::is_possible(const Output& output) {
  return !output.settings().json && !output.is_labelled() && platform::is_terminal(platform::Sink::out) &&
         platform::own_environment("TERM") != "dumb";
}

void LiveView::show(std::string_view lines) {
  draw(lines_shown_ > 0 ? fmt::format("\r\x1b[{}A", lines_shown_) : "\r", lines);
}

// `text` moves the cursor to where the lines start.
void LiveView::draw(std::string text, std::string_view lines) {
  text += "\x1b[?7l";  // so that even a line of wide characters is one row
  const auto [columns, rows] = platform::terminal_size();
  for (lines_shown_ = 0; !lines.empty() && lines_shown_ + 1 < rows; ++lines_shown_) {
    const std::string_view line = lines.substr(0, lines.find('\n'));
    text.append("\x1b[2K").append(cut_to(line, columns)).append("\n");
    lines.remove_prefix(std::min(line.size() + 1, lines.size()));
  }
  output_.print(text + "\x1b[J\x1b[?7h");
}

}  // namespace inject::render
