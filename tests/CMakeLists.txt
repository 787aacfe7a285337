include(GoogleTest)

file(GLOB unit_sources CONFIGURE_DEPENDS unit/*.cpp)
add_executable(unit-tests ${unit_sources})
target_include_directories(unit-tests PRIVATE .)
target_link_libraries(unit-tests PRIVATE tool embedded probes GTest::gmock GTest::gtest_main)
add_test(NAME unit-tests COMMAND unit-tests)
set(test_targets unit-tests)

if(INJECT_SANITIZE)
  add_executable(fuzz-parsers fuzz/fuzz_parsers.cpp)
  target_include_directories(fuzz-parsers PRIVATE .)
  target_link_libraries(fuzz-parsers PRIVATE tool embedded debugger -fsanitize=fuzzer)
  add_test(NAME the-fuzzers-take-their-seeds COMMAND ${PROJECT_SOURCE_DIR}/tools/fuzz --seconds 0)
elseif(NOT WIN32)
  set(agent ${PROJECT_SOURCE_DIR}/injector-agent)
  add_executable(race-tests races/queues.cpp ${agent}/debug/mailbox.cpp ${agent}/probes/site_table.cpp
    ${agent}/session/hit_queue.cpp ${agent}/session/running.cpp ${agent}/session/session.cpp ${agent}/jvm/jni.cpp)
  target_compile_options(race-tests PRIVATE -fsanitize=thread)
  target_link_libraries(race-tests PRIVATE wire jni-headers GTest::gtest_main -fsanitize=thread)
  # ThreadSanitizer cannot start among all the addresses that newer kernels choose.
  add_test(NAME race-tests COMMAND setarch --addr-no-randomize $<TARGET_FILE:race-tests>)
  list(APPEND test_targets race-tests)
endif()

if(NOT INJECT_SANITIZE)
  add_subdirectory(targets)

  file(GLOB system_sources CONFIGURE_DEPENDS
    support/*.cpp support/${INJECT_PLATFORM}/*.cpp system/*.cpp system/${INJECT_PLATFORM}/*.cpp)
  if(TARGET inject-agent-release)
    list(APPEND system_sources system/release/release_test.cpp)
    set_source_files_properties(system/release/release_test.cpp PROPERTIES
      COMPILE_DEFINITIONS AGENT_TOOLCHAINS="${INJECT_AGENT_TOOLCHAINS}")
    add_test(NAME the-release-agent-does-the-same COMMAND system-tests --gtest_filter=Overview.*:Get.*:Redefine.Swaps*)
    set_tests_properties(the-release-agent-does-the-same PROPERTIES ENVIRONMENT INJECT_TEST_TOOL=$<TARGET_FILE:inject-agent-release>)
  endif()
  add_executable(system-tests ${system_sources})
  target_include_directories(system-tests PRIVATE .)
  target_link_libraries(system-tests PRIVATE tool embedded ZLIB::ZLIB GTest::gmock Threads::Threads)
  set_source_files_properties(support/child.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  target_compile_definitions(system-tests PRIVATE
    BUILD_DIRECTORY="${PROJECT_BINARY_DIR}" SOURCE_DIRECTORY="${PROJECT_SOURCE_DIR}" BUILD_JNI_INCLUDE="${INJECT_JNI_INCLUDE}")
  add_dependencies(system-tests inject-agent test-targets)
  list(APPEND test_targets system-tests)

  # Listed when they are run, because there is one for each JDK that is there then.
  set(discovery DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES)
  gtest_discover_tests(system-tests ${discovery} TEST_FILTER -*AsRoot*:*Fleet* PROPERTIES TIMEOUT 600)
  gtest_discover_tests(system-tests ${discovery} TEST_FILTER *AsRoot* PROPERTIES TIMEOUT 300 LABELS root)
  # These act on every JVM that they can see. On Linux each test has a PID namespace; under Wine they must run alone.
  gtest_discover_tests(system-tests ${discovery} TEST_FILTER *Fleet*:-*AsRoot* PROPERTIES TIMEOUT 300 RUN_SERIAL "${CMAKE_CROSSCOMPILING}")
endif()

if(WIN32)
  file(GLOB windows_only support/windows/*.cpp system/windows/*.cpp)
  set_source_files_properties(${windows_only} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON) # windows.h has many macros
  target_link_libraries(system-tests PRIVATE ws2_32)
endif()
if(MINGW)
  foreach(target IN LISTS test_targets)
    target_link_options(${target} PRIVATE -static -s)
    target_compile_options(${target} PRIVATE -Wa,-mbig-obj)
  endforeach()
endif()
if(CMAKE_CROSSCOMPILING)
  add_test(NAME console-completions-and-zip COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/system/windows/from-outside ${PROJECT_BINARY_DIR})
  set_tests_properties(console-completions-and-zip PROPERTIES TIMEOUT 300 RUN_SERIAL ON)
endif()

# The tests' own speed does not matter, and their build time does.
foreach(target IN LISTS test_targets)
  target_compile_options(${target} PRIVATE $<$<NOT:$<BOOL:${MSVC}>>:-O0>)
  set_target_properties(${target} PROPERTIES UNITY_BUILD_BATCH_SIZE 8)
endforeach()
