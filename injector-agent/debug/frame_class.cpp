#include "debug/frame_class.hpp"

#include "probes/bridge.hpp"

namespace inject::debug {
namespace {

std::string frame_descriptor() { return "L" + agent::bridge_name() + "Frame;"; }

jfieldID static_field(const jvm::Jni& jni, jclass type, const char* name, const char* descriptor) {
  return jni.checked(jni->GetStaticFieldID(type, name, descriptor));
}

}  // namespace

FrameClass::FrameClass(const jvm::Jni& jni, jclass type)
    : generation(jni.field(type, "generation", "I")),
      slot(jni.field(type, "slot", "I")),
      place(jni.field(type, "place", "I")),
      armed(jni.field(type, "armed", "Z")),
      parent(jni.field(type, "parent", frame_descriptor().c_str())),
      id(jni.field(type, "id", "J")),
      phase(jni.field(type, "phase", "I")),
      watched(jni.field(type, "watched", "Z")),
      changed(jni.field(type, "changed", "Z")),
      returning(jni.field(type, "returning", "Z")),
      type_(type),
      gates_(static_field(jni, type, "GATES", "[S")),
      passes_(static_field(jni, type, "PASSES", "[J")),
      words_(static_field(jni, type, "words", "[[J")),
      stepper_(static_field(jni, type, "stepper", "J")),
      objects_(jni.field(type, "objects", "[Ljava/lang/Object;")),
      numbers_(jni.field(type, "numbers", "[J")),
      begin_(jni.static_method(type, "begin", "()V")),
      end_(jni.static_method(type, "end", "()V")),
      pass_(jni.static_method(type, "pass", "(I)Z")),
      innermost_(jni.static_method(type, "innermost", ("(Ljava/lang/Thread;)" + frame_descriptor()).c_str())) {}

void FrameClass::call(const jvm::Jni& jni, jmethodID method) const {
  jni->CallStaticVoidMethod(type_, method);
  jni.check();
}

void FrameClass::publish(const jvm::Jni& jni, std::int16_t at, const std::vector<jlong>& words) const {
  const jvm::LocalFrame frame(jni, 4);
  jlongArray array = jni.checked(jni->NewLongArray(static_cast<jsize>(words.size())));
  jni->SetLongArrayRegion(array, 0, static_cast<jsize>(words.size()), words.data());
  jni.check();
  std::atomic_thread_fence(std::memory_order_release);
  jni->SetObjectArrayElement(static_cast<jobjectArray>(jni->GetStaticObjectField(type_, words_)), at, array);
  jni.check();
}

void FrameClass::set_gates(const jvm::Jni& jni, jsize first, std::span<const jshort> gates) const {
  const jvm::LocalFrame frame(jni, 4);
  jni->SetShortArrayRegion(static_cast<jshortArray>(jni->GetStaticObjectField(type_, gates_)), first,
                           static_cast<jsize>(gates.size()), gates.data());
  jni.check();
}

void FrameClass::set_passes(const jvm::Jni& jni, int counter, jlong passes) const {
  jni->SetLongArrayRegion(static_cast<jlongArray>(jni->GetStaticObjectField(type_, passes_)), counter, 1, &passes);
  jni.check();
}

bool FrameClass::pass(const jvm::Jni& jni, int counter) const {
  return jni.checked(jni->CallStaticBooleanMethod(type_, pass_, jint{counter})) == JNI_TRUE;
}

jobject FrameClass::innermost(const jvm::Jni& jni, jobject thread) const {
  return jni.checked(jni->CallStaticObjectMethod(type_, innermost_, thread));
}

jvm::Value FrameClass::get(const jvm::Jni& jni, jobject frame, const weave::Held& held) const {
  const char kind = jvm::kind_of(held.descriptor);
  jobject array = jni->GetObjectField(frame, kind == 'L' ? objects_ : numbers_);
  jlong bits = 0;
  jobject object = nullptr;
  if (kind == 'L')
    object = jni->GetObjectArrayElement(static_cast<jobjectArray>(array), static_cast<jsize>(held.index));
  if (kind != 'L') jni->GetLongArrayRegion(static_cast<jlongArray>(array), static_cast<jsize>(held.index), 1, &bits);
  jni.check();
  jni->DeleteLocalRef(array);
  return kind == 'L' ? jvm::Value::of(object) : jvm::Value::from_bits(kind, bits);
}

void FrameClass::set(const jvm::Jni& jni, jobject frame, std::size_t index, const jvm::Value& value) const {
  const jvm::LocalFrame references(jni, 4);
  if (value.kind == 'L') {
    jni->SetObjectArrayElement(static_cast<jobjectArray>(jni->GetObjectField(frame, objects_)),
                               static_cast<jsize>(index), value.raw.l);
  } else {
    const jlong bits = value.bits();
    jni->SetLongArrayRegion(static_cast<jlongArray>(jni->GetObjectField(frame, numbers_)), static_cast<jsize>(index), 1,
                            &bits);
  }
  jni.check();
}

}  // namespace inject::debug
