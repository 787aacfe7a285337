#pragma once

#include "platform-linux/linux_process.hpp"

namespace inject::platform {

std::unique_ptr<Endpoint> make_socket_endpoint(LinuxProcess& process, const Path& private_directory);

}  // namespace inject::platform
