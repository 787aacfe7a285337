#pragma once

#include <map>
#include <mutex>
#include <unordered_map>

#include "jvm/jvmti.hpp"
#include "session/session.hpp"

namespace inject::agent {

// Amounts by stack and class. Any thread may add to it. Frames are named while they are on a stack, since an id
// may be stale later.
class StackProfile {
 public:
  enum class Entry : std::uint32_t {};

  // `frames` are of the calling thread, innermost first.
  Entry entry_for(const jvm::Jni& jni, const jvm::Jvmti& jvmti, std::span<const jvmtiFrameInfo> frames, jclass type);
  void add(Entry entry, double amount, double count);

  [[nodiscard]] std::int64_t samples() const { return samples_; }

  // Sends "progress" now and then, and more seldom the profile so far, in case the JVM exits.
  void report_progress(Session& session);

  // As "frames", a "stack" for each entry that has anything, and then "profile".
  void send(Session& session) const;

  // Deeper stacks lose their outermost frames.
  static constexpr jint kDeepest = 512;

 private:
  struct Frame {
    std::string method;
    std::string text;
  };

  struct Totals {
    double amount = 0;
    double count = 0;
  };

  using Place = std::pair<jmethodID, jlocation>;

  struct PlaceHash {
    std::size_t operator()(const Place& place) const {
      return std::hash<jmethodID>()(place.first) * 31 + static_cast<std::size_t>(place.second);
    }
  };

  std::uint32_t number_of(const std::string& name);

  mutable std::mutex lock_;  // never held across a call into the JVM
  std::vector<Frame> frames_;
  std::unordered_map<Place, std::uint32_t, PlaceHash> by_place_;
  std::map<std::string, std::uint32_t> by_name_;
  std::unordered_map<std::u32string, Entry> entries_;  // the class, and then the frames
  std::vector<Totals> totals_;
  std::size_t frames_held_ = 0;
  std::atomic<std::int64_t> samples_ = 0;
  Clock::time_point reported_ = Clock::now();
  Clock::time_point next_copy_ = Clock::now();
};

// Lets every event through while they are few, and then a random share that stands for the rest.
class Thinner {
 public:
  // How many events this one stands for; 0 if it is to be passed over.
  std::int64_t weigh();

  // Every few milliseconds, on one thread.
  void keep_up();

  [[nodiscard]] bool has_thinned() const { return has_thinned_; }

 private:
  static constexpr std::int64_t kBurst = 100'000;
  static constexpr double kASecond = 3'000;

  std::atomic<std::int64_t> allowance_ = kBurst;
  std::atomic<std::uint64_t> events_ = 0;
  std::atomic<std::uint64_t> one_in_ = 1;
  std::atomic<bool> has_thinned_ = false;
  std::uint64_t events_then_ = 0;
  Clock::time_point then_ = Clock::now();
};

}  // namespace inject::agent
