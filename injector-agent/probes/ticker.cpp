#include "probes/ticker.hpp"

#include <mutex>

#include "platform/guest.hpp"
#include "probes/site_table.hpp"

namespace inject::agent {

std::shared_ptr<Ticker> Ticker::share() {
  static auto* const shared = new std::pair<std::mutex, std::weak_ptr<Ticker>>;
  const std::scoped_lock held(shared->first);
  if (auto running = shared->second.lock()) return running;
  auto ticker = std::make_shared<Ticker>();
  ticker->advance();
  ticker->first_ = SharedMemory::instance().tick;
  ticker->is_running_ = platform::start_thread([own = ticker.get()] {
    for (; own->is_wanted_; own->advance()) std::this_thread::sleep_for(Millis(1));
    own->is_running_ = false;
  });
  if (!ticker->is_running_) return nullptr;
  shared->second = ticker;
  return ticker;
}

Ticker::~Ticker() {
  is_wanted_ = false;
  for (const Poller poller; is_running_;) poller.pause();
}

// The time is taken after the tick is out, so a call that saw the old tick had begun by then.
void Ticker::advance() {
  const std::int64_t tick = SharedMemory::instance().tick + 1;
  std::atomic<Clock::time_point>& time = times_[static_cast<std::size_t>(tick % kRemembered)];
  time = Clock::now();
  SharedMemory::instance().tick = tick;
  time = Clock::now();
}

Clock::duration Ticker::since(std::int64_t tick) const {
  const std::int64_t present = SharedMemory::instance().tick;
  const std::int64_t next = std::clamp(tick + 1, first_, present);
  const std::int64_t remembered = std::max(next, present - kRemembered / 2);
  const auto now = Clock::now();
  return now - time_of(remembered) + (now - started_) / (present - first_ + 1) * (remembered - next);
}

bool Ticker::has_ticked_twice_in(Clock::duration time) const {
  const std::int64_t present = SharedMemory::instance().tick;
  return present > first_ && time_of(present - 1) > Clock::now() - time;
}

}  // namespace inject::agent
