#include "debug/values.hpp"

#include <algorithm>

namespace inject::debug {
namespace {

using namespace jvm;

// Of the classes with that signature, whether this is the one that the loader has been given.
bool is_known_to(const Jni& jni, const Jvmti& jvmti, jobject loader, jclass type) {
  const LocalFrame frame(jni);
  if (jni->IsSameObject(jvmti.loader(type), loader) == JNI_TRUE) return true;
  const std::string signature = jvmti.signature(type);
  if (signature.starts_with("Ljava/")) return true;  // no other loader may define those
  JvmtiArray<jclass> known(jvmti.get());
  check(jvmti->GetClassLoaderClasses(loader, &known.count, &known.elements));
  jni.expect_references(known.count);
  return std::ranges::any_of(known.copy(), [&](jclass each) { return jni->IsSameObject(each, type) == JNI_TRUE; });
}

bool fits(const Jni& jni, const Jvmti& jvmti, jclass type, const std::string& descriptor, jobject loader) {
  const std::string signature = jvmti.signature(type);
  if (descriptor.size() == 1 || signature.size() == 1) return descriptor == signature;
  if (descriptor == "Ljava/lang/Object;") return true;
  if (signature.starts_with('[')) {
    if (!descriptor.starts_with('['))
      return descriptor == "Ljava/lang/Cloneable;" || descriptor == "Ljava/io/Serializable;";
    auto* component =
        static_cast<jclass>(jni.call_virtual(type, "java/lang/Class", "getComponentType", "()Ljava/lang/Class;"));
    return fits(jni, jvmti, component, descriptor.substr(1), loader);
  }
  return nearest_supertype(jni, jvmti, type, [&](jclass each) {
           return jvmti.signature(each) == descriptor && is_known_to(jni, jvmti, loader, each);
         }) != nullptr;
}

}  // namespace

void write_value(const Jni& jni, Mirrors& mirrors, Writer& out, const Value& value, bool tagged) {
  if (value.kind == 'L') {
    out.byte(mirrors.tag_of(jni, value.raw.l)).id(mirrors.id_of(jni, value.raw.l));
    return;
  }
  if (tagged) out.byte(value.kind);
  out.value(value.kind, value.kind == 'V' ? 0 : static_cast<std::uint64_t>(value.bits()));
}

Value read_untagged(const Jni& jni, const Mirrors& mirrors, Reader& in, std::string_view descriptor) {
  const char kind = kind_of(descriptor);
  const std::uint64_t bits = in.value(kind);
  return kind == 'L' ? Value::of(mirrors.object(jni, ObjectId{bits}))
                     : Value::from_bits(kind, static_cast<jlong>(bits));
}

Value read_tagged(const Jni& jni, const Mirrors& mirrors, Reader& in, std::string_view descriptor) {
  const auto tag = static_cast<char>(in.byte());
  Reader(in).value(tag);  // so that an unknown tag is malformed, whatever was expected
  require((std::string_view("ZBCSIJFDV").find(tag) == std::string_view::npos ? 'L' : tag) == kind_of(descriptor),
          Error::type_mismatch);
  return read_untagged(jni, mirrors, in, descriptor);
}

void require_assignable(const Jni& jni, const Jvmti& jvmti, const Value& value, const std::string& descriptor,
                        jclass user) {
  if (value.kind != 'L' || value.raw.l == nullptr) return;
  const LocalFrame frame(jni, 1024);
  require(fits(jni, jvmti, jni->GetObjectClass(value.raw.l), descriptor, jvmti.loader(user)), Error::type_mismatch);
}

void store_field(const Jni& jni, jobject object, const HeldField& field, const Value& value) {
#define INJECT_STORE_FIELD(letter, Name, member)                                                  \
  if (value.kind == (letter))                                                                     \
    object == nullptr ? jni->SetStatic##Name##Field(field.type, field.facts.id, value.raw.member) \
                      : jni->Set##Name##Field(object, field.facts.id, value.raw.member);
  INJECT_PRIMITIVES(INJECT_STORE_FIELD)
  INJECT_STORE_FIELD('L', Object, l)
}

void store_element(const Jni& jni, jobject array, jsize index, const Value& value) {
#define INJECT_STORE_ELEMENT(letter, Name, member) \
  if (value.kind == (letter)) jni->Set##Name##ArrayRegion(static_cast<Name##Array>(array), index, 1, &value.raw.member);
  INJECT_PRIMITIVES(INJECT_STORE_ELEMENT)
  if (value.kind == 'L') jni->SetObjectArrayElement(static_cast<jobjectArray>(array), index, value.raw.l);
  const bool was_refused = jni->ExceptionCheck() == JNI_TRUE;
  jni->ExceptionClear();
  require(!was_refused, Error::type_mismatch);
}

jclass nearest_supertype(const Jni& jni, const Jvmti& jvmti, jclass type, const std::function<bool(jclass)>& is_it) {
  std::vector<jclass> line;
  jni.expect_references(256);
  for (jclass each = type; each != nullptr; each = jni->GetSuperclass(each)) line.push_back(each);
  for (std::size_t next = 0; next < line.size(); ++next) {
    if (is_it(line[next])) return line[next];
    if (!jvmti.is_linked(line[next])) continue;
    for (jclass each : jvmti.interfaces(line[next])) {
      if (std::ranges::none_of(line, [&](jclass seen) { return jni->IsSameObject(seen, each) == JNI_TRUE; }))
        line.push_back(each);
    }
  }
  return nullptr;
}

}  // namespace inject::debug
