#pragma once

#include <span>
#include <string>

#include "cli/arguments.hpp"

namespace inject::tool {

// `words` come after the program's name. The result has a command unless the line asks only for help or the version.
Arguments parse_command_line(std::span<const std::string> words);

}  // namespace inject::tool
