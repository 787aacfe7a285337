file(CONFIGURE OUTPUT version.hpp CONTENT [[
#pragma once
namespace inject {
inline constexpr const char* kVersion = "@PROJECT_VERSION@";
}
]])

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS profiles/flame_graph.html)
file(READ profiles/flame_graph.html page)
file(CONFIGURE OUTPUT flame_graph_page.hpp @ONLY CONTENT [[
#pragma once
namespace inject::tool {
inline constexpr const char* kFlameGraphPage = R"page(@page@)page";
}
]])

inject_library(tool FOLDERS agent classes cli commands debug drop_in heap probes profiles render threads SOURCES output_file.cpp run_limits.cpp targets.cpp child_process.cpp
  LINKS attach wire classfile Boost::program_options taocpp::pegtl)
target_include_directories(tool PUBLIC . ${CMAKE_CURRENT_BINARY_DIR})
set_source_files_properties(child_process.cpp probes/condition_parser.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

# A library of the sample application and the given agents, each a C library's name and a path.
function(embed_agents name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "AGENTS;DEPENDS")
  list(JOIN arg_AGENTS , agents)
  set(sample ${PROJECT_BINARY_DIR}/tools/sample-app/shop.jar)
  set(script ${PROJECT_SOURCE_DIR}/tools/cmake/embed.cmake)
  add_custom_command(OUTPUT ${name}.cpp DEPENDS ${arg_DEPENDS} sample-app ${sample} ${script} VERBATIM
    COMMAND ${CMAKE_COMMAND} -DOUTPUT=${name}.cpp -DAGENTS=${agents} -DSAMPLE=${sample} -P ${script})
  inject_library(${name} SOURCES ${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp)
  target_include_directories(${name} PRIVATE .)
endfunction()

function(static_tool name embedded directory)
  add_executable(${name})
  target_link_libraries(${name} PRIVATE tool-main tool ${embedded} platform-tool-linking)
  set_target_properties(${name} PROPERTIES OUTPUT_NAME inject-agent RUNTIME_OUTPUT_DIRECTORY ${directory})
endfunction()

if(INJECT_SANITIZE)
  embed_agents(embedded AGENTS glibc ${CMAKE_CURRENT_LIST_FILE}) # the unit tests load no agent, so any bytes will do
  return()
endif()

add_library(tool-main OBJECT main.cpp)
target_link_libraries(tool-main PRIVATE tool)
embed_agents(embedded AGENTS $<IF:$<BOOL:${WIN32}>,windows,glibc> $<TARGET_FILE:agent> DEPENDS agent)
static_tool(inject-agent embedded ${PROJECT_BINARY_DIR})

if(INJECT_AGENT_TOOLCHAINS)
  include(../cmake/portable-agents.cmake)
  embed_agents(embedded-portable AGENTS glibc ${glibc_agent} musl ${musl_agent}
    DEPENDS glibc-agent musl-agent ${glibc_agent} ${musl_agent})
  static_tool(inject-agent-release embedded-portable ${PROJECT_BINARY_DIR}/release)
endif()
