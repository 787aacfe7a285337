#pragma once

#include <jni.h>

#include <string_view>

#include "session/session.hpp"

namespace inject::agent {

using Handler = void (*)(Session&);
using FindHandler = Handler (*)(std::string_view command);

// Connects back to the tool and starts the thread that serves its one command. Does not block.
wire::Welcome accept_invitation(JavaVM* vm, std::string_view options, FindHandler find_handler);

}  // namespace inject::agent
