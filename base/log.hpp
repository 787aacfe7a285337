#pragma once

#include <fmt/format.h>

#include <string_view>
#include <utility>

// The steps that -v shows, on standard error.
namespace inject::log {

void enable();
bool enabled();
void write(std::string_view line);

template <class... Values>
void step(fmt::format_string<Values...> format, Values&&... values) {
  if (enabled()) write(fmt::format(format, std::forward<Values>(values)...));
}

}  // namespace inject::log
