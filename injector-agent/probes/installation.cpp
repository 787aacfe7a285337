#include "probes/installation.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "classfile/java_types.hpp"
#include "classfile/records.hpp"
#include "hotswap/parameter_names.hpp"
#include "hotswap/swap_store.hpp"
#include "jvm/identity_map.hpp"
#include "probes/bridge.hpp"
#include "probes/class_weaving.hpp"
#include "probes/loader_filter.hpp"
#include "wire/java_names.hpp"

namespace inject::agent {

// What HotSpot would lose in one of our retransformations.
struct Mending {
  ParameterNames parameter_names;
};

namespace {

using classfile::ClassFile;

// Oldest first, under probe_lock().
std::vector<Installation*>& installations() {
  static auto* const all = new std::vector<Installation*>;
  return *all;
}

jvm::ClassHook*& lasting_probe_hook() {
  static jvm::ClassHook* hook = nullptr;
  return hook;
}

// A mistake in a class that is being loaded would reach the application, and the verifier for classes with no stack
// maps may load what the original did not need. So those are retransformed afterwards, where the JVM can refuse them.
bool is_safe_to_weave_on_load(const jvm::ClassBytes& passing) {
  return passing.bytes.size() > 8 && static_cast<unsigned char>(passing.bytes[7]) > 50 &&
         !contains(passing.name, "$$Lambda") && !passing.name.starts_with("java/lang/invoke/LambdaForm$");
}

std::vector<jclass> still_loaded(const jvm::Jni& jni, const std::vector<jvm::KeptRef>& weak) {
  jni.expect_references(static_cast<jint>(weak.size()));
  std::vector<jclass> classes;
  for (const jvm::KeptRef& each : weak) {
    if (jobject type = jni->NewLocalRef(each.get())) classes.push_back(static_cast<jclass>(type));
  }
  return classes;
}

}  // namespace

jvm::ClassHook& Installation::hook(const jvm::ClassLock& lock, const jvm::Jni& jni) {
  if (lasting_probe_hook() == nullptr) {
    const SwapStore comes_first(lock, jni);
    auto made = std::make_unique<jvm::ClassHook>(jni, on_class_loaded);
    create_probe_lock(made->jvmti());
    lasting_probe_hook() = made.release();
  }
  return *lasting_probe_hook();
}

Installation::Installation(Session& session, Probe& probe, const jvm::ClassLock& lock)
    : jni_(session.jni()), probe_(probe), hook_(hook(lock, jni_)) {
  hook_.stand_guard(lock, [](const jvm::ClassBytes& passing) {
    return passing.without_probes ? std::nullopt : weave(passing, nullptr);
  });
  const std::scoped_lock held(probe_lock());
  installations().push_back(this);
}

std::optional<std::string> Installation::weave(const jvm::ClassBytes& passing, const Mending* mending) {
  const bool is_new = passing.redefined == nullptr;
  if (is_new && !is_safe_to_weave_on_load(passing)) return std::nullopt;
  const std::string name = classfile::binary_name(passing.name);
  const std::scoped_lock held(probe_lock());
  std::vector<Probe*> probes;
  for (Installation* each : installations()) {
    if (each->stage_ != Stage::active) continue;
    if (is_new) ++each->loading_[name].copies;
    if (!each->probe_.selection.may_include(passing, name)) continue;
    each->probe_.on_weaving(passing);
    probes.push_back(&each->probe_);
  }
  if (probes.empty() && mending == nullptr) return std::nullopt;

  ClassFile file = ClassFile::parse(is_new ? std::string(passing.bytes)
                                           : classfile::with_record_repaired(std::string(passing.bytes)));
  if (!is_new) classfile::drop_record_type_annotations(file);
  if (mending != nullptr) restore_parameter_names(mending->parameter_names, file);
  bool is_changed = mending != nullptr;
  for (const auto& [probe, method, refusal] : weave_class(file, probes, is_new)) {
    if (refusal) {
      probe->note(qualified_label(file, *method), std::string("not probed, as ") + refusal->what());
      continue;
    }
    is_changed = true;
    Installation& owner = **std::ranges::find(installations(), probe, [](Installation* each) { return &each->probe_; });
    if (is_new) {
      owner.loading_[name].is_woven = true;
      owner.last_woven_load_ = Clock::now();
    } else {
      owner.remember_woven(passing.jni, passing.redefined);
    }
  }
  return is_changed ? std::optional(file.write()) : std::nullopt;
}

bool Installation::is_woven(JNIEnv* jni, jclass type) const {
  return jvm::find_same(jni, woven_, hook_.jvmti().identity_hash(type), type,
                        [](const jvm::KeptRef& each) { return each.get(); }) != nullptr;
}

bool Installation::is_probed(JNIEnv* jni, jclass type) {
  return std::ranges::any_of(installations(), [&](const Installation* each) { return each->is_woven(jni, type); });
}

void Installation::remember_woven(JNIEnv* jni, jclass type) {
  if (!is_woven(jni, type))
    woven_.emplace(hook_.jvmti().identity_hash(type), jvm::KeptRef(jni, type, jvm::KeptRef::weak));
}

void JNICALL Installation::on_class_loaded(jvmtiEnv* /*jvmti*/, JNIEnv* jni, jthread /*thread*/, jclass type) noexcept {
  if (jni->EnsureLocalCapacity(64) != JNI_OK) jni->ExceptionClear();  // for -Xcheck:jni, as in the hook
  try {
    const std::scoped_lock held(probe_lock());
    if (installations().empty()) return;
    const std::string name = installations()[0]->hook_.jvmti().name(type);
    if (wire::is_hidden_class(name)) return;
    for (Installation* each : installations()) each->class_loaded(jni, type, name);
  } catch (...) {  // out of memory, or shutting down
  }
}

void Installation::class_loaded(JNIEnv* jni, jclass type, const std::string& name) {
  const auto loading = loading_.find(name);
  const bool was_seen = loading != loading_.end();
  if (was_seen && loading->second.is_woven) remember_woven(jni, type);
  if (was_seen && --loading->second.copies == 0) loading_.erase(loading);
  const bool is_confirmed = stage_ == Stage::active && probe_.selection.confirm(jni, type, name);
  if (is_confirmed) probe_.open_gates();
  if (stage_ == Stage::surveying || is_confirmed || (stage_ == Stage::active && !was_seen))
    late_.emplace_back(jni, type, jvm::KeptRef::weak);
}

std::size_t Installation::retransform(const jvm::ClassLock& lock, std::vector<jclass> classes) {
  const jvm::Jvmti& jvmti = hook_.jvmti();
  jvm::ObjectReader objects(jni_, jvmti);
  std::unordered_multimap<jint, std::pair<jclass, Mending>> mendings;
  SwapStore swaps(lock, jni_);
  for (jclass type : classes) {
    swaps.note_probed(type);
    Mending mending;
    try {
      if (jvmti.is_linked(type)) mending.parameter_names = withheld_parameter_names(objects, type);
    } catch (const Failure&) {  // with no memory for that, a probe must still come out
      if (stage_ == Stage::active) throw;
    }
    mendings.emplace(jvmti.identity_hash(type), std::pair{type, std::move(mending)});
  }
  const auto substitute = [&](JNIEnv* env, jclass type, std::string_view bytes) -> std::optional<std::string> {
    const std::string signature = jvmti.signature(type);
    const std::string_view name = std::string_view(signature).substr(1, signature.size() - 2);
    const auto* found =
        jvm::find_same(env, mendings, jvmti.identity_hash(type), type, &std::pair<jclass, Mending>::first);
    if (found == nullptr) return std::nullopt;
    return weave({env, jvmti.get(), type, jvmti.loader(type), name, bytes, false}, &found->second);
  };
  // One class that the JVM refuses spoils the batch.
  while (!classes.empty()) {
    const auto refusal = hook_.retransform(lock, jni_, classes, substitute);
    if (!refusal) break;
    if (refusal->error == JVMTI_ERROR_OUT_OF_MEMORY || refusal->error == JVMTI_ERROR_WRONG_PHASE)
      jvmti.check(refusal->error, "RetransformClasses");
    jclass refused = classes[refusal->index];
    classes.erase(classes.begin() + static_cast<std::ptrdiff_t>(refusal->index));
    const std::scoped_lock held(probe_lock());
    probe_.note(jvmti.name(refused),
                "not probed, as the JVM refused the class with " + jvmti.error_name(refusal->error));
  }
  return classes.size();
}

std::size_t Installation::apply(const jvm::ClassLock& lock, std::vector<jclass> classes) {
  require_bridge(lock, jni_, hook_.jvmti());
  {
    const std::scoped_lock held(probe_lock());
    stage_ = Stage::active;
    probe_.open_gates();
  }
  jvm::ObjectReader objects(jni_, hook_.jvmti());
  jvm::IdentityMap<bool> sees_bridge(jni_, hook_.jvmti());
  std::erase_if(classes, [&](jclass type) {
    const jvm::LocalFrame frame(jni_);
    jobject loader = hook_.jvmti().loader(type);
    if (sees_bridge.find_or_make(loader,
                                 [&] { return !is_stopped_loader(objects, loader) && can_see_bridge(jni_, loader); }))
      return false;
    const std::scoped_lock held(probe_lock());
    probe_.note(hook_.jvmti().name(type),
                "not probed, as its loader has been stopped, or refuses the class that probes call");
    return true;
  });
  return retransform(lock, std::move(classes));
}

void Installation::catch_up() {
  // Reading a class links it, which may load more.
  for (;;) {
    const jvm::LocalFrame frame(jni_);
    std::vector<jclass> classes;
    {
      const std::scoped_lock held(probe_lock());
      if (stage_ != Stage::active) return;
      classes = still_loaded(jni_, std::exchange(late_, {}));
      std::erase_if(classes, [&](jclass type) {
        const jvm::LocalFrame one(jni_);
        const std::string name = hook_.jvmti().name(type);
        if (probe_.selection.confirm(jni_.env(), type, name)) probe_.open_gates();
        return is_woven(jni_.env(), type) ||
               !probe_.selection.is_worth_reading(jni_.env(), hook_.jvmti(), type, name) ||
               !hook_.jvmti().is_modifiable(type);
      });
    }
    if (classes.empty()) return;
    const jvm::ClassLock lock([] {});
    const auto found = hook_.read(lock, jni_, classes);
    std::vector<jclass> wanted;
    for (std::size_t index = 0; index < classes.size(); ++index) {
      const std::scoped_lock held(probe_lock());
      if (found[index] && !probe_.selection.methods(ClassFile::parse(*found[index]), false).empty())
        wanted.push_back(classes[index]);
    }
    retransform(lock, std::move(wanted));
  }
}

// A class that was woven as it loaded can be restored only once the JVM has defined it, which may never happen.
void Installation::await_loading_classes() {
  constexpr Millis kLongestLoad{500};
  for (const Poller poller;; poller.pause()) {
    const std::scoped_lock held(probe_lock());
    const bool any = std::ranges::any_of(loading_, [](const auto& entry) { return entry.second.is_woven; });
    if (!any || Clock::now() - last_woven_load_ > kLongestLoad) return;
  }
}

void Installation::take_out(const jvm::ClassLock& lock) {
  const jvm::LocalFrame frame(jni_);
  std::vector<jvm::KeptRef> woven;
  {
    const std::scoped_lock held(probe_lock());
    for (auto& [hash, type] : std::exchange(woven_, {})) woven.push_back(std::move(type));
  }
  retransform(lock, still_loaded(jni_, woven));
}

void Installation::remove() noexcept {
  {
    const std::scoped_lock held(probe_lock());
    if (stage_ == Stage::removed) return;
    stage_ = Stage::closing;
    probe_.close_gates();
  }
  await_loading_classes();
  leave_the_hook();
  probe_.retire_sites(jni_);  // with no lock, as a debugger may have suspended a thread in the middle of a hit
}

void Installation::leave_the_hook() noexcept {
  const jvm::ClassLock lock([] {});
  try {
    take_out(lock);
  } catch (const std::exception&) {  // the JVM is out of memory or shutting down; the code that stays does nothing
  }
  std::unique_lock held(probe_lock());
  stage_ = Stage::removed;
  std::erase(installations(), this);
  const bool was_last = installations().empty();
  held.unlock();
  try {
    if (was_last) hook_.stand_guard(lock, nullptr);
  } catch (const Failure&) {  // the JVM is shutting down
  }
}

}  // namespace inject::agent
