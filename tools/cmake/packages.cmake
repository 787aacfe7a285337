# Third-party packages. A cross build has none of its own to find, so it makes the same targets from the host's.
if(CMAKE_CROSSCOMPILING)
  include(${CMAKE_CURRENT_LIST_DIR}/cross-packages.cmake)
else()
  set(Boost_USE_STATIC_LIBS ON)
  set(ZLIB_USE_STATIC_LIBS ON)
  find_package(Boost 1.81 REQUIRED CONFIG COMPONENTS program_options)
  find_package(fmt REQUIRED CONFIG)
  find_package(spdlog REQUIRED CONFIG)
  # Debian's target would bring in fmt as a shared library.
  set_target_properties(spdlog::spdlog_header_only PROPERTIES INTERFACE_LINK_LIBRARIES fmt::fmt-header-only)
  find_package(pegtl 3 REQUIRED CONFIG)
  find_package(ZLIB REQUIRED)
  if(INJECT_TESTS)
    find_package(GTest REQUIRED CONFIG)
  endif()
endif()
find_package(Threads REQUIRED)

# The JDK gives the agent its headers, and compiles the sample application for Java 8.
find_program(INJECT_JAVAC javac REQUIRED HINTS $ENV{JAVA_HOME}/bin NO_CMAKE_FIND_ROOT_PATH)
file(REAL_PATH ${INJECT_JAVAC} jdk_bin)
cmake_path(GET jdk_bin PARENT_PATH jdk_bin)
find_program(INJECT_JAR jar REQUIRED HINTS ${jdk_bin} NO_CMAKE_FIND_ROOT_PATH)
find_path(INJECT_JNI_INCLUDE jvmti.h REQUIRED HINTS ${jdk_bin}/../include NO_CMAKE_FIND_ROOT_PATH)
add_library(jni-headers INTERFACE)
target_include_directories(jni-headers SYSTEM INTERFACE
  ${INJECT_JNI_INCLUDE} ${INJECT_JNI_INCLUDE}/$<IF:$<BOOL:${WIN32}>,win32,linux>)

# Compiles the .java files below `folder` for Java 8 or RELEASE, with debug information, into the jar at `output`.
function(inject_jar output folder)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "MANIFEST;RELEASE" "CLASSPATH")
  if(NOT arg_RELEASE)
    set(arg_RELEASE 8)
  endif()
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.java)
  add_custom_command(OUTPUT ${output} DEPENDS ${sources} ${arg_MANIFEST} VERBATIM COMMAND_EXPAND_LISTS
    COMMAND ${CMAKE_COMMAND} -E rm -rf ${output}.classes
    COMMAND ${INJECT_JAVAC} --release ${arg_RELEASE} -g -parameters -encoding UTF-8 -Xlint:all,-options,-path -Werror -J-XX:TieredStopAtLevel=1
      "$<$<BOOL:${arg_CLASSPATH}>:-cp;${arg_CLASSPATH}>" -d ${output}.classes ${sources}
    COMMAND ${INJECT_JAR} --create --file ${output} "$<$<BOOL:${arg_MANIFEST}>:--manifest;${arg_MANIFEST}>" -C ${output}.classes .)
endfunction()
