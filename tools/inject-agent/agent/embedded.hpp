#pragma once

#include <span>
#include <string_view>

#include "platform/process.hpp"

// Files that the build puts inside the executable; tools/cmake/embed.cmake defines these.
namespace inject::tool {

struct EmbeddedFile {
  std::string_view name;  // with the hash of its content
  std::string_view bytes;
};

struct EmbeddedAgent {
  platform::CLibrary c_library{};
  EmbeddedFile file;
};

std::span<const EmbeddedAgent> embedded_agents();
EmbeddedFile embedded_sample_application();

}  // namespace inject::tool
