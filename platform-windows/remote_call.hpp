#pragma once

#include <span>
#include <string>

#include "base/waiting.hpp"
#include "platform-windows/remote_memory.hpp"

// The only code here that depends on the processor.
namespace inject::platform {

inline constexpr WORD kOwnMachine = IMAGE_FILE_MACHINE_AMD64;

// Calls `int function(const char*...)`, with one or five strings, on a new thread of that process.
// If the watchdog gives up first, the thread's two pages of memory are left to it.
DWORD call_remotely(HANDLE process, Remote function, std::span<const std::string> arguments, const Watchdog& watchdog);

}  // namespace inject::platform
