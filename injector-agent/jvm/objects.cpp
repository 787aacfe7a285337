#include "jvm/objects.hpp"

#include <algorithm>
#include <bit>

#include "classfile/class_file.hpp"

namespace inject::jvm {

Value Value::from_bits(char kind, jlong bits) {
  switch (kind) {
    case 'Z':
      return {kind, {.z = static_cast<jboolean>(bits & 1)}};
    case 'B':
      return {kind, {.b = static_cast<jbyte>(bits)}};
    case 'C':
      return {kind, {.c = static_cast<jchar>(bits)}};
    case 'S':
      return {kind, {.s = static_cast<jshort>(bits)}};
    case 'I':
      return {kind, {.i = static_cast<jint>(bits)}};
    case 'F':
      return {kind, {.f = std::bit_cast<jfloat>(static_cast<std::uint32_t>(bits))}};
    case 'D':
      return {kind, {.d = std::bit_cast<jdouble>(bits)}};
    default:
      return {kind, {.j = bits}};
  }
}

jlong Value::bits() const {
  return kind == 'F' ? std::bit_cast<std::int32_t>(raw.f) : kind == 'D' ? std::bit_cast<jlong>(raw.d) : whole_number();
}

std::int64_t Value::whole_number() const {
  switch (kind) {
    case 'Z':
      return raw.z;
    case 'B':
      return raw.b;
    case 'C':
      return raw.c;
    case 'S':
      return raw.s;
    case 'I':
      return raw.i;
    case 'J':
      return raw.j;
    default:
      throw UnexpectedLayout("a field is not a whole number");
  }
}

Layout ObjectReader::describe(jclass type) const {
  const LocalFrame frame(jni, 128);
  Layout layout{jvmti.name(type), 0, jvmti.loader(type) == nullptr, {}, {}};
  if (const std::string signature = jvmti.signature(type); signature[0] == '[') {
    layout.element_kind = kind_of(signature.substr(1));
    return layout;
  }
  for (jclass each = type; each != nullptr; each = jni->GetSuperclass(each)) {
    if (jvmti.loader(each) == nullptr) layout.lineage.push_back(jvmti.name(each));
    // An object from the JDK's shared archive may be older than the linking of its class.
    std::vector<FieldFacts> own = jvmti.is_linked(each) ? jvmti.fields(each) : std::vector<FieldFacts>{};
    std::erase_if(own, [](const FieldFacts& field) { return (field.access & classfile::kStatic) != 0; });
    if (!layout.lineage.empty()) layout.fields_of_the_jdk += own.size();
    layout.fields.insert(layout.fields.begin(), own.begin(), own.end());
  }
  return layout;
}

const Layout& ObjectReader::layout_of(jobject object) {
  if (object == nullptr) throw UnexpectedLayout("a field is null");
  const LocalFrame frame(jni, 2);
  jclass type = jni->GetObjectClass(object);
  return layouts_.find_or_make(type, [&] { return describe(type); });
}

Value ObjectReader::read(jobject object, const FieldFacts& field) const {
  Value value{kind_of(field.descriptor)};
#define INJECT_READ(letter, Name, member) \
  if (value.kind == (letter)) value.raw.member = jni->Get##Name##Field(object, field.id);
  INJECT_PRIMITIVES(INJECT_READ)
  INJECT_READ('L', Object, l)
  return value;
}

Value ObjectReader::read_static(jclass type, const FieldFacts& field) const {
  Value value{kind_of(field.descriptor)};
#define INJECT_READ_STATIC(letter, Name, member) \
  if (value.kind == (letter)) value.raw.member = jni->GetStatic##Name##Field(type, field.id);
  INJECT_PRIMITIVES(INJECT_READ_STATIC)
  INJECT_READ_STATIC('L', Object, l)
  return value;
}

Value ObjectReader::element(jobject array, std::int64_t index) {
  if (index < 0 || index >= length(array)) throw UnexpectedLayout("an index is outside its array");
  Value value{layout_of(array).element_kind};
  const auto at = static_cast<jsize>(index);
#define INJECT_READ_ELEMENT(letter, Name, member) \
  if (value.kind == (letter)) jni->Get##Name##ArrayRegion(static_cast<Name##Array>(array), at, 1, &value.raw.member);
  INJECT_PRIMITIVES(INJECT_READ_ELEMENT)
  if (value.kind == 'L') value.raw.l = jni->GetObjectArrayElement(static_cast<jobjectArray>(array), at);
  return jni.checked(value);
}

std::int64_t ObjectReader::length(jobject array) {
  if (layout_of(array).element_kind == 0) throw UnexpectedLayout("a field is not an array");
  return jni->GetArrayLength(static_cast<jarray>(array));
}

bool ObjectReader::has(jobject object, std::string_view field) {
  const auto& fields = layout_of(object).fields;
  return std::ranges::find(fields, field, &FieldFacts::name) != fields.end();
}

Value ObjectReader::read(jobject object, std::string_view field) {
  const Layout& layout = layout_of(object);
  const auto found = std::ranges::find(layout.fields, field, &FieldFacts::name);
  if (found == layout.fields.end()) throw UnexpectedLayout(layout.name + " has no field " + std::string(field));
  return read(object, *found);
}

jobject ObjectReader::object(jobject holder, std::string_view field) {
  const Value value = read(holder, field);
  if (value.kind != 'L') throw UnexpectedLayout("the field " + std::string(field) + " is not an object");
  return value.raw.l;
}

std::int64_t ObjectReader::number(jobject holder, std::string_view field) { return read(holder, field).whole_number(); }

std::string ObjectReader::text(jobject string, std::size_t most) {
  if (string == nullptr) return {};
  if (!is(string, "java.lang.String")) throw UnexpectedLayout("a field is not a string");
  return jni.text(static_cast<jstring>(string), most);
}

}  // namespace inject::jvm
