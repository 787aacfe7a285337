#include "jvm/jvmti.hpp"

#include "base/failure.hpp"
#include "base/text.hpp"
#include "classfile/java_types.hpp"

namespace inject::jvm {

Jvmti::Jvmti(const Jni& jni) {
  JavaVM* vm = nullptr;
  void* env = nullptr;
  if (jni->GetJavaVM(&vm) != JNI_OK || vm->GetEnv(&env, JVMTI_VERSION_1_2) != JNI_OK) {
    throw Failure(Exit::failed, "this JVM has no JVMTI, or is shutting down");
  }
  env_.reset(static_cast<jvmtiEnv*>(env));
  jvmtiCapabilities costless{};
  costless.can_get_constant_pool = 1;
  costless.can_get_line_numbers = 1;
  costless.can_get_source_file_name = 1;
  require(costless);
}

std::string Jvmti::error_name(jvmtiError error) const {
  JvmtiArray<char> name(get());
  return env_->GetErrorName(error, &name.elements) == JVMTI_ERROR_NONE ? name.text() : "error " + std::to_string(error);
}

void Jvmti::check(jvmtiError error, const char* call) const {
  if (error == JVMTI_ERROR_OUT_OF_MEMORY)
    throw Failure(Exit::failed, std::string("the JVM is out of memory, most likely of metaspace, and refused ") + call,
                  kWithoutAgent);
  if (error == JVMTI_ERROR_WRONG_PHASE) throw Failure(Exit::failed, "the JVM is shutting down");
  if (error != JVMTI_ERROR_NONE)
    throw Failure(Exit::failed, std::string("the JVM answered ") + call + " with " + error_name(error));
}

std::vector<jclass> Jvmti::loaded_classes(const Jni& jni) const {
  JvmtiArray<jclass> classes(get());
  check(env_->GetLoadedClasses(&classes.count, &classes.elements), "GetLoadedClasses");
  jni.expect_references(classes.count);
  return classes.copy();
}

std::string Jvmti::signature(jclass type) const {
  JvmtiArray<char> signature(get());
  check(env_->GetClassSignature(type, &signature.elements, nullptr), "GetClassSignature");
  return signature.text();
}

std::string Jvmti::name(jclass type) const { return classfile::class_name_of(signature(type)); }

jobject Jvmti::loader(jclass type) const {
  jobject loader = nullptr;
  check(env_->GetClassLoader(type, &loader), "GetClassLoader");
  return loader;
}

jint Jvmti::status(jclass type) const {
  jint status = 0;
  check(env_->GetClassStatus(type, &status), "GetClassStatus");
  return status;
}

jint Jvmti::modifiers(jclass type) const {
  jint access = 0;
  check(env_->GetClassModifiers(type, &access), "GetClassModifiers");
  return access;
}

std::vector<jclass> Jvmti::interfaces(jclass type) const {
  JvmtiArray<jclass> found(get());
  check(env_->GetImplementedInterfaces(type, &found.count, &found.elements), "GetImplementedInterfaces");
  return found.copy();
}

std::string Jvmti::source_file(jclass type) const {
  JvmtiArray<char> name(get());
  env_->GetSourceFileName(type, &name.elements);
  return name.text();
}

bool Jvmti::is_modifiable(jclass type) const {
  jboolean modifiable = JNI_FALSE;
  check(env_->IsModifiableClass(type, &modifiable), "IsModifiableClass");
  return modifiable == JNI_TRUE;
}

bool Jvmti::mentions(jclass type, std::string_view text) const {
  JvmtiArray<unsigned char> pool(get());
  jint entries = 0;
  return env_->GetConstantPool(type, &entries, &pool.count, &pool.elements) == JVMTI_ERROR_NONE &&
         contains({reinterpret_cast<const char*>(pool.elements), static_cast<std::size_t>(pool.count)}, text);
}

jint Jvmti::identity_hash(jobject object) const {
  jint hash = 0;
  check(env_->GetObjectHashCode(object, &hash), "GetObjectHashCode");
  return hash;
}

std::vector<FieldFacts> Jvmti::fields(jclass type) const {
  JvmtiArray<jfieldID> ids(get());
  check(env_->GetClassFields(type, &ids.count, &ids.elements), "GetClassFields");
  std::vector<FieldFacts> fields;
  for (jfieldID id : ids.copy()) {
    JvmtiArray<char> name(get());
    JvmtiArray<char> descriptor(get());
    check(env_->GetFieldName(type, id, &name.elements, &descriptor.elements, nullptr), "GetFieldName");
    fields.push_back({id, name.text(), descriptor.text()});
    check(env_->GetFieldModifiers(type, id, &fields.back().access), "GetFieldModifiers");
  }
  return fields;
}

std::vector<MethodFacts> Jvmti::methods(jclass type) const {
  JvmtiArray<jmethodID> ids(get());
  check(env_->GetClassMethods(type, &ids.count, &ids.elements), "GetClassMethods");
  std::vector<MethodFacts> methods;
  for (jmethodID id : ids.copy()) {
    JvmtiArray<char> name(get());
    JvmtiArray<char> descriptor(get());
    check(env_->GetMethodName(id, &name.elements, &descriptor.elements, nullptr), "GetMethodName");
    methods.push_back({id, name.text(), descriptor.text()});
    check(env_->GetMethodModifiers(id, &methods.back().access), "GetMethodModifiers");
  }
  return methods;
}

}  // namespace inject::jvm
