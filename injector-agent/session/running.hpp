#pragma once

#include "session/session.hpp"

// What the commands share that keep running until a limit.
namespace inject::agent {

// The request's "count", or no limit.
std::int64_t wanted_count(const json::object& request);

// When the request's "duration_millis" will have passed. The agent keeps the time, as a tool that is stopped or
// blocked cannot ask it to finish.
Clock::time_point deadline_from_now(const json::object& request);

std::int64_t epoch_millis();

struct RunningWork {
  std::function<bool()> is_finished;
  // Every few milliseconds, even while the tool does not read.
  std::function<void()> keep_up;
  std::function<void()> send_results;
  // Ends the work's effect on the application. It may be called again.
  std::function<void()> stop;
};

// Sends "ready", and returns when the work has been stopped. A tool that does not read cannot delay that.
void keep_running(Session& session, const RunningWork& work);

}  // namespace inject::agent
