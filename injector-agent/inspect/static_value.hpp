#pragma once

#include "session/session.hpp"

namespace inject::agent {

// Follows the request's path from a static field, in each class that it selects, and sends a "value" for each.
// The path is the members at the end of the query, then the request's "steps": "name" for a field, ["text"] for an
// index or key.
void send_static_value(Session& session);

}  // namespace inject::agent
