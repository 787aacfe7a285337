#pragma once

#include <array>
#include <atomic>
#include <memory>

#include "base/waiting.hpp"

namespace inject::agent {

// A thread that advances SharedMemory::tick every millisecond. Reading that costs a call next to nothing, and still
// shows whether it was slow. One ticker serves all who hold it.
class Ticker {
 public:
  // Null if no thread can be started.
  static std::shared_ptr<Ticker> share();

  Ticker() = default;
  Ticker(const Ticker&) = delete;
  Ticker& operator=(const Ticker&) = delete;
  ~Ticker();

  // The least time that has passed since `tick` was the present one. However late the ticker, it is never too much.
  [[nodiscard]] Clock::duration since(std::int64_t tick) const;

  // Whether two ticks have fallen within that time.
  [[nodiscard]] bool has_ticked_twice_in(Clock::duration time) const;

 private:
  static constexpr std::int64_t kRemembered = 8192;

  void advance();
  [[nodiscard]] Clock::time_point time_of(std::int64_t tick) const {
    return times_[static_cast<std::size_t>(tick % kRemembered)];
  }

  std::array<std::atomic<Clock::time_point>, kRemembered> times_{};
  std::int64_t first_ = 0;
  Clock::time_point started_ = Clock::now();
  std::atomic<bool> is_wanted_ = true;
  std::atomic<bool> is_running_ = false;
};

}  // namespace inject::agent
