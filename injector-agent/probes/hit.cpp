#include "probes/hit.hpp"

#include <algorithm>
#include <bit>

namespace inject::agent {
namespace {

jvm::Value from_bits(char kind, jlong bits) {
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

}  // namespace

Hit::Hit(const jvm::Jni& java, const jvm::Jvmti& tool, Site& where, jobjectArray objects, jlongArray numbers)
    : jni(java), jvmti(tool), site(where) {
  jni.checked(jni->EnsureLocalCapacity(static_cast<jint>(site.shape.values.size()) + 32));
  jsize next_object = 0;
  jsize next_number = 0;
  for (const weave::Shown& shown : site.shape.values) {
    const bool is_object = shown.descriptor.size() > 1;
    if (is_object ? objects == nullptr : numbers == nullptr) throw Failure(Exit::failed, "a hit has too few values");
    jlong bits = 0;
    if (!is_object) jni->GetLongArrayRegion(numbers, next_number++, 1, &bits);
    values.push_back(is_object ? jvm::Value::of(jni->GetObjectArrayElement(objects, next_object++))
                               : from_bits(shown.descriptor[0], bits));
    jni.check();
  }
}

jthread Hit::thread() const {
  jthread current = nullptr;
  jvmti.check(jvmti->GetCurrentThread(&current), "GetCurrentThread");
  return current;
}

std::optional<jvm::Value> Hit::value(std::string_view name) const {
  const auto& shown = site.shape.values;
  const auto found = std::ranges::find(shown, name, &weave::Shown::name);
  return found == shown.end() ? std::nullopt : std::optional(values[static_cast<std::size_t>(found - shown.begin())]);
}

}  // namespace inject::agent
