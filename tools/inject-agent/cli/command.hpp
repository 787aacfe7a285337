#pragma once

#include <cstddef>
#include <span>
#include <string_view>
#include <vector>

namespace inject::tool {

class Arguments;
class Invocation;

// One name has one shape: commands that share an option share its letter, and whether it takes a value.
struct Option {
  std::string_view name;
  char letter = 0;
  std::string_view value;  // its placeholder; empty for a switch
  std::string_view help;
};

enum class Group { general, attach, agent };

enum class Targets {
  none,
  filter,  // the command runs once, and reads the target options itself
  optional,
  required,
};

inline constexpr std::size_t kAnyNumber = SIZE_MAX;

// All that the parser, --help, the manual and the completions know of a command.
struct Command {
  std::string_view name;
  std::string_view operands{};  // as shown in its usage line
  std::size_t fewest_operands = 0;
  std::size_t most_operands = 0;
  std::string_view summary;
  std::string_view details{};
  std::vector<Option> options{};
  std::vector<std::string_view> examples{};  // without the program's name
  Group group = Group::attach;
  Targets targets = Targets::required;

  // Whether it would pause or change a JVM, so that --all needs --yes. Null for never.
  bool (*disruptive)(const Arguments&) = nullptr;

  // Throws Failure. With --all it runs on several threads at once, for one JVM each.
  void (*run)(Invocation&) = nullptr;
};

inline bool always(const Arguments& /*arguments*/) { return true; }

inline constexpr Option kCount{"count", 'n', "N", "end after N results"};
inline constexpr Option kDuration{"duration", 'd', "D", "end after this long"};
inline constexpr Option kInterval{"interval", 'i', "D", "repeat this often, until --count, --duration or Ctrl-C"};
inline constexpr Option kStack{"stack", 0, "", "show the whole stack"};
inline constexpr Option kDepth{"depth", 0, "N", "how many levels of objects to show; 2 by default"};
inline constexpr Option kLimit{"limit", 0, "N", "how many elements of a collection to show; 20 by default"};
inline constexpr Option kReveal{"reveal", 0, "", "show values that look like passwords, tokens or keys"};
inline constexpr Option kForce{"force", 0, "", "overwrite an existing file"};

const std::vector<Command>& all_commands();
std::span<const Option> common_options();

// In any letter case. Null if there is none.
const Command* find_command(std::string_view name);

}  // namespace inject::tool
