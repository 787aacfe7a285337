#include <gmock/gmock.h>

#include <iostream>

#include "support/jdk.hpp"
#include "support/system.hpp"

int main(int argc, char** argv) try {
  using namespace inject::test;
  if (argc == 2 && std::string_view(argv[1]) == "--list-jdks") {
    for (const Jdk& jdk : jdks()) std::cout << jdk << ": " << inject::to_text(jdk.home) << "\n";
    return 0;
  }
  testing::InitGoogleMock(&argc, argv);
  if (!GTEST_FLAG_GET(list_tests)) isolate();
  return RUN_ALL_TESTS();
} catch (const std::exception& fault) {
  std::cerr << fault.what() << "\n";
  return 1;
}
