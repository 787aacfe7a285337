#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "classes/jar.hpp"
#include "classes/runtime_image.hpp"
#include "classfile/class_file.hpp"
#include "platform/process.hpp"

// Class files on disk: ours, and those that the JVM loaded its classes from.
namespace inject::tool {

struct FoundClass {
  std::string where;  // for messages
  classfile::ClassFile file;
};

// A class file, or all those in a directory or a jar, less module descriptors. Throws Failure if there are none.
std::vector<FoundClass> read_class_files(const Path& path, int release);

// The file that a code source's URL is in, and the entries below it, for a jar inside a jar.
struct SourcePlace {
  static std::optional<SourcePlace> of(std::string_view url);

  Path file;
  std::vector<std::string> inside;
};

// A source as people know it: a path if it is a plain file, and otherwise the URL.
std::string source_text(const std::string& url);

// Reads classes from the JVM's own file system.
class SourceReader {
 public:
  SourceReader(platform::Process& process, int release) : process_(process), release_(release) {}

  // Nothing if it is not there, or not readable.
  std::optional<std::string> read(const std::string& url, const std::string& binary_name);

 private:
  struct OpenJar {
    Jar jar;
    std::string prefix;
    std::map<std::string, std::string> entries;
  };

  [[nodiscard]] std::optional<OpenJar> open_jar(const SourcePlace& place) const;

  std::optional<std::string> read_from_runtime(const std::string& name);

  platform::Process& process_;
  std::optional<RuntimeImage> runtime_;
  int release_;
  std::map<std::string, std::optional<OpenJar>> jars_;
};

}  // namespace inject::tool
