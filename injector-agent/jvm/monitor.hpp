#pragma once

#include "jvm/jvmti.hpp"

namespace inject::jvm {

// A lock for the JVM's threads under which JNI and JVMTI may be called. A thread that is suspended while it waits for
// a mutex still takes it, and then stops at its next such call; this one it leaves alone. It is reentrant.
class Monitor {
 public:
  // `jvmti` must outlive it.
  explicit Monitor(const Jvmti& jvmti) : jvmti_(jvmti) {
    jvmti.check(jvmti->CreateRawMonitor("inject-agent", &id_), "CreateRawMonitor");
  }
  Monitor(const Monitor&) = delete;
  Monitor& operator=(const Monitor&) = delete;
  ~Monitor() { jvmti_->DestroyRawMonitor(id_); }

  void lock() { jvmti_->RawMonitorEnter(id_); }
  void unlock() { jvmti_->RawMonitorExit(id_); }

 private:
  const Jvmti& jvmti_;
  jrawMonitorID id_ = nullptr;
};

}  // namespace inject::jvm
