#include "attach/diagnostic.hpp"

#include <algorithm>
#include <array>

#include "base/printable.hpp"
#include "base/text.hpp"

namespace inject::attach {
namespace {

using Names = std::initializer_list<std::string_view>;

bool is_among(std::string_view name, Names names) { return std::ranges::find(names, name) != names.end(); }

bool is_brief(std::string_view name) {
  return is_among(name, {"VM.version", "VM.uptime", "VM.command_line", "VM.flags", "help"});
}

// Commands whose success can be recognised. Anything else that they say is a failure.
struct SuccessMark {
  std::string_view command;
  std::string_view mark;  // empty: success is silent
};

constexpr std::array<SuccessMark, 9> kSuccessMarks{{{"GC.heap_dump", "Heap dump file created"},
                                                    {"VM.set_flag", ""},
                                                    {"JVMTI.agent_load", "return code: 0"},
                                                    {"JFR.start", "Started recording"},
                                                    {"JFR.start", "scheduled to start"},
                                                    {"JFR.stop", "Stopped recording"},
                                                    {"JFR.dump", "Dumped recording"},
                                                    {"Thread.dump_to_file", "Created "},
                                                    {"System.dump_map", "Memory map dumped"}}};

// How the first line starts when one of the other commands refuses.
constexpr auto kComplaints = std::to_array<std::string_view>({
    "Could not ",
    "Error opening",
    "Error: ",
    "Failed",
    "Invalid ",
    "Unable to ",
    "Warning: Failed",
    "Help unavailable",
    "Syntax error",
    "Integer parsing error",
    "Parallel thread number out of range",
    "Native memory tracking is not enabled",
    "Native memory tracking has been shutdown",
    "Detail tracking is not enabled",
    "No baseline for comparison",
    "No detail baseline for comparison",
    "At most one of the following option",
    "No recording data found",
});

constexpr auto kComplaintsWithin = std::to_array<std::string_view>({
    "requires -XX:",
    "should run with -XX:",
    " is not supported",
    "did not match any known",
    "Target VM does not support",
    "Compilation memory statistics disabled",
    "(unavailable)",
    "has not been started",
    "Flight Recorder can not be used",
});

bool names_an_exception(std::string_view line) {
  const std::string_view word = line.substr(0, line.find(':'));
  return word.starts_with("java.") && !contains(word, " ") && (word.ends_with("Exception") || word.ends_with("Error"));
}

// A refusal is a few lines; a real answer could start with anything, such as the name of a thread or a class.
bool is_complaint(std::string_view text) {
  constexpr std::size_t kLongestComplaint = 4096;
  if (first_line(text).ends_with(" is mandatory")) return true;  // JFR adds its whole help
  if (text.size() > kLongestComplaint) return false;
  const auto lines = split(text, "\n");
  for (std::size_t index = 0; index < std::min<std::size_t>(lines.size(), 2); ++index) {
    const std::string_view line = trim(lines[index]);
    if (names_an_exception(line) || names_an_exception(value_after(line, "dump: ").value_or("")) ||
        std::ranges::any_of(kComplaints, [&](std::string_view start) { return line.starts_with(start); }) ||
        std::ranges::any_of(kComplaintsWithin, [&](std::string_view part) { return contains(line, part); })) {
      return true;
    }
  }
  return false;
}

bool asks_for_help(std::string_view line) {
  const auto arguments = diagnostic_arguments(line);
  return !arguments.empty() && is_among(arguments[0], {"-h", "-help", "--help"});
}

}  // namespace

std::string_view diagnostic_name(std::string_view line) {
  line = trim(line);
  return line.substr(0, line.find(' '));
}

std::vector<std::string> diagnostic_arguments(std::string_view line) {
  std::vector<std::string> arguments;
  char quote = 0;
  bool in_argument = false;
  for (const char letter : trim(line).substr(diagnostic_name(line).size())) {
    if (quote == 0 && letter == ' ') {
      in_argument = false;
      continue;
    }
    if (!std::exchange(in_argument, true)) arguments.emplace_back();
    if (letter == quote || (quote == 0 && (letter == '"' || letter == '\''))) {
      quote = quote == 0 ? letter : '\0';
    } else {
      arguments.back() += letter;
    }
  }
  return arguments;
}

Request diagnostic_request(const std::string& line) {
  // "VM.flags -all" is a hundred kilobytes, and a second line is a second command.
  const bool brief = is_brief(diagnostic_name(line)) && !contains(line, "-all") && !contains(line, "\n");
  return {"jcmd", {line}, brief};
}

std::string respell_paths(const std::string& line, const std::function<std::string(const std::string& path)>& spell) {
  if (is_plain_text(line) ||
      !is_among(diagnostic_name(line), {"GC.heap_dump", "JVMTI.agent_load", "Compiler.directives_add", "VM.cds"})) {
    return line;
  }
  for (const std::string& argument : diagnostic_arguments(line)) {
    if (argument.starts_with('-') || argument.ends_with("_dump")) continue;
    const std::size_t at = line.find(argument);
    return at == std::string::npos ? line : std::string(line).replace(at, argument.size(), spell(argument));
  }
  return line;
}

bool is_harmless_diagnostic(std::string_view line) {
  const std::string_view name = diagnostic_name(line);
  if (name == "VM.native_memory") return !contains(line, "baseline") && !contains(line, "shutdown");
  return is_brief(name) || is_among(name, {"Thread.print",
                                           "Thread.vthread_scheduler",
                                           "Thread.vthread_pollers",
                                           "GC.heap_info",
                                           "GC.finalizer_info",
                                           "VM.info",
                                           "VM.system_properties",
                                           "VM.dynlibs",
                                           "VM.events",
                                           "VM.metaspace",
                                           "VM.classloaders",
                                           "VM.classloader_stats",
                                           "VM.class_hierarchy",
                                           "Compiler.codecache",
                                           "Compiler.codelist",
                                           "Compiler.queue",
                                           "Compiler.directives_print",
                                           "JFR.check",
                                           "ManagementAgent.status",
                                           "System.native_heap_info",
                                           "System.map",
                                           "PerfCounter.print"});
}

bool diagnostic_succeeded(std::string_view line, std::string_view reply_text) {
  const std::string_view name = diagnostic_name(line);
  if (asks_for_help(line) && contains(reply_text, "Syntax")) return true;
  if (is_among(name, {"VM.command_line", "VM.system_properties"})) return !names_an_exception(first_line(reply_text));
  if (name == "help") return !reply_text.starts_with("Help unavailable");
  bool has_mark = false;
  for (const auto& [command, mark] : kSuccessMarks) {
    if (command != name) continue;
    has_mark = true;
    if (mark.empty() ? trim(reply_text).empty() : contains(reply_text, mark)) return true;
  }
  return !has_mark && !is_complaint(reply_text);
}

std::optional<std::string> diagnostic_output_file(std::string_view line, std::string_view reply_text) {
  const std::string_view name = diagnostic_name(line);
  if (asks_for_help(line)) return std::nullopt;
  if (name.starts_with("JFR.")) {
    const std::size_t label = reply_text.find("written to:");
    if (label == std::string_view::npos) return std::nullopt;
    return std::string(first_line(trim(reply_text.substr(reply_text.find(':', label) + 1))));
  }
  const auto between = [&](std::string_view before, std::string_view after) -> std::optional<std::string> {
    const auto rest = value_after(reply_text, before);
    if (!rest) return std::nullopt;
    return std::string(after.empty() ? *rest : rest->substr(0, rest->rfind(after)));
  };
  if (name == "Thread.dump_to_file") return between("Created ", "");
  if (name == "System.dump_map") return between("dumped to \"", "\"");
  if (name == "GC.heap_dump") {
    if (auto announced = between("Dumping heap to ", " ...")) return announced;
  }
  const auto arguments = diagnostic_arguments(line);
  if (name == "VM.cds") return arguments.size() > 1 ? std::optional(arguments[1]) : std::nullopt;
  if (!is_among(name, {"GC.heap_dump", "Compiler.perfmap"})) return std::nullopt;
  const auto file = std::ranges::find_if(arguments, [](const auto& word) { return !word.starts_with('-'); });
  return file == arguments.end() ? std::nullopt : std::optional(*file);
}

}  // namespace inject::attach
