#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "platform/process.hpp"

namespace inject::attach {

// How a JVM was started, worked out from outside as its launcher would.
struct Launch {
  std::vector<std::string> vm_options;  // in rising order of precedence
  std::string main;                     // class, jar, source file or module/class; empty if unknown

  // The last setting of -XX:+NAME or -XX:-NAME.
  [[nodiscard]] std::optional<bool> flag(std::string_view name) const;
};

struct LaunchSources {
  std::vector<std::string> command_line;
  std::function<std::optional<std::string>(std::string_view name)> environment;
  std::function<std::optional<std::string>(std::string_view path)> file;
};

Launch parse_launch(const LaunchSources& sources);
Launch read_launch(platform::Process& process);

}  // namespace inject::attach
