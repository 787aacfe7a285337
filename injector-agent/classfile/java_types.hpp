#pragma once

#include <string>
#include <string_view>
#include <vector>

// Descriptors and generic signatures, written as a Java programmer would. A malformed one throws Failure.
namespace inject::classfile {

enum class Names { simple, qualified };

// java/util/Map$Entry as java.util.Map$Entry, which is what Class.getName gives, in valid UTF-8.
std::string binary_name(std::string_view internal_name);

// Ljava/util/Map<Ljava/lang/String;[I>; as Map<String, int[]>.
std::string java_type(std::string_view signature, Names names = Names::simple);

struct MethodType {
  std::string type_parameters;  // "<T extends Number>", or empty
  std::vector<std::string> parameters;
  std::string result;
  std::vector<std::string> thrown;
};

MethodType java_method_type(std::string_view signature, Names names = Names::simple);

struct ClassType {
  std::string type_parameters;
  std::vector<std::string> supertypes;  // the superclass first
};

ClassType java_class_type(std::string_view signature, Names names = Names::simple);

// (I[JLa/B;)V as I, [J and La/B;.
std::vector<std::string> parameter_signatures(std::string_view method_signature);

// [Ljava/util/Map$Entry; as java.util.Map$Entry[]. It takes any descriptor.
std::string class_name_of(std::string_view descriptor);

// (I)[J as [J.
inline std::string result_descriptor(std::string_view method_descriptor) {
  return std::string(method_descriptor.substr(method_descriptor.rfind(')') + 1));
}

}  // namespace inject::classfile
