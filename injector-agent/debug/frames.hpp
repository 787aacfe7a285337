#pragma once

#include "debug/debugger.hpp"

namespace inject::debug {

// An instruction, described so that it can be found in another weaving of the same code.
struct Landmark {
  bool operator==(const Landmark&) const = default;

  int line = 0;
  std::ptrdiff_t earlier_runs = 0;  // of that line
  std::uint8_t opcode = 0;
  classfile::Index constant{};
  std::ptrdiff_t earlier_alike = 0;  // in that run
};

// A frame of the application's. It holds no id of the JVM's, so it is safe to keep when the thread runs on.
struct Frame {
  Location location;
  jint height = 0;  // the frames from the bottom of the stack up to this one, the agent's too
  // While the location is still one in code that has been woven or replaced.
  std::optional<Landmark> landmark{};
  std::size_t code_size = 0;
  bool is_obsolete = false;
  // If its variables are known.
  jvm::KeptRef record{};
  std::shared_ptr<PreparedMethod> method{};
  std::size_t place = 0;
  bool is_at_a_stop = false;
};

// Innermost first. The thread must be the caller, or suspended.
std::vector<Frame> capture_frames(Debugger& debugger, const Jni& jni, const Thread& thread);

// Makes every location one in the original bytecode.
void locate_frames(Preparer& preparer, std::vector<Frame>& frames);

// Of located frames, where the nearest handler for an exception of one of those classes begins.
std::optional<Location> find_handler(Preparer& preparer, const std::vector<Frame>& frames,
                                     const std::set<std::string>& signatures);

}  // namespace inject::debug
