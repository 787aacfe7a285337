inject_library(base SOURCES text.cpp unicode.cpp printable.cpp LINKS Boost::headers fmt::fmt-header-only)
if(NOT INJECT_AGENT_ONLY)
  inject_library(base-log SOURCES log.cpp LINKS base spdlog::spdlog_header_only)
endif()
