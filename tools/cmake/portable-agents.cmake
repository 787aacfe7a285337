# Builds the agent again for old glibc and for musl, with conda-forge's toolchains. Sets glibc_agent and musl_agent.
include(ExternalProject)

# The only place where the build names an architecture.
set(architecture ${CMAKE_SYSTEM_PROCESSOR})
set(glibc_compiler ${INJECT_AGENT_TOOLCHAINS}/glibc-2.17/bin/${architecture}-conda-linux-gnu-g++)
set(musl_compiler ${CMAKE_CURRENT_BINARY_DIR}/musl-c++)
file(CONFIGURE OUTPUT ${musl_compiler} @ONLY CONTENT [[
#!/bin/sh
export ZIG_GLOBAL_CACHE_DIR="@INJECT_AGENT_TOOLCHAINS@/zig-cache"
exec "@INJECT_AGENT_TOOLCHAINS@/zig/bin/zig" c++ -target @architecture@-linux-musl -dynamic -g0 "$@"
]])
file(CHMOD ${musl_compiler} PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)

foreach(c_library glibc musl)
  set(directory ${PROJECT_BINARY_DIR}/release/${c_library})
  set(${c_library}_agent ${directory}/injector-agent/agent.so)
  ExternalProject_Add(${c_library}-agent SOURCE_DIR ${PROJECT_SOURCE_DIR} BINARY_DIR ${directory}
    CMAKE_ARGS -DINJECT_AGENT_ONLY=ON -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_CXX_COMPILER=${${c_library}_compiler}
      -DCMAKE_BUILD_TYPE=Release -DCMAKE_UNITY_BUILD=ON -DCMAKE_AR=${CMAKE_AR} -DCMAKE_RANLIB=${CMAKE_RANLIB}
      -DINJECT_JAVAC=${INJECT_JAVAC}
    BUILD_ALWAYS ON BUILD_BYPRODUCTS ${${c_library}_agent} INSTALL_COMMAND "")
endforeach()
