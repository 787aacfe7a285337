#pragma once

#include <span>

#include "classfile/class_file.hpp"
#include "jvm/jni.hpp"

namespace inject::agent {

struct Trial {
  bool passed = false;
  std::optional<std::string> complaint;  // if there is neither, the classes could not be tried
};

// Defines and links the classes in a loader of their own below `parent`, which is then thrown away, and returns the
// JVM's own complaint, which RedefineClasses withholds. Errors that only that other loader causes are passed over.
Trial try_in_sandbox(const jvm::Jni& jni, jobject parent, std::span<const classfile::ClassFile* const> files);

}  // namespace inject::agent
