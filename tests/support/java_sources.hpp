#pragma once

#include <map>

#include "support/target.hpp"

namespace inject::test {

// Classes of package fix, by simple name.
using Sources = std::map<std::string, std::string>;

// A folder in which tests compile versions of classes. Its name is plain, as the target's input is split at spaces.
class Workshop {
 public:
  explicit Workshop(Jdk jdk) : jdk_(std::move(jdk)) {}

  // Compiles with the JDK's own javac into the folder `version`, and returns that.
  std::string compile(const std::string& version, const Sources& sources, const Words& options = {"-g"});

  // Writes one source, and returns its path.
  std::string write(const std::string& version, const std::string& name, const std::string& body);

  [[nodiscard]] std::string operator/(std::string_view name) const { return folder_ / name; }

 private:
  Jdk jdk_;
  Folder folder_{"workshop-"};
};

inline std::string class_in(const std::string& folder, const std::string& name) {
  return to_text(to_path(folder) / "fix" / (name + ".class"));
}

// Options that let Loaders.timesRedefined work.
inline Words opening_java_lang(const Jdk& jdk) {
  return jdk.release == 8 ? Words{} : Words{"--add-opens=java.base/java.lang=ALL-UNNAMED"};
}

}  // namespace inject::test
