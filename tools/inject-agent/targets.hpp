#pragma once

#include "cli/arguments.hpp"
#include "render/output.hpp"

namespace inject::tool {

// Runs the command on each JVM that its arguments select, reports failures, and returns the exit code.
Exit run_on_targets(const Arguments& arguments, render::Output& output);

// Whether --name, if it is given, selects that main class or jar.
bool name_selects(const Arguments& arguments, std::string_view main);

// The value of --pid.
Pid given_pid(const Arguments& arguments);

}  // namespace inject::tool
