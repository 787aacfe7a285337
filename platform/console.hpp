#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/pid.hpp"

// The tool's own process: its arguments, output and interrupts.
namespace inject::platform {

extern const std::string_view kProgramSuffix;
extern const std::string_view kPathListSeparator;

enum class Sink { out, err };

// Prepares the output, starts catching interrupts, and returns the arguments as UTF-8, the program's name first.
std::vector<std::string> start_console(int argc, char** argv);

// False if the reader has gone. Throws Failure for any other fault, such as a full disk.
bool write_console(Sink sink, std::string_view text);

bool is_terminal(Sink sink);

struct TerminalSize {
  std::size_t columns = 80;
  std::size_t rows = 24;

  bool operator==(const TerminalSize&) const = default;
};

// Of standard output; the usual size if it does not tell.
TerminalSize terminal_size();

// While this lives, the terminal shows a screen of its own, and keys come as they are pressed.
class FullScreen {
 public:
  FullScreen();
  FullScreen(const FullScreen&) = delete;
  FullScreen& operator=(const FullScreen&) = delete;
  ~FullScreen();

  // Does not wait.
  std::optional<char> key();

 private:
  static constexpr std::string_view kEnter = "\x1b[?1049h\x1b[?25l";
  static constexpr std::string_view kLeave = "\x1b[?25h\x1b[?1049l";

  struct Keyboard;
  std::unique_ptr<Keyboard> keyboard_;  // null if the input is no terminal
};

// Whether Ctrl-C, SIGTERM or the like has arrived.
bool interrupted();

// Ends the process in the way that tells a shell it was interrupted.
[[noreturn]] void exit_as_interrupted();

std::optional<std::string> own_environment(const std::string& name);
Pid own_pid();

// The person at the keyboard: under sudo, the one who ran it.
std::string operator_name();

// Says that this memory is about to be filled, so that the system may provide it in large pages.
void expect_to_fill(void* memory, std::size_t bytes);

// 128 unguessable bits, in hexadecimal.
std::string random_token();

}  // namespace inject::platform
