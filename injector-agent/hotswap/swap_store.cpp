#include "hotswap/swap_store.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>

#include "jvm/identity_map.hpp"

namespace inject::agent {
namespace {

struct StoredSwap {
  jweak type = nullptr;
  std::string name;
  std::string loader;
  SwapState state;
};

// Its own lock is for the hook, which runs on any thread, and is never held while the JVM is asked to change a class.
struct StoredSwaps {
  std::mutex lock;
  std::unordered_multimap<jint, StoredSwap> all;  // by the class's identity hash

  StoredSwap* find(JNIEnv* jni, jclass type, jint hash) {
    return jvm::find_same(jni, all, hash, type, &StoredSwap::type);
  }

  StoredSwap& find_or_add(const jvm::Jni& jni, jclass type, jint hash) {
    if (StoredSwap* known = find(jni.env(), type, hash)) return *known;
    return all.emplace(hash, StoredSwap{jni.checked(jni->NewWeakGlobalRef(type)), {}, {}, {}})->second;
  }
};

StoredSwaps& stored_swaps() {
  static auto* const swaps = new StoredSwaps;
  return *swaps;
}

// Tells this copy of the agent from any other in the process.
std::string own_mark() { return fmt::format("{}", static_cast<const void*>(&stored_swaps())); }

// A Java agent that redefines the class means to replace its code, unlike one that retransforms it.
bool is_java_agents_redefinition(jvmtiEnv* jvmti) {
  jmethodID method = nullptr;
  jlocation location = 0;
  jvm::JvmtiArray<char> name(jvmti);
  return jvmti->GetFrameLocation(nullptr, 0, &method, &location) == JVMTI_ERROR_NONE &&
         jvmti->GetMethodName(method, &name.elements, nullptr, nullptr) == JVMTI_ERROR_NONE &&
         name.text() == "redefineClasses0";
}

std::optional<std::string> guard_swaps(const jvm::ClassBytes& passing) {
  jint hash = 0;
  if (passing.redefined == nullptr || passing.jvmti->GetObjectHashCode(passing.redefined, &hash) != JVMTI_ERROR_NONE)
    return std::nullopt;
  const std::scoped_lock held(stored_swaps().lock);
  StoredSwap* swap = stored_swaps().find(passing.jni, passing.redefined, hash);
  if (swap == nullptr) return std::nullopt;
  SwapState& state = swap->state;
  if (state.being_swapped_by == passing.jni ||
      ((state.pinned || state.was_probed) && is_java_agents_redefinition(passing.jvmti))) {
    state.current = passing.bytes;
    state.pinned = true;
  }
  return state.pinned ? std::optional(state.current) : std::nullopt;
}

// It keeps its place in the chain of agents for good, so that an original is restored where it was read.
jvm::ClassHook& lasting_hook(const jvm::Jni& jni) {
  static auto* const hook = new jvm::ClassHook(jni);
  return *hook;
}

}  // namespace

SwapStore::SwapStore(const jvm::ClassLock& lock, const jvm::Jni& jni)
    : lock_(lock), jni_(jni), hook_(lasting_hook(jni)) {
  hook_.stand_guard(lock_, guard_swaps);
}

SwapStore::~SwapStore() {
  bool any_guarded = false;
  {
    const std::scoped_lock held(stored_swaps().lock);
    std::erase_if(stored_swaps().all, [&](const auto& entry) {
      const StoredSwap& swap = entry.second;
      const bool matters = jni_->IsSameObject(swap.type, nullptr) == JNI_FALSE &&
                           (swap.state.original || swap.state.added || swap.state.pinned || swap.state.was_probed);
      if (!matters) jni_->DeleteWeakGlobalRef(swap.type);
      any_guarded = any_guarded || (matters && (swap.state.pinned || swap.state.was_probed));
      return !matters;
    });
  }
  try {
    if (!any_guarded) hook_.stand_guard(lock_, nullptr);
  } catch (const std::exception&) {  // the JVM is shutting down
  }
}

SwapState SwapStore::state_of(jclass type) const {
  const jint hash = hook_.jvmti().identity_hash(type);
  const std::scoped_lock held(stored_swaps().lock);
  const StoredSwap* swap = stored_swaps().find(jni_.env(), type, hash);
  return swap == nullptr ? SwapState{} : swap->state;
}

jobject SwapStore::owners() const {
  jclass shared = jvm::shared_class(lock_, jni_);
  jfieldID field = jni_.checked(jni_->GetStaticFieldID(shared, "swappedBy", "Ljava/util/Map;"));
  if (jobject map = jni_->GetStaticObjectField(shared, field)) return map;
  jobject map = jni_.call_static(jni_.find_class("java/util/Collections"), "synchronizedMap",
                                 "(Ljava/util/Map;)Ljava/util/Map;", jni_.construct("java/util/WeakHashMap", "()V"));
  jni_->SetStaticObjectField(shared, field, map);
  return map;
}

void SwapStore::require_ours(jclass type, const std::string& name) const {
  const jvm::LocalFrame frame(jni_);
  jobject owner = jni_.call_virtual(owners(), "java/util/Map", "get", "(Ljava/lang/Object;)Ljava/lang/Object;", type);
  if (owner == nullptr || jni_.text(static_cast<jstring>(owner)) == own_mark()) return;
  throw Failure(Exit::denied, name + " has been swapped by another build of inject-agent",
                "Use that build for this class: only it has the original.");
}

void SwapStore::set(jclass type, const std::string& name, const std::string& loader, SwapState state) {
  const jvm::LocalFrame frame(jni_);
  const bool owned = state.original || state.pinned;
  {
    const jint hash = hook_.jvmti().identity_hash(type);
    const std::scoped_lock held(stored_swaps().lock);
    StoredSwap& swap = stored_swaps().find_or_add(jni_, type, hash);
    swap = {swap.type, name, loader, std::move(state)};
  }
  jni_.call_virtual(owners(), "java/util/Map", "put", "(Ljava/lang/Object;Ljava/lang/Object;)Ljava/lang/Object;", type,
                    owned ? jni_.new_string(own_mark()) : nullptr);
}

void SwapStore::note_probed(jclass type) {
  if (jni_.is_at_least(20)) return;
  const jint hash = hook_.jvmti().identity_hash(type);
  const std::scoped_lock held(stored_swaps().lock);
  stored_swaps().find_or_add(jni_, type, hash).state.was_probed = true;
}

std::vector<std::optional<std::string>> SwapStore::read_unpinned(std::span<const jclass> classes) {
  return hook_.read(lock_, jni_, classes);
}

void report_swaps(Session& session) {
  const auto is_empty = [] {
    const std::scoped_lock held(stored_swaps().lock);
    return stored_swaps().all.empty();
  };
  if (is_empty()) return;
  const jvm::Jni& jni = session.jni();
  std::vector<json::object> records;
  {
    const std::scoped_lock held(stored_swaps().lock);
    for (const auto& [hash, swap] : stored_swaps().all) {
      const auto& [type, name, loader, state] = swap;
      if ((!state.original && !state.added) || jni->IsSameObject(type, nullptr) == JNI_TRUE) continue;
      records.push_back({{"type", "swapped"},
                         {"class", name},
                         {"loader", loader},
                         {"user", state.user},
                         {"swaps", state.swaps},
                         {"added", state.added},
                         {"age_seconds", in_seconds(Clock::now() - state.since)}});
    }
  }
  std::ranges::sort(records, {}, [](const json::object& record) {
    return std::pair(wire::text_at(record, "class"), wire::text_at(record, "loader"));
  });
  for (const json::object& record : records) session.send(record);
}

}  // namespace inject::agent
