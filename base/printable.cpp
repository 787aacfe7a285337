#include "base/printable.hpp"

#include <fmt/format.h>

#include <span>

#include "base/unicode.hpp"

namespace inject {
namespace {

template <std::size_t kSize>
bool is_plain_block(std::span<const char, kSize> block, bool keep_layout) {
  const unsigned char layout_codes = keep_layout ? 2 : 0;  // tab and line feed
  unsigned char odd = 0;
  for (const char letter : block) {
    const auto unusual = static_cast<unsigned char>(static_cast<unsigned char>(letter - 0x20) >= 0x5F);
    const auto not_layout = static_cast<unsigned char>(static_cast<unsigned char>(letter - '\t') >= layout_codes);
    odd |= static_cast<unsigned char>(unusual & not_layout);
  }
  return odd == 0;
}

// In blocks of a fixed size, with no branch inside, so that the compiler vectorises it: a thread dump is megabytes.
bool is_plain_ascii(std::span<const char> text, bool keep_layout) {
  constexpr std::size_t kLong = 256;
  constexpr std::size_t kShort = 16;
  for (; text.size() >= kLong; text = text.subspan(kLong)) {
    if (!is_plain_block(text.first<kLong>(), keep_layout)) return false;
  }
  for (; text.size() >= kShort; text = text.subspan(kShort)) {
    if (!is_plain_block(text.first<kShort>(), keep_layout)) return false;
  }
  return is_plain_block(text, keep_layout);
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

bool is_plain_text(std::string_view text) { return is_plain_ascii(text, true); }

std::string printable(std::string_view text) { return escape_controls(text, true); }

std::string printable_line(std::string_view text) { return escape_controls(text, false); }

}  // namespace inject
