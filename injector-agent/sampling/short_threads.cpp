#include "sampling/short_threads.hpp"

namespace inject::agent {

ShortThreads::ShortThreads(const jvm::Jni& jni) : threads_(jni) {
  const jvm::LocalFrame frame(jni);
  try {
    accounts_ = {jni.env(), jvm::thread_accounts(jni)};
    allocated_bytes_ = jni.method(jni.find_class(jvm::kThreadAccounts), "getThreadAllocatedBytes", "(J)J");
  } catch (const jvm::JavaException&) {  // then the estimates stay as they are
  }
}

void ShortThreads::started(const jvm::Jni& jni, jthread thread) {
  const jlong id = threads_.id(jni, thread);
  const std::scoped_lock held(lock_);
  if (allocated_bytes_ != nullptr) young_.try_emplace(id);
}

void ShortThreads::sampled(const jvm::Jni& jni, jthread thread, StackProfile::Entry entry, double bytes,
                           double objects) {
  constexpr std::size_t kEnoughToEvenOut = 100;
  const jlong id = threads_.id(jni, thread);
  const std::scoped_lock held(lock_);
  const auto young = young_.find(id);
  if (young == young_.end()) return;
  young->second.push_back({entry, bytes, objects});
  if (young->second.size() > kEnoughToEvenOut) young_.erase(young);
}

void ShortThreads::ended(const jvm::Jni& jni, jthread thread) {
  const jlong id = threads_.id(jni, thread);
  std::unique_lock held(lock_);
  const auto young = young_.extract(id);
  if (!young) return;
  held.unlock();
  const jlong bytes = jni.checked(jni->CallLongMethod(accounts_.get(), allocated_bytes_, id));
  if (bytes < 0) return;
  held.lock();
  counted_ += static_cast<double>(bytes);
  for (const Sample& sample : young.mapped()) {
    ended_[sample.entry].bytes += sample.bytes;
    ended_[sample.entry].objects += sample.objects;
    estimated_ += sample.bytes;
  }
}

void ShortThreads::correct(StackProfile& profile) const {
  for (const auto& [entry, sum] : ended_) {
    const double change = counted_ / estimated_ - 1;
    profile.add(entry, change * sum.bytes, change * sum.objects);
  }
}

}  // namespace inject::agent
