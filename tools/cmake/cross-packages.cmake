# The targets that find_package would give, made from Debian's headers, which are the same for every system.
# Only their three folders are linked in: the whole of /usr/include would bring the host's glibc.
set(headers ${PROJECT_BINARY_DIR}/package-headers)
file(MAKE_DIRECTORY ${headers})
foreach(package boost fmt spdlog)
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
