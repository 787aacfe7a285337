#pragma once

#include <exception>
#include <stdexcept>
#include <string>
#include <utility>

namespace inject {

// The process's exit codes. They are part of the interface.
enum class Exit { ok = 0, failed = 1, usage = 2, not_found = 3, denied = 4, timed_out = 5 };

// The hint for whatever keeps the agent from working.
inline constexpr const char* kWithoutAgent =
    "Diagnostic commands, inspectheap, threaddump, dumpheap and stat need no agent.";

// The one error type of the tool and the agent: what failed and why, then what to try.
class Failure : public std::runtime_error {
 public:
  Failure(Exit code, const std::string& message, std::string hint = {})
      : std::runtime_error(message), code_(code), hint_(std::move(hint)) {}

  [[nodiscard]] Exit code() const noexcept { return code_; }
  [[nodiscard]] const std::string& hint() const noexcept { return hint_; }

 private:
  Exit code_;
  std::string hint_;
};

// Unwinds work that nobody waits for any more, so that every owner undoes its side effect.
class Cancelled : public std::exception {
 public:
  [[nodiscard]] const char* what() const noexcept override { return "interrupted"; }
};

}  // namespace inject
