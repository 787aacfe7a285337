#pragma once

#include "session/session.hpp"

namespace inject::agent {

// Sends the table of the requested classes, then a "bytecode" message for each that can be read, with its "index"
// there. With "outline", a class whose bytes the JVM withholds is sent as its declarations alone. With "may_link",
// classes that are not linked yet are read too, which can make their loaders load others.
void send_bytecode(Session& session);

}  // namespace inject::agent
