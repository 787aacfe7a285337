#pragma once

#include <span>

#include "platform-windows/user_files.hpp"

namespace inject::platform {

std::unique_ptr<Scratch> make_scratch_directory(UserFiles& files, const Path& parent);

// A scratch directory's janitor is this executable again, started with these words. It waits for the tool to end, and
// then for the JVM to close its file, as Windows cannot delete one that is open.
bool is_janitor_command(std::span<const std::string> words);
int run_janitor(std::span<const std::string> words);

}  // namespace inject::platform
