#pragma once

#include "classfile/variables.hpp"
#include "jvm/objects.hpp"

namespace inject::agent {

// Spring and Jackson rely on the names that reflection gives parameters. By method, as ClassFile::key_of gives it.
using ParameterNames = std::map<std::string, std::vector<classfile::ReflectedParameter>>;

// HotSpot before 19 leaves them out of the bytes that it hands back. There they are got by reflection, which loads
// the parameters' types; later there are none to get.
ParameterNames withheld_parameter_names(jvm::ObjectReader& objects, jclass type);

// Gives them to each method that has none.
void restore_parameter_names(const ParameterNames& names, classfile::ClassFile& file);

// The same with those that the loaded class has now. `live` is its present bytes.
void carry_parameter_names(jvm::ObjectReader& objects, jclass type, const classfile::ClassFile& live,
                           classfile::ClassFile& file);

}  // namespace inject::agent
