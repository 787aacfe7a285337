#include "classfile/variables.hpp"

#include <algorithm>
#include <map>

#include "classfile/java_types.hpp"

namespace inject::classfile {
namespace {

constexpr std::string_view kMethodParameters = "MethodParameters";

std::uint16_t slots_of(std::string_view descriptor) { return descriptor == "J" || descriptor == "D" ? 2 : 1; }

// The two tables have the same layout, with a descriptor in one and a generic signature in the other.
std::vector<Variable> read_variable_table(const ClassFile& file, const Code& code, std::string_view table) {
  std::vector<Variable> variables;
  for (const Attribute& attribute : code.attributes) {
    if (!file.pool.is(attribute.name, table)) continue;
    ByteReader reader = attribute.reader();
    for (std::size_t left = reader.u2(); left > 0; --left) {
      Variable& variable = variables.emplace_back();
      variable.start = reader.u2();
      variable.length = reader.u2();
      variable.name = file.pool.utf8(read_index(reader));
      variable.descriptor = file.pool.utf8(read_index(reader));
      variable.slot = reader.u2();
    }
  }
  return variables;
}

}  // namespace

std::vector<Variable> listed_variables(const ClassFile& file, const Member& method, const Code& code) {
  int parameter_slots = method.is(kStatic) ? 0 : 1;
  for (const std::string& parameter : parameter_signatures(file.descriptor_of(method)))
    parameter_slots += slots_of(parameter);
  const auto place = [](const Variable& variable) {
    return std::tuple(variable.slot, variable.start, variable.length);
  };
  std::map<decltype(place({})), std::string> generic;
  for (Variable& typed : read_variable_table(file, code, "LocalVariableTypeTable"))
    generic[place(typed)] = std::move(typed.descriptor);

  std::vector<Variable> variables = read_variable_table(file, code, "LocalVariableTable");
  for (Variable& variable : variables) {
    if (const auto found = generic.find(place(variable)); found != generic.end())
      variable.generic_signature = found->second;
    variable.is_parameter = variable.slot < parameter_slots;
  }
  std::ranges::stable_sort(variables, {}, place);
  return variables;
}

std::vector<Variable> parameters_of(const ClassFile& file, const Member& method) {
  const auto code = Code::of(file, method);
  const auto listed = code ? listed_variables(file, method, *code) : std::vector<Variable>{};
  const auto descriptors = parameter_signatures(file.descriptor_of(method));
  const auto reflected = reflected_parameters(file, method);
  // A generic signature leaves out the parameters that the compiler added, and then cannot be lined up.
  const auto signature = file.text_in(method.attributes, "Signature");
  const auto generic = signature ? parameter_signatures(*signature) : descriptors;

  std::vector<Variable> parameters;
  std::uint16_t slot = 0;
  const auto add = [&](const std::string& descriptor) -> Variable& {
    const auto named = std::ranges::find(listed, slot, &Variable::slot);
    parameters.push_back({named == listed.end() ? std::nullopt : named->name, slot, 0,
                          code ? static_cast<Pc>(code->bytecode.size()) : 0, descriptor, std::nullopt, true});
    slot = static_cast<std::uint16_t>(slot + slots_of(descriptor));
    return parameters.back();
  };
  if (!method.is(kStatic)) add("L" + file.name() + ";").name = "this";
  for (std::size_t index = 0; index < descriptors.size(); ++index) {
    Variable& parameter = add(descriptors[index]);
    if (!parameter.name && reflected.size() == descriptors.size()) parameter.name = reflected[index].name;
    if (generic.size() == descriptors.size() && generic[index] != descriptors[index])
      parameter.generic_signature = generic[index];
  }
  return parameters;
}

std::vector<ReflectedParameter> reflected_parameters(const ClassFile& file, const Member& method) {
  std::vector<ReflectedParameter> parameters;
  if (const Attribute* attribute = file.find(method.attributes, kMethodParameters)) {
    ByteReader reader = attribute->reader();
    for (std::size_t left = reader.u1(); left > 0; --left) {
      const Index name = read_index(reader);
      parameters.push_back({name == Index::none ? std::nullopt : std::optional(file.pool.utf8(name)), reader.u2()});
    }
  }
  return parameters;
}

void set_reflected_parameters(ClassFile& file, Member& method, const std::vector<ReflectedParameter>& parameters) {
  std::erase_if(method.attributes,
                [&](const Attribute& attribute) { return file.pool.is(attribute.name, kMethodParameters); });
  ByteWriter writer;
  writer.u1(parameters.size());
  for (const auto& [name, access] : parameters) writer.u2(name ? number(file.pool.add_utf8(*name)) : 0).u2(access);
  method.attributes.push_back({file.pool.add_utf8(kMethodParameters), writer.finish()});
}

}  // namespace inject::classfile
