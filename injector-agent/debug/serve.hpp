#pragma once

#include "session/session.hpp"

namespace inject::debug {

// The handler of "debug". It serves one debugger after another, in the messages of wire/jdwp.hpp.
void serve_debuggers(agent::Session& session);

}  // namespace inject::debug
