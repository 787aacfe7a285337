#include "session/running.hpp"

#include "wire/conversation.hpp"

namespace inject::agent {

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

void keep_running(Session& session, const RunningWork& work) {
  constexpr Millis kBeat{10};
  session.send({{"type", "ready"}});
  const auto end = deadline_from_now(session.request());
  const auto is_over = [&] { return work.is_finished() || session.is_stopped() || Clock::now() >= end; };
  const Session::WhileBlocked meanwhile(session, [&] { is_over() ? work.stop() : work.keep_up(); });
  while (!is_over() && session.wait(kBeat)) {
    work.keep_up();
    work.send_results();
  }
  work.stop();
}

}  // namespace inject::agent
