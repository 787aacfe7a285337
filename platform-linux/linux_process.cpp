#include "platform-linux/linux_process.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <algorithm>
#include <ctime>

#include "base/text.hpp"
#include "platform-linux/control_group.hpp"
#include "platform-linux/socket_door.hpp"
#include "platform-linux/socket_endpoint.hpp"

namespace inject::platform {
namespace {

constexpr std::string_view kNul{"\0", 1};

// HotSpot has the VM, reference handler, finalizer and service threads beside the main one, whatever its flags.
constexpr nlink_t kFewestJvmThreads = 5;

std::string_view file_name(const MappedFile& file) {
  const std::string_view path = file.path.native();
  return path.substr(path.rfind('/') + 1);
}

}  // namespace

const Path& LinuxProcess::attach_directory() {
  static const Path directory = "/tmp";
  return directory;
}

std::optional<Path>& LinuxProcess::other_socket_directory() {
  static std::optional<Path> directory;
  return directory;
}

void also_look_in(const Path& directory) { LinuxProcess::other_socket_directory() = directory; }

// Root in a container usually lacks CAP_SYS_PTRACE, and then much of /proc/PID opens only to the process's own user.
template <class Look>
auto LinuxProcess::guarded(Look look) {
  auto seen = look();
  if (seen || errno != EACCES || !can_act_as(status_.credentials)) return seen;
  const ActingAs acting(&status_.credentials);
  return look();
}

std::optional<std::string> LinuxProcess::guarded_link(const char* name) {
  return guarded([&] { return read_link(directory_, name); });
}

Descriptor LinuxProcess::follow(const char* link) {
  return guarded([&] { return Descriptor(::openat(directory_.get(), link, O_PATH | O_CLOEXEC)); });
}

Vitality LinuxProcess::vitality() {
  const auto now = read_status(directory_);
  if (!now || is_gone()) return Vitality::exited;
  const bool halted = now->state == 'T' || now->state == 't';
  return halted || control_group::is_frozen(control_groups()) ? Vitality::stopped : Vitality::running;
}

bool LinuxProcess::is_gone() {
  // A dying process loses its memory before its descriptors, and so before it is a zombie.
  const auto memory = read_kernel_file(directory_, "statm");
  return !memory || memory->starts_with("0 ");
}

void LinuxProcess::look_again() {
  // On its way to becoming a JVM it may yet change its root and user. Afterwards files() may be in use.
  if (runtime() != Runtime::hotspot) files_.reset();
  if (auto now = read_status(directory_)) status_ = std::move(*now);
  mapped_files_.reset();
  environment_.reset();
  root_prefix_.reset();
}

Path LinuxProcess::inside_root(std::string_view kernel_path) {
  // The kernel writes the paths of a chrooted process as seen from outside.
  if (!root_prefix_) root_prefix_ = guarded_link("root").value_or("/");
  if (root_prefix_->size() > 1 && kernel_path.starts_with(*root_prefix_)) {
    const std::string_view rest = kernel_path.substr(root_prefix_->size());
    if (rest.empty()) return "/";
    if (rest.starts_with('/')) return rest;
  }
  return kernel_path;
}

const std::vector<MappedFile>& LinuxProcess::mapped_files() {
  if (mapped_files_) return *mapped_files_;
  constexpr std::string_view kDeleted = " (deleted)";
  const std::string maps = guarded([&] { return read_kernel_file(directory_, "maps"); }).value_or("");
  auto& files = mapped_files_.emplace();
  std::string_view previous;
  for (const std::string_view line : split(maps, "\n")) {
    std::string_view path = line.substr(std::min(line.find('/'), line.size()));
    if (path.empty() || path == previous) continue;
    previous = path;
    const bool deleted = path.ends_with(kDeleted);
    if (deleted) path.remove_suffix(kDeleted.size());
    files.push_back({inside_root(path), deleted});
  }
  return files;
}

bool LinuxProcess::maps_library(std::string_view name_prefix) {
  return std::ranges::any_of(mapped_files(),
                             [&](const auto& file) { return file_name(file).starts_with(name_prefix); });
}

bool LinuxProcess::has_thread(std::string_view name) {
  const Descriptor threads = open_directory(directory_, "task");
  throw_if_exhausted(threads);
  bool found = false;
  for_each_entry(threads, [&](const char* id) {
    found = trim(read_kernel_file(threads, fmt::format("{}/comm", id).c_str()).value_or("")) == name.substr(0, 15);
    return !found;
  });
  return found;
}

Runtime LinuxProcess::runtime() {
  if (mapped_files().empty()) {
    // Its maps are closed to us, as they are even to its own user if it has capabilities. Thread names are public.
    if (has_thread("VM Thread")) return Runtime::hotspot;
    return status_.name == "java" ? Runtime::hidden : Runtime::other;
  }
  if (maps_library("libj9vm")) return Runtime::openj9;  // it has a libjvm.so too
  if (maps_library("libjvm.so")) return Runtime::hotspot;
  return maps_library("libjli.so") ? Runtime::launching : Runtime::other;
}

CLibrary LinuxProcess::c_library() {
  // Alpine's glibc-built JDKs bring a real glibc.
  const bool has_glibc = maps_library("libc.so.6") || maps_library("libc-2.");
  const bool has_musl = maps_library("ld-musl-") || maps_library("libc.musl-") || maps_library("libc.so");
  return has_musl && !has_glibc ? CLibrary::musl : CLibrary::glibc;
}

bool LinuxProcess::is_jdk_8() {
  // Later releases have lib/server/libjvm.so, with no directory for the architecture between.
  return std::ranges::any_of(mapped_files(), [](const MappedFile& file) {
    return file_name(file) == "libjvm.so" && file.path.parent_path().parent_path().filename() != "lib";
  });
}

std::optional<Path> LinuxProcess::counter_file() {
  const std::string name = std::to_string(status_.innermost_pid);
  // Only the mapping proves that a file is this JVM's, and not left by a dead one or made by another container's.
  for (const MappedFile& file : mapped_files()) {
    if (!file.deleted && file_name(file) == name && contains(file.path.native(), "/hsperfdata_")) return file.path;
  }
  if (!mapped_files().empty() || !can_act_as(status_.credentials)) return std::nullopt;
  const Path guess = attach_directory() / ("hsperfdata_" + user()) / name;
  return files().identify(guess) ? std::optional(guess) : std::nullopt;
}

uid_t LinuxProcess::own_view_of_user() {
  const uid_t user = status_.credentials.user;
  if (shares_namespace("ns/user")) return user;
  const std::string map = read_kernel_file(directory_, "uid_map").value_or("");
  for (const std::string_view line : split(map, "\n")) {
    std::vector<uid_t> range;  // first id inside, first id outside, count
    for (const std::string_view word : split(line, " ")) range.push_back(parse_number<uid_t>(word).value_or(0));
    if (range.size() == 3 && user >= range[1] && user - range[1] < range[2]) return range[0] + (user - range[1]);
  }
  return user;
}

std::string LinuxProcess::user() { return own_user_name(status_.credentials.user); }

std::string LinuxProcess::staging_directory_name() { return fmt::format(".inject-agent-{}", own_view_of_user()); }

bool LinuxProcess::shares_namespace(const char* kind) {
  const auto theirs = guarded_link(kind);
  // The first user namespace has a fixed number. From any other we would have no rights over the process at all.
  if (theirs == "user:[4026531837]") return true;
  return !theirs || theirs == read_link(Descriptor{}, fmt::format("/proc/self/{}", kind).c_str());
}

std::string LinuxProcess::control_groups() { return read_kernel_file(directory_, "cgroup").value_or(""); }

std::optional<std::string> LinuxProcess::container() {
  if (auto id = control_group::container_id(control_groups())) {
    // Kubernetes users know a pod by its name, which is its host name.
    if (const auto pod = environment("HOSTNAME"); pod && environment("KUBERNETES_SERVICE_HOST"))
      return *pod + "/" + *id;
    return id;
  }
  return shares_namespace("ns/pid") ? std::nullopt : guarded_link("ns/pid");
}

Millis LinuxProcess::age() {
  constexpr std::size_t kStartTimeField = 19;  // counted from the state, which follows the name
  const std::string stat = read_kernel_file(directory_, "stat").value_or("");
  const auto fields = split(std::string_view(stat).substr(stat.rfind(')') + 1), " ");
  if (fields.size() <= kStartTimeField) return {};
  const Millis started{parse_number<std::int64_t>(fields[kStartTimeField]).value_or(0) * 1000 / ::sysconf(_SC_CLK_TCK)};
  timespec now{};
  ::clock_gettime(CLOCK_BOOTTIME, &now);
  return Millis(now.tv_sec * 1000 + now.tv_nsec / 1'000'000) - started;
}

std::vector<std::string> LinuxProcess::command_line() {
  const std::string text = read_kernel_file(directory_, "cmdline").value_or("");
  std::vector<std::string> words;  // empty ones matter: `-cp ""` has a value
  for (std::size_t at = 0; at < text.size(); at += words.back().size() + 1) words.emplace_back(text.c_str() + at);
  return words;
}

std::optional<std::string> LinuxProcess::environment(std::string_view name) {
  if (!environment_) environment_ = guarded([&] { return read_kernel_file(directory_, "environ"); }).value_or("");
  for (const std::string_view entry : split(*environment_, kNul)) {
    if (entry.starts_with(name) && entry.substr(name.size()).starts_with('=')) {
      return std::string(entry.substr(name.size() + 1));
    }
  }
  return std::nullopt;
}

std::optional<Path> LinuxProcess::working_directory() {
  const auto link = guarded_link("cwd");
  return link ? std::optional(inside_root(*link)) : std::nullopt;
}

std::optional<std::uint64_t> LinuxProcess::memory_headroom() {
  const auto machine = kibibyte_field(read_kernel_file("/proc/meminfo").value_or(""), "MemAvailable:");
  const auto group = control_group::memory_headroom(control_groups());
  return group ? std::min(*group, machine.value_or(UINT64_MAX)) : machine;
}

RootedFiles& LinuxProcess::files() {
  if (files_) return *files_;
  Descriptor root = follow("root");
  throw_if_exhausted(root);
  Credentials credentials = status_.credentials;
  root_is_visible_ = static_cast<bool>(root);
  if (!root) root = Descriptor(::open("/", O_PATH | O_CLOEXEC));
  // Capabilities in another user namespace are worth nothing in ours.
  if (credentials.capabilities != 0 && !shares_namespace("ns/user")) credentials.capabilities = 0;
  return files_.emplace(std::move(root), fmt::format("/proc/{}/root", status_.process), std::move(credentials));
}

bool LinuxProcess::root_is_visible() {
  files();
  return root_is_visible_;
}

std::vector<Path> LinuxProcess::temporary_directories() {
  std::vector<Path> directories{attach_directory(), "/var/tmp", "/dev/shm"};
  if (auto own = working_directory()) directories.push_back(std::move(*own));
  return directories;
}

AttachDoor& LinuxProcess::door() {
  if (!door_) door_ = make_socket_door(*this);
  return *door_;
}

std::unique_ptr<Endpoint> LinuxProcess::open_endpoint(const Path& private_directory) {
  return make_socket_endpoint(*this, private_directory);
}

std::unique_ptr<Process> open_process(Pid pid) {
  Descriptor directory = open_directory(Descriptor{}, fmt::format("/proc/{}", number(pid)).c_str());
  throw_if_exhausted(directory);
  auto status = read_status(directory);
  if (!status) return nullptr;
  if (const Pid process{static_cast<std::uint32_t>(status->process)}; process != pid) return open_process(process);
  return std::make_unique<LinuxProcess>(std::move(directory), std::move(*status));
}

std::vector<Pid> possible_jvms() {
  // Each target takes several descriptors.
  if (rlimit files{}; ::getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = files.rlim_max;
    ::setrlimit(RLIMIT_NOFILE, &files);
  }
  const Descriptor processes = open_directory(Descriptor{}, "/proc");
  if (!processes) throw system_failure("cannot list /proc");
  std::vector<Pid> pids;
  for_each_entry(processes, [&](const char* name) {
    const auto pid = parse_number<std::uint32_t>(name);
    struct stat threads {};  // the task directory has a link for each thread, and two more
    if (pid && ::fstatat(processes.get(), fmt::format("{}/task", name).c_str(), &threads, 0) == 0 &&
        threads.st_nlink >= kFewestJvmThreads + 2) {
      pids.push_back(Pid{*pid});
    }
    return true;
  });
  return pids;
}

}  // namespace inject::platform
