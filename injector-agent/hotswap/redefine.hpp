#pragma once

#include "session/session.hpp"

namespace inject::agent {

// The payload has the class files that differ from the live ones or are not loaded; "names" has the whole set's.
// Sends a "defined" record for each class that was not loaded, and "refused" if the JVM will not have the set.
void redefine_classes(Session& session);

// Sends an "undone" record for each swapped class that the request's "query" selects.
void undo_swaps(Session& session);

}  // namespace inject::agent
