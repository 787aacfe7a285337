#include "inspect/class_catalogue.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/json/value_to.hpp>
#include <set>

#include "base/text.hpp"
#include "classfile/java_types.hpp"
#include "wire/java_names.hpp"

namespace inject::agent {

ClassCatalogue::ClassCatalogue(Session& session)
    : jvmti(session.jni()),
      objects(session.jni(), jvmti),
      session_(session),
      jni_(session.jni()),
      frame_(jni_),
      class_type_(jni_.find_class("java/lang/Class")),
      loader_numbers_(jni_, jvmti),
      sources_(jni_, jvmti),
      modules_(jni_, jvmti) {
  for (jclass type : jvmti.loaded_classes(jni_)) {
    const std::string signature = jvmti.signature(type);
    if (!signature.starts_with('L')) continue;
    types_.push_back(type);
    names_.push_back(classfile::binary_name(std::string_view(signature).substr(1, signature.size() - 2)));
  }
  if (std::ranges::find(names_, kSandboxLoader) != names_.end()) forget_sandboxed_classes();
  for (const jvm::FieldFacts& field : jvmti.fields(class_type_)) {
    if (field.name == "module") module_field_ = field.id;
    if (field.name == "protectionDomain") domain_field_ = field.id;
  }
  // Before JDK 25 the field is the JVM's own, and has a native getter.
  if (domain_field_ == nullptr)
    domain_method_ = jni_.method(class_type_, "getProtectionDomain0", "()Ljava/security/ProtectionDomain;");
  loader_number(nullptr);
}

void ClassCatalogue::forget_sandboxed_classes() {
  std::size_t kept = 0;
  for (std::size_t index = 0; index < types_.size(); ++index) {
    const jvm::LocalFrame frame(jni_, 2);
    if (objects.is(jvmti.loader(types_[index]), kSandboxLoader)) continue;
    std::swap(types_[kept], types_[index]);
    std::swap(names_[kept++], names_[index]);
  }
  types_.resize(kept);
  names_.resize(kept);
}

jobject ClassCatalogue::protection_domain(jclass type) const {
  return domain_field_ != nullptr ? jni_->GetObjectField(type, domain_field_)
                                  : jni_.call<jobject>(type, class_type_, domain_method_);
}

std::string ClassCatalogue::loader_label(jobject loader) {
  const jvm::Layout& layout = objects.layout_of(loader);
  if (layout.of_the_jdk && layout.name.ends_with("$AppClassLoader")) return "app";
  if (layout.of_the_jdk && (layout.name.ends_with("$PlatformClassLoader") || layout.name.ends_with("$ExtClassLoader")))
    return "platform";
  const std::string name = jni_.is_at_least(9) ? objects.text(objects.object(loader, "name"), 100) : "";
  return fmt::format("{}@{:x}{}", wire::simple_name(layout.name),
                     static_cast<std::uint32_t>(jvmti.identity_hash(loader)), name.empty() ? "" : ":" + name);
}

std::uint32_t ClassCatalogue::loader_number(jobject loader, int depth) {
  constexpr int kDeepestHierarchy = 200;  // reflection can make a circle of parents
  return loader_numbers_.find_or_make(loader, [&] {
    const jvm::LocalFrame frame(jni_);
    wire::Loader entry{"bootstrap", std::nullopt};
    if (loader != nullptr)
      entry = {loader_label(loader),
               depth < kDeepestHierarchy ? loader_number(objects.object(loader, "parent"), depth + 1) : 0};
    table.loaders.push_back(std::move(entry));
    return static_cast<std::uint32_t>(table.loaders.size() - 1);
  });
}

// From the URL's fields, as its toString would run a handler that may be the application's.
std::string ClassCatalogue::url_text(jobject url) {
  if (url == nullptr) return {};
  const std::string host = objects.text(objects.object(url, "host"));
  return objects.text(objects.object(url, "protocol")) + ":" + (host.empty() ? "" : "//" + host) +
         objects.text(objects.object(url, "file"));
}

std::uint32_t ClassCatalogue::origin_number(jclass type) {
  jobject domain = protection_domain(type);
  jobject module = module_field_ == nullptr ? nullptr : jni_->GetObjectField(type, module_field_);
  const std::string& source = sources_.find_or_make(domain, [&] {
    jobject code_source = domain == nullptr ? nullptr : objects.object(domain, "codesource");
    return url_text(code_source == nullptr ? nullptr : objects.object(code_source, "location"));
  });
  const std::string& module_name = modules_.find_or_make(
      module, [&] { return module == nullptr ? "" : objects.text(objects.object(module, "name")); });
  const auto [entry, is_new] =
      origin_numbers_.try_emplace({&source, &module_name}, static_cast<std::uint32_t>(table.origins.size()));
  // The bootstrap loader records no source, but its modules are the runtime image's.
  if (is_new)
    table.origins.push_back(
        {source.empty() && !module_name.empty() && jvmti.loader(type) == nullptr ? "jrt:/" + module_name : source,
         module_name});
  return entry->second;
}

wire::LoadedClass ClassCatalogue::describe(std::size_t index) {
  const jvm::LocalFrame frame(jni_, 16);
  jclass type = types_[index];
  const jint status = jvmti.status(type);
  // JDK 8 calls a lambda's class modifiable, but can crash if it is.
  const bool is_hidden = wire::is_hidden_class(names_[index]);
  return {names_[index],
          loader_number(jvmti.loader(type)),
          origin_number(type),
          !is_hidden && jvmti.is_modifiable(type),
          (status & JVMTI_CLASS_STATUS_PREPARED) != 0,
          (status & JVMTI_CLASS_STATUS_INITIALIZED) != 0};
}

bool ClassCatalogue::in_requested_loader(const wire::LoadedClass& entry) const {
  const json::value* wanted = session_.request().if_contains("loader");
  if (wanted == nullptr) return true;
  // "app" must not also mean every WebappClassLoader.
  const std::string text = lower_case(wanted->as_string());
  const std::string label = lower_case(table.loader_of(entry));
  return text == "app" || text == "platform" || text == "bootstrap" ? label == text : contains(label, text);
}

void ClassCatalogue::pick(const std::vector<std::size_t>& indices) {
  table.classes.reserve(indices.size());
  for (const std::size_t index : indices) {
    wire::LoadedClass entry = describe(index);
    if (!in_requested_loader(entry)) continue;
    table.classes.push_back(std::move(entry));
    picked.push_back(types_[index]);
  }
}

std::size_t ClassCatalogue::pick(jclass type) {
  const auto found =
      std::ranges::find_if(types_, [&](jclass each) { return jni_->IsSameObject(each, type) == JNI_TRUE; });
  if (found == types_.end())
    throw Failure(Exit::not_found, jvmti.name(type) + " is not among the application's classes");
  pick({static_cast<std::size_t>(found - types_.begin())});
  return picked.size() - 1;
}

std::vector<std::size_t> ClassCatalogue::find(const std::function<bool(const std::string& name)>& wanted) const {
  std::vector<std::size_t> indices;
  for (std::size_t index = 0; index < names_.size(); ++index) {
    if (wanted(names_[index])) indices.push_back(index);
  }
  return indices;
}

const std::vector<std::size_t>& ClassCatalogue::in_package_of(const std::string& name) {
  const std::string package(wire::package_prefix(name));
  const auto [entry, is_new] = packages_.try_emplace(package);
  if (is_new) entry->second = find([&](const std::string& other) { return wire::package_prefix(other) == package; });
  return entry->second;
}

void ClassCatalogue::pick_requested() {
  const json::object& request = session_.request();
  if (const json::value* exact = request.if_contains("names")) {
    const auto wanted = json::value_to<std::set<std::string>>(*exact);
    return pick(find([&](const std::string& name) { return wanted.contains(name); }));
  }
  const auto query = wire::ClassQuery::decode(request.at("query").as_object());
  const auto selection = query.select(names_);
  table.members = selection.members;
  pick(selection.indices);
  if (picked.empty()) {
    throw Failure(Exit::not_found,
                  fmt::format("no class by that name has a loader that fits '{}'", wire::text_at(request, "loader")),
                  "List the loaders with: inject-agent PID classes --loaders");
  }
  if (!wire::flag_at(request, "unique")) return;
  std::vector<std::string> picked_names;
  for (const wire::LoadedClass& entry : table.classes) picked_names.push_back(entry.name);
  query.require_one_meaning(selection.members, std::move(picked_names));
}

void ClassCatalogue::send_table() {
  const wire::Message message = table.encode();
  session_.send(message.fields, message.payload);
}

void list_classes(Session& session) {
  ClassCatalogue catalogue(session);
  catalogue.pick_requested();
  catalogue.send_table();
}

}  // namespace inject::agent
