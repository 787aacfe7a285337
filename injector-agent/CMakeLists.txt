inject_library(wire FOLDERS wire LINKS base)
set_source_files_properties(wire/boost_json.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
if(INJECT_SANITIZE)
  return()
endif()

inject_library(agent-parts FOLDERS jvm session inspect LINKS wire platform-guest jni-headers)

add_library(agent MODULE entry.cpp)
target_link_libraries(agent PRIVATE agent-parts platform-agent-linking)
set_target_properties(agent PROPERTIES PREFIX "" SKIP_BUILD_RPATH ON)
