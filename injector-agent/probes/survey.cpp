#include "probes/survey.hpp"

#include <algorithm>
#include <numeric>
#include <set>

#include "base/text.hpp"
#include "classfile/java_types.hpp"
#include "inspect/bytecode.hpp"
#include "probes/loader_filter.hpp"
#include "wire/java_names.hpp"

namespace inject::agent {

Survey::Survey(Session& session, const jvm::ClassLock& lock, jvm::ClassHook& hook)
    : jni(session.jni()),
      catalogue(session),
      session_(session),
      lock_(lock),
      hook_(hook),
      subtypes_(jni, catalogue.jvmti) {}

void Survey::read(const std::vector<std::size_t>& classes) {
  std::vector<std::size_t> readable;
  for (const std::size_t index : std::set(classes.begin(), classes.end())) {
    if (files.contains(index)) continue;
    const jvm::LocalFrame frame(jni);
    if (is_stopped_loader(catalogue.objects, catalogue.jvmti.loader(catalogue.type(index)))) {
      withheld[index] = "that copy belongs to an application that has been stopped";
    } else if (catalogue.describe(index).modifiable) {
      readable.push_back(index);
    } else {
      withheld[index] = "the JVM does not allow its class to be modified";
    }
  }
  const auto read_batch = [&](std::span<const jclass> batch) {
    return hook_.read(lock_, jni, batch, {wire::flag_at(session_.request(), "unverified"), false});
  };
  read_in_batches(session_, readable, catalogue.types(), read_batch, [&](std::size_t index, const auto& bytes) {
    if (bytes) {
      files.emplace(index, classfile::ClassFile::parse(*bytes));
    } else {
      withheld[index] = "the JVM will not hand over its class";
    }
  });
}

const classfile::ClassFile* Survey::file(std::size_t index) {
  if (!withheld.contains(index)) read({index});
  return files.contains(index) ? &files.at(index) : nullptr;
}

std::vector<std::size_t> Survey::named(const std::string& name) const {
  const auto& names = catalogue.names();
  for (std::size_t index = by_name_.size(); index < names.size(); ++index) by_name_.emplace(names[index], index);
  std::vector<std::size_t> found;
  for (auto [each, end] = by_name_.equal_range(classfile::binary_name(name)); each != end; ++each)
    found.push_back(each->second);
  return found;
}

std::optional<std::size_t> Survey::index_of(jclass type) const {
  const std::string signature = catalogue.jvmti.signature(type);
  for (const std::size_t index : named(signature.substr(1, signature.size() - 2))) {
    if (jni->IsSameObject(catalogue.type(index), type) == JNI_TRUE) return index;
  }
  return std::nullopt;
}

std::vector<std::size_t> Survey::all() const {
  std::vector<std::size_t> indices(catalogue.names().size());
  std::iota(indices.begin(), indices.end(), 0);
  return indices;
}

const std::vector<std::size_t>& Survey::subtypes(jclass type) const {
  return subtypes_.find_or_make(type, [&] {
    const auto own = (catalogue.jvmti.modifiers(type) & classfile::kFinal) != 0 ? index_of(type) : std::nullopt;
    if (own) return std::vector{*own};
    std::vector<std::size_t> found = all();
    std::erase_if(found,
                  [&](std::size_t index) { return jni->IsAssignableFrom(catalogue.type(index), type) == JNI_FALSE; });
    found.shrink_to_fit();
    return found;
  });
}

std::optional<std::size_t> Survey::declarer(std::size_t index, const std::string& name,
                                            const std::string& descriptor) const {
  const jvm::LocalFrame frame(jni, 128);
  for (jclass each = catalogue.type(index); each != nullptr; each = jni->GetSuperclass(each)) {
    for (const jvm::MethodFacts& method : catalogue.jvmti.methods(each)) {
      if (method.name == name && method.descriptor == descriptor) return index_of(each);
    }
  }
  return std::nullopt;
}

std::vector<std::size_t> Survey::implementers(std::size_t index, const std::string& name,
                                              const std::string& descriptor) const {
  std::set<std::size_t> found;
  for (const std::size_t each : subtypes(catalogue.type(index))) {
    // Only its bytes can tell what an unlinked class declares.
    const auto runs_it = catalogue.jvmti.is_linked(catalogue.type(each)) ? declarer(each, name, descriptor) : each;
    if (runs_it) found.insert(*runs_it);
  }
  return {found.begin(), found.end()};
}

std::vector<std::size_t> Survey::mentioning(std::vector<std::size_t> classes, std::string_view text) const {
  std::erase_if(classes, [&](std::size_t index) {
    return wire::is_hidden_class(catalogue.names()[index]) || !catalogue.jvmti.mentions(catalogue.type(index), text);
  });
  return classes;
}

jclass Survey::linked(const std::string& name) const {
  for (const std::size_t index : named(name)) {
    if (catalogue.jvmti.is_linked(catalogue.type(index))) return catalogue.type(index);
  }
  return nullptr;
}

std::optional<weave::KnownClass> Survey::known_class(const std::string& name) const {
  jclass type = linked(name);
  if (type == nullptr) return std::nullopt;
  const jint access = catalogue.jvmti.modifiers(type);
  weave::KnownClass known{(access & classfile::kInterface) != 0 || name == "java/lang/Object" ||
                          name == "java/lang/Number" || name == "java/lang/Enum"};
  if ((access & classfile::kEnum) == 0) return known;
  known.constants.emplace();
  for (const jvm::FieldFacts& field : catalogue.jvmti.fields(type)) {
    if ((field.access & classfile::kEnum) != 0) known.constants->push_back(field.name);
  }
  return known;
}

std::optional<weave::KnownField> Survey::known_field(const std::string& class_name, const std::string& name) const {
  jclass type = linked(class_name);
  if (type == nullptr) return std::nullopt;
  const jvm::LocalFrame frame(jni, 128);
  weave::KnownField known;
  std::set<std::string> descriptors;
  const auto look_in = [&](jclass each, bool lists_others) {
    if (!catalogue.jvmti.is_linked(each)) return;
    for (jvm::FieldFacts& field : catalogue.jvmti.fields(each)) {
      if ((field.access & classfile::kStatic) != 0) continue;
      if (field.name == name) descriptors.insert(std::move(field.descriptor));
      if (field.name != name && lists_others) known.others.push_back(std::move(field.name));
    }
  };
  for (jclass each = type; each != nullptr && descriptors.empty(); each = jni->GetSuperclass(each)) look_in(each, true);
  if (!descriptors.empty()) return weave::KnownField{true, *descriptors.begin()};
  // Below Object, any class will do to show that the name is no slip.
  const bool is_object = class_name == "java/lang/Object";
  const bool lists_subclasses = known.others.empty() && !is_object;
  for (const std::size_t index : subtypes(type)) {
    look_in(catalogue.type(index), lists_subclasses && known.others.size() < 100);
    if (is_object && !descriptors.empty()) return weave::KnownField{true};
  }
  return descriptors.empty() ? known : weave::KnownField{true, descriptors.size() == 1 ? *descriptors.begin() : ""};
}

}  // namespace inject::agent
