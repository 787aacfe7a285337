#include "probes/bridge.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "classfile/assembler.hpp"
#include "classfile/java_types.hpp"
#include "platform/guest.hpp"
#include "probes/probe.hpp"

namespace inject::agent {
namespace {

using classfile::ClassFile;

// Set before any woven code runs, and kept for good.
struct Bridge {
  const jvm::Jvmti* jvmti = nullptr;
  std::string unsafe;  // its class's name
  jclass main = nullptr;
  jclass field = nullptr;
  jclass call = nullptr;
  jclass frame = nullptr;
  OnStop on_stop = nullptr;
  bool is_ready = false;
};

Bridge& bridge() {
  static auto* const instance = new Bridge;
  return *instance;
}

std::string own_name(const std::string& text) { return with_replaced(text, "java/lang/InjectAgent", bridge_name()); }

// No C++ exception may reach the JVM, and no Java exception the application.
template <class Result, class Body>
Result at_site(JNIEnv* env, jint generation, jint slot, Body body) noexcept {
  const SiteUse site(generation, slot);
  if (!site) return Result();
  try {
    return body(jvm::Jni(env), *site);
  } catch (...) {
    env->ExceptionClear();
    site->probe.give_up(*site);
    return Result();
  }
}

std::pair<jobject, jclass> the_unsafe(const jvm::Jni& jni) {
  jclass type = jni.find_class(bridge().unsafe.c_str());
  return {jni.call_static(type, "getUnsafe", ("()L" + bridge().unsafe + ";").c_str()), type};
}

jlong field_offset(const jvm::Jni& jni, jclass type, const jvm::FieldFacts& field) {
  const auto [unsafe, unsafe_type] = the_unsafe(jni);
  // The older form loads the class of the field's type.
  if (!jni.is_at_least(10)) {
    return jni.call<jlong>(unsafe, unsafe_type,
                           jni.method(unsafe_type, "objectFieldOffset", "(Ljava/lang/reflect/Field;)J"),
                           jni.checked(jni->ToReflectedField(type, field.id, JNI_FALSE)));
  }
  return jni.call<jlong>(unsafe, unsafe_type,
                         jni.method(unsafe_type, "objectFieldOffset", "(Ljava/lang/Class;Ljava/lang/String;)J"), type,
                         jni.new_string(field.name));
}

std::optional<jvm::FieldFacts> own_instance_field(jclass type, const std::string& name) {
  if (!bridge().jvmti->is_linked(type)) return std::nullopt;
  for (jvm::FieldFacts& field : bridge().jvmti->fields(type)) {
    if (field.name == name && (field.access & classfile::kStatic) == 0) return std::move(field);
  }
  return std::nullopt;
}

jlong JNICALL shared_memory(JNIEnv* /*env*/, jclass /*bridge*/) noexcept {
  return reinterpret_cast<jlong>(&SharedMemory::instance());
}

// Of an array class, that of its first element. Negative if there is no such field.
jlong JNICALL offset_of(JNIEnv* env, jclass /*bridge*/, jclass type, jstring name) noexcept {
  try {
    const jvm::Jni jni(env);
    if (bridge().jvmti->signature(type).starts_with('[')) {
      const auto [unsafe, unsafe_type] = the_unsafe(jni);
      jmethodID narrow = env->GetMethodID(unsafe_type, "arrayBaseOffset", "(Ljava/lang/Class;)I");
      env->ExceptionClear();
      return narrow != nullptr
                 ? jni.call<jint>(unsafe, unsafe_type, narrow, type)
                 : jni.call<jlong>(unsafe, unsafe_type,
                                   jni.method(unsafe_type, "arrayBaseOffset", "(Ljava/lang/Class;)J"), type);
    }
    const auto field = own_instance_field(type, jni.modified_utf8(name));
    return field ? field_offset(jni, type, *field) : -1;
  } catch (...) {  // the class must not start with a wrong offset
    env->ExceptionClear();
    if (jclass error = env->FindClass("java/lang/InternalError"))
      env->ThrowNew(error, "inject-agent cannot find a field");
    return -1;
  }
}

struct FieldPlace {
  jint kind = 0;
  jlong offset = 0;
};

// As in Java, a subclass's field does not hide one of the declared type's.
FieldPlace place_in(const jvm::Jni& jni, jclass type, const classfile::Reference& wanted) {
  const std::string signature = bridge().jvmti->signature(type);
  if (wanted.name == "length" && (signature.starts_with('[') || signature == "Ljava/lang/String;")) return {'#'};
  FieldPlace place;
  bool is_declared_type = false;
  for (jclass each = type; each != nullptr && !signature.starts_with('['); each = jni->GetSuperclass(each)) {
    is_declared_type = is_declared_type || bridge().jvmti->signature(each) == "L" + wanted.owner + ";";
    const auto field = own_instance_field(each, wanted.name);
    if (field && (place.kind == 0 || is_declared_type))
      place = {field->descriptor.size() > 1 ? 'L' : field->descriptor[0], field_offset(jni, each, *field)};
    if (field && is_declared_type) break;
  }
  return place;
}

jobjectArray known_fields(const jvm::Jni& jni) {
  jfieldID known =
      jni.checked(jni->GetStaticFieldID(bridge().field, "KNOWN", own_name("[Ljava/lang/InjectAgentField;").c_str()));
  return static_cast<jobjectArray>(jni->GetStaticObjectField(bridge().field, known));
}

jobject JNICALL resolve_field(JNIEnv* env, jclass /*bridge*/, jobject holder, jint generation, jint slot) noexcept {
  return at_site<jobject>(env, generation, slot, [&](const jvm::Jni& jni, Site& site) -> jobject {
    if (holder == nullptr || site.shape.role != weave::Role::field || jvm::OwnWork::is_under_way()) return nullptr;
    if (platform::stack_left() < jvm::kStackForOwnWork) return nullptr;
    const jvm::OwnWork own_work;
    jni.checked(jni->EnsureLocalCapacity(256));
    jclass type = jni->GetObjectClass(holder);
    const FieldPlace place = place_in(jni, type, site.shape.member);
    jclass field = bridge().field;
    jobject entry = jni.checked(jni->AllocObject(field));
    jobjectArray known = known_fields(jni);
    jni->SetObjectField(entry, jni.field(field, "type", "Ljava/lang/Class;"), type);
    jni->SetIntField(entry, jni.field(field, "generation", "I"), generation);
    jni->SetIntField(entry, jni.field(field, "kind", "I"), place.kind);
    jni->SetLongField(entry, jni.field(field, "offset", "J"), place.offset);
    jni->SetObjectField(entry, jni.field(field, "next", own_name("Ljava/lang/InjectAgentField;").c_str()),
                        jni.checked(jni->GetObjectArrayElement(known, site.id().slot)));
    std::atomic_thread_fence(std::memory_order_release);
    jni->SetObjectArrayElement(known, site.id().slot, entry);
    return jni.checked(entry);
  });
}

jobject JNICALL on_hit(JNIEnv* env, jclass /*bridge*/, jint generation, jint slot, jobjectArray objects,
                       jlongArray numbers) noexcept {
  if (jvm::OwnWork::is_under_way()) return nullptr;
  return at_site<jobject>(env, generation, slot, [&](const jvm::Jni& jni, Site& site) -> jobject {
    if (platform::stack_left() < jvm::kStackForOwnWork) {
      site.probe.give_up(site);
      return nullptr;
    }
    const jvm::OwnWork own_work;
    return site.probe.on_hit(Hit(jni, *bridge().jvmti, site, objects, numbers));
  });
}

void JNICALL on_timed(JNIEnv* env, jclass /*bridge*/, jint generation, jint slot, jlong measure, jint state,
                      jboolean failed) noexcept {
  at_site<void>(env, generation, slot, [&](const jvm::Jni&, Site& site) {
    if (site.shape.role != weave::Role::timed) return;
    if (jvm::OwnWork::is_under_way()) return site.add_to_count(-1);
    site.probe.on_timed(site, measure, static_cast<Gate>(state), failed == JNI_TRUE);
  });
}

void JNICALL on_spend(JNIEnv* env, jclass /*bridge*/, jint generation, jint slot, jlong calls) noexcept {
  at_site<void>(env, generation, slot, [&](const jvm::Jni&, Site& site) { site.probe.on_traced(site, calls); });
}

jboolean JNICALL on_stop(JNIEnv* env, jclass /*bridge*/, jobject frame) noexcept {
  return bridge().on_stop(env, frame) ? JNI_TRUE : JNI_FALSE;
}

template <class Function>
void bind_native(const jvm::Jni& jni, jclass type, const char* name, const std::string& descriptor,
                 Function* function) {
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast): JNI does not write to them
  const JNINativeMethod method{const_cast<char*>(name), const_cast<char*>(descriptor.c_str()),
                               reinterpret_cast<void*>(function)};
  jni.checked(jni->RegisterNatives(type, &method, 1));
}

void JNICALL bind_bridge(JNIEnv* env, jclass /*binder*/) noexcept {
  try {
    const jvm::Jni jni(env);
    bind_native(jni, bridge().main, "memory", "()J", shared_memory);
    bind_native(jni, bridge().main, "offsetOf", "(Ljava/lang/Class;Ljava/lang/String;)J", offset_of);
    bind_native(jni, bridge().main, "resolve", own_name("(Ljava/lang/Object;II)Ljava/lang/InjectAgentField;"),
                resolve_field);
    bind_native(jni, bridge().main, "stop", "(Ljava/lang/Object;)Z", on_stop);
    bind_native(jni, bridge().main, "spend", "(IIJ)V", on_spend);
    bind_native(jni, bridge().main, "timed", "(IIJIZ)V", on_timed);
    bind_native(jni, bridge().main, "hit", "(II[Ljava/lang/Object;[J)Ljava/lang/Object;", on_hit);
  } catch (...) {  // the bridge's initialiser then fails, and that is reported
  }
}

// HotSpot warns if the natives of java.lang are bound by any caller but a class of the bootstrap loader. This is one.
void bind_by_way_of_java(const jvm::Jni& jni) {
  using namespace classfile;
  ClassFile file = ClassFile::empty(with_replaced(bridge_name(), "java/lang/InjectAgent", "inject/agent/Binder"));
  Assembler code(file, {}, Jumps::near);
  code.use_member(kInvokeStatic, {file.name(), "bind", "()V"});
  code.op(kReturn);
  const Index descriptor = file.pool.add_utf8("()V");
  file.methods.push_back({kStatic | kNative, file.pool.add_utf8("bind"), descriptor});
  file.methods.push_back(
      {kStatic, file.pool.add_utf8("run"), descriptor, {{file.pool.add_utf8("Code"), code.finish(false).write()}}});
  jclass binder = jvm::bootstrap_class(jni, file);
  bind_native(jni, binder, "bind", "()V", bind_bridge);
  jni->CallStaticVoidMethod(binder, jni.static_method(binder, "run", "()V"));
  jni.check();
}

// The sources use the names of the newest JDK.
std::vector<std::pair<std::string, std::string>> older_names(const jvm::Jni& jni) {
  if (!jni.is_at_least(9)) {
    return {{"jdk/internal/misc/Unsafe", "sun/misc/Unsafe"},
            {"jdk/internal/vm/annotation/ForceInline", "java/lang/invoke/ForceInline"},
            {"compareAndSetReference", "compareAndSwapObject"},
            {"getReference", "getObject"}};
  }
  const bool is_new = jni->GetMethodID(jni.find_class("jdk/internal/misc/Unsafe"), "getReference",
                                       "(Ljava/lang/Object;J)Ljava/lang/Object;") != nullptr;
  jni->ExceptionClear();
  if (is_new) return {};
  return {{"compareAndSetReference", "compareAndSetObject"}, {"getReference", "getObject"}};
}

// Only a debugger needs the class of frames.
void define_classes(const jvm::Jni& jni, bool for_debugger) {
  const auto renamed = older_names(jni);
  for (const std::string_view compiled : bridge_classes()) {
    ClassFile file = ClassFile::parse(compiled);
    if (file.name().ends_with("Frame") != for_debugger) continue;
    file.pool.rewrite_texts([&](std::string text) {
      for (const auto& [newest, older] : renamed) text = with_replaced(std::move(text), newest, older);
      return own_name(text);
    });
    jclass type = jvm::define_in_bootstrap(jni, file);
    if (type != nullptr && file.name() == bridge_name()) bridge().main = static_cast<jclass>(jni->NewGlobalRef(type));
  }
}

jclass initialised(const jvm::Jni& jni, const char* suffix) {
  jni.require_spare_heap();
  return static_cast<jclass>(jni->NewGlobalRef(jni.find_class((bridge_name() + suffix).c_str())));
}

}  // namespace

const std::string& bridge_name() {
  static const auto* const name =
      new std::string(fmt::format("java/lang/InjectAgent{:x}", reinterpret_cast<std::uintptr_t>(&bridge) >> 12));
  return *name;
}

void require_bridge(const jvm::ClassLock& /*lock*/, const jvm::Jni& jni, const jvm::Jvmti& jvmti) {
  if (bridge().is_ready) return;
  const jvm::LocalFrame frame(jni);
  SharedMemory::instance();
  bridge().jvmti = &jvmti;
  bridge().unsafe = jni.is_at_least(9) ? "jdk/internal/misc/Unsafe" : "sun/misc/Unsafe";
  define_classes(jni, false);
  if (bridge().main == nullptr)
    throw Failure(Exit::failed, "the JVM would not define the class that probes call: it is most likely out of memory",
                  kWithoutAgent);
  bind_by_way_of_java(jni);
  for (const char* suffix : {"", "Values"}) jni->DeleteGlobalRef(initialised(jni, suffix));
  bridge().field = initialised(jni, "Field");
  bridge().call = initialised(jni, "Call");
  bridge().is_ready = true;
}

jclass require_frame_class(const jvm::ClassLock& /*lock*/, const jvm::Jni& jni, OnStop on_stop) {
  if (bridge().frame != nullptr) return bridge().frame;
  const jvm::LocalFrame frame(jni);
  bridge().on_stop = on_stop;
  define_classes(jni, true);
  return bridge().frame = initialised(jni, "Frame");
}

bool can_see_bridge(const jvm::Jni& jni, jobject loader) {
  try {
    // All at once, so that woven code never runs a loader, which may be stopped by then.
    for (const char* suffix : {"", "Values", "Field", "Call", bridge().frame != nullptr ? "Frame" : ""})
      static_cast<void>(jni.load_class(classfile::binary_name(bridge_name()) + suffix, loader));
    return true;
  } catch (const jvm::JavaException&) {
    return false;
  }
}

void clear_bridge(const jvm::Jni& jni, std::int16_t generation, const std::vector<weave::SiteId>& field_sites) {
  if (!bridge().is_ready) return;
  const jvm::LocalFrame frame(jni);
  jobjectArray known = known_fields(jni);
  for (const weave::SiteId site : field_sites) {
    jni->SetObjectArrayElement(known, site.slot, nullptr);
    jni.check();
  }
  jni->CallStaticVoidMethod(bridge().call, jni.static_method(bridge().call, "forget", "(I)V"), jint{generation});
  jni.check();
}

}  // namespace inject::agent
