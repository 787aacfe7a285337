#include "classfile/declarations.hpp"

#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "base/unicode.hpp"
#include "classfile/java_types.hpp"
#include "classfile/variables.hpp"

namespace inject::classfile {
namespace {

std::string spaced(std::vector<std::string> words) {
  std::erase(words, "");
  return join(words, " ");
}

std::string clause(const std::string& keyword, std::span<const std::string> types) {
  return types.empty() ? "" : keyword + " " + join(types, ", ");
}

std::string type_of_class(const std::string& internal_name, Names names = Names::simple) {
  return java_type("L" + internal_name + ";", names);
}

// The JVM does not check generic signatures, and obfuscators break them. The erased one always holds.
template <class Parse>
auto prefer_generic(const ClassFile& file, const Attributes& attributes, const std::string& erased, Parse parse) {
  try {
    return parse(file.text_in(attributes, "Signature").value_or(erased), Names::simple);
  } catch (const Failure&) {
    return parse(erased, Names::simple);
  }
}

// A nested class's real modifiers are in the InnerClasses attribute.
std::uint16_t declared_access(const ClassFile& file) {
  if (const Attribute* nested = file.find(file.attributes, "InnerClasses")) {
    ByteReader reader = nested->reader();
    for (std::size_t left = reader.u2(); left > 0; --left) {
      const bool is_this = file.pool.class_name(read_index(reader)) == file.name();
      reader.take(4);
      if (const std::uint16_t access = reader.u2(); is_this) return access;
    }
  }
  return file.access;
}

std::string constructor_name(const ClassFile& file) {
  const std::string name = type_of_class(file.name());
  return name.substr(name.rfind('.') + 1);
}

}  // namespace

std::string java_modifiers(std::uint16_t access, Declared what) {
  struct Modifier {
    Access flag{};
    const char* word = nullptr;
    std::optional<Declared> only_on{};
  };
  const std::array<Modifier, 11> modifiers{{{kPublic, "public"},
                                            {kProtected, "protected"},
                                            {kPrivate, "private"},
                                            {kAbstract, "abstract"},
                                            {kStatic, "static"},
                                            {kFinal, "final"},
                                            {kTransient, "transient", Declared::field},
                                            {kVolatile, "volatile", Declared::field},
                                            {kSynchronized, "synchronized", Declared::method},
                                            {kNative, "native", Declared::method},
                                            {kStrict, "strictfp", Declared::method}}};
  std::vector<std::string> words;
  for (const auto& [flag, word, only_on] : modifiers) {
    if ((access & flag) != 0 && only_on.value_or(what) == what) words.emplace_back(word);
  }
  return join(words, " ");
}

std::string class_declaration(const ClassFile& file) {
  std::string erased =
      "L" + (file.super_class == Index::none ? "java/lang/Object" : file.pool.class_name(file.super_class)) + ";";
  for (const Index each : file.interfaces) erased += "L" + file.pool.class_name(each) + ";";
  const ClassType type = prefer_generic(file, file.attributes, erased, java_class_type);
  std::vector<std::string> permitted = file.classes_in(file.attributes, "PermittedSubclasses");
  for (std::string& name : permitted) name = type_of_class(name);

  const bool is_interface = (file.access & kInterface) != 0;
  const bool is_enum = erased.starts_with("Ljava/lang/Enum;");
  const bool is_record = file.find(file.attributes, "Record") != nullptr;
  const bool implied_super = is_enum || is_record || erased.starts_with("Ljava/lang/Object;");
  const auto implied =
      static_cast<std::uint16_t>(is_interface || is_enum || is_record ? kAbstract | kFinal | kStatic : 0);
  const char* kind = (file.access & kAnnotation) != 0 ? "@interface"
                     : is_interface                   ? "interface"
                     : is_enum                        ? "enum"
                     : is_record                      ? "record"
                                                      : "class";
  const std::span supertypes(type.supertypes);
  return spaced({java_modifiers(declared_access(file) & ~implied, Declared::type),
                 permitted.empty() || is_enum ? "" : "sealed", kind, binary_name(file.name()) + type.type_parameters,
                 clause("extends", supertypes.first(implied_super ? 0 : 1)),
                 clause(is_interface ? "extends" : "implements", supertypes.subspan(1)),
                 is_enum ? "" : clause("permits", permitted)});
}

std::string field_declaration(const ClassFile& file, const Member& field) {
  return spaced({java_modifiers(field.access, Declared::field),
                 prefer_generic(file, field.attributes, file.descriptor_of(field), java_type),
                 valid_utf8(file.name_of(field))});
}

std::string method_declaration(const ClassFile& file, const Member& method) {
  const std::string name = file.name_of(method);
  if (name == "<clinit>") return "static {}";
  const MethodType erased = java_method_type(file.descriptor_of(method));
  MethodType type = prefer_generic(file, method.attributes, file.descriptor_of(method), java_method_type);
  if (type.parameters.size() != erased.parameters.size()) type.parameters = erased.parameters;
  if (type.thrown.empty()) {
    for (const std::string& thrown : file.classes_in(method.attributes, "Exceptions"))
      type.thrown.push_back(type_of_class(thrown));
  }
  if (method.is(kTransient) && !type.parameters.empty() && type.parameters.back().ends_with("[]")) {
    type.parameters.back().replace(type.parameters.back().size() - 2, 2, "...");
  }
  const auto variables = parameters_of(file, method);
  for (std::size_t index = 0; index < type.parameters.size(); ++index) {
    if (const auto& given = variables.at(index + (method.is(kStatic) ? 0 : 1)).name)
      type.parameters[index] += " " + valid_utf8(*given);
  }
  const bool is_default = (file.access & kInterface) != 0 && (method.access & (kAbstract | kStatic | kPrivate)) == 0;
  return spaced(
      {java_modifiers(method.access, Declared::method), is_default ? "default" : "", type.type_parameters,
       name == "<init>" ? "" : type.result,
       (name == "<init>" ? constructor_name(file) : valid_utf8(name)) + "(" + join(type.parameters, ", ") + ")",
       clause("throws", type.thrown)});
}

std::string method_label(const ClassFile& file, const Member& method) {
  const std::string name = file.name_of(method);
  if (name == "<clinit>") return "static {}";
  return (name == "<init>" ? constructor_name(file) : valid_utf8(name)) + "(" +
         join(java_method_type(file.descriptor_of(method)).parameters, ", ") + ")";
}

std::vector<std::pair<std::string, std::string>> record_components(const ClassFile& file) {
  std::vector<std::pair<std::string, std::string>> components;
  if (const Attribute* record = file.find(file.attributes, "Record")) {
    ByteReader reader = record->reader();
    for (std::size_t left = reader.u2(); left > 0; --left) {
      std::string name = file.pool.utf8(read_index(reader));
      components.emplace_back(std::move(name), file.pool.utf8(read_index(reader)));
      read_attributes(reader, file.pool);
    }
  }
  return components;
}

}  // namespace inject::classfile
