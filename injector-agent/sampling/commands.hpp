#pragma once

#include "session/session.hpp"

// The handlers of the profiles and of "events". Each sends "ready", then its records, then "end".
namespace inject::agent {

void profile_allocations(Session& session);
void profile_locks(Session& session);
void profile_exceptions(Session& session);
void send_events(Session& session);

}  // namespace inject::agent
