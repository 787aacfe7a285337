#include "session/session.hpp"

namespace inject::agent {

const jvm::Jni& Session::jni() {
  if (!thread_) thread_.emplace(vm_, "inject-agent " + std::to_string(id()));
  return thread_->jni();
}

void Session::send(const json::object& record, std::string_view payload) {
  constexpr std::size_t kBatchBytes = 65536;
  channel_.post(record, payload);
  if (channel_.bytes_queued() >= kBatchBytes) flush();
}

void Session::flush() {
  // A tool that has stopped reading must not keep `stop` from ending its command, but a busy one must get its results.
  constexpr Millis kPatience{3000};
  auto give_up = Clock::time_point::max();
  const auto unless_stopped = [&] {
    if (command_.stop_requested) give_up = std::min(give_up, Clock::now() + kPatience);
    if (Clock::now() > give_up) throw Cancelled();
    if (while_blocked_) while_blocked_();
  };
  if (!channel_.flush(unless_stopped)) throw Cancelled();
}

std::optional<wire::Message> Session::receive(Millis wait) {
  auto message = channel_.receive(wait);
  if (channel_.closed()) throw Cancelled();
  return message;
}

bool Session::wait(Millis duration) {
  flush();
  const auto end = Clock::now() + duration;
  do {
    if (finishing_ || command_.stop_requested) return false;
    const auto left = std::chrono::ceil<Millis>(end - Clock::now());
    const auto message = receive(std::clamp(left, Millis{}, kWaitSlice));
    finishing_ = message && message->type() == wire::kFinish;
  } while (Clock::now() < end);
  return !finishing_;
}

void Session::check_wanted() {
  if (!wait({})) throw Failure(Exit::failed, "the command was ended with stop before it had finished");
}

}  // namespace inject::agent
