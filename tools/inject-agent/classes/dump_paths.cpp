#include "classes/dump_paths.hpp"

#include <fmt/format.h>

#include <map>
#include <set>

#include "base/text.hpp"
#include "base/unicode.hpp"

namespace inject::tool {
namespace {

constexpr std::size_t kLongestPart = 200;

bool is_device_name(std::string_view part) {
  const std::string stem = lower_case(part.substr(0, part.find('.')));
  return stem == "con" || stem == "prn" || stem == "aux" || stem == "nul" ||
         (stem.size() == 4 && (stem.starts_with("com") || stem.starts_with("lpt")) && stem[3] >= '0' && stem[3] <= '9');
}

// The same on every system, so that a dump can be carried from one to another.
std::string safe_part(std::string_view name) {
  std::string part;
  for (const char letter : name) {
    const auto byte = static_cast<unsigned char>(letter);
    part += byte <= ' ' || byte == 0x7F || contains("/\\:*?\"<>|%.", {&letter, 1}) ? fmt::format("%{:02X}", byte)
                                                                                   : std::string(1, letter);
  }
  if (part.empty() || is_device_name(part)) part += '%';
  return valid_utf8(part.size() <= kLongestPart
                        ? part
                        : fmt::format("{}~{:x}", part.substr(0, kLongestPart - 20), std::hash<std::string>{}(part)));
}

}  // namespace

std::vector<Path> dump_paths(const wire::ClassTable& table) {
  std::map<std::string_view, int> copies;
  for (const wire::LoadedClass& each : table.classes) ++copies[each.name];
  std::set<std::string> taken;
  std::vector<Path> paths;
  for (const wire::LoadedClass& each : table.classes) {
    std::vector<std::string> parts;
    if (copies[each.name] > 1)
      parts.push_back("loader-" + safe_part(table.loader_of(each).substr(0, table.loader_of(each).find(':'))));
    for (const std::string_view part : split(each.name, ".")) parts.push_back(safe_part(part));
    const std::string stem = parts.empty() ? "%" : join(parts, "/");
    std::string path = stem;
    for (int attempt = 2; !taken.insert(lower_case(path)).second; ++attempt) path = fmt::format("{}~{}", stem, attempt);
    paths.push_back(to_path(path + ".class").make_preferred());
  }
  return paths;
}

}  // namespace inject::tool
