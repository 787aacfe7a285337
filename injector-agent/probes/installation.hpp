#pragma once

#include <unordered_map>

#include "probes/probe.hpp"

namespace inject::agent {

struct Mending;

// The owner of a probe's place in the JVM. A class's code is always its present base plus the installed probes,
// woven anew whenever it passes the hook; so probes, swaps and other agents can come and go in any order.
class Installation {
 public:
  // From here on classes that load are remembered, so that none is missed before apply.
  Installation(Session& session, Probe& probe, const jvm::ClassLock& lock);
  Installation(const Installation&) = delete;
  Installation& operator=(const Installation&) = delete;
  ~Installation() { remove(); }

  // The place in the chain of agents where probes are woven: after swaps. It is never destroyed.
  static jvm::ClassHook& hook(const jvm::ClassLock& lock, const jvm::Jni& jni);

  // Whether any command has woven a probe into the class. Under probe_lock().
  static bool is_probed(JNIEnv* jni, jclass type);

  // Weaves the probe into these classes and all that load later. Returns how many the JVM accepted.
  std::size_t apply(const jvm::ClassLock& lock, std::vector<jclass> classes);

  // Weaves it into classes that could not be woven as they loaded.
  void catch_up();

  // Stops the probe's hits, and takes it out of every class. It needs no ClassLock to be held.
  void remove() noexcept;

 private:
  enum class Stage { surveying, active, closing, removed };

  struct Loading {
    int copies = 0;
    bool is_woven = false;
  };

  static std::optional<std::string> weave(const jvm::ClassBytes& passing, const Mending* mending);
  static void JNICALL on_class_loaded(jvmtiEnv* jvmti, JNIEnv* jni, jthread thread, jclass type) noexcept;
  void class_loaded(JNIEnv* jni, jclass type, const std::string& name);
  [[nodiscard]] bool is_woven(JNIEnv* jni, jclass type) const;
  void remember_woven(JNIEnv* jni, jclass type);
  std::size_t retransform(const jvm::ClassLock& lock, std::vector<jclass> classes);
  void await_loading_classes();
  void take_out(const jvm::ClassLock& lock);
  void leave_the_hook() noexcept;

  const jvm::Jni& jni_;
  Probe& probe_;
  jvm::ClassHook& hook_;

  // Under probe_lock().
  Stage stage_ = Stage::surveying;
  std::unordered_map<std::string, Loading> loading_;  // what has passed the hook, and is not defined yet
  Clock::time_point last_woven_load_;
  std::unordered_multimap<jint, jvm::KeptRef> woven_;  // weak, by identity hash
  std::vector<jvm::KeptRef> late_;                     // weak
};

}  // namespace inject::agent
