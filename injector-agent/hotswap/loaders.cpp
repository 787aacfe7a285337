#include "hotswap/loaders.hpp"

#include <fmt/format.h>

#include <algorithm>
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

constexpr std::size_t kLargestClassFile = std::size_t{64} << 20;

std::size_t shared_start(std::string_view left, std::string_view right) {
  return static_cast<std::size_t>(std::ranges::mismatch(left, right).in1 - left.begin());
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
  for (const std::size_t index : catalogue.in_package_of(name)) {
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
  if (loader == nullptr) return jvm::define_class(jni, nullptr, file);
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

}  // namespace inject::agent
