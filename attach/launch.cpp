#include "attach/launch.hpp"

#include <algorithm>
#include <array>

#include "base/text.hpp"

namespace inject::attach {
namespace {

using Words = std::vector<std::string>;

constexpr std::size_t kMaxOptionFileBytes = std::size_t{4} << 20;
constexpr int kMaxOptionFiles = 32;

// The launcher's options whose value is the next word.
constexpr std::array<std::string_view, 17> kTakesValue{"-cp",
                                                       "-classpath",
                                                       "--class-path",
                                                       "-p",
                                                       "--module-path",
                                                       "--upgrade-module-path",
                                                       "--add-modules",
                                                       "--add-exports",
                                                       "--add-opens",
                                                       "--add-reads",
                                                       "--limit-modules",
                                                       "--patch-module",
                                                       "--source",
                                                       "-d",
                                                       "--describe-module",
                                                       "--enable-native-access",
                                                       "--enable-final-field-mutation"};

// Splits at white space outside quotes, and drops comments: the syntax of option files and variables.
Words split_options(std::string_view text) {
  Words words;
  bool in_word = false;
  char quote = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char letter = text[at];
    if (quote == 0 && trim({&letter, 1}).empty()) {
      in_word = false;
    } else if (!in_word && letter == '#') {
      at = std::min(text.find('\n', at), text.size());
    } else {
      if (!std::exchange(in_word, true)) words.emplace_back();
      if (quote == 0 && (letter == '"' || letter == '\'')) {
        quote = letter;
      } else if (quote != 0 && letter == quote) {
        quote = 0;
      } else {
        words.back() += letter;
      }
    }
  }
  return words;
}

class LaunchReader {
 public:
  explicit LaunchReader(const LaunchSources& sources) : sources_(sources) {}

  Launch read() && {
    add_vm_options(variable("JAVA_TOOL_OPTIONS"));
    add_launcher_words(variable("JDK_JAVA_OPTIONS"), true);
    const Words& words = sources_.command_line;
    if (!words.empty()) add_launcher_words({words.begin() + 1, words.end()}, true);
    add_vm_options(variable("_JAVA_OPTIONS"));
    launch_.vm_options.insert(launch_.vm_options.begin(), flags_file_.begin(), flags_file_.end());
    return std::move(launch_);
  }

 private:
  [[nodiscard]] Words variable(std::string_view name) const {
    return split_options(sources_.environment(name).value_or(""));
  }

  Words file(std::string_view path) {
    return ++files_read_ > kMaxOptionFiles ? Words{} : split_options(sources_.file(path).value_or(""));
  }

  void add_vm_options(const Words& options) {
    for (const std::string& option : options) {
      const std::string_view value = std::string_view(option).substr(option.find('=') + 1);
      if (option.starts_with("-XX:VMOptionsFile=")) {
        add_vm_options(file(value));
      } else if (option.starts_with("-XX:Flags=")) {
        for (const std::string& flag : file(value)) flags_file_.push_back("-XX:" + flag);
      } else {
        launch_.vm_options.push_back(option == "-Xrs" ? "-XX:+ReduceSignalUsage" : option);
      }
    }
  }

  // All that follows the main class is the application's, however much it looks like an option.
  void add_launcher_words(const Words& words, bool expand_files) {
    for (const std::string& word : words) {
      if (!launch_.main.empty()) return;
      if (expand_files && word.starts_with('@')) {
        add_launcher_words(file(word.substr(1)), false);
      } else if (value_is_next_) {
        value_is_next_ = false;
      } else if (word.starts_with("--module=")) {
        launch_.main = word.substr(word.find('=') + 1);
      } else if (std::ranges::find(kTakesValue, word) != kTakesValue.end()) {
        value_is_next_ = true;
      } else if (word.starts_with('-')) {
        add_vm_options({word.starts_with("-J-") ? word.substr(2) : word});
      } else {
        launch_.main = word;
      }
    }
  }

  const LaunchSources& sources_;
  Launch launch_;
  Words flags_file_;
  bool value_is_next_ = false;
  int files_read_ = 0;
};

}  // namespace

std::optional<bool> Launch::flag(std::string_view name) const {
  for (auto option = vm_options.rbegin(); option != vm_options.rend(); ++option) {
    if (option->starts_with("-XX:") && option->size() == name.size() + 5 && option->ends_with(name)) {
      return (*option)[4] == '+';
    }
  }
  return std::nullopt;
}

Launch parse_launch(const LaunchSources& sources) { return LaunchReader(sources).read(); }

Launch read_launch(platform::Process& process) {
  return parse_launch({process.command_line(), [&](std::string_view name) { return process.environment(name); },
                       [&](std::string_view path) {
                         return process.files().read(process.working_directory().value_or("/") / to_path(path),
                                                     kMaxOptionFileBytes);
                       }});
}

}  // namespace inject::attach
