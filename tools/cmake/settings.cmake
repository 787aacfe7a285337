# Compiler settings for all of our own code.
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 16)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

if(WIN32)
  set(INJECT_PLATFORM windows)
else()
  set(INJECT_PLATFORM linux)
  set(CMAKE_CXX_VISIBILITY_PRESET hidden)
  set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
endif()

add_library(inject-settings INTERFACE)
target_include_directories(inject-settings INTERFACE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/injector-agent)
target_compile_definitions(inject-settings INTERFACE
  BOOST_PROCESS_USE_STD_FS BOOST_JSON_NO_LIB BOOST_CONTAINER_NO_LIB ZLIB_CONST
  FMT_STATIC_THOUSANDS_SEPARATOR=0) # keeps locales out of the agent
if(MSVC)
  target_compile_options(inject-settings INTERFACE /W4 /utf-8)
else()
  string(REPLACE -O3 -O2 CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")
  target_compile_options(inject-settings INTERFACE
    -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wsign-conversion -Wold-style-cast -Wnon-virtual-dtor -Werror
    -ffunction-sections -fdata-sections -ffile-prefix-map=${PROJECT_SOURCE_DIR}/=
    # GCC 12 reports overlaps that do not exist inside std::string's operator+, and reads of empty optionals that do not happen.
    $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict -Wno-maybe-uninitialized>)
  target_link_options(inject-settings INTERFACE -Wl,--gc-sections)
endif()
if(INJECT_SANITIZE)
  add_compile_options(-fsanitize=address,undefined,fuzzer-no-link -fno-sanitize=vptr,function -fno-sanitize-recover=all -O1 -g1 -D_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=address,undefined)
endif()

# A static library of all the sources in and below the given folders of the current one.
function(inject_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "FOLDERS;SOURCES;LINKS")
  list(TRANSFORM arg_FOLDERS APPEND /*.cpp)
  if(arg_FOLDERS)
    file(GLOB_RECURSE found CONFIGURE_DEPENDS ${arg_FOLDERS})
  endif()
  add_library(${name} STATIC ${found} ${arg_SOURCES})
  target_link_libraries(${name} PUBLIC inject-settings ${arg_LINKS})
endfunction()
