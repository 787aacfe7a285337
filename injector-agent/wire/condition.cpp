#include "wire/condition.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace inject::wire {
namespace {

bool has_its_operands(const Expression& expression) {
  using Kind = Expression::Kind;
  const Kind kind = expression.kind;
  const std::size_t count = expression.operands.size();
  if (kind == Kind::field || kind == Kind::negation) return count == 1;
  if (kind == Kind::element || kind == Kind::call || kind == Kind::comparison) return count == 2;
  if (kind == Kind::all || kind == Kind::any) return count > 0;
  return kind >= Kind::whole && kind <= Kind::name && count == 0;
}

}  // namespace

json::value Expression::encode() const {
  json::array encoded{static_cast<int>(kind), text, at};
  for (const Expression& operand : operands) encoded.push_back(operand.encode());
  return encoded;
}

Expression Expression::decode(const json::value& encoded) {
  const json::array& parts = encoded.as_array();
  Expression expression{static_cast<Kind>(parts.at(0).to_number<int>()), std::string(parts.at(1).as_string()),
                        parts.at(2).to_number<std::size_t>()};
  for (std::size_t index = 3; index < parts.size(); ++index) expression.operands.push_back(decode(parts[index]));
  if (!has_its_operands(expression)) throw Failure(Exit::failed, "a condition arrived malformed");
  return expression;
}

Condition Condition::decode(const json::value& encoded) {
  return {text_at(encoded.as_object(), "source"), Expression::decode(encoded.at("root"))};
}

Failure mistake_in(const std::string& source, std::size_t at, const std::string& why, const std::string& hint) {
  const auto starts_a_character = [](char byte) { return (byte & 0xC0) != 0x80; };
  const auto column = static_cast<std::size_t>(std::ranges::count_if(source.substr(0, at), starts_a_character));
  return {Exit::usage, fmt::format("{}\n  {}\n  {}^", why, source, std::string(column, ' ')), hint};
}

}  // namespace inject::wire
