#pragma once

#include <optional>
#include <string>

#include "attach/jvm.hpp"

// Loading someone else's agent: a native library or a Java agent's jar.
namespace inject::attach {

inline constexpr std::size_t kMaxAgentFileBytes = std::size_t{1} << 30;

// The request that loads `file`, which is in our view or else in the JVM's. If the JVM cannot read it where it is,
// it is first copied to a private directory below `chosen_parent` or the JVM's temporary directory.
Request agent_load_request(Jvm& jvm, const Path& file, const std::string& options,
                           const std::optional<Path>& chosen_parent);

// Like judge(), but works out the reason where JDK 8 gives none.
std::optional<Failure> judge_agent_load(Jvm& jvm, const Request& request, const Reply& reply);

// From JDK 21 on, the JVM warns in its own output of each agent that is new to it, unless a flag allows them.
bool warns_of_agents(Jvm& jvm);

}  // namespace inject::attach
