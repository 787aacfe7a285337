#include "jvm/jni.hpp"

#include "base/failure.hpp"
#include "base/unicode.hpp"

namespace inject::jvm {
namespace {

JNIEnv* attach_daemon(JavaVM* vm, std::string name) {
  JavaVMAttachArgs arguments{JNI_VERSION_1_8, name.data(), nullptr};
  void* env = nullptr;
  if (vm->AttachCurrentThreadAsDaemon(&env, &arguments) != JNI_OK) {
    throw Failure(Exit::failed, "the JVM would not take the agent's thread: its heap is full, or it is shutting down",
                  kWithoutAgent);
  }
  return static_cast<JNIEnv*>(env);
}

}  // namespace

void Jni::check() const {
  if (env_->ExceptionCheck() == JNI_FALSE) return;
  jthrowable thrown = env_->ExceptionOccurred();
  env_->ExceptionClear();
  // Describing it needs memory, which may be the very thing that is missing.
  std::string description = "an exception that could not be described, most likely OutOfMemoryError";
  jclass type = env_->FindClass("java/lang/Throwable");
  jmethodID to_string = type == nullptr ? nullptr : env_->GetMethodID(type, "toString", "()Ljava/lang/String;");
  jobject string = to_string == nullptr ? nullptr : env_->CallNonvirtualObjectMethod(thrown, type, to_string);
  env_->ExceptionClear();
  if (string != nullptr) description = text(static_cast<jstring>(string));
  for (jobject reference : std::initializer_list<jobject>{thrown, type, string}) env_->DeleteLocalRef(reference);
  throw JavaException(description);
}

std::string Jni::modified_utf8(jstring string) const {
  std::string bytes(static_cast<std::size_t>(env_->GetStringUTFLength(string)), '\0');
  env_->GetStringUTFRegion(string, 0, env_->GetStringLength(string), bytes.data());
  check();
  return bytes;
}

std::string Jni::text(jstring string, std::size_t most) const {
  std::u16string units(std::min(static_cast<std::size_t>(env_->GetStringLength(string)), most), u'\0');
  env_->GetStringRegion(string, 0, static_cast<jsize>(units.size()), reinterpret_cast<jchar*>(units.data()));
  check();
  return from_utf16(units);
}

std::optional<std::string> Jni::system_property(const char* name) const {
  const LocalFrame frame(*this);
  auto* value = call_static<jstring>(find_class("java/lang/System"), "getProperty",
                                     "(Ljava/lang/String;)Ljava/lang/String;", new_string(name));
  return value == nullptr ? std::nullopt : std::optional(text(value));
}

KeptRef::KeptRef(JNIEnv* jni, jobject object, Strength strength) {
  JavaVM* vm = nullptr;
  jni->GetJavaVM(&vm);
  reference_ = {strength == weak ? jni->NewWeakGlobalRef(object) : jni->NewGlobalRef(object), {vm, strength}};
}

void KeptRef::Release::operator()(jobject reference) const noexcept {
  void* env = nullptr;
  if (vm->GetEnv(&env, JNI_VERSION_1_8) != JNI_OK) return;  // the JVM has gone
  auto* jni = static_cast<JNIEnv*>(env);
  strength == weak ? jni->DeleteWeakGlobalRef(reference) : jni->DeleteGlobalRef(reference);
}

bool& OwnWork::is_own() {
  thread_local bool own = false;
  return own;
}

AttachedThread::AttachedThread(JavaVM* vm, std::string name) : vm_(vm), jni_(attach_daemon(vm, std::move(name))) {}

}  // namespace inject::jvm
