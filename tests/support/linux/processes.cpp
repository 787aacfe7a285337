#include "support/linux/processes.hpp"

#include <fmt/format.h>

#include <csignal>

namespace inject::test {

void send_signal(Pid pid, int signal) {
  if (::kill(static_cast<pid_t>(number(pid)), signal) != 0)
    throw std::system_error(errno, std::generic_category(), "kill");
}

void stop_process(Pid pid) {
  send_signal(pid, SIGSTOP);
  eventually("it stopped", [&] {
    return std::ranges::all_of(entries_of(fmt::format("/proc/{}/task", number(pid))),
                               [](const Path& thread) { return contains(read_file(thread / "status"), "State:\tT"); });
  });
}

std::string jvm_below(Pid wrapper) {
  std::string pid = std::to_string(number(wrapper));
  while (trim(read_file(fmt::format("/proc/{}/comm", pid))) != "java") {
    pid = std::string(trim(output_of({"pgrep", "-P", pid})));
  }
  return pid;
}

std::vector<std::string> litter(const Path& tmp) {
  std::vector<std::string> names;
  for (const Path& entry : entries_of(tmp)) {
    const std::string name = entry.filename();
    const bool staging = name.starts_with(".inject-agent-") && name.size() < 25;
    if (name.starts_with(".attach_pid") || (name.starts_with(".inject-agent-") && !staging)) names.push_back(name);
    for (const Path& inner : staging ? entries_of(entry) : std::vector<Path>{}) {
      if (inner.extension() == ".socket" || inner.filename().native().starts_with('.')) names.push_back(inner);
    }
  }
  return names;
}

Words as_user(int user, int group) {
  return {"setpriv", "--reuid", std::to_string(user), "--regid", std::to_string(group), "--clear-groups"};
}

std::string public_copy(const std::string& path) {
  const Path copy = "/tmp/public" / Path(path).filename();
  std::filesystem::create_directories(copy.parent_path());
  std::filesystem::copy_file(path, copy, std::filesystem::copy_options::skip_existing);
  for (const Path& each : {copy, copy.parent_path()}) std::filesystem::permissions(each, std::filesystem::perms{0755});
  return copy;
}

}  // namespace inject::test
