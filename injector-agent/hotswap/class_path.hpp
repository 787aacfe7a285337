#pragma once

#include "session/session.hpp"

namespace inject::agent {

// The handler of "class_path": sends the URLs and paths that a compiler needs for the request's "names".
void send_class_path(Session& session);

}  // namespace inject::agent
