#pragma once

#include <jvmti.h>

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "jvm/jni.hpp"

namespace inject::jvm {

// An array or string that JVMTI allocates for us.
template <class Element>
class JvmtiArray {
 public:
  explicit JvmtiArray(jvmtiEnv* env) : env_(env) {}
  JvmtiArray(const JvmtiArray&) = delete;
  JvmtiArray& operator=(const JvmtiArray&) = delete;
  ~JvmtiArray() {
    if (elements != nullptr) env_->Deallocate(reinterpret_cast<unsigned char*>(elements));
  }

  [[nodiscard]] std::vector<Element> copy() const { return {elements, elements + count}; }
  [[nodiscard]] std::string text() const { return elements == nullptr ? "" : elements; }

  Element* elements = nullptr;
  jint count = 0;

 private:
  jvmtiEnv* env_;
};

// A field or a method, in the class file's terms.
template <class Id>
struct MemberFacts {
  Id id = nullptr;
  std::string name;
  std::string descriptor;
  jint access = 0;
};

using FieldFacts = MemberFacts<jfieldID>;
using MethodFacts = MemberFacts<jmethodID>;

// A JVMTI environment of our own. Errors throw Failure. None of this loads, links or initialises a class.
// On JDK 21+ the first one slows virtual threads for good, so only commands that need one make one.
class Jvmti {
 public:
  explicit Jvmti(const Jni& jni);

  jvmtiEnv* operator->() const { return env_.get(); }
  [[nodiscard]] jvmtiEnv* get() const { return env_.get(); }

  void require(const jvmtiCapabilities& capabilities) const {
    check(env_->AddCapabilities(&capabilities), "AddCapabilities");
  }
  void check(jvmtiError error, const char* call) const;
  [[nodiscard]] std::string error_name(jvmtiError error) const;

  // As local references, arrays included.
  [[nodiscard]] std::vector<jclass> loaded_classes(const Jni& jni) const;

  // Ljava/lang/String; or [I.
  [[nodiscard]] std::string signature(jclass type) const;

  // As Class.getName gives it, but an array as int[].
  [[nodiscard]] std::string name(jclass type) const;

  // Null for the bootstrap loader.
  [[nodiscard]] jobject loader(jclass type) const;

  [[nodiscard]] bool is_linked(jclass type) const { return (status(type) & JVMTI_CLASS_STATUS_PREPARED) != 0; }
  [[nodiscard]] jint status(jclass type) const;
  [[nodiscard]] jint modifiers(jclass type) const;
  // The direct ones, as local references. The class must be linked.
  [[nodiscard]] std::vector<jclass> interfaces(jclass type) const;
  // Empty if it is not known.
  [[nodiscard]] std::string source_file(jclass type) const;
  [[nodiscard]] bool is_modifiable(jclass type) const;
  [[nodiscard]] jint identity_hash(jobject object) const;

  // Whether those bytes are in the class's constant pool. Far cheaper than reading the class.
  [[nodiscard]] bool mentions(jclass type, std::string_view text) const;

  // The class's own, in the order of its class file. It must be linked.
  [[nodiscard]] std::vector<FieldFacts> fields(jclass type) const;

  // The ids are good only while the class is held.
  [[nodiscard]] std::vector<MethodFacts> methods(jclass type) const;

 private:
  struct Dispose {
    void operator()(jvmtiEnv* env) const noexcept { env->DisposeEnvironment(); }
  };

  std::unique_ptr<jvmtiEnv, Dispose> env_;
};

}  // namespace inject::jvm
