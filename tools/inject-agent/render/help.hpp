#pragma once

#include <string>

#include "cli/command.hpp"
#include "render/style.hpp"

// Everything that describes the commands, made from their table.
namespace inject::render {

std::string general_help(const Style& style);
std::string command_help(const tool::Command& command, const Style& style);
std::string manual_page();

// Throws Failure for a shell that it does not know.
std::string completion_script(std::string_view shell);

}  // namespace inject::render
