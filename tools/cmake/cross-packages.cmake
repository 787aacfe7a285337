# The targets that find_package would give, made from Debian's headers, which are the same for every system.
# Only their own folders are linked in: the whole of /usr/include would bring the host's glibc.
set(headers ${PROJECT_BINARY_DIR}/package-headers)
file(MAKE_DIRECTORY ${headers})
foreach(package boost fmt protozero spdlog tao)
  file(CREATE_LINK /usr/include/${package} ${headers}/${package} SYMBOLIC)
endforeach()

function(header_package name)
  add_library(${name} INTERFACE IMPORTED GLOBAL)
  target_include_directories(${name} INTERFACE ${headers})
  target_compile_definitions(${name} INTERFACE ${ARGN})
endfunction()
header_package(Boost::headers BOOST_ALL_NO_LIB)
header_package(fmt::fmt-header-only FMT_HEADER_ONLY)
header_package(spdlog::spdlog_header_only FMT_HEADER_ONLY SPDLOG_FMT_EXTERNAL)
header_package(taocpp::pegtl)
if(INJECT_AGENT_ONLY)
  return()
endif()

# MinGW has zlib. The other two are built from Debian's sources, which tools/setup.sh fetches.
set(ZLIB_USE_STATIC_LIBS ON)
find_package(ZLIB REQUIRED)

set(INJECT_PROGRAM_OPTIONS_SOURCES "" CACHE PATH "The libs/program_options/src folder of Boost")
file(GLOB sources ${INJECT_PROGRAM_OPTIONS_SOURCES}/*.cpp)
add_library(program-options STATIC ${sources})
target_link_libraries(program-options PUBLIC Boost::headers)
add_library(Boost::program_options ALIAS program-options)

if(INJECT_TESTS)
  set(INSTALL_GTEST OFF)
  add_subdirectory(/usr/src/googletest googletest EXCLUDE_FROM_ALL SYSTEM)
  foreach(library gtest gtest_main gmock)
    target_compile_options(${library} PRIVATE -O0)
  endforeach()
endif()
