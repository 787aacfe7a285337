#pragma once

#include "classes/live_classes.hpp"

// What the commands share that set probes, or otherwise run in the agent until a limit.
namespace inject::tool {

inline constexpr Option kIf{"if", 0, "EXPR", "only when this holds, as in 'order.total > 100 && country == \"BR\"'"};
inline constexpr Option kWait{"wait", 0, "", "allow a class that is not loaded yet"};

// `own`, and those of every command that captures values.
std::vector<Option> capturing_options(std::vector<Option> own);

// With --loader, --count and --duration, which the agent keeps.
json::object limited_request(const Invocation& invocation, std::string_view type);

// From the first operand and the options.
json::object probe_request(Invocation& invocation, std::string_view type);

// For the first change to any class, if this JVM will pay for it.
void note_recompiling(Invocation& invocation);

struct ProbeOutput {
  std::string doing;  // "watching"; if it is empty, the methods are not the user's concern
  std::string hit;    // "call"

  // A hit as text. With --json the record itself is printed.
  std::function<std::string(const json::object&)> hit_text{};

  // For records that are not hits.
  std::function<void(const json::object&)> on_record{};

  std::string caveat{};
  std::function<void()> on_ready{};
  std::function<void(const json::object& end)> before_end{};
};

// Runs until the limits are reached, and prints what was matched, the hits and how many were dropped.
void run_probe_command(Invocation& invocation, json::object request, const ProbeOutput& how);

}  // namespace inject::tool
