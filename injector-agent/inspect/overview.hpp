#pragma once

#include "session/session.hpp"

namespace inject::agent {

// Sends one overview, or one each "interval_millis", with the JVM's counters as its payload.
// It uses JNI alone: on JDK 21+, merely asking for JVMTI slows every virtual thread for good.
void report_overview(Session& session);

// Adds heap_used, heap_committed, heap_max and processors.
void add_heap(const jvm::Jni& jni, json::object& overview);

}  // namespace inject::agent
