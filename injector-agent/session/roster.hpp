#pragma once

#include <memory>
#include <string>
#include <vector>

#include "session/session.hpp"

// The commands that are running in this JVM.
namespace inject::agent {

// Lists a command while it lives.
class Enrolment {
 public:
  Enrolment(std::string user, std::string command_line);
  Enrolment(const Enrolment&) = delete;
  Enrolment& operator=(const Enrolment&) = delete;
  ~Enrolment();

  [[nodiscard]] const RunningCommand& command() const { return *command_; }

 private:
  std::shared_ptr<RunningCommand> command_;
};

// The id of the debug command that has suspended threads; 0 if none has.
std::int64_t command_holding_threads();

void report_status(Session& session);
void stop_command(Session& session);

}  // namespace inject::agent
