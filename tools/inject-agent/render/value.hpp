#pragma once

#include <string>

#include "render/style.hpp"
#include "wire/conversation.hpp"

namespace inject::render {

// A value from the agent's renderer, as printable text: on one line where it fits, and otherwise indented.
std::string value_text(const json::value& value, const Style& style, std::size_t indent = 0);

}  // namespace inject::render
