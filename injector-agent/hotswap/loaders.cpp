#include "hotswap/loaders.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <list>
#include <set>

#include "base/text.hpp"
#include "classfile/java_types.hpp"
#include "jvm/class_hook.hpp"
#include "wire/java_names.hpp"

namespace inject::agent {
namespace {

using classfile::ClassFile;
using jvm::Jni;
using jvm::LocalFrame;

constexpr const char* kClassLoader = "java/lang/ClassLoader";
constexpr std::size_t kLargestClassFile = std::size_t{64} << 20;

std::size_t shared_start(std::string_view left, std::string_view right) {
  return static_cast<std::size_t>(std::ranges::mismatch(left, right).in1 - left.begin());
}

jclass define_natively(const Jni& jni, jobject loader, const ClassFile& file) {
  const std::string bytes = file.write();
  return jni.checked(jni->DefineClass(file.name().c_str(), loader, reinterpret_cast<const jbyte*>(bytes.data()),
                                      static_cast<jsize>(bytes.size())));
}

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

class HeldMonitor {
 public:
  HeldMonitor(const Jni& jni, jobject object) : jni_(jni), object_(object) { jni.checked(jni->MonitorEnter(object)); }
  HeldMonitor(const HeldMonitor&) = delete;
  HeldMonitor& operator=(const HeldMonitor&) = delete;
  ~HeldMonitor() { jni_->MonitorExit(object_); }

 private:
  const Jni& jni_;
  jobject object_;
};

}  // namespace

jclass find_neighbour(ClassCatalogue& catalogue, const std::string& name) {
  const auto& picked = catalogue.table.classes;
  const auto closest = std::ranges::max_element(picked, {}, [&](const wire::LoadedClass& each) {
    return std::pair(wire::package_prefix(each.name) == wire::package_prefix(name), shared_start(each.name, name));
  });
  const auto closest_type = [&] { return catalogue.picked[static_cast<std::size_t>(closest - picked.begin())]; };
  if (closest != picked.end() && wire::package_prefix(closest->name) == wire::package_prefix(name))
    return closest_type();

  std::map<std::string, jclass> by_loader;
  for (const std::size_t index : catalogue.find(
           [&](const std::string& other) { return wire::package_prefix(other) == wire::package_prefix(name); })) {
    const wire::LoadedClass entry = catalogue.describe(index);
    if (entry.modifiable && catalogue.in_requested_loader(entry))
      by_loader.emplace(catalogue.table.loader_of(entry), catalogue.type(index));
  }
  if (by_loader.size() == 1) return by_loader.begin()->second;
  if (closest != picked.end()) return closest_type();
  if (by_loader.empty()) {
    throw Failure(
        Exit::not_found,
        fmt::format("the JVM has not loaded {}, nor any class of its package, so no loader is known for it", name),
        "Is this the right JVM? To see what it has: inject-agent PID classes");
  }
  throw Failure(Exit::usage, fmt::format("{} is not loaded, and {} loaders have its package", name, by_loader.size()),
                "Choose one with --loader.");
}

std::optional<std::string> class_on_disk(const Jni& jni, jobject loader, const std::string& internal_name) {
  if (loader == nullptr) return std::nullopt;
  const LocalFrame frame(jni);
  constexpr const char* kStream = "java/io/InputStream";
  constexpr jsize kChunk = 16384;
  jobject stream =
      jni.call_virtual(loader, kClassLoader, "getResourceAsStream", "(Ljava/lang/String;)Ljava/io/InputStream;",
                       jni.new_string(internal_name + ".class"));
  if (stream == nullptr) return std::nullopt;
  jbyteArray chunk = jni.checked(jni->NewByteArray(kChunk));
  std::string bytes;
  for (jint count = 0; bytes.size() < kLargestClassFile &&
                       (count = jni.call_virtual<jint>(stream, kStream, "read", "([B)I", chunk)) > 0;) {
    const auto size = static_cast<std::size_t>(std::min(count, kChunk));
    bytes.resize(bytes.size() + size);
    jni->GetByteArrayRegion(chunk, 0, static_cast<jsize>(size), reinterpret_cast<jbyte*>(&bytes[bytes.size() - size]));
  }
  jni.call_virtual<void>(stream, kStream, "close", "()V");
  return bytes;
}

jclass define_beside(ClassCatalogue& catalogue, jclass neighbour, const ClassFile& file) {
  const Jni& jni = catalogue.objects.jni;
  jobject loader = catalogue.jvmti.loader(neighbour);
  if (loader == nullptr) return define_natively(jni, nullptr, file);
  std::string dotted = file.name();
  std::ranges::replace(dotted, '/', '.');
  jstring name = jni.new_string(dotted);
  const std::string bytes = file.write();
  const auto size = static_cast<jsize>(bytes.size());
  jbyteArray array = jni.checked(jni->NewByteArray(size));
  jni->SetByteArrayRegion(array, 0, size, reinterpret_cast<const jbyte*>(bytes.data()));
  // Without the loader's lock, an application thread that is loading the same name would get a LinkageError.
  const HeldMonitor held(jni, jni.call_virtual(loader, kClassLoader, "getClassLoadingLock",
                                               "(Ljava/lang/String;)Ljava/lang/Object;", name));
  return static_cast<jclass>(jni.call_virtual(
      loader, kClassLoader, "defineClass", "(Ljava/lang/String;[BIILjava/security/ProtectionDomain;)Ljava/lang/Class;",
      name, array, jint{0}, size, catalogue.protection_domain(neighbour)));
}

std::vector<const ClassFile*> supertypes_first(std::span<const ClassFile* const> files) {
  std::map<std::string, const ClassFile*> waiting;
  for (const ClassFile* file : files) waiting.emplace(file->name(), file);
  std::vector<const ClassFile*> ordered;
  const std::function<void(const std::string&)> place = [&](const std::string& name) {
    const auto taken = waiting.extract(name);
    if (!taken) return;
    const ClassFile& file = *taken.mapped();
    if (file.super_class != classfile::Index::none) place(file.pool.class_name(file.super_class));
    for (const classfile::Index each : file.interfaces) place(file.pool.class_name(each));
    ordered.push_back(&file);
  };
  for (const ClassFile* file : files) place(file->name());
  return ordered;
}

namespace {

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
    attempt(*file, [&] { defined.emplace_back(file, define_natively(jni, sandbox, *file)); });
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

void send_class_path(Session& session) {
  const Jni& jni = session.jni();
  ClassCatalogue catalogue(session);
  catalogue.pick_requested();
  json::array urls;
  std::set<std::uint32_t> loaders;
  jclass url_loader = jni.find_class("java/net/URLClassLoader");
  for (const json::value& name : session.request().at("names").as_array()) {
    jobject loader = catalogue.jvmti.loader(find_neighbour(catalogue, std::string(name.as_string())));
    for (; loader != nullptr && loaders.insert(catalogue.loader_number(loader)).second;
         loader = catalogue.objects.object(loader, "parent")) {
      const LocalFrame frame(jni);
      jobject listed = jni->IsInstanceOf(loader, url_loader) == JNI_TRUE
                           ? jni.call_virtual(loader, "java/net/URLClassLoader", "getURLs", "()[Ljava/net/URL;")
                           : nullptr;
      for (std::int64_t at = 0; listed != nullptr && at < catalogue.objects.length(listed); ++at) {
        const LocalFrame each(jni);
        urls.emplace_back(catalogue.url_text(catalogue.objects.element(listed, at).raw.l));
      }
    }
  }
  // Other kinds of loader tell their sources only through the classes that they have loaded.
  std::set<std::uint32_t> origins;
  for (const std::size_t index : catalogue.find([](const std::string&) { return true; })) {
    const wire::LoadedClass entry = catalogue.describe(index);
    if (loaders.contains(entry.loader) && origins.insert(entry.origin).second)
      urls.emplace_back(catalogue.table.origin_of(entry).source);
  }
  session.send({{"type", "class_path"},
                {"urls", std::move(urls)},
                {"paths", json::array{jni.system_property("java.class.path").value_or(""),
                                      jni.system_property("jdk.module.path").value_or("")}}});
}

}  // namespace inject::agent
