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

}  // namespace inject::agent
