#include "platform-windows/thread_door.hpp"

#include <fmt/format.h>

#include "base/log.hpp"
#include "platform-windows/identity.hpp"
#include "platform-windows/private_pipe.hpp"
#include "platform-windows/remote_call.hpp"

namespace inject::platform {
namespace {

// What JVM_EnqueueOperation returns.
enum class Enqueued : DWORD { ok = 0, disabled = 100, queue_full = 101, bad_argument = 102 };

constexpr DWORD kRightsToCall =
    PROCESS_CREATE_THREAD | PROCESS_QUERY_INFORMATION | PROCESS_VM_OPERATION | PROCESS_VM_READ | PROCESS_VM_WRITE;
constexpr Millis kExitGrace{500};

class ThreadDoor final : public AttachDoor {
 public:
  explicit ThreadDoor(WindowsProcess& process) : process_(process) {}

  std::optional<Failure> access_problem() override {
    if (!process_.is_readable() || process_.user_sid().empty() || !open_with_rights(process_.pid(), kRightsToCall)) {
      return Failure(Exit::denied,
                     fmt::format("JVM {} belongs to user {} and you are {}, or it runs elevated and you do not", pid(),
                                 process_.user(), account_name(own_user_sid())),
                     "Run it from an administrator's console.");
    }
    const RemoteLibrary* jvm = process_.jvm_library();
    if (jvm != nullptr && has_other_architecture(*jvm)) {
      return Failure(Exit::not_found,
                     fmt::format("JVM {} is {}, and this executable is for x64", pid(),
                                 jvm->machine() == IMAGE_FILE_MACHINE_I386 ? "32-bit" : "for another processor"),
                     "Use that JVM's own jcmd. The ps and stat commands work.");
    }
    return std::nullopt;
  }

  // The JVM always listens, but nothing may be written into it before the proof that open() stands for.
  bool is_open() override { return static_cast<bool>(writable_); }

  // A request that comes early waits inside the JVM until it has started. -Xrs changes nothing here.
  Readiness readiness(bool /*launched_with_reduced_signals*/) override { return Readiness::ready; }

  void open(const Watchdog& /*watchdog*/) override {
    writable_ = open_with_rights(process_.pid(), kRightsToCall);
    if (!writable_) throw system_failure(fmt::format("cannot open JVM {}", pid()));
  }

  std::unique_ptr<Stream> submit(const AttachMessage& message, const Watchdog& watchdog) override {
    if (!writable_) return nullptr;
    auto pipe = std::make_unique<PrivatePipe>(process_.pid(), process_.user_sid());
    enqueue(message, pipe->name(), watchdog);
    log::step("{}: the request is queued", pid());
    if (message.version == 1) return std::make_unique<PendingReply>(std::move(pipe));
    auto stream = pipe->accept(watchdog);
    stream->write(message.encoded, watchdog);  // if the JVM hung up, the empty reply tells
    return stream;
  }

 private:
  // In version 1 the JVM opens the pipe only when the operation is done, which may take longer than a handshake.
  class PendingReply final : public Stream {
   public:
    explicit PendingReply(std::unique_ptr<PrivatePipe> pipe) : pipe_(std::move(pipe)) {}

    std::optional<std::size_t> read(std::span<char> buffer, Millis wait) override {
      if (!stream_) stream_ = pipe_->try_accept(wait);
      return stream_ ? stream_->read(buffer, wait) : std::nullopt;
    }

    bool write(std::string_view /*bytes*/, const Watchdog& /*watchdog*/) override { return false; }

   private:
    std::unique_ptr<PrivatePipe> pipe_;
    std::unique_ptr<Stream> stream_;
  };

  [[nodiscard]] std::uint32_t pid() const { return number(process_.pid()); }

  // An exiting process loses its memory a moment before it counts as gone, so a failure to reach it waits for that.
  void throw_if_exiting() {
    const auto deadline = std::chrono::steady_clock::now() + kExitGrace;
    for (const Poller poller; !process_.is_gone(); poller.pause()) {
      if (std::chrono::steady_clock::now() >= deadline) return;
    }
    throw exited_early(process_.pid());
  }

  Enqueued call(const AttachMessage& message, const std::string& pipe_name, const Watchdog& watchdog) {
    const char* name = message.version == 1 ? "JVM_EnqueueOperation" : "JVM_EnqueueOperation_v2";
    const RemoteLibrary* jvm = process_.jvm_library();
    const auto function = jvm == nullptr ? std::nullopt : jvm->find_export(name);
    if (!function) {
      throw_if_exiting();
      throw Failure(Exit::failed, fmt::format("the jvm.dll of JVM {} does not export {}", pid(), name));
    }
    // Version 2 takes only the pipe's name, and reads the request from there.
    std::vector<std::string> arguments;
    if (message.version == 1) {
      arguments = message.arguments;
      arguments.insert(arguments.begin(), message.operation);
    }
    arguments.push_back(pipe_name);
    log::step("{}: calling {}", pid(), name);
    try {
      return Enqueued{call_remotely(writable_.get(), *function, arguments, watchdog)};
    } catch (const Failure& failure) {
      if (failure.code() != Exit::timed_out) throw_if_exiting();
      throw;
    }
  }

  // The JVM's queue holds four requests, so a full one is tried again until the deadline.
  void enqueue(const AttachMessage& message, const std::string& pipe_name, const Watchdog& watchdog) {
    Enqueued result{};
    for (const Poller poller; (result = call(message, pipe_name, watchdog)) == Enqueued::queue_full; poller.pause()) {
      try {
        watchdog();
      } catch (const Failure& failure) {
        if (failure.code() != Exit::timed_out) throw;
        throw Failure(Exit::timed_out, fmt::format("the attach queue of JVM {} is full", pid()),
                      "It is busy with another tool's request, and four more are waiting. Try a longer --timeout.");
      }
    }
    if (process_.is_gone()) throw exited_early(process_.pid());  // the thread then ends with the process's exit code
    if (result == Enqueued::disabled) {
      throw Failure(
          Exit::denied,
          fmt::format("JVM {} has no attach listener: it has -XX:+DisableAttachMechanism, or has not started", pid()));
    }
    if (result == Enqueued::bad_argument)
      throw Failure(Exit::usage, fmt::format("JVM {} refused an argument as too long", pid()));
    if (result != Enqueued::ok) {
      throw Failure(Exit::failed,
                    fmt::format("JVM {} could not queue the request: error {}", pid(), static_cast<DWORD>(result)));
    }
  }

  WindowsProcess& process_;
  Handle writable_;
};

}  // namespace

bool has_other_architecture(const RemoteLibrary& library) {
  return library.machine() != 0 && library.machine() != kOwnMachine;
}

std::unique_ptr<AttachDoor> make_thread_door(WindowsProcess& process) { return std::make_unique<ThreadDoor>(process); }

}  // namespace inject::platform
