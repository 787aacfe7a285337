#include "wire/conversation.hpp"

#include "base/unicode.hpp"

namespace inject::wire {

std::optional<Invitation> Invitation::decode(std::string_view options) {
  const std::size_t comma = options.find(',');
  if (comma == std::string_view::npos || comma == 0) return std::nullopt;
  return Invitation{std::string(options.substr(0, comma)), std::string(options.substr(comma + 1))};
}

json::object error_record(const Failure& failure) {
  return {{"type", kError},
          {"code", static_cast<int>(failure.code())},
          {"message", valid_utf8(failure.what())},
          {"hint", valid_utf8(failure.hint())}};
}

Failure failure_from(const json::object& error_record) {
  const std::int64_t code = number_at(error_record, "code");
  const bool is_failure = code >= static_cast<int>(Exit::failed) && code <= static_cast<int>(Exit::timed_out);
  return {is_failure ? static_cast<Exit>(code) : Exit::failed, text_at(error_record, "message"),
          text_at(error_record, "hint")};
}

std::string text_at(const json::object& fields, std::string_view key) {
  return std::string(fields.at(key).as_string());
}

std::int64_t number_at(const json::object& fields, std::string_view key) {
  return fields.at(key).to_number<std::int64_t>();
}

bool flag_at(const json::object& fields, std::string_view key) {
  const json::value* value = fields.if_contains(key);
  return value != nullptr && value->as_bool();
}

}  // namespace inject::wire
