#pragma once

#include "probes/probe.hpp"
#include "sampling/stack_profile.hpp"

namespace inject::agent {

// For what has no event that a late agent can have: a probe in the JDK, whose hits go into a profile.
class ProfilingProbe : public Probe {
 public:
  using Probe::Probe;

  void keep_up() override { thinner.keep_up(); }

  void send_results(Session& session, bool is_last) override {
    is_last ? profile.send(session) : profile.report_progress(session);
  }

  [[nodiscard]] bool is_finished() const override { return profile.samples() >= wanted_hits; }

  [[nodiscard]] Totals totals() const override { return {profile.samples(), dropped(), thinner.has_thinned()}; }

 protected:
  StackProfile profile;
  Thinner thinner;
};

}  // namespace inject::agent
