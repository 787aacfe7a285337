#pragma once

#include "classes/live_classes.hpp"

// What the commands that set probes share.
namespace inject::tool {

inline constexpr Option kIf{"if", 0, "EXPR", "only when this holds, as in 'order.total > 100 && country == \"BR\"'"};
inline constexpr Option kStack{"stack", 0, "", "show the whole stack"};
inline constexpr Option kWait{"wait", 0, "", "allow a class that is not loaded yet"};

// `own`, and those of every command that captures values.
std::vector<Option> capturing_options(std::vector<Option> own);

// From the first operand and the options.
json::object probe_request(Invocation& invocation, std::string_view type);

struct ProbeOutput {
  std::string doing;  // "watching"
  std::string hit;    // "call"

  // A hit as text. With --json the record itself is printed.
  std::function<std::string(const json::object&)> hit_text{};

  // For records that are not hits.
  std::function<void(const json::object&)> on_record{};

  std::string caveat{};
};

// Runs until the limits are reached, and prints what was matched, the hits and how many were dropped.
void run_probe_command(Invocation& invocation, json::object request, const ProbeOutput& how);

}  // namespace inject::tool
