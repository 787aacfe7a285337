#include "cli/arguments.hpp"

#include <fmt/format.h>

#include <array>
#include <cmath>

#include "base/text.hpp"

namespace inject::tool {

std::optional<Millis> parse_duration(std::string_view text) {
  constexpr std::array<std::pair<std::string_view, double>, 7> kUnits{
      {{"ms", 1}, {"", 1e3}, {"s", 1e3}, {"sec", 1e3}, {"m", 6e4}, {"min", 6e4}, {"h", 3.6e6}}};
  constexpr double kYear = 366 * 24 * 3.6e6;
  text = trim(text);
  double amount = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), amount, std::chars_format::fixed);
  if (error != std::errc{}) return std::nullopt;
  for (const auto& [unit, scale] : kUnits) {
    const double millis = amount * scale;
    if (equal_ignoring_case(trim({end, text.data() + text.size()}), unit) && millis >= 1 && millis <= kYear) {
      return Millis(std::llround(millis));
    }
  }
  return std::nullopt;
}

std::optional<Pid> parse_pid(std::string_view text) {
  const auto value = parse_number<std::uint32_t>(trim(text));
  return value > 0U ? std::optional(Pid{*value}) : std::nullopt;
}

std::optional<std::string> Arguments::text(std::string_view option) const {
  const auto found = options.find(option);
  return found == options.end() ? std::nullopt : std::optional(found->second);
}

std::optional<Path> Arguments::path(std::string_view option) const {
  const auto given = text(option);
  return given ? std::optional(to_path(*given)) : std::nullopt;
}

std::optional<Millis> Arguments::duration(std::string_view option) const {
  const auto given = text(option);
  if (!given) return std::nullopt;
  if (const auto value = parse_duration(*given)) return value;
  throw usage_error(
      fmt::format("--{} needs a duration from 1ms to a year, such as 250ms, 10s or 2m, not '{}'", option, *given));
}

std::optional<std::int64_t> Arguments::number(std::string_view option, std::int64_t least, std::int64_t most) const {
  const auto given = text(option);
  if (!given) return std::nullopt;
  if (const auto value = parse_number<std::int64_t>(trim(*given)); value >= least && value <= most) return value;
  throw usage_error(fmt::format("--{} needs a whole number from {} {}, not '{}'", option, least,
                                most == INT64_MAX ? "up" : fmt::format("to {}", most), *given));
}

Failure Arguments::usage_error(const std::string& message) const {
  return {Exit::usage, message,
          command == nullptr ? "See: inject-agent --help" : fmt::format("See: inject-agent {} --help", command->name)};
}

}  // namespace inject::tool
