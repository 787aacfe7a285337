#include "debug/mailbox.hpp"

#include <thread>

#include "wire/jdwp.hpp"

namespace inject::debug {
namespace {

constexpr std::size_t kMostWaitingBytes = wire::jdwp::kMaxPacketBytes;

}  // namespace

void Signal::raise() {
  {
    const std::scoped_lock held(lock_);
    is_raised_ = true;
  }
  changed_.notify_one();
}

bool Signal::wait(Millis limit) {
  // One step is several packets in a row, and waking a core for each would take longer than answering it.
  constexpr std::chrono::microseconds kStaysAwake{150};
  for (const auto end = Clock::now() + kStaysAwake; is_in_conversation_ && !is_raised_ && Clock::now() < end;)
    std::this_thread::yield();
  std::unique_lock held(lock_);
  changed_.wait_for(held, limit, [&] { return is_raised_.load(); });
  return is_in_conversation_ = is_raised_.exchange(false);
}

template <class Change>
bool Mailbox::change(Change how) {
  {
    const std::scoped_lock held(lock_);
    if (mail_.events.size() > kMostWaitingBytes || message_bytes_ > kMostWaitingBytes) return false;
    how();
  }
  arrived_.raise();
  return true;
}

bool Mailbox::add_message(wire::Message message) {
  if (message.type() == wire::jdwp::kPackets) {
    return change([&] {
      message_bytes_ += message.payload.size() + sizeof message;
      mail_.messages.push_back(std::move(message));
    });
  }
  const std::scoped_lock held(lock_);
  mail_.messages.push_back(std::move(message));
  arrived_.raise();
  return true;
}

bool Mailbox::add_events(std::string_view packet) {
  return change([&] { mail_.events += packet; });
}

void Mailbox::add_reply(std::string_view packet) {
  change([&] { mail_.replies += packet; });
}

void Mailbox::add_note(std::string text) {
  change([&] { mail_.notes.push_back(std::move(text)); });
}

void Mailbox::add_task(std::function<void(Preparer&)> task) {
  change([&] { mail_.tasks.push_back(std::move(task)); });
}

Mailbox::Mail Mailbox::take(Millis wait, bool hold_events) {
  arrived_.wait(wait);
  const std::scoped_lock held(lock_);
  Mail taken = std::exchange(mail_, {});
  message_bytes_ = 0;
  if (hold_events) mail_.events.swap(taken.events);
  return taken;
}

void Mailbox::discard_packets() {
  std::vector<std::function<void(Preparer&)>> tasks;
  const std::scoped_lock held(lock_);
  mail_.events = {};
  mail_.replies = {};
  tasks.swap(mail_.tasks);
}

}  // namespace inject::debug
