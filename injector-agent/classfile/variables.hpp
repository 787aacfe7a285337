#pragma once

#include <optional>
#include <string>
#include <vector>

#include "classfile/code.hpp"

namespace inject::classfile {

struct Variable {
  std::optional<std::string> name;  // a class compiled without -g or -parameters has none
  std::uint16_t slot = 0;
  Pc start = 0;
  Pc length = 0;
  std::string descriptor;
  std::optional<std::string> generic_signature;
  bool is_parameter = false;  // `this` too
};

// The LocalVariableTable's entries, by slot and start. Empty if the method has no such table.
std::vector<Variable> listed_variables(const ClassFile& file, const Member& method, const Code& code);

// `this` and the parameters, which every method's descriptor tells, with names from wherever there are any.
std::vector<Variable> parameters_of(const ClassFile& file, const Member& method);

// What reflection tells of a parameter: an entry of the MethodParameters attribute.
struct ReflectedParameter {
  std::optional<std::string> name;
  std::uint16_t access = 0;
};

std::vector<ReflectedParameter> reflected_parameters(const ClassFile& file, const Member& method);

// Adds or replaces that attribute.
void set_reflected_parameters(ClassFile& file, Member& method, const std::vector<ReflectedParameter>& parameters);

}  // namespace inject::classfile
