#include "support/files.hpp"

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <random>
#include <sstream>

#include "support/system.hpp"

namespace inject::test {

std::string read_file(const Path& path) {
  const std::ifstream file(path, std::ios::binary);
  if (!file) throw std::runtime_error("cannot read " + to_text(path));
  std::ostringstream bytes;
  bytes << file.rdbuf();
  return bytes.str();
}

void write_file(const Path& path, std::string_view bytes) {
  std::filesystem::create_directories(path.parent_path());
  std::ofstream file(path, std::ios::binary);
  if (!(file << bytes << std::flush)) throw std::runtime_error("cannot write " + to_text(path));
}

std::vector<Path> entries_of(const Path& directory) {
  std::error_code missing;
  std::vector<Path> entries(std::filesystem::directory_iterator(directory, missing), {});
  std::ranges::sort(entries);
  return entries;
}

Path cache_directory() {
  const char* chosen = std::getenv("INJECT_CACHE");
  return chosen == nullptr ? "/var/cache/inject-agent" : chosen;
}

std::string built(std::string_view name) {
  return to_text(std::filesystem::absolute(Path(BUILD_DIRECTORY) / "tests" / "targets" / name));
}

std::string built_library(std::string_view name) { return built(name).append(kLibrarySuffix); }

Folder::Folder(const std::string& name)
    : path_(std::filesystem::temp_directory_path() / to_path(name + std::to_string(std::random_device()()))) {
  std::filesystem::create_directory(path_);
}

Folder::~Folder() {
  std::error_code still_in_use;
  std::filesystem::remove_all(path_, still_in_use);
}

std::vector<std::string> Folder::names() const {
  std::vector<std::string> names;
  for (const Path& entry : entries_of(path_)) names.push_back(to_text(entry.filename()));
  return names;
}

}  // namespace inject::test
