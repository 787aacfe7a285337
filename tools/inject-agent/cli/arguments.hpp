#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/failure.hpp"
#include "base/path.hpp"
#include "base/pid.hpp"
#include "base/waiting.hpp"
#include "cli/command.hpp"

namespace inject::tool {

// A parsed command line. The getters throw Failure for a value of the wrong form.
class Arguments {
 public:
  const Command* command = nullptr;
  std::vector<std::string> operands;
  std::map<std::string, std::string, std::less<>> options;
  std::string as_typed;

  [[nodiscard]] bool has(std::string_view option) const { return options.contains(option); }
  [[nodiscard]] bool has_target() const { return has("pid") || has("name") || has("all"); }
  [[nodiscard]] std::optional<std::string> text(std::string_view option) const;
  [[nodiscard]] std::optional<Path> path(std::string_view option) const;
  [[nodiscard]] std::optional<Millis> duration(std::string_view option) const;
  [[nodiscard]] std::optional<std::int64_t> number(std::string_view option, std::int64_t least = 1,
                                                   std::int64_t most = INT64_MAX) const;

  // An error that points at this command's help.
  [[nodiscard]] Failure usage_error(const std::string& message) const;
};

// "250ms", "1.5s", "2m", "1h", or a number of seconds; from a millisecond to a year.
std::optional<Millis> parse_duration(std::string_view text);

std::optional<Pid> parse_pid(std::string_view text);

}  // namespace inject::tool
