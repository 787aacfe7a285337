#include "debug/mirrors.hpp"

#include <algorithm>

#include "classfile/java_types.hpp"

namespace inject::debug {

std::string TypeMirror::name() const { return classfile::class_name_of(signature); }

Mirrors::Mirrors(const Jni& jni, const jvm::Jvmti& jvmti)
    : jvmti_(jvmti), version_field_(jni.field(jni.find_class("java/lang/Class"), "classRedefinedCount", "I")) {
  for (const auto& [tag, name] : {std::pair{'s', "java/lang/String"},
                                  {'t', "java/lang/Thread"},
                                  {'g', "java/lang/ThreadGroup"},
                                  {'l', "java/lang/ClassLoader"},
                                  {'c', "java/lang/Class"}})
    tagged_classes_.emplace_back(tag, jvm::KeptRef(jni.env(), jni.find_class(name)));
}

ObjectId Mirrors::known_id(jobject object) const {
  jlong tag = 0;
  if (object != nullptr) check(jvmti_->GetTag(object, &tag));
  return static_cast<ObjectId>(tag);
}

std::pair<const ObjectId, Mirrors::Entry>& Mirrors::entry_for(const Jni& jni, jobject object) {
  if (const auto known = entries_.find(known_id(object)); known != entries_.end()) return *known;
  check(jvmti_->SetTag(object, static_cast<jlong>(++last_id_)));
  return *entries_.emplace(ObjectId{last_id_}, Entry{{jni.env(), object, jvm::KeptRef::weak}}).first;
}

ObjectId Mirrors::id_of(const Jni& jni, jobject object) {
  if (object == nullptr) return ObjectId::null;
  auto& [id, entry] = entry_for(jni, object);
  ++entry.times_sent;
  return id;
}

jobject Mirrors::find(const Jni& jni, ObjectId id) const {
  const auto found = entries_.find(id);
  return found == entries_.end() ? nullptr : jni->NewLocalRef(found->second.weak.get());
}

jobject Mirrors::object(const Jni& jni, ObjectId id) const {
  jobject found = find(jni, id);
  require(found != nullptr || id == ObjectId::null, Error::invalid_object);
  return found;
}

void Mirrors::pin(const Jni& jni, ObjectId id, bool pinned) {
  jobject found = find(jni, id);
  require(found != nullptr || !pinned, Error::invalid_object);
  if (found != nullptr) entries_.at(id).pinned = pinned ? jvm::KeptRef(jni.env(), found) : jvm::KeptRef();
}

// A class keeps its id, which its members' ids are made of. Requests name threads by theirs.
void Mirrors::dispose(const Jni& jni, ObjectId id, std::int64_t times_sent) {
  const auto found = entries_.find(id);
  if (found == entries_.end() || (found->second.times_sent -= times_sent) > 0) return;
  found->second.pinned = {};
  const jvm::LocalFrame frame(jni, 4);
  jobject object = find(jni, id);
  if (found->second.mirror || (object != nullptr && tag_of(jni, object) == 't')) return;
  if (object != nullptr) jvmti_->SetTag(object, 0);
  entries_.erase(found);
}

TypeMirror& Mirrors::mirror_of(const Jni& jni, jclass type) {
  auto& [id, entry] = entry_for(jni, type);
  if (entry.mirror) return *entry.mirror;
  jboolean is_interface = JNI_FALSE;
  check(jvmti_->IsInterface(type, &is_interface));
  jvm::JvmtiArray<char> signature(jvmti_.get());
  jvm::JvmtiArray<char> generic(jvmti_.get());
  check(jvmti_->GetClassSignature(type, &signature.elements, &generic.elements));
  const TypeTag tag = *signature.elements == '[' ? TypeTag::of_array
                      : is_interface == JNI_TRUE ? TypeTag::of_interface
                                                 : TypeTag::of_class;
  return *(entry.mirror = std::make_unique<TypeMirror>(TypeMirror{id, tag, signature.text(), generic.text()}));
}

HeldType Mirrors::type(const Jni& jni, ObjectId id) {
  jobject found = find(jni, id);
  require(found != nullptr, Error::invalid_object);
  require(entries_.at(id).mirror || tag_of(jni, found) == 'c', Error::invalid_class);
  return {static_cast<jclass>(found), mirror_of(jni, static_cast<jclass>(found))};
}

MemberId Mirrors::method_id(TypeMirror& mirror, const std::string& name, const std::string& descriptor) {
  auto found = std::ranges::find_if(
      mirror.methods, [&](const auto& each) { return each.name == name && each.descriptor == descriptor; });
  if (found == mirror.methods.end()) found = mirror.methods.insert(found, {"", name, descriptor});
  return MemberId{static_cast<std::uint64_t>(mirror.id) << kMemberBits |
                  static_cast<std::uint64_t>(found - mirror.methods.begin())};
}

const classfile::Reference& Mirrors::method(MemberId id) const {
  const auto found = entries_.find(declarer(id));
  const std::size_t index = static_cast<std::uint64_t>(id) % (1 << kMemberBits);
  require(found != entries_.end() && found->second.mirror && index < found->second.mirror->methods.size(),
          Error::invalid_method);
  return found->second.mirror->methods[index];
}

const std::vector<jvm::FieldFacts>& Mirrors::fields(const HeldType& held) {
  if (held.mirror.fields) return *held.mirror.fields;
  if (!held.mirror.signature.starts_with('L')) return held.mirror.fields.emplace();
  require(jvmti_.is_linked(held.type), Error::class_not_prepared);
  return held.mirror.fields.emplace(jvmti_.fields(held.type));
}

MemberId Mirrors::field_id(const TypeMirror& mirror, std::size_t index) {
  return MemberId{static_cast<std::uint64_t>(mirror.id) << kMemberBits | (kFirstField + index)};
}

HeldField Mirrors::field(const Jni& jni, MemberId id) {
  require(entries_.contains(declarer(id)), Error::invalid_field);
  const HeldType held = type(jni, declarer(id));
  const std::size_t index = static_cast<std::uint64_t>(id) % (1 << kMemberBits) - kFirstField;
  require(index < fields(held).size(), Error::invalid_field);
  return {held.type, fields(held)[index]};
}

char Mirrors::tag_of(const Jni& jni, jobject object) const {
  if (object == nullptr) return 'L';
  for (const auto& [tag, type] : tagged_classes_) {
    if (jni->IsInstanceOf(object, type.get<jclass>()) == JNI_TRUE) return tag;
  }
  jclass type = jni->GetObjectClass(object);
  jboolean is_array = JNI_FALSE;
  jvmti_->IsArrayClass(type, &is_array);
  jni->DeleteLocalRef(type);
  return is_array == JNI_TRUE ? '[' : 'L';
}

void Mirrors::write_type(const Jni& jni, Writer& out, jclass type) {
  const TypeMirror& mirror = mirror_of(jni, type);
  out.byte(mirror.tag).id(mirror.id);
}

void Mirrors::write_location(Writer& out, const Location& location) const {
  const auto found = entries_.find(location.type);
  out.byte(found != entries_.end() && found->second.mirror ? found->second.mirror->tag : TypeTag::of_class);
  out.id(location.type).id(location.method).id(location.index);
}

std::vector<std::string> Mirrors::sweep(const Jni& jni) {
  std::vector<std::string> unloaded;
  std::erase_if(entries_, [&](const auto& each) {
    const bool is_gone = jni->IsSameObject(each.second.weak.get(), nullptr) == JNI_TRUE;
    if (is_gone && each.second.mirror) unloaded.push_back(each.second.mirror->signature);
    return is_gone;
  });
  return unloaded;
}

// The tags go with the environment, and hold nothing meanwhile.
void Mirrors::clear() { entries_ = decltype(entries_)(); }

}  // namespace inject::debug
