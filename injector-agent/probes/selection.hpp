#pragma once

#include <set>

#include "probes/survey.hpp"

namespace inject::agent {

// Which methods a command probes. After the survey it is used under probe_lock(), on any thread that loads a class.
// Names are binary names.
class Selection {
 public:
  virtual ~Selection() = default;

  // Has the survey read every loaded class that may be wanted. Throws Failure if the name fits nothing.
  virtual void survey(Survey& survey) = 0;

  // Throws Failure, unless the command may wait for classes that come later.
  virtual void explain_nothing_found(Survey& survey) const = 0;

  // A quick test before a class's bytes are parsed.
  [[nodiscard]] virtual bool may_include(const jvm::ClassBytes& passing, const std::string& name) const = 0;

  // `is_new` if the class is being loaded.
  virtual std::set<const classfile::Member*> methods(const classfile::ClassFile& file, bool is_new) = 0;

  // Whether one of those methods is probed only to serve the others, so that the user need not hear of it.
  [[nodiscard]] virtual bool is_helper(const classfile::ClassFile& /*file*/,
                                       const classfile::Member& /*method*/) const {
    return false;
  }

  // Whether the method was woven before its class's supertypes could be known, so that its sites must stay off for now.
  [[nodiscard]] virtual bool is_tentative(const classfile::Reference& /*method*/) const { return false; }

  // Told of each class that is loaded. True if that has made it wanted, or has settled that it is.
  virtual bool confirm(JNIEnv* /*jni*/, jclass /*type*/, const std::string& /*name*/) { return false; }

  // Whether a loaded class whose bytes were not seen is worth reading.
  [[nodiscard]] virtual bool is_worth_reading(JNIEnv* jni, const jvm::Jvmti& jvmti, jclass type,
                                              const std::string& name) const = 0;

  // What is wanted but has no bytecode to probe, by name, and why.
  std::map<std::string, std::string> unreachable;
};

// Whether the class is, or is a subtype of, one that may have been unloaded.
inline bool is_below(JNIEnv* jni, jclass type, const jvm::KeptRef& weak) {
  auto* above = static_cast<jclass>(jni->NewLocalRef(weak.get()));
  const bool is_it = above != nullptr && jni->IsAssignableFrom(type, above) == JNI_TRUE;
  jni->DeleteLocalRef(above);
  return is_it;
}

// As a constant pool holds it, to search for.
inline std::string as_utf8_constant(std::string_view text) {
  return ByteWriter().u1(1).u2(text.size()).raw(text).finish();
}

// "com.shop.Cart.add(int, String)".
std::string qualified_label(const classfile::ClassFile& file, const classfile::Member& method);

}  // namespace inject::agent
