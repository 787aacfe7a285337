#include "support/debugging.hpp"

#include <boost/json/parse.hpp>

#include "support/system.hpp"

namespace inject::test {

Words jdi_command(const std::string& address) {
  return Words{jdks().back().program("java"), "-XX:TieredStopAtLevel=1"} + system_jvm_options() +
         Words{"-Dsource=" + to_text(Path(SOURCE_DIRECTORY) / "tests/targets/app/target/Debuggee.java"), "-cp",
               built("debugger.jar") + std::string(kPathSeparator) + built("target.jar"), "debugger.Scenarios",
               address};
}

DebugPort::DebugPort(Target& target, const Words& options)
    : Running((target.ask("Debuggee.start"), target), Words{"debug"} + options) {}

std::string DebugPort::port() const {
  const std::string output = so_far().out;
  return std::to_string(number_at(json::parse(first_line(output)).as_object(), "port"));
}

Words DebugPort::observe(const Words& scenarios) const {
  const std::string output = output_of(jdi_command(address()) + scenarios);
  Words lines;
  for (const std::string_view line : split(output, "\r\n")) {
    if (!line.starts_with("==")) lines.emplace_back(line);
  }
  return lines;
}

}  // namespace inject::test
