#pragma once

#include <string>
#include <vector>

#include "classfile/class_file.hpp"

// What HotSpot allows RedefineClasses to change, after compare_and_normalize_class_versions in its source.
namespace inject::classfile {

struct SwapRules {
  int release = 8;

  // Private methods that are static or final may come and go up to JDK 12, and later only with
  // -XX:+AllowRedefinitionToAddDeleteMethods.
  bool private_methods_may_change = true;
};

// Why the JVM would not load the class at all, if so.
std::optional<std::string> version_problem(const ClassFile& file, const SwapRules& rules);

// Each thing that the JVM would refuse, as what `after` does: "adds field `retries`".
std::vector<std::string> swap_refusals(const ClassFile& before, const ClassFile& after, const SwapRules& rules);

}  // namespace inject::classfile
