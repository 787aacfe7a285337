#pragma once

#include <vector>

#include "classes/class_sources.hpp"
#include "invocation.hpp"

namespace inject::tool {

// Compiles the sources with this machine's javac, against the target's class path and `also_on_class_path`, for the
// release that the classes which they replace were compiled for.
std::vector<FoundClass> compile_for_jvm(Invocation& invocation, const std::vector<Path>& sources,
                                        const std::vector<Path>& also_on_class_path);

// The package that a Java source declares, with its last dot, or nothing.
std::string declared_package(std::string_view source);

}  // namespace inject::tool
