#pragma once

#include "session/session.hpp"

// The handlers of the commands that set probes. Each is in the file of its command's name.
namespace inject::agent {

void watch_calls(Session& session);
void trace_calls(Session& session);
void take_snapshots(Session& session);
void time_calls(Session& session);
void watch_field(Session& session);
void force_calls(Session& session);

}  // namespace inject::agent
