#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "attach/protocol.hpp"

// What is known of HotSpot's diagnostic commands. Each function takes a whole command line.
namespace inject::attach {

std::string_view diagnostic_name(std::string_view line);

// The arguments after the name, split as the JVM splits them, without their quotes.
std::vector<std::string> diagnostic_arguments(std::string_view line);

Request diagnostic_request(const std::string& line);

// The line with each path that is not ASCII passed through `spell`, if HotSpot itself is going to open it.
std::string respell_paths(const std::string& line, const std::function<std::string(const std::string& path)>& spell);

// Whether the command is known to change nothing and to pause no longer than a thread dump.
bool is_harmless_diagnostic(std::string_view line);

// Most commands answer status 0 whatever happened, and say so only in prose.
bool diagnostic_succeeded(std::string_view line, std::string_view reply_text);

// The path, as the JVM sees it, of the file that the command wrote or is going to write.
std::optional<std::string> diagnostic_output_file(std::string_view line, std::string_view reply_text);

}  // namespace inject::attach
