#pragma once

#include <span>
#include <string>

#include "render/output.hpp"

// What the executable does when it is run through a link with another tool's name. Each returns that tool's exit code.
namespace inject::tool {

int run_as_jcmd(std::span<const std::string> words);
int run_as_jattach(std::span<const std::string> words);

// Scripts get the JVM's bytes as those tools give them; only a terminal has its control characters escaped.
void print_verbatim(render::Output& output, std::string_view text);

}  // namespace inject::tool
