#pragma once

#include <optional>
#include <string>
#include <vector>

#include "attach/figures.hpp"
#include "platform/process.hpp"

// What can be told of a JVM from outside, without attaching.
namespace inject::attach {

// Its java.version.
std::optional<std::string> java_version(platform::Process& process, const std::optional<Counters>& counters);

// 8 for "1.8.0_472", 21 for "21.0.10"; 0 if it is not a version.
int feature_release(std::string_view java_version);

// The main class, jar or module. For a program that embeds a JVM, the program.
std::string main_name(platform::Process& process, const std::optional<Counters>& counters);

double uptime_seconds(platform::Process& process, const Figures& figures);

// Calls `visit` for each JVM that we can see, by rising PID.
void for_each_jvm(const std::function<void(platform::Process&)>& visit);

}  // namespace inject::attach
