# The agent's share is kept apart, as it must also build against glibc 2.17 and musl.
set(guest_sources guest.cpp socket_stream.cpp)
inject_library(platform-guest SOURCES ${guest_sources} LINKS base Threads::Threads)

# How the agent is linked: see "The agent file" in docs/architecture.md.
add_library(platform-agent-linking INTERFACE)
target_link_options(platform-agent-linking INTERFACE
  -Wl,-z,now,-z,nodelete,-z,relro,-z,noexecstack,--no-undefined,--strip-debug,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/agent.exports
  $<$<CXX_COMPILER_ID:GNU>:-static-libstdc++ -static-libgcc>)

add_library(platform-tool-linking INTERFACE)
set(order ${CMAKE_CURRENT_SOURCE_DIR}/startup-order.ld)
target_link_options(platform-tool-linking INTERFACE -static -Wl,-T,${order},-Map=$<TARGET_PROPERTY:RUNTIME_OUTPUT_DIRECTORY>/inject-agent.map)
set_target_properties(platform-tool-linking PROPERTIES INTERFACE_LINK_DEPENDS ${order})

if(NOT INJECT_AGENT_ONLY)
  file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
  list(REMOVE_ITEM sources ${guest_sources})
  inject_library(platform SOURCES ${sources} ../platform/files.cpp LINKS platform-guest base-log)
endif()
