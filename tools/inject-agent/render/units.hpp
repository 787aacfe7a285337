#pragma once

#include <cstdint>
#include <string>

#include "wire/conversation.hpp"

// Figures as people read them. Those that take a record show a missing or unknown key as "unknown".
namespace inject::render {

// "850 ms", "12.5 s", "3m 05s", "2h 10m", "12d 3h".
std::string time_span(double seconds);

// "85 ns", "1.20 µs", "12.5 ms", and from a minute on as time_span.
std::string nano_span(double nanos);

// "12,345".
std::string grouped(std::int64_t number);

// "1 thread", "2 threads".
std::string counted(std::int64_t number, std::string_view singular, std::string_view plural = {});

std::string text_of(const json::object& record, std::string_view key);
std::string count_of(const json::object& record, std::string_view key);
std::string bytes_of(const json::object& record, std::string_view key);
std::string time_of(const json::object& record, std::string_view key);
std::string nanos_of(const json::object& record, std::string_view key);

bool is_known(const json::object& record, std::string_view key);

// The value, or the mark of one that cannot be known.
template <class Value>
json::value or_unknown(const std::optional<Value>& value) {
  return value ? json::value(*value) : json::value(wire::kUnknown);
}

}  // namespace inject::render
