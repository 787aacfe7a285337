#pragma once

#include <string>
#include <vector>

#include "classes/class_sources.hpp"
#include "classfile/differences.hpp"
#include "invocation.hpp"

namespace inject::tool {

// What a set of class files would do to the target, worked out before the JVM is asked.
struct SwapPlan {
  struct Change {
    std::string name;
    std::string loader;
    classfile::Differences differences;
  };

  // Throws Failure for a set that has two versions of a class, or a class that several loaders define.
  static SwapPlan make(Invocation& invocation, const std::vector<FoundClass>& set);

  json::array names;               // of the whole set
  std::vector<std::string> files;  // those that differ from the live class, or are not loaded
  std::vector<Change> changes;     // to loaded classes
  std::vector<std::string> refusals;
};

}  // namespace inject::tool
