#pragma once

#include <memory>

#include "invocation.hpp"
#include "platform/stream.hpp"

namespace inject::tool {

// Whether the file is any build's agent.
bool is_our_agent(const Path& path);

// Where the JVM has loaded this build's agent from, if it has.
std::optional<Path> loaded_agent_path(platform::Process& process);

// Loads the agent, which is cheap if it is loaded already, and returns the connection that it makes for `token`.
std::unique_ptr<platform::Stream> inject_agent(Invocation& invocation, const std::string& token);

// For commands that make the JVM load classes. One whose initialiser fails can never be used again, by the application
// either.
void require_spare_metaspace(Invocation& invocation);

void note_agent_warning(Invocation& invocation);

}  // namespace inject::tool
