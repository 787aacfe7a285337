#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "platform/process.hpp"

// What can be told of a library from its bytes, before the JVM is exposed to it.
namespace inject::attach {

// Why it must not be loaded, if so. On Linux a file that is cut short kills the JVM with SIGBUS, and one that is no
// ELF library makes HotSpot turn its stacks executable.
std::optional<std::string> library_problem(std::string_view bytes, platform::CLibrary system);

// Whether it looks for other files beside itself, so that a copy elsewhere would not work.
bool needs_its_neighbours(std::string_view bytes);

}  // namespace inject::attach
