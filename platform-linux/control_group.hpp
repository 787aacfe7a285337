#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

// Each takes the text of /proc/PID/cgroup, of version 1 or 2.
namespace inject::platform::control_group {

// The short id that Docker, containerd, CRI-O and Podman show.
std::optional<std::string> container_id(std::string_view membership);

// As by `docker pause`, which the process's own state does not show.
bool is_frozen(std::string_view membership);

// Bytes left below the tightest memory limit, if there is one. File cache does not count, as it can be dropped.
std::optional<std::uint64_t> memory_headroom(std::string_view membership);

}  // namespace inject::platform::control_group
