#include "attach/jvm.hpp"

#include <fmt/format.h>

#include <array>

#include "base/log.hpp"
#include "base/text.hpp"
#include "platform/console.hpp"

namespace inject::attach {
namespace {

using platform::Vitality;

// A tracer such as strace stops a process all the time, but only for moments.
constexpr Millis kLongestPassingStop{300};

constexpr std::size_t kLongReply = std::size_t{16} << 20;

}  // namespace

Jvm::Jvm(Pid pid, std::optional<Millis> timeout) : process_(platform::open_process(pid)), timeout_(timeout) {
  if (!process_) throw no_such_process(pid);
}

Watchdog Jvm::watchdog(Phase phase, std::string activity) {
  const std::optional<Millis> limit = phase == Phase::handshake ? handshake_timeout() : timeout_;
  const auto start = Clock::now();
  return [this, phase, limit, start, activity = std::move(activity), last_look = start,
          last_running = start]() mutable {
    if (platform::interrupted()) throw Cancelled();
    const auto now = Clock::now();
    if (now - last_look >= kWaitSlice) {
      last_look = now;
      const Vitality vitality = process_->vitality();
      if (vitality == Vitality::exited) throw exited();
      if (vitality == Vitality::running) last_running = now;
      if (vitality == Vitality::stopped && now - last_running > kLongestPassingStop) throw stopped_process(pid());
    }
    if (!limit || now - start < *limit) return;
    throw Failure(Exit::timed_out,
                  fmt::format("JVM {} did not {} within {:g}s", number(pid()), activity,
                              static_cast<double>(limit->count()) / 1000),
                  phase == Phase::handshake
                      ? "It may be in a long pause, out of memory or descriptors, or busy with another tool's request. "
                        "Try stat, which needs no answer, or a longer --timeout."
                      : "The JVM cannot be told to stop, and may still complete it.");
  };
}

// False if there is no point in looking again.
bool Jvm::wait_out(const Obstacle& obstacle, const Poller& poller) {
  if (has_answered_ && process_->is_gone()) throw exited();
  if (poller.elapsed() >= std::min(obstacle.patience, handshake_timeout())) return false;
  if (platform::interrupted()) throw Cancelled();
  poller.pause();
  process_->look_again();
  return true;
}

void Jvm::require_hotspot() {
  const Poller poller;
  while (const auto obstacle = identity_obstacle(*process_)) {
    if (!wait_out(*obstacle, poller)) throw Failure(obstacle->failure);
  }
}

Counters Jvm::counters() {
  require_hotspot();
  for (const Poller poller;;) {
    auto counters = read_counters(*process_);
    if (counters && counters->accessible()) return std::move(*counters);
    if (process_->is_gone()) throw exited();
    const auto obstacle = find_obstacle(*process_, counters, process_->door().is_open());
    if (obstacle && obstacle->patience > Millis{} && wait_out(*obstacle, poller)) continue;
    if (obstacle && obstacle->patience > Millis{}) throw Failure(obstacle->failure);
    if (const auto problem = process_->door().access_problem()) throw Failure(*problem);
    process_->look_again();  // it may have made the file since the last look
    if (auto late = read_counters(*process_); late && late->accessible()) return std::move(*late);
    throw Failure(
        Exit::failed, fmt::format("JVM {} has no counter file", number(pid())),
        "It has none with -XX:-UsePerfData, -XX:+PerfDisableSharedMem, a user with no passwd entry, or after /tmp "
        "was cleaned. The overview and GC.heap_info work without it.");
  }
}

std::unique_ptr<platform::Stream> Jvm::submit(const platform::AttachMessage& message) {
  platform::AttachDoor& door = process_->door();
  const Watchdog opening = watchdog(Phase::handshake, "open its attach listener");
  std::optional<Poller> since_obstacle;
  std::string last_obstacle;
  for (bool opened = false;;) {
    if (auto stream = door.submit(message, opening)) return stream;
    if (opened) {
      throw Failure(Exit::failed,
                    fmt::format("JVM {} opened its attach listener, but does not accept connections", number(pid())));
    }
    const auto obstacle = find_obstacle(*process_, usable_counters(*process_), false);
    if (!obstacle) {
      door.open(opening);
      opened = true;
      continue;
    }
    if (std::exchange(last_obstacle, obstacle->brief) != obstacle->brief) {
      log::step("{}: {}", number(pid()), obstacle->brief);
      since_obstacle.emplace();
    }
    if (!wait_out(*obstacle, *since_obstacle)) throw Failure(obstacle->failure);
  }
}

Reply Jvm::exchange(const Request& request, Dialect dialect, Phase phase, const std::function<void()>& while_waiting) {
  log::step("{}: sending {} in protocol {}", number(pid()), request.operation, dialect.version);
  const auto stream = submit(encode(request, dialect));
  const Watchdog answering = watchdog(phase, phase == Phase::handshake ? "answer" : "finish " + request.operation);
  // All of it is read before any is printed, so the JVM never waits for whoever reads our output.
  std::string bytes;
  std::array<char, 16384> buffer;  // NOLINT(cppcoreguidelines-pro-type-member-init): read fills it
  for (std::optional<std::size_t> count; (count = stream->read(buffer, kWaitSlice)) != 0U;) {
    // Untouched memory costs nothing, whereas each doubling copies the reply and faults its pages in again.
    if (bytes.size() + buffer.size() > bytes.capacity() && bytes.size() >= buffer.size()) {
      bytes.reserve(std::max(bytes.size() * 2, kLongReply));
      platform::expect_to_fill(bytes.data(), bytes.capacity());
    }
    bytes.append(buffer.data(), count.value_or(0));
    if (bytes.size() > kMaxReply) {
      throw Failure(Exit::failed, fmt::format("the JVM's reply is past the limit of {}", byte_size(kMaxReply)));
    }
    answering();
    if (while_waiting) while_waiting();
  }
  // A reply has no end marker, so one that death cut short looks whole.
  if (process_->is_gone()) throw exited();
  if (bytes.empty()) {
    throw Failure(
        Exit::denied, fmt::format("JVM {} closed the connection without an answer", number(pid())),
        "It does that when it is shutting down, or takes us for another user or group. Try as the JVM's own user.");
  }
  log::step("{}: got {} bytes", number(pid()), bytes.size());
  has_answered_ = true;
  return parse_reply(std::move(bytes));
}

Dialect Jvm::negotiate() {
  if (!dialect_) dialect_ = dialect_from(exchange(version_query(), {}, Phase::handshake, {}));
  return *dialect_;
}

Reply Jvm::send(const Request& request, const std::function<void()>& while_waiting) {
  if (request.brief && fits_version_1(request)) return exchange(request, {}, Phase::handshake, while_waiting);
  return exchange(request, negotiate(), Phase::operation, while_waiting);
}

}  // namespace inject::attach
