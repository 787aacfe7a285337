#pragma once

#include <jni.h>

#include <memory>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>

#include "base/failure.hpp"

namespace inject::jvm {

class JavaException : public Failure {
 public:
  explicit JavaException(const std::string& description)
      : Failure(Exit::failed, "the agent got " + description,
                description.find("OutOfMemoryError") == std::string::npos ? "" : kWithoutAgent),
        description_(description) {}

  // As Throwable.toString gives it.
  [[nodiscard]] const std::string& description() const { return description_; }

 private:
  std::string description_;
};

// JNI for one thread, where a Java exception is cleared and thrown as a JavaException.
// References that it returns are local, and belong to the innermost LocalFrame.
class Jni {
 public:
  explicit Jni(JNIEnv* env) : env_(env) {}

  JNIEnv* operator->() const { return env_; }

  [[nodiscard]] JNIEnv* env() const { return env_; }

  // These initialise the class, so they are for the JDK's own.
  jclass find_class(const char* name) const { return checked(env_->FindClass(name)); }
  jmethodID method(jclass type, const char* name, const char* descriptor) const {
    return checked(env_->GetMethodID(type, name, descriptor));
  }
  jmethodID static_method(jclass type, const char* name, const char* descriptor) const {
    return checked(env_->GetStaticMethodID(type, name, descriptor));
  }
  jfieldID field(jclass type, const char* name, const char* descriptor) const {
    return checked(env_->GetFieldID(type, name, descriptor));
  }

  // Calls the method of `type` itself, never an application's override.
  template <class Result, class... Arguments>
  Result call(jobject receiver, jclass type, jmethodID method, Arguments... arguments) const {
    if constexpr (std::is_same_v<Result, jint>) {
      return checked(env_->CallNonvirtualIntMethod(receiver, type, method, arguments...));
    } else if constexpr (std::is_same_v<Result, jlong>) {
      return checked(env_->CallNonvirtualLongMethod(receiver, type, method, arguments...));
    } else {
      return static_cast<Result>(checked(env_->CallNonvirtualObjectMethod(receiver, type, method, arguments...)));
    }
  }

  template <class Result = jobject, class... Arguments>
  Result call_static(jclass type, const char* name, const char* descriptor, Arguments... arguments) const {
    return static_cast<Result>(
        checked(env_->CallStaticObjectMethod(type, static_method(type, name, descriptor), arguments...)));
  }

  // Calls a method of the JDK's `type` as the receiver's class has it, which may be the application's code.
  template <class Result = jobject, class... Arguments>
  Result call_virtual(jobject receiver, const char* type, const char* name, const char* descriptor,
                      Arguments... arguments) const {
    jclass declaring = find_class(type);
    jmethodID id = method(declaring, name, descriptor);
    env_->DeleteLocalRef(declaring);
    if constexpr (std::is_void_v<Result>) {
      env_->CallVoidMethod(receiver, id, arguments...);
      check();
    } else if constexpr (std::is_same_v<Result, jint>) {
      return checked(env_->CallIntMethod(receiver, id, arguments...));
    } else {
      return checked(env_->CallObjectMethod(receiver, id, arguments...));
    }
  }

  template <class... Arguments>
  jobject construct(const char* type, const char* descriptor, Arguments... arguments) const {
    jclass declaring = find_class(type);
    return checked(env_->NewObject(declaring, method(declaring, "<init>", descriptor), arguments...));
  }

  // Runs the loader. `name` is a binary name, in modified UTF-8.
  [[nodiscard]] jclass load_class(const std::string& name, jobject loader, bool initialise = false) const {
    return call_static<jclass>(find_class("java/lang/Class"), "forName",
                               "(Ljava/lang/String;ZLjava/lang/ClassLoader;)Ljava/lang/Class;", new_string(name),
                               initialise ? JNI_TRUE : JNI_FALSE, loader);
  }

  // As UTF-8, of at most that many UTF-16 units.
  [[nodiscard]] std::string text(jstring string, std::size_t most = SIZE_MAX) const;

  // These two are in the form that class files use.
  [[nodiscard]] std::string modified_utf8(jstring string) const;
  [[nodiscard]] jstring new_string(const std::string& text) const { return checked(env_->NewStringUTF(text.c_str())); }

  [[nodiscard]] std::optional<std::string> system_property(const char* name) const;

  // Whether the JVM is of that feature release or later. JNI has a version for 9, 10, 19, 20, 21 and 24.
  [[nodiscard]] bool is_at_least(jint release) const { return env_->GetVersion() >> 16 >= release; }

  // Of local references that JVMTI has made, or that are to come. HotSpot has no limit, but -Xcheck:jni warns of those
  // that were not announced.
  void expect_references(jint count) const {
    constexpr jint kMostThatMayBeAnnounced = 65536;
    if (env_->EnsureLocalCapacity(std::min(count + 256, kMostThatMayBeAnnounced)) != JNI_OK) env_->ExceptionClear();
  }

  // A class whose initialiser runs out of memory can never be used again, by the application either.
  void require_spare_heap() const { env_->DeleteLocalRef(checked(env_->NewByteArray(300 << 10))); }

  void check() const;

  template <class Value>
  Value checked(Value value) const {
    check();
    return value;
  }

 private:
  JNIEnv* env_;
};

// Frees the local references that were made while it lived.
class LocalFrame {
 public:
  explicit LocalFrame(const Jni& jni, jint capacity = 32) : jni_(jni) { jni.checked(jni->PushLocalFrame(capacity)); }
  LocalFrame(const LocalFrame&) = delete;
  LocalFrame& operator=(const LocalFrame&) = delete;
  ~LocalFrame() { jni_->PopLocalFrame(nullptr); }

 private:
  const Jni& jni_;
};

// A reference that outlasts its frame and its thread. It may be destroyed on any thread of the JVM's.
class KeptRef {
 public:
  enum Strength { strong, weak };

  KeptRef() = default;
  KeptRef(JNIEnv* jni, jobject object, Strength strength = strong);

  template <class As = jobject>
  [[nodiscard]] As get() const {
    return static_cast<As>(reference_.get());
  }

 private:
  struct Release {
    void operator()(jobject reference) const noexcept;

    JavaVM* vm;
    Strength strength;
  };

  std::unique_ptr<_jobject, Release> reference_{nullptr, {}};
};

// HotSpot leaves native code some 80 KB of an application's thread. With less than this, the agent gives its work up.
inline constexpr std::size_t kStackForOwnWork = 112 << 10;

// Marks the calling thread while it lives, so that probes ignore whatever Java the agent itself runs.
class OwnWork {
 public:
  OwnWork() : was_(std::exchange(is_own(), true)) {}
  OwnWork(const OwnWork&) = delete;
  OwnWork& operator=(const OwnWork&) = delete;
  ~OwnWork() { is_own() = was_; }

  static bool is_under_way() { return is_own(); }

 private:
  static bool& is_own();

  bool was_;
};

// Makes the calling thread a daemon thread of the JVM while it lives.
class AttachedThread {
 public:
  AttachedThread(JavaVM* vm, std::string name);
  AttachedThread(const AttachedThread&) = delete;
  AttachedThread& operator=(const AttachedThread&) = delete;
  ~AttachedThread() { vm_->DetachCurrentThread(); }

  [[nodiscard]] const Jni& jni() const { return jni_; }

 private:
  OwnWork own_work_;
  JavaVM* vm_;
  Jni jni_;
};

}  // namespace inject::jvm
