#pragma once

#include <string>
#include <utility>
#include <vector>

#include "classfile/class_file.hpp"

// Classes and members in Java's own syntax.
namespace inject::classfile {

enum class Declared { type, field, method };

// "public static final". Empty if there are none.
std::string java_modifiers(std::uint16_t access, Declared what);

// "public final class Cart<T> extends Base implements Serializable".
std::string class_declaration(const ClassFile& file);

// "private final Map<String, Integer> quantities".
std::string field_declaration(const ClassFile& file, const Member& field);

// "public void add(int quantity, String product) throws IOException".
std::string method_declaration(const ClassFile& file, const Member& method);

// "add(int, String)".
std::string method_label(const ClassFile& file, const Member& method);

// Names and descriptors. Empty if the class is no record.
std::vector<std::pair<std::string, std::string>> record_components(const ClassFile& file);

}  // namespace inject::classfile
