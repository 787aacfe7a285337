target_compile_definitions(inject-settings INTERFACE WIN32_LEAN_AND_MEAN NOMINMAX _WIN32_WINNT=0x0A00)

set(guest_sources guest.cpp pipe_stream.cpp)
inject_library(platform-guest SOURCES ${guest_sources} LINKS base)

file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
list(REMOVE_ITEM sources ${guest_sources})
# shcore has CommandLineToArgvW without shell32, whose window libraries would double the start-up time.
inject_library(platform SOURCES ${sources} ../platform/files.cpp LINKS platform-guest base-log shcore ntdll ws2_32)
set_source_files_properties(loopback.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON) # winsock2.h must come first

# Both carry their own C++ runtime. With no time stamp, the same sources give the same agent, and so the same hash.
foreach(linking platform-agent-linking platform-tool-linking)
  add_library(${linking} INTERFACE)
endforeach()
if(MINGW)
  target_link_options(platform-agent-linking INTERFACE -static -Wl,--strip-all,--no-insert-timestamp)
  target_link_options(platform-tool-linking INTERFACE -static -Wl,--strip-debug)
endif()
