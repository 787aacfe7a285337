#pragma once

#include "attach/jvm.hpp"
#include "cli/arguments.hpp"
#include "render/output.hpp"

namespace inject::tool {

// One run of a command, for at most one JVM.
class Invocation {
 public:
  Invocation(const Arguments& given, render::Output& destination, attach::Jvm* target = nullptr)
      : arguments(given), output(destination), jvm_(target) {}

  const Arguments& arguments;
  render::Output& output;

  [[nodiscard]] bool has_jvm() const { return jvm_ != nullptr; }

  // For commands that require a target.
  [[nodiscard]] attach::Jvm& jvm() const { return *jvm_; }

  // An option's path as the JVM would take it: a relative one starts in its working directory.
  [[nodiscard]] std::optional<Path> path_in_jvm(std::string_view option) const {
    const auto path = arguments.path(option);
    return path ? std::optional(jvm().process().working_directory().value_or("/") / *path) : std::nullopt;
  }

 private:
  attach::Jvm* jvm_;
};

}  // namespace inject::tool
