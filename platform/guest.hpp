#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "platform/stream.hpp"

// What the agent needs of the system, as a guest in the JVM's process.
namespace inject::platform {

// Connects to the tool's Endpoint without blocking. Null if that fails.
std::unique_ptr<Stream> connect_to_endpoint(const std::string& name);

// Some systems' default is below what HotSpot needs for its guard and shadow pages.
inline constexpr unsigned kAgentStackBytes = 2 << 20;

// Starts a detached thread with a stack that is large enough to call Java. `body` must not throw.
[[nodiscard]] bool start_thread(std::function<void()> body);

// The bytes between here and the end of the calling thread's stack, the JVM's guard pages included.
std::size_t stack_left();

// Of all the process's threads.
std::chrono::nanoseconds process_cpu_time();

// Keeps this library in memory whatever the JVM does with its handle.
void pin_this_library();

// The paths of the loaded libraries that have a JVMTI agent's entry point.
std::vector<std::string> loaded_agent_libraries();

}  // namespace inject::platform
