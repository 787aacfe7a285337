#pragma once

#include "jvm/jvmti.hpp"

namespace inject::jvm {

// Called on the application's threads, but not for the agent's own work. What these throw is counted as lost.
class Listener {
 public:
  virtual ~Listener() = default;

  virtual void on_allocation(const Jni& /*jni*/, jthread /*thread*/, jobject /*object*/, jclass /*type*/,
                             jlong /*bytes*/) {}
  virtual void on_monitor_wait(const Jni& /*jni*/, jthread /*thread*/, jobject /*monitor*/) {}
  virtual void on_monitor_entered(const Jni& /*jni*/, jthread /*thread*/) {}
  virtual void on_class_loaded(const Jni& /*jni*/, jthread /*thread*/, jclass /*type*/) {}
  virtual void on_thread(const Jni& /*jni*/, jthread /*thread*/, bool /*starts*/) {}

  // The JVM is stopped: this must not call it, nor wait for a thread that might.
  virtual void on_collection(bool /*starts*/) {}
};

// Sends an environment's events to a listener while it lives. Disabling an event does not wait for the callbacks
// that are under way, so the destructor does.
class Events {
 public:
  Events(const Jvmti& jvmti, Listener& listener, std::vector<jvmtiEvent> wanted);
  Events(const Events&) = delete;
  Events& operator=(const Events&) = delete;
  ~Events() { stop(); }

  void stop() noexcept;
  [[nodiscard]] std::int64_t lost() const;

 private:
  const Jvmti& jvmti_;
  std::vector<jvmtiEvent> wanted_;
  struct Subscription* subscription_ = nullptr;
  std::int64_t lost_ = 0;
};

}  // namespace inject::jvm
