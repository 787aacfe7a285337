#pragma once

#include "session/session.hpp"

namespace inject::agent {

// Sends one overview, or one each "interval_millis", with the JVM's counters as its payload.
// It uses JNI alone: on JDK 21+, merely asking for JVMTI slows every virtual thread for good.
void report_overview(Session& session);

}  // namespace inject::agent
