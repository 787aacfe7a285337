#include "jvm/class_hook.hpp"

#include <atomic>
#include <cstring>

#include "classfile/java_types.hpp"
#include "classfile/records.hpp"

namespace inject::jvm {
namespace {

constexpr const char* kSharedClass = "inject/agent/Shared";

// The JVM calls the hook on any thread that loads a class, even after it is disabled. Those calls read only these
// atomics, which are never freed, so none need be waited for.
struct HookState {
  std::timed_mutex lock;
  std::atomic<JNIEnv*> operating_thread = nullptr;
  jvmtiEnv* operating_env = nullptr;  // these two are for that thread alone
  const ClassHook::Substitute* substitute = nullptr;
  std::atomic<bool> without_probes = false;
  std::atomic<bool> has_changed_a_class = false;
};

HookState& hook_state() {
  static auto* const state = new HookState;
  return *state;
}

ClassHook::StandingSubstitute guard_of(jvmtiEnv* jvmti) {
  void* guard = nullptr;
  if (jvmti->GetEnvironmentLocalStorage(&guard) != JVMTI_ERROR_NONE || guard == nullptr) return nullptr;
  return *static_cast<std::atomic<ClassHook::StandingSubstitute>*>(guard);
}

// A class that is loaded in the midst of a redefinition is reported as the class being redefined.
bool is_named(jvmtiEnv* jvmti, jclass type, const char* name) {
  JvmtiArray<char> signature(jvmti);
  return jvmti->GetClassSignature(type, &signature.elements, nullptr) == JVMTI_ERROR_NONE &&
         signature.text() == "L" + std::string(name) + ";";
}

void JNICALL on_class_bytes(jvmtiEnv* jvmti, JNIEnv* jni, jclass redefined, jobject loader, const char* name,
                            jobject /*domain*/, jint size, const unsigned char* data, jint* new_size,
                            unsigned char** new_data) noexcept {
  if (name == nullptr || jni == nullptr) return;
  try {
    if (redefined != nullptr && !is_named(jvmti, redefined, name)) redefined = nullptr;
    // Or -Xcheck:jni, before JDK 17, counts the references of the caller's frames against this one.
    if (jni->EnsureLocalCapacity(64) != JNI_OK) jni->ExceptionClear();
    const HookState& state = hook_state();
    const std::string_view bytes(reinterpret_cast<const char*>(data), static_cast<std::size_t>(size));
    const bool is_ours = redefined != nullptr && jni == state.operating_thread;
    std::optional<std::string> replacement;
    if (is_ours && jvmti == state.operating_env) {
      replacement = (*state.substitute)(jni, redefined, bytes);
    } else if (const auto guard = guard_of(jvmti)) {
      replacement = guard({jni, jvmti, redefined, loader, name, bytes, is_ours && state.without_probes});
    }
    // Bytes that are merely the same would still make the JVM keep a copy of the class for good.
    if (!replacement || *replacement == bytes ||
        jvmti->Allocate(std::ssize(*replacement), new_data) != JVMTI_ERROR_NONE)
      return;
    std::memcpy(*new_data, replacement->data(), replacement->size());
    *new_size = static_cast<jint>(replacement->size());
  } catch (...) {  // the class goes on as it came
  }
}

// The shared class without its field. It is well-formed, so that no later agent's parser complains, but the JVM must
// refuse it, and with it the whole batch that it ends. Spoiling a wanted class instead would leak that class's size.
const std::string& spoiled_bytes() {
  static const auto* const bytes = new std::string(classfile::ClassFile::empty(kSharedClass).write());
  return *bytes;
}

// A version of the class that the JVM refuses for its new field, before it verifies anything.
std::string hollow_version(std::string_view bytes) {
  using namespace classfile;
  const ClassFile real = ClassFile::parse(bytes);
  ClassFile hollow = ClassFile::empty(real.name());
  hollow.access = real.access;
  hollow.super_class =
      real.super_class == Index::none ? Index::none : hollow.pool.add_class(real.pool.class_name(real.super_class));
  hollow.fields.push_back(
      {kPublic | kStatic | kFinal, hollow.pool.add_utf8("inject-agent"), hollow.pool.add_utf8("I")});
  return hollow.write();
}

}  // namespace

ClassLock::ClassLock(const Watchdog& watchdog) : held_(hook_state().lock, std::defer_lock) {
  while (!held_.try_lock_for(kWaitSlice)) watchdog();
}

jclass define_class(const Jni& jni, jobject loader, const classfile::ClassFile& file) {
  const std::string bytes = file.write();
  return jni.checked(jni->DefineClass(file.name().c_str(), loader, reinterpret_cast<const jbyte*>(bytes.data()),
                                      static_cast<jsize>(bytes.size())));
}

jclass define_in_bootstrap(const Jni& jni, const classfile::ClassFile& file) {
  try {
    return define_class(jni, nullptr, file);
  } catch (const JavaException&) {
    return nullptr;
  }
}

jclass bootstrap_class(const Jni& jni, const classfile::ClassFile& file) {
  const LocalFrame frame(jni);
  define_in_bootstrap(jni, file);
  jobject found = jni.load_class(classfile::binary_name(file.name()), nullptr, true);
  return static_cast<jclass>(jni->NewGlobalRef(found));
}

jclass shared_class(const ClassLock& /*lock*/, const Jni& jni) {
  static jclass defined = nullptr;
  if (defined == nullptr) {
    auto file = classfile::ClassFile::empty(kSharedClass);
    file.fields.push_back({classfile::kStatic, file.pool.add_utf8("swappedBy"), file.pool.add_utf8("Ljava/util/Map;")});
    defined = bootstrap_class(jni, file);
  }
  return defined;
}

ClassHook::ClassHook(const Jni& jni, jvmtiEventClassLoad on_load) : jvmti_(jni), hears_loads_(on_load != nullptr) {
  jvmtiCapabilities capabilities{};
  capabilities.can_redefine_classes = 1;
  capabilities.can_retransform_classes = 1;
  jvmti_.require(capabilities);
  jvmtiEventCallbacks callbacks{};
  callbacks.ClassFileLoadHook = on_class_bytes;
  callbacks.ClassLoad = on_load;
  jvmti_.check(jvmti_->SetEventCallbacks(&callbacks, sizeof callbacks), "SetEventCallbacks");
}

// A hook that listens slows the loading of every class, so it does only while it must.
void ClassHook::listen(jvmtiEvent event, bool on) {
  jvmti_.check(jvmti_->SetEventNotificationMode(on ? JVMTI_ENABLE : JVMTI_DISABLE, event, nullptr),
               "SetEventNotificationMode");
}

void ClassHook::stand_guard(const ClassLock& /*lock*/, StandingSubstitute substitute) {
  guard_ = substitute;
  jvmti_.check(jvmti_->SetEnvironmentLocalStorage(&guard_), "SetEnvironmentLocalStorage");
  if (hears_loads_) listen(JVMTI_EVENT_CLASS_LOAD, substitute != nullptr);
  listen(JVMTI_EVENT_CLASS_FILE_LOAD_HOOK, substitute != nullptr);
}

bool ClassHook::has_changed_a_class() { return hook_state().has_changed_a_class; }

jvmtiError ClassHook::intercept(const Jni& jni, const Substitute& substitute,
                                const std::function<jvmtiError()>& operation) {
  listen(JVMTI_EVENT_CLASS_FILE_LOAD_HOOK, true);
  HookState& state = hook_state();
  state.operating_env = jvmti_.get();
  state.substitute = &substitute;
  state.operating_thread = jni.env();
  const jvmtiError result = operation();
  state.operating_thread = nullptr;
  state.without_probes = false;
  listen(JVMTI_EVENT_CLASS_FILE_LOAD_HOOK, guard_ != nullptr);
  return result;
}

std::vector<std::optional<std::string>> ClassHook::read(const ClassLock& lock, const Jni& jni,
                                                        std::span<const jclass> classes, Reading how) {
  std::vector<std::optional<std::string>> found(classes.size());
  jclass spoiler = shared_class(lock, jni);
  std::size_t batch_size = classes.size();
  for (std::size_t next = 0; next < classes.size();) {
    const std::size_t first = next;
    const std::size_t end = std::min(first + batch_size, classes.size());
    std::vector<jclass> batch(classes.data() + first, classes.data() + end);
    batch.push_back(spoiler);
    // The JVM takes them in order, and stops at the first that fails. By then it has shown us that one too.
    const Substitute collect = [&](JNIEnv* env, jclass type, std::string_view bytes) -> std::optional<std::string> {
      if (env->IsSameObject(type, spoiler) == JNI_TRUE) return spoiled_bytes();
      if (next < end && env->IsSameObject(type, classes[next]) == JNI_TRUE)
        found[next++] = classfile::with_record_repaired(std::string(bytes));
      return how.unverified ? std::optional(hollow_version(bytes)) : std::nullopt;
    };
    hook_state().without_probes = !how.with_probes;
    const jvmtiError result = intercept(
        jni, collect, [&] { return jvmti_->RetransformClasses(static_cast<jint>(batch.size()), batch.data()); });
    if (result == JVMTI_ERROR_OUT_OF_MEMORY || result == JVMTI_ERROR_WRONG_PHASE)
      jvmti_.check(result, "RetransformClasses");
    // A class that it refuses outright spoils the batch unseen, so halve that until the class stands alone.
    if (next == first && end - first == 1) ++next;
    batch_size = next == first ? (end - first) / 2 : classes.size();
  }
  return found;
}

// The JVM takes the classes in order, so the last that reached the hook is the one that it refused.
std::optional<ClassHook::Refusal> ClassHook::in_order(const Jni& jni, std::span<const jclass> classes,
                                                      const Substitute& substitute,
                                                      const std::function<jvmtiError()>& operation) {
  std::size_t reached = 0;
  const Substitute counting = [&](JNIEnv* env, jclass type, std::string_view bytes) {
    if (reached < classes.size() && env->IsSameObject(type, classes[reached]) == JNI_TRUE) ++reached;
    return substitute(env, type, bytes);
  };
  const jvmtiError result = intercept(jni, counting, operation);
  if (result != JVMTI_ERROR_NONE) return Refusal{std::max<std::size_t>(reached, 1) - 1, result};
  hook_state().has_changed_a_class = true;
  return std::nullopt;
}

std::optional<ClassHook::Refusal> ClassHook::define(const Jni& jni, std::span<const Definition> definitions,
                                                    const Substitute& substitute) {
  std::vector<jclass> classes;
  std::vector<jvmtiClassDefinition> batch;
  for (const auto& [type, bytes] : definitions) {
    classes.push_back(type);
    batch.push_back({type, static_cast<jint>(bytes.size()), reinterpret_cast<const unsigned char*>(bytes.data())});
  }
  return in_order(jni, classes, substitute,
                  [&] { return jvmti_->RedefineClasses(static_cast<jint>(batch.size()), batch.data()); });
}

std::optional<ClassHook::Refusal> ClassHook::retransform(const ClassLock& /*lock*/, const Jni& jni,
                                                         std::span<const jclass> classes,
                                                         const Substitute& substitute) {
  return in_order(jni, classes, substitute,
                  [&] { return jvmti_->RetransformClasses(static_cast<jint>(classes.size()), classes.data()); });
}

std::optional<ClassHook::Refusal> ClassHook::rehearse(const ClassLock& lock, const Jni& jni,
                                                      std::span<const Definition> definitions,
                                                      const Substitute& substitute) {
  std::vector<Definition> batch(definitions.begin(), definitions.end());
  batch.push_back({shared_class(lock, jni), spoiled_bytes()});
  const auto refusal = define(jni, batch, substitute);
  return refusal && refusal->index < definitions.size() ? refusal : std::nullopt;
}

std::optional<ClassHook::Refusal> ClassHook::redefine(const ClassLock& /*lock*/, const Jni& jni,
                                                      std::span<const Definition> definitions) {
  return definitions.empty() ? std::nullopt
                             : define(jni, definitions, [](JNIEnv*, jclass, std::string_view) { return std::nullopt; });
}

}  // namespace inject::jvm
