#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "attach/counters.hpp"

// What the counters mean, as jstat reads them. A figure that the JVM does not publish is empty.
namespace inject::attach {

struct Space {
  std::int64_t used = 0;
  std::int64_t committed = 0;
};

struct Collections {
  std::int64_t count = 0;
  double seconds = 0;
};

struct Figures {
  Figures() = default;
  explicit Figures(const Counters& counters);

  [[nodiscard]] std::optional<Collections> all_gc_pauses() const;
  [[nodiscard]] std::optional<std::int64_t> classes_now() const;

  std::optional<double> uptime_seconds;
  std::optional<std::string> collector;
  std::optional<Space> heap, eden, survivor, old, metaspace, class_space;
  std::optional<std::int64_t> heap_max;
  std::optional<Collections> young_gc, full_gc, concurrent_gc;
  std::optional<std::string> last_gc_cause;
  std::optional<std::int64_t> classes_loaded, classes_unloaded;  // both since the start
  std::optional<std::int64_t> compilations, failed_compilations;
  std::optional<double> compile_seconds;
  std::optional<std::int64_t> threads;
};

inline Figures figures_of(const std::optional<Counters>& counters) { return counters ? Figures(*counters) : Figures(); }

}  // namespace inject::attach
