#pragma once

#include "wire/condition.hpp"

namespace inject::tool {

// Throws Failure, with a caret under the place, if it is not well-formed or passes a limit.
wire::Condition parse_condition(std::string_view typed);

// A number, text in quotes, true, false or null; nothing for anything else.
std::optional<wire::Expression> parse_literal(std::string_view typed);

}  // namespace inject::tool
