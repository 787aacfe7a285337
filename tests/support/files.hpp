#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/path.hpp"

namespace inject::test {

std::string read_file(const Path& path);
void write_file(const Path& path, std::string_view bytes);

// Sorted; none if the directory is missing.
std::vector<Path> entries_of(const Path& directory);

// Where tools/test keeps the JDKs that it fetches.
Path cache_directory();

// A file that the build made in tests/targets.
std::string built(std::string_view name);
std::string built_library(std::string_view name);

// An empty directory, by default with a space and another script in its name, that is removed with this object.
class Folder {
 public:
  explicit Folder(const std::string& name = "a földer 日本 ");
  Folder(const Folder&) = delete;
  Folder& operator=(const Folder&) = delete;
  ~Folder();

  [[nodiscard]] const Path& path() const { return path_; }
  [[nodiscard]] std::string operator/(std::string_view name) const { return to_text(path_ / to_path(name)); }
  [[nodiscard]] std::vector<std::string> names() const;

 private:
  Path path_;
};

}  // namespace inject::test
