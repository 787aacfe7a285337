#pragma once

#include <charconv>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace inject {

std::string_view trim(std::string_view text);

// The non-empty pieces between any of the `separators`.
std::vector<std::string_view> split(std::string_view text, std::string_view separators);

std::string join(std::span<const std::string> words, std::string_view separator);

std::string_view first_line(std::string_view text);

// The trimmed rest of the line after the first `label`.
std::optional<std::string_view> value_after(std::string_view text, std::string_view label);

// ASCII letters only: the names of commands, flags and most classes.
std::string lower_case(std::string_view text);
bool equal_ignoring_case(std::string_view left, std::string_view right);

inline bool contains(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

// The candidate that `typed` is most likely a slip for, if any is close.
std::optional<std::string> nearest(std::string_view typed, std::span<const std::string> candidates);

// "; did you mean X?", or nothing.
std::string did_you_mean(const std::optional<std::string>& meant);

std::string with_replaced(std::string text, std::string_view part, std::string_view other);
// With a space for each byte order mark, no-break space and the like, which come along when text is copied.
std::string without_invisibles(std::string text);

// "512 B", "1.5 MiB".
std::string byte_size(std::uint64_t bytes);

// Succeeds only if all of `text` is one number that fits.
template <class Number>
std::optional<Number> parse_number(std::string_view text, int base = 10) {
  Number value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, base);
  if (error != std::errc{} || end != text.data() + text.size()) return std::nullopt;
  return value;
}

}  // namespace inject
