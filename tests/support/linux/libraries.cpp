#include "support/linux/libraries.hpp"

#include "classes/jar.hpp"

namespace inject::test {

void unpack_libraries(const Jdk& jdk, const Path& folder) {
  std::vector<Path> jars = entries_of(kTomcatLibraries);
  jars.insert(jars.end(), {kH2, "/usr/share/tomcat10/bin/tomcat-juli.jar"});
  for (const Path& path : jars) {
    const tool::Jar jar(read_file(path));
    for (const auto& [name, entry] : jar.class_entries(0)) {
      std::string bytes = jar.read(entry).value();
      bytes[7] = static_cast<char>(std::min<int>(bytes[7], jdk.release + 44));
      write_file(folder / name, bytes);
    }
  }
}

std::string jacoco_option() {
  output_of({"unzip", "-qo", "-d", "/tmp", "/usr/share/java/org.jacoco.agent.jar", "jacocoagent.jar"});
  return "-javaagent:/tmp/jacocoagent.jar=output=none,includes=fix.*";
}

}  // namespace inject::test
