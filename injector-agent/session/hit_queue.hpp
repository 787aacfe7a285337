#pragma once

#include <mutex>

#include "session/running.hpp"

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

}  // namespace inject::agent
