#pragma once

#include <optional>

#include "attach/jvm.hpp"

// HotSpot answers status 0 for much that failed. These decide what really happened.
namespace inject::attach {

// What went wrong, if anything did.
std::optional<Failure> judge(const Request& request, const Reply& reply);

// The flag's value as the JVM prints it, "+" or "-" for a switch; empty if it has no such flag.
std::string live_flag(Jvm& jvm, const std::string& name);

// Throws if the operator has forbidden loading agents.
void require_agents_allowed(Jvm& jvm);

// Sends the request, unless the operator has forbidden what it asks for in a way that the JVM fails to enforce.
Reply send_permitted(Jvm& jvm, const Request& request, const std::function<void()>& while_waiting = {});

// Sends the request and returns the reply's text, or throws what went wrong.
std::string ask(Jvm& jvm, const Request& request, const std::function<void()>& while_waiting = {});

// What Agent_OnAttach returned, if it was called.
std::optional<int> agent_return_code(const Reply& reply_to_load);

}  // namespace inject::attach
