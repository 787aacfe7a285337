#include "cli/parser.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/program_options/errors.hpp>
#include <boost/program_options/options_description.hpp>
#include <boost/program_options/parsers.hpp>

#include "base/text.hpp"

namespace inject::tool {
namespace {

namespace po = boost::program_options;

bool is_number(std::string_view word) {
  word = trim(word);
  return !word.empty() && word.find_first_not_of("0123456789") == std::string_view::npos;
}

// Negative numbers and the JVM's own flags are operands.
bool is_option(std::string_view word) {
  return word.size() > 1 && word[0] == '-' && !is_number(word.substr(1, 1)) && !word.starts_with("-XX:");
}

bool offers(std::span<const Option> options, std::string_view name) {
  return std::ranges::find(options, name, &Option::name) != options.end();
}

std::vector<Option> every_option() {
  std::vector<Option> options(common_options().begin(), common_options().end());
  for (const Command& command : all_commands()) {
    for (const Option& option : command.options) {
      if (!offers(options, option.name)) options.push_back(option);
    }
  }
  return options;
}

class Parser {
 public:
  Arguments parse(std::span<const std::string> words) && {
    arguments_.as_typed = join(words, " ");
    if (std::ranges::any_of(words, is_option)) options_ = every_option();
    read_options(words);
    if (arguments_.has("help") || arguments_.has("version")) return std::move(arguments_);
    if (arguments_.command == nullptr && arguments_.has_target()) arguments_.command = find_command("overview");
    // With a JVM to ask, help is the JVM's own list of diagnostic commands.
    if (arguments_.command == find_command("help") && arguments_.has_target()) {
      arguments_.command = find_command("jcmd");
      arguments_.operands.insert(arguments_.operands.begin(), "help");
    }
    if (arguments_.command != nullptr) check_against(*arguments_.command);
    return std::move(arguments_);
  }

 private:
  // The command is not known until its word is reached, so all commands' options are parsed, and checked afterwards.
  void read_options(std::span<const std::string> words) {
    po::options_description description;
    for (const Option& option : options_) {
      std::string names(option.name);
      if (option.letter != 0) names += {',', option.letter};
      description.add_options()(names.c_str(), new po::untyped_value(option.value.empty()));
    }
    try {
      const po::parsed_options parsed =
          po::command_line_parser(std::vector(words.begin(), words.end()))
              .options(description)
              .style((po::command_line_style::unix_style ^ po::command_line_style::allow_guessing) |
                     po::command_line_style::long_case_insensitive)
              .extra_style_parser([this](std::vector<std::string>& rest) { return take_special_words(rest); })
              .run();
      for (const po::option& option : parsed.options) {
        const std::string value = option.value.empty() ? "" : option.value[0];
        option.string_key.empty() ? take_word(value) : set_option(option.string_key, value);
      }
    } catch (const po::unknown_option& unknown) {
      throw arguments_.usage_error(unknown_option_message(unknown.get_option_name()));
    } catch (const po::error& error) {
      throw arguments_.usage_error(error.what());
    }
  }

  // Program_options calls this first at each word, in order. It also shows it an option's value, alone, and takes the
  // value for missing if anything comes back; so a last plain word is left to it.
  std::vector<po::option> take_special_words(std::vector<std::string>& rest) {
    std::vector<po::option> taken;
    const auto take = [&](const std::string& key, const std::vector<std::string>& values) {
      taken.emplace_back(key, values).original_tokens = {rest.front()};
      rest.erase(rest.begin());
    };
    const std::string word = rest.front();
    if (word == "-all" || word == "-live") {  // as jattach and jcmd spell them
      take(word == "-all" ? "unreachable" : "live", {});
    } else if (rest.size() > 1 && rest[1].starts_with('-') && !is_option(rest[1]) && takes_value(word)) {
      take(lower_case(word.substr(2)), {rest[1]});  // --return -1
      rest.erase(rest.begin());
    } else if (!is_option(word) && (rest.size() > 1 || word.starts_with('-'))) {
      const bool takes_the_rest =
          !command_passed_ && (is_diagnostic(word) || (word == "help" && rest.size() > 1 && rest[1] == "-all"));
      if (!is_number(word) && !word.starts_with('-') && !equal_ignoring_case(word, "jcmd")) command_passed_ = true;
      do {
        take("", {rest.front()});
      } while (takes_the_rest && !rest.empty());
    }
    return taken;
  }

  [[nodiscard]] bool takes_value(const std::string& word) const {
    return std::ranges::any_of(options_, [&](const Option& option) {
      return !option.value.empty() && word.starts_with("--") && equal_ignoring_case(word.substr(2), option.name);
    });
  }

  static bool is_diagnostic(std::string_view word) { return contains(word, "."); }

  [[nodiscard]] std::string unknown_option_message(const std::string& typed) const {
    std::vector<std::string> names;
    for (const Option& option : options_) names.push_back(fmt::format("--{}", option.name));
    const auto meant = typed.size() > 2 ? nearest(typed, names) : std::nullopt;
    return fmt::format("there is no option {}{}", typed, did_you_mean(meant));
  }

  void set_option(const std::string& name, const std::string& value) {
    if (const auto [entry, added] = arguments_.options.emplace(name, value); !added && entry->second != value) {
      throw arguments_.usage_error(fmt::format("--{} is given twice, as '{}' and '{}'", name, entry->second, value));
    }
  }

  void take_word(const std::string& word) {
    if (arguments_.command != nullptr) {
      arguments_.operands.push_back(word);
    } else if (is_number(word)) {
      set_option("pid", std::string(trim(word)));
    } else if (is_diagnostic(word)) {
      arguments_.command = find_command("jcmd");
      arguments_.operands.push_back(word);
    } else if (arguments_.command = find_command(trim(word)); arguments_.command == nullptr) {
      std::vector<std::string> names;
      for (const Command& command : all_commands()) names.emplace_back(command.name);
      const auto meant = nearest(word, names);
      throw arguments_.usage_error(fmt::format(
          "there is no command '{}'{}", word,
          meant ? fmt::format("; did you mean {}?", *meant) : "; to pick a JVM by its main class or jar, use --name"));
    }
  }

  void check_against(const Command& command) {
    auto& operands = arguments_.operands;
    // "threaddump 4242", as one would type "jstack 4242".
    if (command.targets != Targets::none && !arguments_.has_target() && operands.size() > command.fewest_operands &&
        is_number(operands[0])) {
      set_option("pid", std::string(trim(operands[0])));
      operands.erase(operands.begin());
    }
    for (const auto& [name, value] : arguments_.options) {
      if (!offers(common_options(), name) && !offers(command.options, name)) {
        throw arguments_.usage_error(fmt::format("{} has no option --{}", command.name, name));
      }
    }
    if (operands.size() < command.fewest_operands) {
      throw arguments_.usage_error(fmt::format("{} needs {}", command.name, command.operands));
    }
    if (operands.size() > command.most_operands) {
      throw arguments_.usage_error(
          fmt::format("{} does not expect '{}'", command.name, operands[command.most_operands]));
    }
    if (arguments_.has("pid") && (arguments_.has("name") || arguments_.has("all"))) {
      throw arguments_.usage_error("a PID cannot be combined with --name or --all");
    }
    if (command.targets == Targets::required && !arguments_.has_target()) {
      throw Failure(Exit::usage, fmt::format("{} needs a JVM: give its PID, --name TEXT or --all first", command.name),
                    "List the JVMs with: inject-agent ps");
    }
    if (command.targets == Targets::none && arguments_.has_target()) {
      throw arguments_.usage_error(fmt::format("{} takes no target", command.name));
    }
  }

  std::vector<Option> options_;  // empty for a line that has none, which saves a twentieth of a short run
  Arguments arguments_;
  bool command_passed_ = false;
};

}  // namespace

Arguments parse_command_line(std::span<const std::string> words) { return Parser().parse(words); }

}  // namespace inject::tool
