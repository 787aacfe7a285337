#pragma once

#include "classfile/class_file.hpp"
#include "jvm/objects.hpp"

namespace inject::agent {

// Gives each method of `file` that has no parameter names for reflection those that the loaded class has now.
// Spring and Jackson rely on them. `live` is that class's present bytes, from which HotSpot before 19 leaves them
// out; there they are got by reflection, which loads the parameters' types.
void carry_parameter_names(jvm::ObjectReader& objects, jclass type, const classfile::ClassFile& live,
                           classfile::ClassFile& file);

}  // namespace inject::agent
