#pragma once

#include "support/target.hpp"

namespace inject::test {

void send_signal(Pid pid, int signal);

// Returns once the process is in state T.
void stop_process(Pid pid);

// The one JVM at or below a wrapper such as unshare.
std::string jvm_below(Pid wrapper);

// The names in /tmp that the tool must never leave: triggers, scratch directories and endpoints.
std::vector<std::string> litter(const Path& tmp = "/tmp");

// Runs the rest of a command line as that user and group, with no other groups.
Words as_user(int user, int group);

// Copies a file to where every user can read and run it.
std::string public_copy(const std::string& path);

}  // namespace inject::test
