#pragma once

#include <string>

#include "invocation.hpp"

// Shared by the commands that are one attach request.
namespace inject::tool {

// Prints the reply, or throws the `failure` that it amounts to.
void report_reply(Invocation& invocation, std::string_view text, const std::optional<Failure>& failure = {});

// Sends the request, judges the reply and reports it.
void run_operation(Invocation& invocation, const attach::Request& request);

inline constexpr Option kLive{"live", 0, "",
                              "only reachable objects, after a full collection; the default (also -live)"};
inline constexpr Option kUnreachable{"unreachable", 0, "", "garbage too, with no collection first (also -all)"};
bool wants_live_only(const Arguments& arguments);

// The one diagnostic command that the client answers itself.
inline constexpr std::string_view kPrintCounters = "PerfCounter.print";
std::string counter_listing(attach::Jvm& jvm);

}  // namespace inject::tool
