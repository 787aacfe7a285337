#include "platform/console.hpp"

#include <fmt/format.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <termios.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <cstdlib>

#include "base/waiting.hpp"
#include "platform-linux/credentials.hpp"
#include "platform-linux/descriptor.hpp"
#include "platform/files.hpp"

namespace inject::platform {
namespace {

std::atomic<int> caught_signal{0};

int descriptor_of(Sink sink) { return sink == Sink::out ? STDOUT_FILENO : STDERR_FILENO; }

void set_handler(int signal, void (*handler)(int), struct sigaction* before = nullptr) {
  struct sigaction action {};  // no SA_RESTART: an interrupt must end a blocked write
  action.sa_handler = handler;
  ::sigaction(signal, &action, before);
}

}  // namespace

const std::string_view kProgramSuffix;
const std::string_view kPathListSeparator = ":";

std::vector<std::string> start_console(int argc, char** argv) {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGQUIT}) {
    struct sigaction before {};
    set_handler(
        signal, [](int number) { caught_signal = number; }, &before);
    if (signal == SIGHUP && before.sa_handler == SIG_IGN) set_handler(signal, SIG_IGN);  // nohup
  }
  // Both would end the tool with no clean-up; ignored, they become errors of write().
  set_handler(SIGPIPE, SIG_IGN);
  set_handler(SIGXFSZ, SIG_IGN);
  return {argv, argv + argc};
}

bool write_console(Sink sink, std::string_view text) {
  pollfd output{descriptor_of(sink), POLLOUT, 0};
  while (!text.empty()) {
    // After an interrupt the result is still printed, but not to a reader that has stalled.
    if (interrupted() && ::poll(&output, 1, 1000) == 0) throw Cancelled();
    const ssize_t count =
        ::write(output.fd, text.data(), interrupted() ? std::min<std::size_t>(text.size(), PIPE_BUF) : text.size());
    if (count >= 0) {
      text.remove_prefix(static_cast<std::size_t>(count));
    } else if (errno == EPIPE) {
      return false;
    } else if (errno == EAGAIN) {
      ::poll(&output, 1, static_cast<int>(kWaitSlice.count()));
    } else if (errno != EINTR) {
      throw Failure(Exit::failed, system_failure("cannot write the output").what());
    }
  }
  return true;
}

bool is_terminal(Sink sink) { return ::isatty(descriptor_of(sink)) == 1; }

TerminalSize terminal_size() {
  winsize size{};
  if (::ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) != 0 || size.ws_row == 0) return {};
  return {size.ws_col, size.ws_row};
}

struct FullScreen::Keyboard {
  termios before{};
};

FullScreen::FullScreen() {
  write_console(Sink::out, kEnter);
  termios settings{};
  // A job in the background would be stopped for touching the terminal.
  if (::tcgetattr(STDIN_FILENO, &settings) != 0 || ::tcgetpgrp(STDIN_FILENO) != ::getpgrp()) return;
  keyboard_ = std::make_unique<Keyboard>(Keyboard{settings});
  settings.c_lflag &= ~static_cast<tcflag_t>(ICANON | ECHO);
  settings.c_cc[VMIN] = settings.c_cc[VTIME] = 0;
  settings.c_cc[VSUSP] = _POSIX_VDISABLE;  // Ctrl-Z would hand the shell this screen
  ::tcsetattr(STDIN_FILENO, TCSANOW, &settings);
}

FullScreen::~FullScreen() {
  if (keyboard_) ::tcsetattr(STDIN_FILENO, TCSAFLUSH, &keyboard_->before);
  [[maybe_unused]] const ssize_t written = ::write(STDOUT_FILENO, kLeave.data(), kLeave.size());
}

std::optional<char> FullScreen::key() {
  char pressed = 0;
  return keyboard_ && ::read(STDIN_FILENO, &pressed, 1) == 1 ? std::optional(pressed) : std::nullopt;
}

bool interrupted() { return caught_signal != 0; }

void exit_as_interrupted() {
  const int signal = caught_signal == SIGQUIT ? SIGTERM : caught_signal.load();  // no core file
  set_handler(signal, SIG_DFL);
  static_cast<void>(::raise(signal));
  std::_Exit(128 + signal);  // PID 1 does not die of its own signals
}

std::optional<std::string> own_environment(const std::string& name) {
  const char* value = std::getenv(name.c_str());
  return value == nullptr ? std::nullopt : std::optional<std::string>(value);
}

Pid own_pid() { return Pid{static_cast<std::uint32_t>(::getpid())}; }

std::string operator_name() {
  if (auto name = own_environment("SUDO_USER"); name && ::getuid() == 0) return *name;
  return own_user_name(::getuid());
}

void expect_to_fill(void* memory, std::size_t bytes) {
  const auto page = static_cast<std::size_t>(::getpagesize());
  if (std::align(page, page, memory, bytes) != nullptr) ::madvise(memory, bytes - bytes % page, MADV_HUGEPAGE);
}

std::string random_token() {
  std::array<unsigned char, 16> bits{};
  if (::getrandom(bits.data(), bits.size(), 0) != static_cast<ssize_t>(bits.size())) {
    throw system_failure("cannot get random bytes");
  }
  return fmt::format("{:02x}", fmt::join(bits, ""));
}

}  // namespace inject::platform
