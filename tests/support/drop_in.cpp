#include "support/drop_in.hpp"

#include "support/system.hpp"

namespace inject::test {

std::string tool_named(std::string_view name, const Folder& folder) {
  std::string path = (folder / name).append(kProgramSuffix);
  link_program(to_path(tool_path()), to_path(path));
  return path;
}

Words listed_diagnostic_commands(const Target& target) {
  const std::string help = target.tool({"help"}).out;
  Words commands;
  for (const std::string_view line : split(help, "\r\n")) {
    if (!contains(line, " ") && !line.starts_with("ManagementAgent.start")) commands.emplace_back(line);
  }
  EXPECT_GT(commands.size(), 20U);
  return commands;
}

std::string unix_lines(std::string_view text) {
  std::string lines(text);
  std::erase(lines, '\r');
  return lines;
}

std::set<std::string> shape_of(std::string_view command, std::string_view output) {
  const std::set<std::string_view> changing{"VM.info",
                                            "VM.events",
                                            "VM.dynlibs",
                                            "System.map",
                                            "System.native_heap_info",
                                            "VM.metaspace",
                                            "VM.native_memory",
                                            "VM.classes",
                                            "GC.class_histogram",
                                            "VM.class_hierarchy",
                                            "Thread.print",
                                            "threaddump",
                                            "Compiler.codelist",
                                            "Compiler.queue",
                                            "VM.classloaders",
                                            "VM.systemdictionary",
                                            "GC.finalizer_info",
                                            "VM.classloader_stats",
                                            "Compiler.CodeHeap_Analytics",
                                            "VM.stringtable",
                                            "VM.symboltable",
                                            "Thread.vthread_pollers",
                                            "GC.class_stats"};
  std::set<std::string> shape;
  for (const std::string_view line : split(output, "\r\n")) {
    std::string words;
    for (const std::string_view word : split(line, " \t=")) {
      if (word.find_first_of("0123456789") == std::string_view::npos) words.append(word).append(" ");
    }
    if (!words.empty()) shape.insert(words);
    // Only their heading is fixed: even the order of their rows follows addresses or timing.
    if (changing.contains(command) && shape.size() == (output.starts_with("Connected to") ? 3 : 1)) break;
  }
  return shape;
}

bool fails_without_arguments(std::string_view command, std::string_view output) {
  const std::set<std::string_view> always{"GC.rotate_log", "VM.print_touched_methods", "Compiler.memory"};
  const std::set<std::string_view> if_no_recording{"JFR.dump", "JFR.stop", "JFR.view"};
  return always.contains(command) || contains(output, "GC.class_stats command requires") ||
         (if_no_recording.contains(command) && !contains(output, "Dumped recording") &&
          !contains(output, "Stopped recording"));
}

}  // namespace inject::test
