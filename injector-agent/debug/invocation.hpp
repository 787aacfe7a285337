#pragma once

#include "debug/debugger.hpp"

namespace inject::debug {

// Runs the invocation that waits at the calling thread's stop, suspends again what it resumed, and sends the reply.
void run_invocation(Debugger& debugger, const Jni& jni, const std::shared_ptr<Thread>& thread);

}  // namespace inject::debug
