// Leaves its options and edition in system properties, and returns N if its options are "return=N".
#include <jvmti.h>

#include <cstdlib>
#include <cstring>

// NOLINTNEXTLINE(readability-identifier-naming): JVMTI declares it
JNIEXPORT jint JNICALL Agent_OnAttach(JavaVM* vm, char* options, void* /*reserved*/) {
  const char* given = options == nullptr ? "" : options;
  if (std::strncmp(given, "return=", 7) == 0) return static_cast<jint>(std::strtol(given + 7, nullptr, 10));
  JNIEnv* jni = nullptr;
  if (vm->GetEnv(reinterpret_cast<void**>(&jni), JNI_VERSION_1_8) != JNI_OK) return JNI_ERR;
  jclass system = jni->FindClass("java/lang/System");
  jmethodID set =
      jni->GetStaticMethodID(system, "setProperty", "(Ljava/lang/String;Ljava/lang/String;)Ljava/lang/String;");
  jni->CallStaticObjectMethod(system, set, jni->NewStringUTF("agent.options"), jni->NewStringUTF(given));
  jni->CallStaticObjectMethod(system, set, jni->NewStringUTF("agent.edition"),
                              jni->NewStringUTF(EDITION == 1 ? "1" : "2"));
  return JNI_OK;
}
