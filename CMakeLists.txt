cmake_minimum_required(VERSION 3.25)
project(inject-agent VERSION 0.1.0 LANGUAGES CXX
  DESCRIPTION "Look inside a running HotSpot JVM, with no JDK and no restart")

option(INJECT_TESTS "Build the tests" ON)
option(INJECT_SANITIZE "Build only the unit tests, the fuzzers and the agent, with clang's ASan and UBSan" OFF)
option(INJECT_AGENT_ONLY "Build only the agent, as the release build does for each C library" OFF)
set(INJECT_AGENT_TOOLCHAINS "" CACHE PATH "Holds glibc-2.17/ and zig/, to embed agents for old glibc and musl")

include(tools/cmake/settings.cmake)
include(tools/cmake/packages.cmake)

add_subdirectory(base)
add_subdirectory(platform-${INJECT_PLATFORM})
add_subdirectory(injector-agent)
if(INJECT_AGENT_ONLY)
  return()
endif()
add_subdirectory(attach)
add_subdirectory(tools/sample-app)
add_subdirectory(tools/inject-agent)

if(INJECT_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(NOT INJECT_SANITIZE)
  include(tools/cmake/packaging.cmake)
endif()
