#pragma once

#include "platform-windows/windows_process.hpp"

namespace inject::platform {

// HotSpot's handshake on Windows: a thread in the JVM queues the request, and the reply comes through our pipe.
std::unique_ptr<AttachDoor> make_thread_door(WindowsProcess& process);

bool has_other_architecture(const RemoteLibrary& library);

}  // namespace inject::platform
