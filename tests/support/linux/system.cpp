#include "support/system.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>

#include "base/text.hpp"
#include "support/files.hpp"
#include "support/jdk.hpp"

namespace inject::test {
namespace {

void require(bool worked, const char* what) {
  if (!worked) throw std::system_error(errno, std::generic_category(), what);
}

// Returns only in a new child. This process waits for it, and ends as it does.
void continue_in_child(const std::function<void()>& afterwards) {
  const pid_t child = ::fork();
  require(child >= 0, "fork");
  if (child == 0) return static_cast<void>(::prctl(PR_SET_PDEATHSIG, SIGKILL));
  int status = 0;
  while (::wait(&status) != child) {  // as PID 1, it also reaps orphans
  }
  afterwards();
  std::_Exit(shell_exit_code(status));
}

// PIDs repeat between namespaces, and so would the names of the JVMs' files.
void replace_tmp(const Path& replacement) {
  std::vector<Path> needed{BUILD_DIRECTORY, SOURCE_DIRECTORY};
  for (const Jdk& jdk : jdks()) needed.push_back(jdk.home);
  for (const Path& path : needed) {
    if (!path.native().starts_with("/tmp/")) continue;
    const Path top = *path.lexically_relative("/tmp").begin();
    if (!std::filesystem::create_directory(replacement / top)) continue;
    require(::mount(("/tmp" / top).c_str(), (replacement / top).c_str(), nullptr, MS_BIND | MS_REC, nullptr) == 0,
            "mount");
  }
  require(::mount(replacement.c_str(), "/tmp", nullptr, MS_BIND | MS_REC, nullptr) == 0, "mount /tmp");
}

}  // namespace

const std::string_view kProgramSuffix;
const std::string_view kLibrarySuffix = ".so";
const std::string_view kPathSeparator = ":";

// A private PID namespace: --all can reach only the test's own JVMs, and none of them outlives it.
void isolate() {
  std::string tmp = "/var/tmp/inject-agent-test-XXXXXX";
  require(::mkdtemp(tmp.data()) != nullptr && ::chmod(tmp.c_str(), 01777) == 0, "mkdtemp");
  continue_in_child([&] { std::filesystem::remove_all(tmp); });
  const uid_t user = ::geteuid();
  const gid_t group = ::getegid();
  require(::unshare(CLONE_NEWPID | CLONE_NEWNS | (user == 0 ? 0 : CLONE_NEWUSER)) == 0,
          "the tests need namespaces: unshare");
  if (user != 0) {
    write_file("/proc/self/setgroups", "deny");
    write_file("/proc/self/uid_map", fmt::format("0 {} 1", user));
    write_file("/proc/self/gid_map", fmt::format("0 {} 1", group));
  }
  continue_in_child([] {});
  require(::mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr) == 0, "mount /");
  require(::mount("proc", "/proc", "proc", 0, nullptr) == 0, "mount /proc");
  replace_tmp(tmp);
  require(::mount("none", "/dev/shm", "tmpfs", 0, nullptr) == 0, "mount /dev/shm");
  continue_in_child([] {});
  require(::chdir("/tmp") == 0, "chdir");
  for (const char* name : {"TMPDIR", "JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS", "SUDO_USER", "NO_COLOR"})
    ::unsetenv(name);
  ::setenv("LC_ALL", "C.UTF-8", 1);
  static_cast<void>(std::signal(SIGPIPE, [](int) {}));  // unlike ignoring, children do not inherit it
  for (const int signal : {SIGINT, SIGQUIT}) static_cast<void>(std::signal(signal, SIG_DFL));
}

std::vector<Path> possible_jdk_homes() {
  std::vector<Path> homes;
  for (const Path& folder : entries_of(cache_directory())) {
    if (folder.filename().native().starts_with("jdk-")) homes.insert(homes.end(), {folder / "lib/jvm", folder});
  }
  homes.push_back(Path(BUILD_JNI_INCLUDE).parent_path());
  for (const Path& folder : entries_of("/usr/lib/jvm")) homes.push_back(folder);
  return homes;
}

std::vector<std::string> system_jvm_options() { return {}; }

std::vector<std::string> concurrent_collectors() { return {"ZGC", "Shenandoah"}; }

void link_program(const Path& program, const Path& name) { std::filesystem::create_symlink(program, name); }

void keep_from_children(int descriptor) { ::fcntl(descriptor, F_SETFD, FD_CLOEXEC); }

int shell_exit_code(int native_status) {
  return WIFSIGNALED(native_status) ? 128 + WTERMSIG(native_status) : WEXITSTATUS(native_status);
}

void kill_process(Pid pid) { ::kill(static_cast<pid_t>(number(pid)), SIGKILL); }

std::int64_t open_handles(Pid pid) { return std::ssize(entries_of(fmt::format("/proc/{}/fd", number(pid)))); }

std::int64_t memory_in_use(Pid pid) {
  return std::stoll(
             std::string(value_after(read_file(fmt::format("/proc/{}/status", number(pid))), "VmRSS:").value())) *
         1024;
}

}  // namespace inject::test
