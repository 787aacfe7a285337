#pragma once

#include "probes/weave/weaver.hpp"
#include "wire/condition.hpp"

namespace inject::weave {

// The descriptor of `elapsed`, which is a long of nanoseconds.
inline constexpr std::string_view kDuration = "T";

// What a condition may name at one place, besides the fields of `this` and the class's own static fields.
struct Scope {
  // With argN as a second name for each parameter.
  static Scope of_parameters(const Weaver& weaver, const std::vector<Named>& parameters);

  std::vector<Named> names;     // the first of a name counts
  std::vector<Shown> absent{};  // as `result` is after a throw: a test of one of these is false
};

// Writes code that goes on if all the parts hold, and otherwise jumps to `otherwise`. The stack must be empty.
// Throws Failure, with a caret in the source, if they do not fit the scope.
void write_condition(Weaver& weaver, Host& host, const std::string& source, std::span<const wire::Expression> parts,
                     const Scope& scope, Label otherwise);

inline void write_condition(Weaver& weaver, Host& host, const std::optional<wire::Condition>& condition,
                            const Scope& scope, Label otherwise) {
  if (condition) write_condition(weaver, host, condition->source, {&condition->root, 1}, scope, otherwise);
}

}  // namespace inject::weave
