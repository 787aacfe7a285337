#pragma once

#include <optional>
#include <string>

#include "attach/counters.hpp"
#include "platform/process.hpp"

namespace inject::attach {

// A reason why a process cannot be attached to, or not yet.
struct Obstacle {
  std::string brief;  // for a table
  Failure failure;
  Millis patience{};  // how long it may take to pass by itself
};

// Why this is not a HotSpot JVM, if it is not.
std::optional<Obstacle> identity_obstacle(platform::Process& process);

// No obstacle, with `listening` false, is the proof that AttachDoor::open needs. Only looks.
std::optional<Obstacle> find_obstacle(platform::Process& process, const std::optional<Counters>& counters,
                                      bool listening);

Failure no_such_process(Pid pid);
Failure stopped_process(Pid pid);

}  // namespace inject::attach
