#pragma once

#include "support/files.hpp"
#include "support/running.hpp"

namespace inject::test {

// Starts tests/targets/debugger's Scenarios. The scenarios' names are to follow.
Words jdi_command(const std::string& address);

// `debug` on a target in which Debuggee has been started.
class DebugPort : public Running {
 public:
  explicit DebugPort(Target& target, const Words& options = {});

  [[nodiscard]] std::string port() const;
  [[nodiscard]] std::string address() const { return "port:" + port(); }
  // The lines that the scenarios print, without their headings.
  [[nodiscard]] Words observe(const Words& scenarios) const;
};

}  // namespace inject::test
