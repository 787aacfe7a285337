#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/failure.hpp"
#include "base/pid.hpp"
#include "platform/stream.hpp"

namespace inject::platform {

// One attach request, both encoded and in parts: Windows passes the parts of version 1 as a function's arguments.
struct AttachMessage {
  int version = 1;
  std::string operation;
  std::vector<std::string> arguments;
  std::string encoded;
};

enum class Readiness {
  ready,
  starting,
  deaf,  // started with -Xrs, so it cannot be asked to listen
};

inline Failure exited_early(Pid pid) {
  return {Exit::failed, "JVM " + std::to_string(number(pid)) + " exited before the command had finished"};
}

// The system's way in to a JVM's attach listener.
class AttachDoor {
 public:
  virtual ~AttachDoor() = default;

  // Why this user could not get in, if so. Like is_open and readiness, it only looks.
  virtual std::optional<Failure> access_problem() = 0;

  // Whether the JVM seems to be listening already.
  virtual bool is_open() = 0;

  virtual Readiness readiness(bool launched_with_reduced_signals) = 0;

  // Makes the JVM listen. This can harm any process but a ready HotSpot JVM that allows attaching.
  virtual void open(const Watchdog& watchdog) = 0;

  // Sends the request and returns the stream of its reply, or null, harmlessly, if the door is not open.
  virtual std::unique_ptr<Stream> submit(const AttachMessage& message, const Watchdog& watchdog) = 0;
};

}  // namespace inject::platform
