#pragma once

#include <algorithm>
#include <chrono>
#include <functional>
#include <thread>

namespace inject {

using Clock = std::chrono::steady_clock;
using Millis = std::chrono::milliseconds;

inline double in_seconds(Clock::duration time) { return std::chrono::duration<double>(time).count(); }

// No wait on a JVM blocks for longer than this without asking its Watchdog.
inline constexpr Millis kWaitSlice{50};

// Called between the slices of a wait. It throws to give up: on a deadline, Ctrl-C or the target's exit.
using Watchdog = std::function<void()>;

// Pauses between polls: 100 µs at first, as most waits are over in a millisecond, then a twentieth of the time spent.
class Poller {
 public:
  [[nodiscard]] Clock::duration elapsed() const { return Clock::now() - start_; }

  void pause() const {
    std::this_thread::sleep_for(
        std::clamp<Clock::duration>(elapsed() / 20, std::chrono::microseconds(100), Millis(20)));
  }

 private:
  Clock::time_point start_ = Clock::now();
};

}  // namespace inject
