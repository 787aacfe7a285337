#pragma once

#include "render/style.hpp"
#include "wire/conversation.hpp"

// The parts of a probe's records, as text.
namespace inject::render {

// "Cart.add", for a record with "class" and "method".
std::string short_method(const json::object& record);

// The time of day in UTC, and the thread.
std::string hit_prefix(const json::object& record, const Style& style);

// "name = value" on a line each.
std::string variable_lines(const json::object& variables, const Style& style);

// Up to `most` lines of the record's "stack", if it has one.
std::string stack_lines(const json::object& record, const Style& style, std::size_t most = SIZE_MAX);

// A call with its arguments, and with its outcome and duration if the record has them.
std::string call_text(const json::object& record, const Style& style);

}  // namespace inject::render
