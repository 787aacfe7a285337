#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "platform/process.hpp"

namespace inject::attach {

// A copy of the performance counters that HotSpot publishes in its "hsperfdata" file.
class Counters {
 public:
  struct Entry {
    std::string_view name;
    std::variant<std::int64_t, std::string_view> value;
  };

  // Throws Failure, with the offset, if the bytes are damaged.
  explicit Counters(std::vector<char> bytes);
  Counters(Counters&&) = default;
  Counters& operator=(Counters&&) = default;

  // False until the JVM has started, and can take the attach signal.
  [[nodiscard]] bool accessible() const { return accessible_; }

  [[nodiscard]] std::optional<std::int64_t> number(std::string_view name) const;
  [[nodiscard]] std::optional<std::string_view> text(std::string_view name) const;

  // A counter of timer ticks.
  [[nodiscard]] std::optional<double> seconds(std::string_view name) const;

  [[nodiscard]] const std::vector<Entry>& entries() const { return entries_; }

 private:
  template <class Value>
  std::optional<Value> find(std::string_view name) const;

  std::vector<char> bytes_;
  std::vector<Entry> entries_;  // views into bytes_
  bool accessible_ = false;
};

// Nothing if the process has no counter file that we can read. Throws Failure if it stays damaged over a few reads.
std::optional<Counters> read_counters(platform::Process& process);

// For callers that have other sources: a damaged file counts as none.
std::optional<Counters> usable_counters(platform::Process& process);

}  // namespace inject::attach
