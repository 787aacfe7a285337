#pragma once

#include "platform-windows/pipe_stream.hpp"
#include "platform/process.hpp"

namespace inject::platform {

// A pipe with an unguessable name, for one local connection from one process. It serves both the JVM's replies and
// the agent.
class PrivatePipe final : public Endpoint {
 public:
  PrivatePipe(Pid client, const std::string& client_sid);

  [[nodiscard]] std::string name() const override { return name_; }
  std::unique_ptr<Stream> accept(const Watchdog& watchdog) override;

  // Null if the client has not come within `wait`.
  std::unique_ptr<Stream> try_accept(Millis wait);

 private:
  Pid client_;
  std::string name_;
  Handle pipe_;
  std::optional<PipeCall> connecting_;
};

}  // namespace inject::platform
