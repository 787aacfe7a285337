#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/path.hpp"
#include "base/pid.hpp"

namespace inject::tool {

// A JDK's program, from JAVA_HOME or else the PATH.
std::optional<Path> find_jdk_program(const std::string& name);

// A program that we started, with its output and errors in one pipe. It is killed with this object, unless released.
class ChildProcess {
 public:
  ChildProcess(const Path& program, const std::vector<std::string>& arguments);
  ~ChildProcess();

  [[nodiscard]] Pid pid() const;

  // Nothing once it has closed its output.
  std::optional<std::string> read_line();

  // Closes its input, and returns its exit code.
  int finish();

  // Lets it outlive the tool.
  void release();

 private:
  struct State;  // keeps Boost.Process's heavy headers in one source file
  std::unique_ptr<State> state_;
};

}  // namespace inject::tool
