#pragma once

#include "session/session.hpp"

namespace inject::agent {

// What a thread dump lacks: whether there are virtual threads, the owner of each java.util.concurrent lock and, if
// "cpu" is asked, the CPU time.
void send_thread_facts(Session& session);

// The handler of "top": at each interval, the threads that have used most CPU or allocated most.
void send_busiest_threads(Session& session);

}  // namespace inject::agent
