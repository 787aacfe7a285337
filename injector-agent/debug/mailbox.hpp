#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <mutex>

#include "wire/channel.hpp"

namespace inject::debug {

// Wakes one thread. No JNI is called under its lock, so a suspended thread never holds that.
class Signal {
 public:
  void raise();
  // Whether it was raised, before or within that time. That lowers it.
  bool wait(Millis limit);

 private:
  std::mutex lock_;
  std::condition_variable changed_;
  std::atomic<bool> is_raised_ = false;  // set under the lock
  std::atomic<bool> is_in_conversation_ = false;
};

class Preparer;

// What other threads leave for the command's own. None of them ever waits for the tool.
class Mailbox {
 public:
  struct Mail {
    std::vector<wire::Message> messages;  // from the tool
    std::string events;
    std::string replies;
    std::vector<std::string> notes;
    std::vector<std::function<void(Preparer&)>> tasks;
  };

  // These two are false, and add nothing, once the other side is too far behind.
  bool add_message(wire::Message message);
  bool add_events(std::string_view packet);
  void add_reply(std::string_view packet);
  void add_note(std::string text);
  void add_task(std::function<void(Preparer&)> task);
  void wake() { arrived_.raise(); }

  // All that is there, after at most that long. With `hold_events` those stay.
  Mail take(Millis wait, bool hold_events);
  // What was meant for a debugger that has gone.
  void discard_packets();

 private:
  template <class Change>
  bool change(Change how);

  std::mutex lock_;
  Signal arrived_;
  Mail mail_;
  std::size_t message_bytes_ = 0;
};

}  // namespace inject::debug
