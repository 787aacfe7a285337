#pragma once

#include <functional>
#include <unordered_map>

#include "jvm/jvmti.hpp"

namespace inject::jvm {

// In a multimap by identity hash, the value that is about `object`, or null. `object_of` gives what a value is about.
template <class Multimap, class ObjectOf>
auto* find_same(JNIEnv* jni, Multimap& by_hash, jint hash, jobject object, ObjectOf object_of) {
  auto [each, end] = by_hash.equal_range(hash);
  while (each != end && jni->IsSameObject(std::invoke(object_of, each->second), object) == JNI_FALSE) ++each;
  return each == end ? nullptr : &each->second;
}

// A map from objects, null included, by identity. It holds them until it is destroyed.
template <class Value>
class IdentityMap {
 public:
  IdentityMap(const Jni& jni, const Jvmti& jvmti) : jni_(jni), jvmti_(jvmti) {}
  IdentityMap(const IdentityMap&) = delete;
  IdentityMap& operator=(const IdentityMap&) = delete;

  // The value for `key`, from `make` the first time. The reference stays good.
  template <class Make>
  const Value& find_or_make(jobject key, Make make) {
    // The same key tends to come many times in a row.
    if (last_ != nullptr && jni_->IsSameObject(last_->key.get(), key) == JNI_TRUE) return last_->value;
    const jint hash = key == nullptr ? 0 : jvmti_.identity_hash(key);
    if (const Entry* known =
            find_same(jni_.env(), entries_, hash, key, [](const Entry& each) { return each.key.get(); }))
      return (last_ = known)->value;
    return (last_ = &entries_.emplace(hash, Entry{KeptRef(jni_.env(), key), make()})->second)->value;
  }

 private:
  struct Entry {
    KeptRef key;
    Value value;
  };

  const Jni& jni_;
  const Jvmti& jvmti_;
  std::unordered_multimap<jint, Entry> entries_;
  const Entry* last_ = nullptr;
};

}  // namespace inject::jvm
