#include "render/units.hpp"

#include <fmt/format.h>

#include "base/printable.hpp"
#include "base/text.hpp"

namespace inject::render {
namespace {

template <class Number, class Show>
std::string show_number(const json::object& record, std::string_view key, Show show) {
  json::error_code mismatch;
  const json::value* value = record.if_contains(key);
  const Number number = value == nullptr ? Number{} : value->to_number<Number>(mismatch);
  return value == nullptr || mismatch ? std::string(wire::kUnknown) : show(number);
}

}  // namespace

std::string time_span(double seconds) {
  if (seconds < 0.9995) return fmt::format("{:.0f} ms", seconds * 1000);
  if (seconds < 59.95) return fmt::format("{:.1f} s", seconds);
  const auto whole = static_cast<std::int64_t>(std::min(seconds + 0.05, 1e15));
  if (whole < 3600) return fmt::format("{}m {:02}s", whole / 60, whole % 60);
  if (whole < 86400) return fmt::format("{}h {:02}m", whole / 3600, whole / 60 % 60);
  return fmt::format("{}d {}h", whole / 86400, whole / 3600 % 24);
}

std::string nano_span(double nanos) {
  if (nanos < 999.5) return fmt::format("{:.0f} ns", nanos);
  if (nanos >= 59.95e9) return time_span(nanos / 1e9);
  const auto [scale, unit] = nanos < 999.5e3   ? std::pair{1e3, "µs"}
                             : nanos < 999.5e6 ? std::pair{1e6, "ms"}
                                               : std::pair{1e9, "s"};
  const double amount = nanos / scale;
  return fmt::format("{:.{}f} {}", amount, amount < 9.995 ? 2 : amount < 99.95 ? 1 : 0, unit);
}

std::string grouped(std::int64_t number) {
  std::string digits = std::to_string(number);
  for (std::size_t end = digits.size(); end > (number < 0 ? 4U : 3U); end -= 3) digits.insert(end - 3, ",");
  return digits;
}

std::string counted(std::int64_t number, std::string_view singular, std::string_view plural) {
  if (number != 1 && plural.empty()) return fmt::format("{} {}s", grouped(number), singular);
  return fmt::format("{} {}", grouped(number), number == 1 ? singular : plural);
}

std::string text_of(const json::object& record, std::string_view key) {
  const json::value* value = record.if_contains(key);
  return value != nullptr && value->is_string() ? printable_line(value->get_string()) : std::string(wire::kUnknown);
}

std::string count_of(const json::object& record, std::string_view key) {
  return show_number<std::int64_t>(record, key, grouped);
}

std::string bytes_of(const json::object& record, std::string_view key) {
  return show_number<std::uint64_t>(record, key, byte_size);
}

std::string time_of(const json::object& record, std::string_view key) {
  return show_number<double>(record, key, time_span);
}

std::string nanos_of(const json::object& record, std::string_view key) {
  return show_number<double>(record, key, nano_span);
}

bool is_known(const json::object& record, std::string_view key) {
  const json::value* value = record.if_contains(key);
  return value != nullptr && !(value->is_string() && value->get_string() == wire::kUnknown);
}

}  // namespace inject::render
