#pragma once

#include <unordered_map>

#include "jvm/jvmti.hpp"

namespace inject::jvm {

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
    for (auto [each, end] = entries_.equal_range(hash); each != end; ++each) {
      if (jni_->IsSameObject(each->second.key.get(), key) == JNI_TRUE) return (last_ = &each->second)->value;
    }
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
