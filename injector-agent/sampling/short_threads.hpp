#pragma once

#include "jvm/threads.hpp"
#include "sampling/stack_profile.hpp"

namespace inject::agent {

// HotSpot seeds its allocation sampler from each new thread's address, and addresses repeat. So threads that end
// after a few samples are all sampled alike, far too often or too seldom. This scales their samples together to the
// bytes that the JVM has counted for them.
class ShortThreads {
 public:
  // It does nothing in a JVM without java.management.
  explicit ShortThreads(const jvm::Jni& jni);

  // These three run on the thread itself.
  void started(const jvm::Jni& jni, jthread thread);
  void sampled(const jvm::Jni& jni, jthread thread, StackProfile::Entry entry, double bytes, double objects);
  void ended(const jvm::Jni& jni, jthread thread);

  // Once, after the last event.
  void correct(StackProfile& profile) const;

 private:
  struct Sample {
    StackProfile::Entry entry{};
    double bytes = 0;
    double objects = 0;
  };

  jvm::ThreadReader threads_;
  jvm::KeptRef accounts_;
  jmethodID allocated_bytes_ = nullptr;
  std::mutex lock_;
  std::unordered_map<jlong, std::vector<Sample>> young_;
  std::map<StackProfile::Entry, Sample> ended_;
  double estimated_ = 0;
  double counted_ = 0;
};

}  // namespace inject::agent
