#pragma once

#include <optional>
#include <span>
#include <string>

#include "classfile/class_file.hpp"
#include "inspect/class_catalogue.hpp"

// Asking class loaders things. That runs their code, which only a swap may do.
namespace inject::agent {

inline constexpr const char* kClassLoader = "java/lang/ClassLoader";

// The loaded class whose loader a class that is not loaded belongs in: the nearest in name of those that the
// catalogue has picked, or else one in its package. Throws if there is none, or if those have different loaders.
jclass find_neighbour(ClassCatalogue& catalogue, const std::string& name);

// The class file that the loader would load under that name, if there is one.
std::optional<std::string> class_on_disk(const jvm::Jni& jni, jobject loader, const std::string& internal_name);

// Defines the class beside its neighbour, with the same protection domain, and does not initialise it.
jclass define_beside(ClassCatalogue& catalogue, jclass neighbour, const classfile::ClassFile& file);

// Superclasses and interfaces before the classes that need them.
std::vector<const classfile::ClassFile*> supertypes_first(std::span<const classfile::ClassFile* const> files);

}  // namespace inject::agent
