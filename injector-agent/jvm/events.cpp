#include "jvm/events.hpp"

#include <array>
#include <atomic>

#include "base/waiting.hpp"
#include "platform/guest.hpp"
#include "wire/conversation.hpp"

namespace inject::jvm {

// Never freed, as a callback may come at any time.
struct Subscription {
  std::atomic<bool> taken;
  std::atomic<jvmtiEnv*> env;
  std::atomic<Listener*> listener;
  std::atomic<int> callbacks;
  std::atomic<std::int64_t> lost;
};

namespace {

std::array<Subscription, wire::kMaxCommandsAtOnce> subscriptions;

template <class Body>
void deliver(jvmtiEnv* env, Body body) noexcept {
  for (Subscription& each : subscriptions) {
    if (each.env != env) continue;
    ++each.callbacks;
    try {
      if (each.env == env) body(*each.listener);
    } catch (...) {
      ++each.lost;
    }
    --each.callbacks;
    return;
  }
}

template <class Body>
void deliver(jvmtiEnv* env, JNIEnv* jni, Body body) noexcept {
  if (OwnWork::is_under_way()) return;
  deliver(env, [&](Listener& listener) {
    if (platform::stack_left() < kStackForOwnWork || jni->ExceptionCheck() == JNI_TRUE) throw Cancelled();
    const OwnWork own_work;
    const Jni java(jni);
    const LocalFrame frame(java, 64);
    body(listener, java);
  });
}

jvmtiEventCallbacks all_callbacks() {
  jvmtiEventCallbacks callbacks{};
  callbacks.SampledObjectAlloc = [](jvmtiEnv* env, JNIEnv* jni, jthread thread, jobject object, jclass type,
                                    jlong bytes) {
    deliver(env, jni,
            [&](Listener& listener, const Jni& java) { listener.on_allocation(java, thread, object, type, bytes); });
  };
  callbacks.MonitorContendedEnter = [](jvmtiEnv* env, JNIEnv* jni, jthread thread, jobject monitor) {
    deliver(env, jni, [&](Listener& listener, const Jni& java) { listener.on_monitor_wait(java, thread, monitor); });
  };
  callbacks.MonitorContendedEntered = [](jvmtiEnv* env, JNIEnv* jni, jthread thread, jobject) {
    deliver(env, jni, [&](Listener& listener, const Jni& java) { listener.on_monitor_entered(java, thread); });
  };
  callbacks.ClassLoad = [](jvmtiEnv* env, JNIEnv* jni, jthread thread, jclass type) {
    deliver(env, jni, [&](Listener& listener, const Jni& java) { listener.on_class_loaded(java, thread, type); });
  };
  callbacks.ThreadStart = [](jvmtiEnv* env, JNIEnv* jni, jthread thread) {
    deliver(env, jni, [&](Listener& listener, const Jni& java) { listener.on_thread(java, thread, true); });
  };
  callbacks.ThreadEnd = [](jvmtiEnv* env, JNIEnv* jni, jthread thread) {
    deliver(env, jni, [&](Listener& listener, const Jni& java) { listener.on_thread(java, thread, false); });
  };
  callbacks.GarbageCollectionStart = [](jvmtiEnv* env) {
    deliver(env, [](Listener& listener) { listener.on_collection(true); });
  };
  callbacks.GarbageCollectionFinish = [](jvmtiEnv* env) {
    deliver(env, [](Listener& listener) { listener.on_collection(false); });
  };
  return callbacks;
}

}  // namespace

Events::Events(const Jvmti& jvmti, Listener& listener, std::vector<jvmtiEvent> wanted)
    : jvmti_(jvmti), wanted_(std::move(wanted)) {
  for (Subscription& each : subscriptions) {
    if (subscription_ == nullptr && !each.taken.exchange(true)) subscription_ = &each;
  }
  if (subscription_ == nullptr) throw Failure(Exit::usage, "too many commands are listening to this JVM");
  subscription_->lost = 0;
  subscription_->listener = &listener;
  subscription_->env = jvmti.get();
  try {
    const jvmtiEventCallbacks callbacks = all_callbacks();
    jvmti.check(jvmti->SetEventCallbacks(&callbacks, sizeof callbacks), "SetEventCallbacks");
    for (const jvmtiEvent event : wanted_)
      jvmti.check(jvmti->SetEventNotificationMode(JVMTI_ENABLE, event, nullptr), "SetEventNotificationMode");
  } catch (...) {
    stop();
    throw;
  }
}

void Events::stop() noexcept {
  if (subscription_ == nullptr) return;
  for (const jvmtiEvent event : wanted_) jvmti_->SetEventNotificationMode(JVMTI_DISABLE, event, nullptr);
  subscription_->env = nullptr;
  for (const Poller poller; subscription_->callbacks > 0;) poller.pause();
  lost_ = subscription_->lost;
  std::exchange(subscription_, nullptr)->taken = false;
}

std::int64_t Events::lost() const { return subscription_ == nullptr ? lost_ : subscription_->lost.load(); }

}  // namespace inject::jvm
