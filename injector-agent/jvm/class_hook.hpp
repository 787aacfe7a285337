#pragma once

#include <atomic>
#include <functional>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/waiting.hpp"
#include "classfile/class_file.hpp"
#include "jvm/jvmti.hpp"

namespace inject::jvm {

// One command at a time reads or changes classes. ClassHook's operations need this.
class ClassLock {
 public:
  explicit ClassLock(const Watchdog& watchdog);

 private:
  std::unique_lock<std::timed_mutex> held_;
};

struct Definition {
  jclass type = nullptr;
  std::string bytes;
};

// A class on its way into the JVM.
struct ClassBytes {
  JNIEnv* jni;
  jvmtiEnv* jvmti;
  jclass redefined;  // null if it is being loaded
  jobject loader;
  std::string_view name;
  std::string_view bytes;
  bool without_probes;  // a command is reading the class, and wants the application's own code
};

// A place in the chain of agents through which the JVM passes a class's bytes. It sees what all agents that came
// before it have done, and nothing of later ones.
class ClassHook {
 public:
  // Gives other bytes for the class, or nothing to leave them. It must not call Java.
  using Substitute = std::function<std::optional<std::string>(JNIEnv* jni, jclass type, std::string_view bytes)>;

  // `on_load` is told of each class that has been loaded, while the hook stands guard.
  explicit ClassHook(const Jni& jni, jvmtiEventClassLoad on_load = nullptr);

  [[nodiscard]] const Jvmti& jvmti() const { return jvmti_; }

  // The bytes that a retransformation would bring here, or nothing for a class that the JVM will not hand over.
  // The JVM is made to abandon that retransformation, so no class changes and no compiled code is thrown away.
  // The classes must be linked, or the JVM links them, and that runs their loaders.
  // On the way the JVM verifies them, which loads classes if it did not verify them before. `unverified`
  // prevents that, at the cost of a call for each class, and a copy of it until the next collection.
  struct Reading {
    bool unverified;
    bool with_probes;
  };
  std::vector<std::optional<std::string>> read(const ClassLock& lock, const Jni& jni, std::span<const jclass> classes,
                                               Reading how = {});

  struct Refusal {
    std::size_t index;
    jvmtiError error;
  };

  // Whether the JVM would accept these, all together. It is abandoned in the same way.
  std::optional<Refusal> rehearse(const ClassLock& lock, const Jni& jni, std::span<const Definition> definitions,
                                  const Substitute& substitute);

  // All or nothing.
  std::optional<Refusal> redefine(const ClassLock& lock, const Jni& jni, std::span<const Definition> definitions);

  // All or nothing too. The classes must be linked.
  std::optional<Refusal> retransform(const ClassLock& lock, const Jni& jni, std::span<const jclass> classes,
                                     const Substitute& substitute);

  // Whether any hook has changed a class yet. The first time costs most.
  static bool has_changed_a_class();

  // From now on `substitute` is asked for each class, unless this hook is itself at work on it; null ends that.
  // It must not call Java. Only a hook that is never destroyed may do this.
  using StandingSubstitute = std::optional<std::string> (*)(const ClassBytes& passing);
  void stand_guard(const ClassLock& lock, StandingSubstitute substitute);

 private:
  jvmtiError intercept(const Jni& jni, const Substitute& substitute, const std::function<jvmtiError()>& operation);
  std::optional<Refusal> define(const Jni& jni, std::span<const Definition> definitions, const Substitute& substitute);
  std::optional<Refusal> in_order(const Jni& jni, std::span<const jclass> classes, const Substitute& substitute,
                                  const std::function<jvmtiError()>& operation);
  void listen(jvmtiEvent event, bool on);

  Jvmti jvmti_;
  bool hears_loads_;
  std::atomic<StandingSubstitute> guard_ = nullptr;
};

// Without initialising it. Throws JavaException.
jclass define_class(const Jni& jni, jobject loader, const classfile::ClassFile& file);
// The same, but null if that fails, as it does if the class is there already.
jclass define_in_bootstrap(const Jni& jni, const classfile::ClassFile& file);

// Defines a helper of ours, unless it is there, and initialises it. The reference is global, and is kept for good.
jclass bootstrap_class(const Jni& jni, const classfile::ClassFile& file);

// A tiny class in the bootstrap loader, which all builds of the agent share and must never change.
// Its static field `swappedBy` is a WeakHashMap from each swapped class to the build that swapped it.
jclass shared_class(const ClassLock& lock, const Jni& jni);

}  // namespace inject::jvm
