#include "support/jdk.hpp"

#include <algorithm>
#include <map>

#include "base/text.hpp"
#include "support/files.hpp"
#include "support/system.hpp"

namespace inject::test {
namespace {

// 0 unless it is a whole JDK.
int release_of(const Path& home) {
  const Path constants = home / "include" / "classfile_constants.h";
  if (!std::filesystem::exists(constants) || !std::filesystem::exists(to_path(Jdk{0, home}.program("jcmd")))) return 0;
  return std::stoi(std::string(value_after(read_file(constants), "#define JVM_CLASSFILE_MAJOR_VERSION").value())) - 44;
}

}  // namespace

std::string Jdk::program(std::string_view name) const { return to_text(home / "bin" / name).append(kProgramSuffix); }

std::vector<std::string> Jdk::tool(std::string_view name) const {
  // These tools run for a moment, and start sooner so.
  std::vector<std::string> words{program(name), "-J-XX:TieredStopAtLevel=1", "-J-XX:+UseSerialGC"};
  for (const std::string& option : system_jvm_options()) words.push_back("-J" + option);
  return words;
}

const std::vector<Jdk>& jdks() {
  static const std::vector<Jdk> found = [] {
    std::map<int, Path> homes;
    for (const Path& home : possible_jdk_homes()) homes.emplace(release_of(home), home);
    homes.erase(0);
    if (homes.empty()) throw std::runtime_error("there is no JDK to test with");
    std::vector<Jdk> all;
    all.reserve(homes.size());
    for (const auto& [release, home] : homes) all.push_back({release, std::filesystem::canonical(home)});
    return all;
  }();
  return found;
}

std::vector<Jdk> jdks_from(int release) {
  std::vector<Jdk> later = jdks();
  std::erase_if(later, [&](const Jdk& jdk) { return jdk.release < release; });
  return later;
}

const Jdk& usual_jdk() {
  const auto found = std::ranges::find(jdks(), 17, &Jdk::release);
  return found == jdks().end() ? jdks().back() : *found;
}

}  // namespace inject::test
