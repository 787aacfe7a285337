#pragma once

#include <string>

#include "classfile/class_file.hpp"

// Ways round HotSpot's faults with the Record attribute.
namespace inject::classfile {

// In the bytes that it hands back, JDK 17 and 21 count attributes of a component that they then leave out
// (JDK-8315575), so that nobody can read the class. This corrects the counts.
std::string with_record_repaired(std::string bytes);

// A type annotation on a component makes HotSpot stop merging the constant pools half-way and go on, which leaves
// the class broken (JDK-8376185). Reflection keeps the loaded class's components, so it does not miss them.
void drop_record_type_annotations(ClassFile& file);

}  // namespace inject::classfile
