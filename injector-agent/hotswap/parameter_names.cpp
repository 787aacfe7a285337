#include "hotswap/parameter_names.hpp"

#include <algorithm>

namespace inject::agent {

using classfile::ClassFile;

ParameterNames withheld_parameter_names(jvm::ObjectReader& objects, jclass type) {
  ParameterNames names;
  const jvm::Jni& jni = objects.jni;
  // The attribute's name stays in the pool even where the attribute is left out.
  if (jni.is_at_least(19) || !objects.jvmti.mentions(type, "MethodParameters")) return names;
  const jvm::LocalFrame whole(jni);
  jclass executable = jni.find_class("java/lang/reflect/Executable");
  jmethodID get_parameters = jni.method(executable, "getParameters0", "()[Ljava/lang/reflect/Parameter;");
  for (const jvm::MethodFacts& method : objects.jvmti.methods(type)) {
    if (method.descriptor.starts_with("()")) continue;
    const jvm::LocalFrame frame(jni, 1024);
    try {
      jobject reflected = jni.checked(
          jni->ToReflectedMethod(type, method.id, (method.access & classfile::kStatic) != 0 ? JNI_TRUE : JNI_FALSE));
      jobject array = jni.call<jobject>(reflected, executable, get_parameters);
      std::vector<classfile::ReflectedParameter> parameters;
      for (std::int64_t at = 0; array != nullptr && at < objects.length(array); ++at) {
        jobject parameter = objects.element(array, at).raw.l;
        jobject name = objects.object(parameter, "name");
        parameters.push_back(
            {name == nullptr ? std::nullopt : std::optional(jni.modified_utf8(static_cast<jstring>(name))),
             static_cast<std::uint16_t>(objects.number(parameter, "modifiers"))});
      }
      if (!parameters.empty()) names[method.name + ":" + method.descriptor] = std::move(parameters);
    } catch (const Failure&) {  // a parameter's type is missing, so the application cannot reflect on it either
    }
  }
  return names;
}

void restore_parameter_names(const ParameterNames& names, ClassFile& file) {
  const auto has_name = [](const classfile::ReflectedParameter& parameter) { return parameter.name.has_value(); };
  for (classfile::Member& method : file.methods) {
    const auto known = names.find(file.key_of(method));
    if (known != names.end() && !known->second.empty() &&
        std::ranges::none_of(classfile::reflected_parameters(file, method), has_name)) {
      classfile::set_reflected_parameters(file, method, known->second);
    }
  }
}

void carry_parameter_names(jvm::ObjectReader& objects, jclass type, const ClassFile& live, ClassFile& file) {
  ParameterNames names = withheld_parameter_names(objects, type);
  for (const classfile::Member& method : live.methods)
    names.emplace(live.key_of(method), classfile::reflected_parameters(live, method));
  restore_parameter_names(names, file);
}

}  // namespace inject::agent
