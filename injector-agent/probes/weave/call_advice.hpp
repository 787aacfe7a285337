#pragma once

#include <set>

#include "probes/weave/condition.hpp"

// Advice that follows a call from its entry to its exit. What each is given must outlive it.
namespace inject::weave {

using OptionalCondition = std::optional<wire::Condition>;

// Reports each call that meets the condition. With a depth above 0 it also records the calls that it makes.
std::unique_ptr<Advice> watch_advice(Host& host, const OptionalCondition& condition, int trace_depth = 0);

// Records the calls that the method makes while it runs below a traced one.
std::unique_ptr<Advice> callee_advice(Host& host);

std::unique_ptr<Advice> time_advice(Host& host, const OptionalCondition& condition);

}  // namespace inject::weave
