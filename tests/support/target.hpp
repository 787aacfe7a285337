#pragma once

#include <gmock/gmock.h>

#include <boost/json/serialize.hpp>
#include <functional>

#include "base/text.hpp"
#include "support/child.hpp"
#include "support/files.hpp"
#include "support/jdk.hpp"

namespace inject::test {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::StartsWith;

std::string tool_path();
Result tool(const Words& arguments, const Setting& setting = {});

struct Start {
  Words options{};
  Words wrapper{};  // a command that runs the rest of the line
  Words program{};  // in place of the class path and main class
  Setting setting{};
  bool await_ready = true;
};

// A real JVM that runs tests/targets/app.
class Target : public Child {
 public:
  explicit Target(const Jdk& jdk, const Start& start = {});

  // Calls a method in the target: see Main.java.
  std::string ask(const std::string& call);
  std::int64_t ask_number(const std::string& call) { return std::stoll(ask(call)); }

  // Runs the tool on this JVM.
  [[nodiscard]] Result tool(const Words& arguments) const { return test::tool(Words{id()} + arguments); }

  // Runs the JDK's own jcmd on it.
  [[nodiscard]] std::string jcmd(const Words& arguments) const {
    return output_of(jdk_.tool("jcmd") + Words{id()} + arguments);
  }

  // Checks that it still works, ends it, and checks that it printed nothing but its answers and JEP 451's warning.
  void expect_unharmed();

 private:
  Jdk jdk_;
};

// For a state that announces itself by no event. Throws after a minute.
void eventually(std::string_view what, const std::function<bool()>& holds);

inline std::int64_t number_at(const json::object& record, std::string_view key) {
  return record.at(key).to_number<std::int64_t>();
}
inline double real_at(const json::object& record, std::string_view key) { return record.at(key).to_number<double>(); }
inline std::string text_at(const json::object& record, std::string_view key) {
  return std::string(record.at(key).as_string());
}

std::size_t occurrences(std::string_view text, std::string_view part);

// It starts as a dump in the hprof format does, and ends with that format's last record.
inline bool is_whole_heap_dump(std::string_view bytes) {
  return bytes.starts_with("JAVA PROFILE 1.0.2") && bytes.ends_with(std::string_view("\x2C\0\0\0\0\0\0\0\0", 9));
}

// Exit 0, and standard output contains `part`.
MATCHER_P(Prints, part, "exits 0 and prints " + testing::PrintToString(part)) {
  return arg.code == 0 && contains(arg.out, part);
}

MATCHER(Succeeds, "exits 0") { return arg.code == 0; }

// That exit code, and standard error contains `part`.
MATCHER_P2(Fails, code, part, "exits " + testing::PrintToString(code) + " and says " + testing::PrintToString(part)) {
  return arg.code == code && contains(arg.err, part);
}

}  // namespace inject::test
