#include <algorithm>
#include <cmath>

#include "jvm/events.hpp"
#include "jvm/stacks.hpp"
#include "sampling/commands.hpp"
#include "sampling/short_threads.hpp"
#include "session/hit_queue.hpp"

namespace inject::agent {
namespace {

// The mean distance between samples follows the rate of allocation, so that their cost does not.
constexpr jint kHotSpotsInterval = 512 << 10;
constexpr jint kShortestInterval = 32 << 10;
constexpr jint kLongestInterval = 64 << 20;
constexpr double kSamplesASecond = 250;
// The rate is judged from that many samples, or from that long a time, whichever comes first.
constexpr int kSamplesToJudge = 32;
constexpr Millis kTimeToJudge{500};

constexpr std::size_t kMostFollowed = 200'000;

// A thread draws the distance to its next sample when it starts, and when it takes one.
thread_local jint drawn_with = kHotSpotsInterval;

class AllocationSampler : public jvm::Listener {
 public:
  AllocationSampler(const jvm::Jni& jni, const jvm::Jvmti& jvmti, bool live_only)
      : short_threads(jni), jvmti_(jvmti), live_only_(live_only) {
    set_interval(kShortestInterval);
  }
  AllocationSampler(const AllocationSampler&) = delete;
  AllocationSampler& operator=(const AllocationSampler&) = delete;
  ~AllocationSampler() override { jvmti_->SetHeapSamplingInterval(kHotSpotsInterval); }

  void on_allocation(const jvm::Jni& jni, jthread thread, jobject object, jclass type, jlong bytes) override {
    const auto size = static_cast<double>(bytes);
    const double objects = -1 / std::expm1(-size / std::exchange(drawn_with, interval_.load()));
    const auto entry = profile.entry_for(jni, jvmti_, jvm::frames_of(jvmti_, thread, 0, StackProfile::kDeepest), type);
    bytes_since_ += static_cast<std::int64_t>(size * objects);
    if (++samples_since_ >= kSamplesToJudge) follow_the_rate();
    if (!live_only_) {
      short_threads.sampled(jni, thread, entry, size * objects, objects);
      return profile.add(entry, size * objects, objects);
    }
    Followed sample{{jni.env(), object, jvm::KeptRef::weak}, entry, size * objects, objects};
    const std::scoped_lock held(lock_);
    if (followed_.size() >= kMostFollowed) throw Cancelled();
    followed_.push_back(std::move(sample));
  }

  void on_thread(const jvm::Jni& jni, jthread thread, bool starts) override {
    drawn_with = interval_;
    if (live_only_) return;
    starts ? short_threads.started(jni, thread) : short_threads.ended(jni, thread);
  }

  void keep_up(const jvm::Jni& jni) {
    const auto now = Clock::now();
    if (now - judged_.load() > kTimeToJudge) follow_the_rate();
    if (now - pruned_ > std::chrono::seconds(5)) forget_the_dead(jni);
  }

  void count_survivors(const jvm::Jni& jni) {
    jvmti_.check(jvmti_->ForceGarbageCollection(), "ForceGarbageCollection");
    forget_the_dead(jni);
    for (const Followed& each : followed_) profile.add(each.entry, each.bytes, each.objects);
  }

  StackProfile profile;
  ShortThreads short_threads;

 private:
  struct Followed {
    jvm::KeptRef object;
    StackProfile::Entry entry;
    double bytes;
    double objects;
  };

  void set_interval(jint bytes) {
    jvmti_.check(jvmti_->SetHeapSamplingInterval(bytes), "SetHeapSamplingInterval");
    interval_ = bytes;
  }

  // In bounded steps, or a short burst would leave its threads unsampled for long.
  void follow_the_rate() {
    const std::unique_lock alone(judging_, std::try_to_lock);
    const auto now = Clock::now();
    if (!alone || now == judged_.load()) return;
    samples_since_ = 0;
    const double rate = static_cast<double>(bytes_since_.exchange(0)) / in_seconds(now - judged_.exchange(now));
    const double fitting = std::clamp(rate / kSamplesASecond, interval_ / 4.0, interval_ * 4.0);
    set_interval(std::clamp(static_cast<jint>(fitting), kShortestInterval, kLongestInterval));
  }

  void forget_the_dead(const jvm::Jni& jni) {
    pruned_ = Clock::now();
    std::unique_lock held(lock_);
    std::vector<Followed> all = std::exchange(followed_, {});
    held.unlock();
    std::erase_if(all, [&](const Followed& each) { return jni->IsSameObject(each.object.get(), nullptr) == JNI_TRUE; });
    held.lock();
    std::ranges::move(all, std::back_inserter(followed_));
  }

  const jvm::Jvmti& jvmti_;
  bool live_only_;
  std::atomic<jint> interval_ = 0;
  std::atomic<std::int64_t> bytes_since_ = 0;
  std::atomic<int> samples_since_ = 0;
  std::atomic<Clock::time_point> judged_ = Clock::now();
  std::mutex judging_;  // nobody waits for it
  Clock::time_point pruned_ = Clock::now();
  std::mutex lock_;
  std::vector<Followed> followed_;
};

}  // namespace

void profile_allocations(Session& session) {
  const jvm::Jni& jni = session.jni();
  const jvm::Jvmti jvmti(jni);
  jint version = 0;
  jvmti.check(jvmti->GetVersionNumber(&version), "GetVersionNumber");
  if ((version & JVMTI_VERSION_MASK_MAJOR) >> JVMTI_VERSION_SHIFT_MAJOR < 11)
    throw Failure(Exit::failed, "this JDK has no sampled allocations; they came with JDK 11",
                  "inspectheap counts the heap's objects by class.");
  jvmtiCapabilities capabilities{};
  capabilities.can_generate_sampled_object_alloc_events = 1;
  if (jvmti->AddCapabilities(&capabilities) != JVMTI_ERROR_NONE)
    throw Failure(Exit::failed, "only one agent at a time can sample allocations, and another is doing so",
                  "See whether it is ours with: inject-agent PID status");
  const bool live_only = wire::flag_at(session.request(), "live");
  AllocationSampler sampler(jni, jvmti, live_only);
  jvm::Events events(jvmti, sampler,
                     {JVMTI_EVENT_THREAD_START, JVMTI_EVENT_THREAD_END, JVMTI_EVENT_SAMPLED_OBJECT_ALLOC});
  const std::int64_t wanted = wanted_count(session.request());
  keep_running(session, {[&] { return sampler.profile.samples() >= wanted; }, [&] { sampler.keep_up(jni); },
                         [&] { sampler.profile.report_progress(session); }, [&] { events.stop(); }});
  sampler.short_threads.correct(sampler.profile);
  if (live_only) {
    const auto start = Clock::now();
    sampler.count_survivors(jni);
    session.send({{"type", "pause"}, {"seconds", in_seconds(Clock::now() - start)}});
  }
  sampler.profile.send(session);
  session.send({{"type", "end"}, {"hits", sampler.profile.samples()}, {"dropped", events.lost()}, {"sampled", true}});
}

}  // namespace inject::agent
