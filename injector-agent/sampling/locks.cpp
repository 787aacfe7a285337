#include <algorithm>

#include "jvm/events.hpp"
#include "jvm/stacks.hpp"
#include "jvm/threads.hpp"
#include "probes/method_selection.hpp"
#include "probes/run_probe.hpp"
#include "sampling/commands.hpp"
#include "sampling/profiling_probe.hpp"

namespace inject::agent {
namespace {

// Waits for monitors come as events, and those for java.util.concurrent locks from a probe in LockSupport.
// The stack is taken before the wait, when the thread holds nobody up.
class LockProfiler : public ProfilingProbe, public jvm::Listener {
 public:
  LockProfiler(Session& session, Selection& selected)
      : ProfilingProbe(session, selected), jvmti_(session.jni()), threads_(session.jni()) {
    jvmtiCapabilities capabilities{};
    capabilities.can_generate_monitor_events = 1;
    jvmti_.require(capabilities);
  }

  std::unique_ptr<weave::Advice> advise(const classfile::ClassFile& /*file*/,
                                        const classfile::Member& /*method*/) override {
    return weave::watch_advice(*this, condition);
  }

  void on_ready() override {
    events_.emplace(jvmti_, *this,
                    std::vector{JVMTI_EVENT_MONITOR_CONTENDED_ENTER, JVMTI_EVENT_MONITOR_CONTENDED_ENTERED});
  }

  void on_monitor_wait(const jvm::Jni& jni, jthread thread, jobject monitor) override {
    begin_wait(jni, thread, jni->GetObjectClass(monitor), 0);
  }
  void on_monitor_entered(const jvm::Jni& jni, jthread thread) override { end_wait(threads_.id(jni, thread)); }

  jobject on_hit(const Hit& hit) override {
    if (hit.site.shape.role != weave::Role::entered) {
      end_wait(threads_.id(hit.jni, hit.thread()));
      return nullptr;
    }
    jobject blocker = !hit.values.empty() && hit.values[0].kind == 'L' ? hit.values[0].raw.l : nullptr;
    jclass type = blocker == nullptr ? nullptr : hit.jni->GetObjectClass(blocker);
    return type != nullptr && is_lock(type) && begin_wait(hit.jni, hit.thread(), type, 1) ? blocker : nullptr;
  }

  // A wait that is still going on counts up to now.
  void send_results(Session& session, bool is_last) override {
    if (is_last && events_) events_->stop();
    while (is_last && !waits_.empty()) end_wait(waits_.begin()->first);
    ProfilingProbe::send_results(session, is_last);
  }

 private:
  struct Wait {
    StackProfile::Entry entry{};
    std::int64_t weight = 0;
    Clock::time_point since;
  };

  // A thread that waits for a condition, a queue or a latch is idle, not kept out.
  [[nodiscard]] bool is_lock(jclass type) const {
    const auto locks = {"Ljava/util/concurrent/locks/Reentrant", "Ljava/util/concurrent/locks/StampedLock",
                        "Ljava/util/concurrent/Semaphore"};
    return std::ranges::any_of(
        locks, [signature = jvmti_.signature(type)](const char* start) { return signature.starts_with(start); });
  }

  bool begin_wait(const jvm::Jni& jni, jthread thread, jclass type, jint own_frames) {
    const auto since = Clock::now();
    const std::int64_t weight = thinner.weigh();
    if (weight == 0) return false;
    const Wait wait{
        profile.entry_for(jni, jvmti_, jvm::frames_of(jvmti_, thread, own_frames, StackProfile::kDeepest), type),
        weight, since};
    const jlong id = threads_.id(jni, thread);
    const std::scoped_lock held(lock_);
    waits_[id] = wait;
    return true;
  }

  void end_wait(jlong thread) {
    const auto now = Clock::now();
    const std::scoped_lock held(lock_);
    const auto ended = waits_.extract(thread);
    if (!ended) return;
    const auto [entry, weight, since] = ended.mapped();
    profile.add(entry, static_cast<double>(std::chrono::nanoseconds(now - since).count() * weight),
                static_cast<double>(weight));
  }

  jvm::Jvmti jvmti_;
  jvm::ThreadReader threads_;
  std::mutex lock_;
  std::unordered_map<jlong, Wait> waits_;  // by Java thread, as a virtual one may change its carrier
  std::optional<jvm::Events> events_;      // last, so that it stops first
};

}  // namespace

void profile_locks(Session& session) {
  session.jni().find_class("java/util/concurrent/locks/LockSupport");
  MethodSelection selection(json::object{{"name", "java.util.concurrent.locks.LockSupport#park*"}});
  LockProfiler profiler(session, selection);
  run_probe(session, profiler);
}

}  // namespace inject::agent
