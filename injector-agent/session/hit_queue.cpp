#include "session/hit_queue.hpp"

#include <boost/json/serialize.hpp>

namespace inject::agent {

HitQueue::HitQueue(const json::object& request) : wanted_(wanted_count(request)) {}

bool HitQueue::add(const json::object& record) {
  constexpr std::size_t kMostBytes = 1 << 20;
  if (is_full_) return has_all_wanted();
  const std::string line = json::serialize(record) + "\n";
  const std::scoped_lock held(lock_);
  if (has_all_wanted()) return true;
  lines_ += line;
  ++added_;
  is_full_ = lines_.size() >= kMostBytes;
  return true;
}

void HitQueue::send(Session& session) {
  std::string lines;
  {
    const std::scoped_lock held(lock_);
    lines.swap(lines_);
    is_full_ = false;
  }
  if (!lines.empty()) session.send({{"type", "hits"}}, lines);
}

std::int64_t wanted_count(const json::object& request) {
  return request.contains("count") ? wire::number_at(request, "count") : INT64_MAX;
}

Clock::time_point deadline_from_now(const json::object& request) {
  return request.contains("duration_millis") ? Clock::now() + Millis(wire::number_at(request, "duration_millis"))
                                             : Clock::time_point::max();
}

std::int64_t epoch_millis() {
  return std::chrono::duration_cast<Millis>(std::chrono::system_clock::now().time_since_epoch()).count();
}

}  // namespace inject::agent
