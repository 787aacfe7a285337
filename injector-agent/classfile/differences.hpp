#pragma once

#include <string>
#include <vector>

#include "classfile/class_file.hpp"

// What differs between two versions of a class, by meaning: the order of constants and the width of operands do not
// count, as HotSpot changes both when it hands a class back.
namespace inject::classfile {

struct Differences {
  // Each as method_label gives it.
  std::vector<std::string> changed;
  std::vector<std::string> added;
  std::vector<std::string> removed;

  // Constant fields with another value.
  std::vector<std::string> constants;

  // Line numbers, variables' names, annotations or generic signatures.
  bool descriptions = false;

  [[nodiscard]] bool none() const {
    return changed.empty() && added.empty() && removed.empty() && constants.empty() && !descriptions;
  }
};

// Equal for two versions of a method that do the same.
std::size_t behaviour_of(const ClassFile& file, const Member& method);

Differences differences(const ClassFile& before, const ClassFile& after);

}  // namespace inject::classfile
