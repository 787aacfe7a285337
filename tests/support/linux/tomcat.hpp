#pragma once

#include <optional>

#include "support/target.hpp"

namespace inject::test {

// A private instance of Debian's Tomcat on loopback, whose servlet at /price answers "100".
class Tomcat {
 public:
  explicit Tomcat(const Jdk& jdk);

  [[nodiscard]] std::string id() const { return server_->id(); }
  [[nodiscard]] Result tool(const Words& arguments) const { return test::tool(Words{id()} + arguments); }

  std::string get() { return client_.ask("WebLoad.get " + port_ + " /price"); }
  void start_load() { client_.ask("WebLoad.start " + port_ + " /price"); }

  // Returns once the application has started again, in a new loader.
  void redeploy();

  void await_answers(const std::string& answer, int count);

  // The different answers that the load got, as "[100, 90]".
  std::string stop_load() { return client_.ask("WebLoad.stop"); }

  [[nodiscard]] std::string log() const { return server_->so_far().out + server_->so_far().err; }

 private:
  Target client_;
  std::string port_;
  std::optional<Child> server_;
};

}  // namespace inject::test
