#pragma once

#include <set>

#include "support/target.hpp"

// For comparing our links with the tools that they stand in for.
namespace inject::test {

// The tool under another name, in that folder.
std::string tool_named(std::string_view name, const Folder& folder);

// What the JVM's own help lists, less the commands that would open a port.
Words listed_diagnostic_commands(const Target& target);

std::string unix_lines(std::string_view text);

// What two runs of a command have in common: the set of its lines, without numbers and spacing. Of a command that
// reports the JVM's changing insides, only the first lines.
std::set<std::string> shape_of(std::string_view command, std::string_view output);

// Whether the output of that bare command, to which the JVM answers status 0, says that it did nothing.
bool fails_without_arguments(std::string_view command, std::string_view output);

}  // namespace inject::test
