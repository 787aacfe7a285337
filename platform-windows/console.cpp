#include "platform/console.hpp"

#include <fmt/format.h>

#include <array>
#include <atomic>

#include "platform-windows/identity.hpp"
#include "platform-windows/scratch_directory.hpp"
// These need windows.h first.
#include <ntsecapi.h>
#include <shellapi.h>

namespace inject::platform {
namespace {

std::atomic<bool> interrupt_arrived = false;

BOOL WINAPI on_console_event(DWORD event) {
  interrupt_arrived = true;
  // When the window closes, the process ends as soon as this returns. Windows allows five seconds to clean up.
  if (event != CTRL_C_EVENT && event != CTRL_BREAK_EVENT) ::Sleep(4000);
  return TRUE;
}

// One of our outputs. If it is a console, it understands colour codes for as long as we run.
class OutputHandle {
 public:
  explicit OutputHandle(DWORD which)
      : handle_(::GetStdHandle(which)), is_console_(::GetConsoleMode(handle_, &mode_) != FALSE) {
    // A child that outlives us must not hold the user's pipe open.
    ::SetHandleInformation(handle_, HANDLE_FLAG_INHERIT, 0);
    takes_codes_ = is_console_ && ::SetConsoleMode(handle_, mode_ | ENABLE_VIRTUAL_TERMINAL_PROCESSING) != FALSE;
  }
  OutputHandle(const OutputHandle&) = delete;
  OutputHandle& operator=(const OutputHandle&) = delete;
  ~OutputHandle() {
    if (takes_codes_) ::SetConsoleMode(handle_, mode_);
  }

  [[nodiscard]] bool takes_codes() const { return takes_codes_; }

  [[nodiscard]] bool write(std::string_view text) const {
    // A console takes UTF-16, whatever its code page; files and pipes get UTF-8.
    if (is_console_) return write_all(std::wstring_view(widen(text)), ::WriteConsoleW);
    return write_all(text, ::WriteFile);
  }

 private:
  template <class Text, class Write>
  bool write_all(Text text, Write write_some) const {
    constexpr std::size_t kMostAtOnce = std::size_t{1} << 20;
    for (DWORD written = 0; !text.empty(); text.remove_prefix(written)) {
      if (write_some(handle_, text.data(), static_cast<DWORD>(std::min(text.size(), kMostAtOnce)), &written, nullptr) !=
          FALSE)
        continue;
      const DWORD error = ::GetLastError();
      if (error == ERROR_BROKEN_PIPE || error == ERROR_NO_DATA || error == ERROR_PIPE_NOT_CONNECTED) return false;
      throw Failure(Exit::failed, system_failure("cannot write the output", {}, error).what());
    }
    return true;
  }

  HANDLE handle_;
  DWORD mode_ = 0;
  bool is_console_;
  bool takes_codes_ = false;
};

const OutputHandle& output_handle(Sink sink) {
  static const OutputHandle out(STD_OUTPUT_HANDLE);
  static const OutputHandle err(STD_ERROR_HANDLE);
  return sink == Sink::out ? out : err;
}

}  // namespace

const std::string_view kProgramSuffix = ".exe";
const std::string_view kPathListSeparator = ";";

std::vector<std::string> start_console(int /*argc*/, char** /*argv*/) {
  // argv has been through the ANSI code page, which loses most scripts.
  std::vector<std::string> words = split_command_line(::GetCommandLineW());
  if (is_janitor_command(words)) std::_Exit(run_janitor(words));
  ::SetConsoleCtrlHandler(on_console_event, TRUE);
  output_handle(Sink::out);
  return words;
}

std::vector<std::string> split_command_line(const std::wstring& line) {
  int count = 0;
  const LocalMemory<LPWSTR> words(line.empty() ? nullptr : ::CommandLineToArgvW(line.c_str(), &count));
  std::vector<std::string> converted;
  for (const wchar_t* word : std::span(words.get(), static_cast<std::size_t>(count))) converted.push_back(narrow(word));
  return converted;
}

bool write_console(Sink sink, std::string_view text) { return output_handle(sink).write(text); }

bool is_terminal(Sink sink) { return output_handle(sink).takes_codes(); }

TerminalSize terminal_size() {
  CONSOLE_SCREEN_BUFFER_INFO screen{};
  if (::GetConsoleScreenBufferInfo(::GetStdHandle(STD_OUTPUT_HANDLE), &screen) == FALSE) return {};
  const SMALL_RECT& window = screen.srWindow;
  return {static_cast<std::size_t>(window.Right - window.Left + 1),
          static_cast<std::size_t>(window.Bottom - window.Top + 1)};
}

// Console events come as keys are pressed in any mode, so there is nothing to put back.
struct FullScreen::Keyboard {
  HANDLE input = ::GetStdHandle(STD_INPUT_HANDLE);
};

FullScreen::FullScreen() : keyboard_(std::make_unique<Keyboard>()) { write_console(Sink::out, kEnter); }

FullScreen::~FullScreen() {
  try {
    write_console(Sink::out, kLeave);
  } catch (const Failure&) {  // the console has gone
  }
}

std::optional<char> FullScreen::key() {
  INPUT_RECORD event{};
  DWORD count = 0;
  while (::GetNumberOfConsoleInputEvents(keyboard_->input, &count) != FALSE && count > 0 &&
         ::ReadConsoleInputA(keyboard_->input, &event, 1, &count) != FALSE) {
    if (event.EventType == KEY_EVENT && event.Event.KeyEvent.bKeyDown != FALSE)
      return event.Event.KeyEvent.uChar.AsciiChar;
  }
  return std::nullopt;
}

bool interrupted() { return interrupt_arrived; }

void exit_as_interrupted() { std::exit(static_cast<int>(CONTROL_C_EXIT)); }

std::optional<std::string> own_environment(const std::string& name) {
  const wchar_t* value = ::_wgetenv(widen(name).c_str());
  return value == nullptr ? std::nullopt : std::optional(narrow(value));
}

Pid own_pid() { return Pid{::GetCurrentProcessId()}; }

std::string operator_name() { return own_environment("USERNAME").value_or(own_user_sid()); }

// Large pages need a privilege that few users have.
void expect_to_fill(void* /*memory*/, std::size_t /*bytes*/) {}

std::string random_token() {
  std::array<unsigned char, 16> bits{};
  if (::RtlGenRandom(bits.data(), static_cast<ULONG>(bits.size())) == FALSE) {
    throw Failure(Exit::failed, "cannot get random bytes");
  }
  return fmt::format("{:02x}", fmt::join(bits, ""));
}

}  // namespace inject::platform
