#include "hotswap/class_path.hpp"

#include <set>

#include "classfile/java_types.hpp"
#include "hotswap/loaders.hpp"

namespace inject::agent {

using jvm::Jni;
using jvm::LocalFrame;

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
