#include "child_process.hpp"

#include <boost/process.hpp>

#include "base/failure.hpp"
#include "base/text.hpp"
#include "platform/console.hpp"

namespace inject::tool {

namespace bp = boost::process;

// Not Boost's search_path, which on Windows would make every run load the shell's libraries.
std::optional<Path> find_jdk_program(const std::string& name) {
  std::vector<Path> folders;
  if (const auto home = platform::own_environment("JAVA_HOME")) folders.push_back(to_path(*home) / "bin");
  const std::string path = platform::own_environment("PATH").value_or("");
  for (const std::string_view folder : split(path, platform::kPathListSeparator)) folders.push_back(to_path(folder));
  for (const Path& folder : folders) {
    Path program = folder / (name + std::string(platform::kProgramSuffix));
    if (std::error_code unreadable; std::filesystem::is_regular_file(program, unreadable)) return program;
  }
  return std::nullopt;
}

struct ChildProcess::State {
  bp::opstream input;
  bp::ipstream output;
  bp::group group;  // its own, so that a Ctrl-C meant for a later command does not reach it
  bp::child child;
};

ChildProcess::ChildProcess(const Path& program, const std::vector<std::string>& arguments)
    : state_(std::make_unique<State>()) {
  std::vector<Path::string_type> words;
  for (const std::string& argument : arguments) words.push_back(to_path(argument).native());
  std::error_code error;
  state_->child =
      bp::child(bp::exe = program.native(), bp::args = words,
                bp::std_in<state_->input, (bp::std_out & bp::std_err)> state_->output, state_->group, error);
  if (error) throw Failure(Exit::failed, "cannot start " + to_text(program) + ": " + error.message());
}

ChildProcess::~ChildProcess() = default;

Pid ChildProcess::pid() const { return Pid{static_cast<std::uint32_t>(state_->child.id())}; }

std::optional<std::string> ChildProcess::read_line() {
  std::string line;
  return std::getline(state_->output, line) ? std::optional(line) : std::nullopt;
}

int ChildProcess::finish() {
  state_->input.pipe().close();
  state_->child.wait();
  return state_->child.exit_code();
}

void ChildProcess::release() {
  state_->child.detach();
  state_->group.detach();
}

}  // namespace inject::tool
