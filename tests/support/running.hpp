#pragma once

#include "support/target.hpp"

namespace inject::test {

// A command that keeps running, with --json. It is in effect when the constructor returns.
class Running : public Child {
 public:
  Running(const Target& target, const Words& arguments);

  // Ends it with `stop`, which works on every system, and checks that it exits 0.
  Result finish();

 private:
  const Target& target_;
  std::string command_line_;
};

// The line of tests/targets/app/target/NAME.java that ends in that comment, as NAME.java:LINE.
std::string marked_line(const std::string& name, const std::string& mark);

// What each record has under that JSON pointer, as a JSON array.
std::string column(const std::vector<json::object>& records, std::string_view pointer);

}  // namespace inject::test
