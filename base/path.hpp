#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace inject {

using Path = std::filesystem::path;

// All text is UTF-8, whatever the system's own encoding for paths.
inline Path to_path(std::string_view text) { return {std::u8string(text.begin(), text.end())}; }

inline std::string to_text(const Path& path) {
  const std::u8string text = path.u8string();
  return {text.begin(), text.end()};
}

}  // namespace inject
