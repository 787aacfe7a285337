#pragma once

#include <boost/json/object.hpp>
#include <map>
#include <memory>
#include <ostream>
#include <string>
#include <vector>

#include "base/path.hpp"
#include "base/pid.hpp"

namespace inject {
namespace json = boost::json;
}

namespace inject::test {

using Words = std::vector<std::string>;

inline Words operator+(Words left, const Words& right) {
  left.insert(left.end(), right.begin(), right.end());
  return left;
}

struct Result {
  int code = 0;  // 128 + N if signal N ended it
  std::string out;
  std::string err;

  // The JSON lines of that type. Throws if any line of the output is not a JSON object.
  [[nodiscard]] std::vector<json::object> records(std::string_view type) const;

  // Throws unless there is exactly one.
  [[nodiscard]] json::object record(std::string_view type) const;
};

std::ostream& operator<<(std::ostream& stream, const Result& result);

struct Setting {
  Path directory{};
  std::map<std::string, std::string> environment{};
};

// A process that the test started, with its output collected as it comes. It is killed with this object.
// Every wait throws after a minute, with all that the process printed.
class Child {
 public:
  // The first word is a path, or a name on the PATH.
  explicit Child(const Words& command, const Setting& setting = {});
  ~Child();

  [[nodiscard]] Pid pid() const;
  [[nodiscard]] std::string id() const { return std::to_string(number(pid())); }
  [[nodiscard]] bool running() const;

  void write_line(const std::string& line);
  void close_input();

  // The next line of standard output that contains `part`, after the last one that this returned.
  std::string await_line(std::string_view part);
  void await_error_text(std::string_view part);

  [[nodiscard]] Result so_far() const;
  Result wait();
  void kill();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

Result run(const Words& command, const Setting& setting = {});

// Standard output; throws unless the exit code is 0.
std::string output_of(const Words& command, const Setting& setting = {});

}  // namespace inject::test
