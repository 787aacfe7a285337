#pragma once

#include "probes/weave/call_advice.hpp"

namespace inject::weave {

// What is done to a call. A delay may come before either of the others.
struct Force {
  struct Result {
    std::string typed;
    std::optional<wire::Expression> literal;  // if what was typed reads as one
  };

  std::optional<Result> result{};
  bool throws = false;  // what InjectAgent.hit answers
  std::int64_t delay_millis = 0;
};

// A call is forced if InjectAgent.hit answers anything but null. What is given must outlive the advice.
std::unique_ptr<Advice> force_advice(Host& host, const OptionalCondition& condition, const Force& force);

}  // namespace inject::weave
