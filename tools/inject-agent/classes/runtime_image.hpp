#pragma once

#include <map>
#include <optional>
#include <string>

namespace inject::tool {

// The file lib/modules, which holds the JDK's own classes from 9 on. Damage throws Failure.
class RuntimeImage {
 public:
  explicit RuntimeImage(std::string bytes);

  // By a name such as java.base/java/lang/String.class. Nothing if it is missing, or jlink has compressed it.
  [[nodiscard]] std::optional<std::string> read(const std::string& name) const;

 private:
  std::string bytes_;
  std::map<std::string, std::pair<std::size_t, std::size_t>> places_;  // offset and size
};

}  // namespace inject::tool
