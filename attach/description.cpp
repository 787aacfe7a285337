#include "attach/description.hpp"

#include "attach/launch.hpp"
#include "base/parallel.hpp"
#include "base/text.hpp"

namespace inject::attach {
namespace {

constexpr std::size_t kMaxReleaseFileBytes = 65536;

// The JVM's library is two to four directories below the file, by release and system.
std::optional<std::string> version_in_release_file(platform::Process& process) {
  for (const platform::MappedFile& file : process.mapped_files()) {
    // After an upgrade in place, the file describes another JVM than the one that runs.
    if (file.deleted || (file.path.filename() != "libjvm.so" && file.path.filename() != "jvm.dll")) continue;
    Path home = file.path.parent_path().parent_path();
    for (int level = 0; level < 3; ++level) {
      home = home.parent_path();
      const auto release = process.files().read(home / "release", kMaxReleaseFileBytes);
      if (const auto version = release ? value_after(*release, "JAVA_VERSION=\"") : std::nullopt) {
        return std::string(version->substr(0, version->find('"')));
      }
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::string> java_version(platform::Process& process, const std::optional<Counters>& counters) {
  if (const auto version = counters ? counters->text("java.property.java.version") : std::nullopt) {
    return std::string(*version);
  }
  return version_in_release_file(process);
}

int feature_release(std::string_view java_version) {
  const auto parts = split(java_version, ".-+_");
  const std::size_t feature = parts.size() > 1 && parts[0] == "1" ? 1 : 0;
  return parts.empty() ? 0 : parse_number<int>(parts[feature]).value_or(0);
}

std::string main_name(platform::Process& process, const std::optional<Counters>& counters) {
  // The counter joins the arguments with spaces, so only the command line can tell where a jar's path ends.
  const std::string_view command = counters ? counters->text("sun.rt.javaCommand").value_or("") : "";
  const std::string_view first_word = command.substr(0, command.find(' '));
  if (!first_word.empty() && first_word == command) return std::string(command);

  const auto words = process.command_line();
  const std::string program = words.empty() ? "" : to_text(to_path(words[0]).stem());
  std::string launched = program == "java" || program == "javaw" ? read_launch(process).main : "";
  if (!launched.empty() && (command.empty() || command.starts_with(launched) || launched.ends_with(".java"))) {
    return launched;
  }
  return first_word.empty() ? program : std::string(first_word);
}

double uptime_seconds(platform::Process& process, const Figures& figures) {
  return figures.uptime_seconds ? *figures.uptime_seconds : in_seconds(process.age());
}

void for_each_jvm(const std::function<void(platform::Process&)>& visit) {
  using platform::Runtime;
  constexpr std::size_t kMostThreads = 4;
  const std::vector<Pid> pids = platform::possible_jvms();
  in_parallel(pids.size(), std::min<std::size_t>(std::thread::hardware_concurrency(), kMostThreads),
              [&](std::size_t index) {
                const auto process = platform::open_process(pids[index]);
                const Runtime runtime = process ? process->runtime() : Runtime::other;
                if (runtime != Runtime::other && runtime != Runtime::launching) visit(*process);
              });
}

}  // namespace inject::attach
