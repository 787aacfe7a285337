#pragma once

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "base/path.hpp"

namespace inject::test {

struct Jdk {
  int release = 0;
  Path home;

  [[nodiscard]] std::string program(std::string_view name) const;

  // The words that start one of its tools, such as jcmd, with the options that this system needs.
  [[nodiscard]] std::vector<std::string> tool(std::string_view name) const;
};

inline std::ostream& operator<<(std::ostream& stream, const Jdk& jdk) { return stream << "JDK " << jdk.release; }

// One of each release that is installed, oldest first.
const std::vector<Jdk>& jdks();
std::vector<Jdk> jdks_from(int release);

// For tests that do not depend on the release: 17 if it is there.
const Jdk& usual_jdk();

class OnEachJdk : public testing::TestWithParam<Jdk> {
 protected:
  static const Jdk& jdk() { return GetParam(); }
};

inline std::string jdk_name(const testing::TestParamInfo<Jdk>& info) {
  return "Jdk" + std::to_string(info.param.release);
}

// Declares a suite whose TEST_P tests run on each JDK from that release on.
#define SUITE_ON_JDKS_FROM(Suite, release)                          \
  using Suite = OnEachJdk; /* NOLINT(bugprone-macro-parentheses) */ \
  GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(Suite);             \
  INSTANTIATE_TEST_SUITE_P(, Suite, testing::ValuesIn(jdks_from(release)), jdk_name)

#define SUITE_ON_EACH_JDK(Suite) SUITE_ON_JDKS_FROM(Suite, 8)

}  // namespace inject::test
