#pragma once

#include <mutex>

#include "session/session.hpp"

namespace inject::agent {

// Records on their way from the application's threads to the tool. Adding one never waits for the tool or the JVM.
class HitQueue {
 public:
  // Past the request's "count", records are ignored.
  explicit HitQueue(const json::object& request);

  // False if there was no room for it.
  bool add(const json::object& record);

  // As one "hits" message, a line each.
  void send(Session& session);

  [[nodiscard]] std::int64_t added() const { return added_; }
  [[nodiscard]] bool is_full() const { return is_full_; }
  [[nodiscard]] bool has_all_wanted() const { return added_ >= wanted_; }

 private:
  std::int64_t wanted_;
  std::atomic<std::int64_t> added_ = 0;
  std::atomic<bool> is_full_ = false;
  std::mutex lock_;
  std::string lines_;
};

// The request's "count", or no limit.
std::int64_t wanted_count(const json::object& request);

// When the request's "duration_millis" will have passed. The agent keeps the time, as a tool that is stopped or
// blocked cannot ask it to finish.
Clock::time_point deadline_from_now(const json::object& request);

std::int64_t epoch_millis();

}  // namespace inject::agent
