#include "base/printable.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/unicode.hpp"

namespace inject {
namespace {

// No early exit and no branches, so that the compiler vectorises it: a thread dump is megabytes of plain text.
bool is_plain_ascii(std::string_view text, bool keep_layout) {
  unsigned char odd = 0;
  for (const char letter : text) {
    const auto byte = static_cast<unsigned char>(letter);
    const bool unusual = static_cast<unsigned char>(byte - 0x20) >= 0x5F;
    const bool layout = static_cast<unsigned char>(byte - '\t') <= 1;
    odd |= static_cast<unsigned char>(static_cast<int>(unusual) & ~static_cast<int>(layout && keep_layout));
  }
  return odd == 0;
}

std::string escape_controls(std::string_view bytes, bool keep_layout) {
  if (is_plain_ascii(bytes, keep_layout)) return std::string(bytes);
  const std::string text = valid_utf8(bytes);
  std::string shown;
  shown.reserve(text.size());
  for (std::size_t at = 0; at < text.size(); ++at) {
    const auto byte = static_cast<unsigned char>(text[at]);
    const auto next = static_cast<unsigned char>(text[at + 1]);
    if (byte == 0xC2 && next < 0xA0) {
      shown += fmt::format("\\u{:04x}", next);
      ++at;
    } else if ((byte >= 0x20 && byte != 0x7F) ||
               (keep_layout && (byte == '\n' || byte == '\t' || (byte == '\r' && next == '\n')))) {
      shown += text[at];
    } else if (const std::size_t named = std::string_view("\n\r\t").find(text[at]); named != std::string_view::npos) {
      shown += {'\\', std::string_view("nrt")[named]};
    } else {
      shown += fmt::format("\\u{:04x}", byte);
    }
  }
  return shown;
}

}  // namespace

std::string printable(std::string_view text) { return escape_controls(text, true); }

std::string printable_line(std::string_view text) { return escape_controls(text, false); }

}  // namespace inject
