#pragma once

#include <string>
#include <vector>

#include "wire/conversation.hpp"

namespace inject::wire {

// The tool parses a condition; the agent checks it against each method, and compiles it.
struct Expression {
  enum class Kind {
    // `text` is the value: decimal digits, nanoseconds, the characters, "true" or "false".
    whole,
    real,
    duration,
    text,
    truth,
    null,
    name,
    field,       // `text` of the operand
    element,     // of the first operand
    call,        // `text` on the first operand
    comparison,  // `text` is the operator
    negation,
    all,
    any,
  };

  [[nodiscard]] bool is_literal() const { return kind < Kind::name; }

  [[nodiscard]] json::value encode() const;
  static Expression decode(const json::value& encoded);

  Kind kind = Kind::null;
  std::string text{};
  std::size_t at = 0;  // in the source, in bytes
  std::vector<Expression> operands{};
};

struct Condition {
  [[nodiscard]] json::object encode() const { return {{"source", source}, {"root", root.encode()}}; }
  static Condition decode(const json::value& encoded);

  std::string source;
  Expression root;
};

// Shows the source, with a caret under that place.
Failure mistake_in(const std::string& source, std::size_t at, const std::string& why, const std::string& hint = {});

}  // namespace inject::wire
