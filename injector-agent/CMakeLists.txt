inject_library(classfile FOLDERS classfile LINKS base)
inject_library(wire FOLDERS wire LINKS classfile)
set_source_files_properties(wire/boost_json.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

set(bridge ${CMAKE_CURRENT_BINARY_DIR}/bridge.jar)
set(script ${PROJECT_SOURCE_DIR}/tools/cmake/embed.cmake)
inject_jar(${bridge} ${CMAKE_CURRENT_SOURCE_DIR}/probes/java)
add_custom_command(OUTPUT embedded-bridge.cpp DEPENDS ${bridge} ${script} VERBATIM
  COMMAND ${CMAKE_COMMAND} -DOUTPUT=embedded-bridge.cpp -DCLASSES=${bridge}.classes/java/lang -P ${script})
inject_library(embedded-bridge SOURCES ${CMAKE_CURRENT_BINARY_DIR}/embedded-bridge.cpp)

inject_library(agent-parts FOLDERS jvm session inspect hotswap LINKS wire platform-guest jni-headers)
inject_library(probes FOLDERS probes sampling LINKS agent-parts embedded-bridge)
inject_library(debugger FOLDERS debug LINKS probes)

add_library(agent MODULE entry.cpp)
target_link_libraries(agent PRIVATE debugger $<IF:$<BOOL:${INJECT_SANITIZE}>,-shared-libasan,platform-agent-linking>)
set_target_properties(agent PROPERTIES PREFIX "" SKIP_BUILD_RPATH ON)
if(INJECT_AGENT_ONLY)
  # conda-forge's compiler adds a search path of the build machine's.
  file(GENERATE OUTPUT drop-rpath.cmake CONTENT "file(RPATH_REMOVE FILE \"$<TARGET_FILE:agent>\")")
  add_custom_command(TARGET agent POST_BUILD COMMAND ${CMAKE_COMMAND} -P drop-rpath.cmake)
endif()
