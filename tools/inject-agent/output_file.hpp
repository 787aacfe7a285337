#pragma once

#include <functional>

#include "invocation.hpp"

namespace inject::tool {

// A file of the user's that only they can read, and that appears whole or not at all.
class OutputFile {
 public:
  // Throws now if it could not be written, or exists and is to be kept.
  OutputFile(const Path& path, platform::Existing existing);

  void write(const std::function<void(platform::File&)>& fill) const;

  [[nodiscard]] const Path& path() const { return path_; }

 private:
  Path path_;
  platform::Existing existing_;
};

// With --force, replace.
platform::Existing existing_files(const Arguments& arguments);

// Absolute, with the PID for %p in the name, as in the JVM's own options. With --all the PID is always added.
Path path_for_one_jvm(const Invocation& invocation, const Path& typed);

}  // namespace inject::tool
