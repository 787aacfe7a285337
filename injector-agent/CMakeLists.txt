inject_library(wire FOLDERS wire LINKS base)
set_source_files_properties(wire/boost_json.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
if(INJECT_SANITIZE)
  return()
endif()

inject_library(agent-parts FOLDERS jvm session inspect LINKS wire platform-guest jni-headers)

add_library(agent MODULE entry.cpp)
target_link_libraries(agent PRIVATE agent-parts platform-agent-linking)
set_target_properties(agent PROPERTIES PREFIX "" SKIP_BUILD_RPATH ON)
if(INJECT_AGENT_ONLY)
  # conda-forge's compiler adds a search path of the build machine's.
  file(GENERATE OUTPUT drop-rpath.cmake CONTENT "file(RPATH_REMOVE FILE \"$<TARGET_FILE:agent>\")")
  add_custom_command(TARGET agent POST_BUILD COMMAND ${CMAKE_COMMAND} -P drop-rpath.cmake)
endif()
