#include "hotswap/sandbox.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <list>
#include <set>

#include "base/text.hpp"
#include "classfile/java_types.hpp"
#include "hotswap/loaders.hpp"
#include "jvm/class_hook.hpp"
#include "wire/java_names.hpp"

namespace inject::agent {
namespace {

using classfile::ClassFile;
using jvm::Jni;
using jvm::LocalFrame;

// Of a class of our own, so that its classes can be told from the application's until they are collected.
jobject new_sandbox(const Jni& jni, jobject parent) {
  static const jclass type = [&] {
    std::string name(kSandboxLoader);
    std::ranges::replace(name, '.', '/');
    ClassFile file = ClassFile::empty(name);
    file.super_class = file.pool.add_class(kClassLoader);
    return jvm::bootstrap_class(jni, file);
  }();
  jobject sandbox = jni.checked(jni->AllocObject(type));
  jclass base = jni.find_class(kClassLoader);
  jni->CallNonvirtualVoidMethod(sandbox, base, jni.method(base, "<init>", "(Ljava/lang/ClassLoader;)V"), parent);
  return jni.checked(sandbox);
}

Trial define_and_link(const Jni& jni, jobject parent, std::span<const ClassFile* const> files) {
  const LocalFrame frame(jni, static_cast<jint>(2 * files.size()) + 32);
  jobject sandbox = new_sandbox(jni, parent);
  jclass class_type = jni.find_class("java/lang/Class");
  // Asking for its fields is the one way to link a class, and so verify it, without initialising it.
  jmethodID link = jni.method(class_type, "getDeclaredFields0", "(Z)[Ljava/lang/reflect/Field;");
  std::optional<std::string> complaint;
  const auto attempt = [&](const ClassFile& file, const std::function<void()>& step) {
    try {
      step();
    } catch (const jvm::JavaException& thrown) {
      const auto errors = {"VerifyError", "ClassFormatError", "UnsupportedClassVersionError", "NoClassDefFoundError",
                           "ClassCircularityError"};
      const bool is_real = std::ranges::any_of(errors, [&](const char* error) {
        return thrown.description().starts_with(std::string("java.lang.") + error);
      });
      if (is_real && !complaint) complaint = classfile::binary_name(file.name()) + ": " + thrown.description();
    }
  };
  std::vector<std::pair<const ClassFile*, jclass>> defined;
  for (const ClassFile* file : supertypes_first(files))
    attempt(*file, [&] { defined.emplace_back(file, jvm::define_class(jni, sandbox, *file)); });
  if (defined.size() < files.size()) return {false, complaint};  // the rest would be verified against the wrong classes
  for (const auto& each : defined)
    attempt(*each.first, [&] { jni.call<jobject>(each.second, class_type, link, JNI_TRUE); });
  return {!complaint, complaint};
}

// The supertypes that share a package with the class below them, and are not among the files.
std::list<ClassFile> supertypes_in_package(const Jni& jni, jobject loader, std::span<const ClassFile* const> files) {
  std::set<std::string> known;
  for (const ClassFile* file : files) known.insert(file->name());
  std::list<ClassFile> found;
  for (std::vector<const ClassFile*> pending(files.begin(), files.end()); !pending.empty();) {
    const ClassFile& file = *pending.back();
    pending.pop_back();
    std::vector<classfile::Index> supertypes = file.interfaces;
    if (file.super_class != classfile::Index::none) supertypes.push_back(file.super_class);
    for (const classfile::Index each : supertypes) {
      const std::string name = file.pool.class_name(each);
      if (wire::package_prefix(classfile::binary_name(name)) !=
              wire::package_prefix(classfile::binary_name(file.name())) ||
          !known.insert(name).second)
        continue;
      if (const auto bytes = class_on_disk(jni, loader, name))
        pending.push_back(&found.emplace_back(ClassFile::parse(*bytes)));
    }
  }
  return found;
}

}  // namespace

// In another loader a package is another package, so a class cannot reach what its supertypes keep to theirs. With
// copies of those it can, but is then no kin of their other subclasses. A class that passes either way is sound.
Trial try_in_sandbox(const Jni& jni, jobject parent, std::span<const ClassFile* const> files) {
  Trial alone = define_and_link(jni, parent, files);
  const std::list<ClassFile> supertypes =
      alone.passed ? std::list<ClassFile>{} : supertypes_in_package(jni, parent, files);
  if (supertypes.empty()) return alone;
  std::vector<const ClassFile*> all(files.begin(), files.end());
  for (const ClassFile& each : supertypes) all.push_back(&each);
  const Trial together = define_and_link(jni, parent, all);
  return together.passed || together.complaint ? together : alone;
}

}  // namespace inject::agent
