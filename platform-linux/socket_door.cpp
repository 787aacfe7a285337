#include "platform-linux/socket_door.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include <csignal>

#include "base/log.hpp"
#include "platform-linux/socket_stream.hpp"
#include "platform-linux/trigger_file.hpp"

namespace inject::platform {
namespace {

// A signal whose trigger has gone prints a thread dump, so one that was sent gets this long whatever else happens.
constexpr Millis kSignalGrace{1000};

class SocketDoor final : public AttachDoor {
 public:
  explicit SocketDoor(LinuxProcess& process)
      : process_(process), socket_name_(fmt::format(".java_pid{}", process.status().innermost_pid)) {}

  std::optional<Failure> access_problem() override {
    const Credentials& theirs = process_.status().credentials;
    const Credentials& ours = own_credentials();
    if (!can_act_as(theirs)) {
      const std::string user = process_.user();
      if (theirs.user == ours.user) {
        return Failure(
            Exit::denied,
            fmt::format("JVM {} runs with group {} and you with group {}", pid(), theirs.group, ours.group),
            fmt::format("HotSpot needs both user and group to match. Try: sudo -u '#{}' -g '#{}' inject-agent ...",
                        theirs.user, theirs.group));
      }
      return Failure(
          Exit::denied, fmt::format("JVM {} belongs to user {} and you are {}", pid(), user, own_user_name(ours.user)),
          ours.user == 0 ? "This root lacks CAP_SETUID or CAP_SETGID. Add both, or run as the JVM's user and group."
                         : fmt::format("Run it with sudo, or as {}.", user));
    }
    if (!process_.root_is_visible() && (process_.container() || !process_.counter_file()) && !socket_facts() &&
        read_kernel_file(process_.directory(), "mountinfo") != read_kernel_file("/proc/self/mountinfo")) {
      return Failure(Exit::denied,
                     fmt::format("JVM {} has its own mounts, and /proc/{}/root is closed to you", pid(), pid()),
                     "Run it as root with CAP_SYS_PTRACE, or inside the JVM's container.");
    }
    if (is_open()) return std::nullopt;
    try {
      process_.files().writable_volume(LinuxProcess::attach_directory());
      return std::nullopt;
    } catch (const Failure& reason) {
      return Failure(Exit::denied, fmt::format("JVM {} cannot make its attach socket: {}", pid(), reason.what()),
                     "HotSpot can be attached to only if it can write in its /tmp. In a container with a read-only "
                     "root, mount a tmpfs or an emptyDir there.");
    }
  }

  bool is_open() override {
    const auto facts = socket_facts();
    return facts && S_ISSOCK(facts->st_mode) && facts->st_uid == process_.status().credentials.user;
  }

  Readiness readiness(bool launched_with_reduced_signals) override {
    // A program that embeds a JVM may catch SIGQUIT itself, and quit. Only the dispatcher shows that HotSpot has it.
    const bool catches_quit = process_.status().catches_quit && !launched_with_reduced_signals;
    if (catches_quit && process_.has_thread("Signal Dispatcher")) return Readiness::ready;
    if (process_.has_thread("Attach Listener")) return Readiness::deaf;
    if (!process_.is_jdk_8() || process_.has_thread("VM Thread") || process_.status().name != "java") {
      return Readiness::starting;
    }
    // Early updates of JDK 8 name no threads, but install their handler only with the dispatcher.
    return catches_quit ? Readiness::ready : Readiness::starting;
  }

  void open(const Watchdog& watchdog) override {
    const Descriptor directory = process_.files().directory(LinuxProcess::attach_directory());
    TriggerFile trigger(process_, directory);
    for (const Poller poller; !trigger.try_acquire(); poller.pause()) {
      if (has_new_socket(directory)) return;
      watchdog();
    }
    if (has_new_socket(directory)) return;
    remove_dead_socket(directory);
    watchdog();
    send_quit();
    for (const Poller poller; !has_new_socket(directory); poller.pause()) {
      if (poller.elapsed() > kSignalGrace || (poller.elapsed() > kWaitSlice && process_.is_gone())) watchdog();
    }
  }

  std::unique_ptr<Stream> submit(const AttachMessage& message, const Watchdog& watchdog) override {
    if (!can_act_as(process_.status().credentials)) return nullptr;
    Descriptor socket;
    for (const Poller poller; !(socket = connect()); poller.pause()) {
      const int error = errno;
      if (error == ENOENT || error == ECONNREFUSED || error == ENOTSOCK) return nullptr;
      // The socket may well be alive, so it must not be replaced.
      if (error != EAGAIN) throw system_failure("cannot connect to " + socket_path(), {}, error);
      watchdog();  // the listener's backlog holds only five
    }
    if (const pid_t listener = peer_process(socket); listener != process_.status().process) {
      throw Failure(
          Exit::denied,
          fmt::format("the attach socket {} belongs to process {}, not to {}", socket_path(), listener, pid()),
          "Containers that share /tmp and have the same PID inside collide on this name. Give each its own /tmp.");
    }
    auto stream = std::make_unique<SocketStream>(std::move(socket));
    stream->write(message.encoded, watchdog);  // if the JVM hung up, the empty reply tells
    return stream;
  }

 private:
  [[nodiscard]] std::uint32_t pid() const { return number(process_.pid()); }

  std::string socket_path() { return process_.files().seen_from_here(LinuxProcess::attach_directory()) / socket_name_; }

  std::optional<struct stat> socket_facts(const Descriptor& directory) {
    struct stat facts {};
    if (::fstatat(directory.get(), socket_name_.c_str(), &facts, AT_SYMLINK_NOFOLLOW) != 0) return std::nullopt;
    return facts;
  }

  std::optional<struct stat> socket_facts() {
    return socket_facts(process_.files().resolve(LinuxProcess::attach_directory()));
  }

  // Every release admits a peer with its own user and group; JDK 8 and user namespaces refuse root.
  Descriptor connect() {
    const ActingAs acting(process_.files().credentials());
    const auto open_in = [&](const Path& path) {
      const Descriptor directory = process_.files().resolve(path);
      return Descriptor(directory ? ::openat(directory.get(), socket_name_.c_str(), O_PATH | O_NOFOLLOW | O_CLOEXEC)
                                  : -1);
    };
    if (const auto& other = LinuxProcess::other_socket_directory()) {
      if (Descriptor socket = connect_socket(open_in(*other).link())) return socket;
    }
    dead_socket_ = open_in(LinuxProcess::attach_directory());
    struct stat facts {};
    if (!dead_socket_ || ::fstat(dead_socket_.get(), &facts) != 0) return Descriptor{};
    errno = ENOTSOCK;
    return S_ISSOCK(facts.st_mode) ? connect_socket(dead_socket_.link()) : Descriptor{};
  }

  bool has_new_socket(const Descriptor& directory) {
    const ActingAs acting(process_.files().credentials());
    const auto facts = socket_facts(directory);
    struct stat dead {};
    return facts && (::fstat(dead_socket_.get(), &dead) != 0 || dead.st_ino != facts->st_ino);
  }

  // A JVM that has listened before makes a new socket only if the name is free.
  void remove_dead_socket(const Descriptor& directory) {
    const ActingAs acting(process_.files().credentials());
    if (dead_socket_ && ::unlinkat(directory.get(), socket_name_.c_str(), 0) != 0 && errno != ENOENT) {
      const int error = errno;
      throw system_failure(
          fmt::format("{} is in the way of the JVM's attach socket, and the JVM may not remove it", socket_path()),
          "Remove that file and try again.", error);
    }
  }

  void send_quit() {
    log::step("sending SIGQUIT to {}", pid());
    // Through the pinned directory, so that the signal cannot reach a successor with the same PID.
    const auto send = [&] {
      if (::syscall(SYS_pidfd_send_signal, process_.directory().get(), SIGQUIT, nullptr, 0) == 0) return true;
      // Kernels before 5.1 and older seccomp profiles lack the call.
      return errno != ESRCH && !process_.is_gone() && ::kill(process_.status().process, SIGQUIT) == 0;
    };
    if (send()) return;
    const ActingAs acting(process_.files().credentials());  // for a root without CAP_KILL
    if (!send()) throw system_failure(fmt::format("cannot signal JVM {}", pid()));
  }

  LinuxProcess& process_;
  std::string socket_name_;
  Descriptor dead_socket_;  // what the last connect found; held open so that its inode number is not reused
};

}  // namespace

std::unique_ptr<AttachDoor> make_socket_door(LinuxProcess& process) { return std::make_unique<SocketDoor>(process); }

}  // namespace inject::platform
