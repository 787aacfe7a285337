#pragma once

#include "probes/probe.hpp"

namespace inject::agent {

// Checks the probe against the loaded classes, sets it, sends its results until the command ends, and removes it.
// Besides the probe's own records it sends "matched", "note", "ready" and "end".
void run_probe(Session& session, Probe& probe);

}  // namespace inject::agent
