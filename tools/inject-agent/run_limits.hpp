#pragma once

#include <cstdint>
#include <optional>

#include "invocation.hpp"

namespace inject::tool {

// When a command that keeps running is to end: --count, --duration, or an interrupt. Prints its first and last record.
class RunLimits {
 public:
  // If the agent keeps the count and the duration, only an interrupt is left to the tool.
  enum class KeptBy { tool, agent };

  explicit RunLimits(Invocation& invocation, KeptBy keeper = KeptBy::tool)
      : output_(invocation.output),
        count_(keeper == KeptBy::tool ? invocation.arguments.number("count") : std::nullopt),
        duration_(keeper == KeptBy::tool ? invocation.arguments.duration("duration") : std::nullopt) {}

  // The command is in effect, and its duration starts.
  void ready();

  void stop() { stopped_ = true; }
  void count_hit() { ++hits_; }
  [[nodiscard]] std::int64_t hits() const { return hits_; }
  [[nodiscard]] bool count_reached() const { return count_ && hits_ >= *count_; }
  [[nodiscard]] bool reached() const;

  void end();

 private:
  render::Output& output_;
  std::optional<std::int64_t> count_;
  std::optional<Millis> duration_;
  Clock::time_point start_ = Clock::now();
  std::int64_t hits_ = 0;
  bool stopped_ = false;
};

// --interval; a second if only --count or --duration asks for repetition; otherwise nothing.
std::optional<Millis> repeat_interval(const Arguments& arguments);

}  // namespace inject::tool
