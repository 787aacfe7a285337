#include "support/child.hpp"

#include <array>
#include <boost/json/parse.hpp>
#include <boost/process.hpp>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "base/text.hpp"
#include "support/system.hpp"

namespace inject::test {

namespace bp = boost::process;

std::vector<json::object> Result::records(std::string_view type) const {
  std::vector<json::object> found;
  for (const std::string_view line : split(out, "\n")) {
    json::object fields = json::parse(line, {}, {.max_depth = 256}).as_object();
    if (fields.at("type").as_string() == type) found.push_back(std::move(fields));
  }
  return found;
}

json::object Result::record(std::string_view type) const {
  const auto found = records(type);
  if (found.size() != 1) throw std::runtime_error("not one record of type " + std::string(type) + " in:\n" + out + err);
  return found[0];
}

std::ostream& operator<<(std::ostream& stream, const Result& result) {
  return stream << "exit " << result.code << "\nout: " << result.out.substr(0, 3000)
                << "\nerr: " << result.err.substr(0, 3000);
}

// Shared with the threads that read, which a grandchild holding the pipe can keep for longer than the Child lives.
struct Collected {
  std::mutex lock;
  std::condition_variable changed;
  Result result;
  int open_pipes = 2;
  bp::pipe out;
  bp::pipe err;
};

struct Child::State {
  std::string name;
  std::shared_ptr<Collected> collected = std::make_shared<Collected>();
  std::size_t awaited = 0;
  bp::pipe input;
  bp::child child;

  template <class Condition>
  void await(std::string_view what, Condition holds) {
    std::unique_lock held(collected->lock);
    bool met = false;
    collected->changed.wait_for(held, std::chrono::minutes(1),
                                [&] { return (met = holds()) || collected->open_pipes == 0; });
    if (!met) {
      throw std::runtime_error(name + " did not give " + std::string(what) + ":\n" + collected->result.out +
                               collected->result.err);
    }
  }
};

namespace {

void collect(const std::shared_ptr<Collected>& collected, bp::pipe& pipe, std::string& text) {
  std::array<char, 65536> buffer{};
  for (int count = 1; count > 0; collected->changed.notify_all()) {
    try {
      count = pipe.read(buffer.data(), static_cast<int>(buffer.size()));
    } catch (const bp::process_error&) {
      count = 0;
    }
    const std::scoped_lock held(collected->lock);
    text.append(buffer.data(), static_cast<std::size_t>(count));
    if (count == 0) --collected->open_pipes;
  }
}

}  // namespace

Child::Child(const Words& command, const Setting& setting) {
  static std::mutex starting;  // or one child could inherit the far ends of another's pipes
  const std::scoped_lock held(starting);
  state_ = std::make_unique<State>();
  state_->name = join(command, " ").substr(0, 500);
  Path program = to_path(command.at(0));
  if (!program.has_parent_path()) program = bp::search_path(program);
  if (program.empty())
    throw std::runtime_error(command[0] + " is not installed; tools/test installs what the tests need");
  bp::basic_environment<Path::value_type> environment = bp::basic_native_environment<Path::value_type>();
  for (const auto& [name, value] : setting.environment) environment[to_path(name).native()] = to_path(value).native();
  std::vector<Path::string_type> arguments;
  for (const std::string& word : std::span(command).subspan(1)) arguments.push_back(to_path(word).native());
  const auto collected = state_->collected;
  for (const auto end : {state_->input.native_sink(), collected->out.native_source(), collected->err.native_source()})
    keep_from_children(end);
  const Path directory = setting.directory.empty() ? std::filesystem::current_path() : setting.directory;
  state_->child =
      bp::child(bp::exe = program.native(), bp::args = arguments, environment, bp::start_dir = directory.native(),
                (bp::std_in < state_->input), (bp::std_out > collected->out), (bp::std_err > collected->err));
  std::thread(collect, collected, std::ref(collected->out), std::ref(collected->result.out)).detach();
  std::thread(collect, collected, std::ref(collected->err), std::ref(collected->result.err)).detach();
}

Child::~Child() { kill(); }

Pid Child::pid() const { return Pid{static_cast<std::uint32_t>(state_->child.id())}; }

bool Child::running() const { return state_->child.running(); }

void Child::write_line(const std::string& line) {
  const std::string text = line + "\n";
  state_->input.write(text.data(), static_cast<int>(text.size()));
}

void Child::close_input() { state_->input.close(); }

std::string Child::await_line(std::string_view part) {
  std::string line;
  state_->await(part, [&] {
    const std::string& out = state_->collected->result.out;
    for (std::size_t end = 0; (end = out.find('\n', state_->awaited)) != std::string::npos;) {
      line = out.substr(state_->awaited, end - state_->awaited);
      state_->awaited = end + 1;
      if (contains(line, part)) return true;
    }
    return false;
  });
  return std::string(trim(line));
}

void Child::await_error_text(std::string_view part) {
  state_->await(part, [&] { return contains(state_->collected->result.err, part); });
}

Result Child::so_far() const {
  const std::scoped_lock held(state_->collected->lock);
  return state_->collected->result;
}

Result Child::wait() {
  state_->await("an end to its output", [&] { return state_->collected->open_pipes == 0; });
  state_->child.wait();
  Result result = so_far();
  result.code = shell_exit_code(state_->child.native_exit_code());
  return result;
}

void Child::kill() {
  std::error_code already_gone;
  if (!state_->child.running(already_gone)) return;
  kill_process(pid());
  state_->child.wait(already_gone);
}

Result run(const Words& command, const Setting& setting) {
  Child child(command, setting);
  child.close_input();
  return child.wait();
}

std::string output_of(const Words& command, const Setting& setting) {
  Result result = run(command, setting);
  if (result.code != 0) throw std::runtime_error(join(command, " ") + " failed:\n" + result.out + result.err);
  return std::move(result.out);
}

}  // namespace inject::test
