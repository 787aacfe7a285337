#pragma once

#include "session/session.hpp"

namespace inject::agent {

// Counts the live objects of the requested class and its subtypes, and shows a few. It pauses the JVM.
void send_instances(Session& session);

// The names of the requested class and its subtypes.
void send_subtypes(Session& session);

}  // namespace inject::agent
