#include "probes/hit.hpp"

#include <algorithm>
#include <bit>

namespace inject::agent {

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
                               : jvm::Value::from_bits(shown.descriptor[0], bits));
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
