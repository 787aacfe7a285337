#pragma once

#include "invocation.hpp"

namespace inject::tool {

// Estimates from the heap's size how long `work` will pause the application. Past a second, it needs --yes.
void confirm_pause(Invocation& invocation, std::string_view work);

void report_pause(render::Output& output, double seconds);

}  // namespace inject::tool
