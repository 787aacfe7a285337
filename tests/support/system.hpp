#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "base/path.hpp"
#include "base/pid.hpp"

// What the tests need of the system; support/linux and support/windows each define it.
namespace inject::test {

extern const std::string_view kProgramSuffix;
extern const std::string_view kLibrarySuffix;
extern const std::string_view kPathSeparator;

// Fences the test off from the machine's other processes, before any thread starts.
void isolate();

// Folders that may be a JDK's home.
std::vector<Path> possible_jdk_homes();

// Options that every target needs on this system.
std::vector<std::string> system_jvm_options();

// Those of ZGC and Shenandoah that can run here.
std::vector<std::string> concurrent_collectors();

void link_program(const Path& program, const Path& name);
void keep_from_children(int descriptor);
void keep_from_children(void* handle);
int shell_exit_code(int native_status);
void kill_process(Pid pid);

// Descriptors, or handles.
std::int64_t open_handles(Pid pid);

// Resident, or committed.
std::int64_t memory_in_use(Pid pid);

}  // namespace inject::test
