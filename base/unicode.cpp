#include "base/unicode.hpp"

#include <algorithm>
#include <boost/nowide/utf/convert.hpp>

#include "base/failure.hpp"

namespace inject {
namespace {

// Modified UTF-8 writes each half of a surrogate pair as three bytes.
char16_t surrogate_at(std::string_view bytes, std::size_t at) {
  return static_cast<char16_t>(0xD000 | (bytes[at + 1] & 0x3F) << 6 | (bytes[at + 2] & 0x3F));
}

bool starts_with_surrogate_pair(std::string_view bytes) {
  return bytes.size() >= 6 && bytes[0] == '\xED' && (bytes[1] & 0xF0) == 0xA0 && bytes[3] == '\xED' &&
         (bytes[4] & 0xF0) == 0xB0;
}

}  // namespace

std::string from_utf16(std::u16string_view text) {
  return boost::nowide::utf::convert_string<char>(text.data(), text.data() + text.size());
}

std::string text_of_file(std::string bytes, std::string_view name) {
  const bool is_big = bytes.starts_with("\xFE\xFF");
  if (is_big || bytes.starts_with("\xFF\xFE")) {
    std::u16string units;
    for (std::size_t at = 0; at + 1 < bytes.size(); at += 2)
      units += static_cast<char16_t>(static_cast<unsigned char>(bytes[at + (is_big ? 0 : 1)]) << 8 |
                                     static_cast<unsigned char>(bytes[at + (is_big ? 1 : 0)]));
    bytes = from_utf16(units);
  }
  if (bytes.starts_with("\uFEFF")) bytes.erase(0, 3);
  if (bytes.find('\0') != std::string::npos)
    throw Failure(Exit::usage,
                  std::string(name) + " holds NUL bytes, as a file saved in UTF-16 with no byte order mark does",
                  "Save it as UTF-8.");
  return bytes;
}

std::u16string to_utf16(std::string_view text) {
  return boost::nowide::utf::convert_string<char16_t>(text.data(), text.data() + text.size());
}

std::string modified_utf8(std::string_view text) {
  std::string bytes;
  for (const char16_t unit : to_utf16(text)) {
    if (unit == 0) bytes += "\xC0\x80";
    if (unit != 0) boost::nowide::utf::utf_traits<char>::encode(unit, std::back_inserter(bytes));
  }
  return bytes;
}

std::string valid_utf8(std::string_view bytes) {
  std::string text;
  text.reserve(bytes.size());
  while (!bytes.empty()) {
    const auto ascii = static_cast<std::size_t>(
        std::ranges::find_if(bytes, [](char byte) { return (byte & 0x80) != 0; }) - bytes.begin());
    text += bytes.substr(0, ascii);
    bytes.remove_prefix(ascii);
    if (starts_with_surrogate_pair(bytes)) {
      text += from_utf16(std::u16string{surrogate_at(bytes, 0), surrogate_at(bytes, 3)});
      bytes.remove_prefix(6);
    } else if (bytes.starts_with("\xC0\x80")) {
      text += '\0';
      bytes.remove_prefix(2);
    } else if (!bytes.empty()) {
      using Utf8 = boost::nowide::utf::utf_traits<char>;
      const char* next = bytes.data();
      const bool valid = boost::nowide::utf::is_valid_codepoint(Utf8::decode(next, bytes.data() + bytes.size()));
      // One byte at a time, so that a broken sequence does not swallow the text after it.
      const auto length = valid ? static_cast<std::size_t>(next - bytes.data()) : 1;
      text += valid ? bytes.substr(0, length) : "\xEF\xBF\xBD";
      bytes.remove_prefix(length);
    }
  }
  return text;
}

}  // namespace inject
