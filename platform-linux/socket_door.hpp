#pragma once

#include "platform-linux/linux_process.hpp"

namespace inject::platform {

// HotSpot's handshake on Linux: a trigger file, SIGQUIT, and then a UNIX socket in the JVM's /tmp.
std::unique_ptr<AttachDoor> make_socket_door(LinuxProcess& process);

}  // namespace inject::platform
