#include "run_limits.hpp"

#include "platform/console.hpp"

namespace inject::tool {

void RunLimits::ready() {
  start_ = Clock::now();
  output_.emit(json::object{{"type", "ready"}});
}

bool RunLimits::reached() const {
  return stopped_ || platform::interrupted() || count_reached() || (duration_ && Clock::now() - start_ >= *duration_);
}

void RunLimits::end() { output_.emit(json::object{{"type", "end"}, {"hits", hits_}, {"dropped", 0}}); }

std::optional<Millis> repeat_interval(const Arguments& arguments) {
  if (const auto interval = arguments.duration("interval")) return interval;
  return arguments.has("count") || arguments.has("duration") ? std::optional(Millis(1000)) : std::nullopt;
}

}  // namespace inject::tool
