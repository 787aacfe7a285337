#include "support/java_sources.hpp"

namespace inject::test {

std::string Workshop::write(const std::string& version, const std::string& name, const std::string& body) {
  const Path path = folder_.path() / (version + "-sources") / (name + ".java");
  write_file(path, "package fix; import java.util.*; " + body + "\n");
  return to_text(path);
}

std::string Workshop::compile(const std::string& version, const Sources& sources, const Words& options) {
  std::filesystem::create_directories(folder_.path() / version);
  Words command = jdk_.tool("javac") + options + Words{"-nowarn", "-d", folder_ / version};
  for (const auto& [name, body] : sources) command.push_back(write(version, name, body));
  output_of(command);
  return folder_ / version;
}

}  // namespace inject::test
