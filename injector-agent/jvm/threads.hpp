#pragma once

#include <functional>

#include "jvm/jni.hpp"

namespace inject::jvm {

inline constexpr const char* kThreadAccounts = "sun/management/ThreadImpl";

// The JVM's own object of that class. Throws JavaException if there is no java.management module.
jobject thread_accounts(const Jni& jni);

// Reads threads through their fields, as an application can override their methods. It needs no JVMTI, and may be
// used from any thread.
class ThreadReader {
 public:
  explicit ThreadReader(const Jni& jni);

  // The platform threads, but for the caller's own. It needs no safepoint, and takes no lock of the application's.
  static void for_each(const Jni& jni, const std::function<void(jobject thread)>& visit);

  [[nodiscard]] jlong id(const Jni& jni, jobject thread) const { return jni->GetLongField(thread, id_); }
  [[nodiscard]] std::string name(const Jni& jni, jobject thread) const;

  // The bits that HotSpot keeps in a platform thread, which are JVMTI's; 0 while it attaches.
  [[nodiscard]] jint status(const Jni& jni, jobject thread) const;

  // The thread that has the java.util.concurrent lock on which this one is parked; null if there is none.
  [[nodiscard]] jobject lock_owner(const Jni& jni, jobject thread) const;

 private:
  KeptRef ownable_;
  jfieldID id_;
  jfieldID name_;
  jfieldID holder_;
  jfieldID status_;
  jfieldID blocker_;
  jfieldID owner_;
};

}  // namespace inject::jvm
