#include "sampling/stack_profile.hpp"

#include <algorithm>

#include "jvm/stacks.hpp"

namespace inject::agent {

std::uint32_t StackProfile::number_of(const std::string& name) {
  const auto [entry, is_new] = by_name_.try_emplace(name, static_cast<std::uint32_t>(frames_.size()));
  if (is_new) frames_.push_back({name, name});
  return entry->second;
}

StackProfile::Entry StackProfile::entry_for(const jvm::Jni& jni, const jvm::Jvmti& jvmti,
                                            std::span<const jvmtiFrameInfo> frames, jclass type) {
  constexpr std::size_t kMostFramesHeld = 4'000'000;
  const std::string class_name = jvmti.name(type);
  std::unique_lock held(lock_);
  std::u32string key(1, number_of(class_name));
  for (const jvmtiFrameInfo& frame : frames) {
    auto known = by_place_.find({frame.method, frame.location});
    if (known == by_place_.end()) {
      held.unlock();
      Frame named{jvm::method_text(jni, jvmti, frame.method), jvm::frame_text(jni, jvmti, frame)};
      held.lock();
      frames_.push_back(std::move(named));
      known =
          by_place_.try_emplace({frame.method, frame.location}, static_cast<std::uint32_t>(frames_.size() - 1)).first;
    }
    key.push_back(known->second);
  }
  if (std::ssize(frames) >= kDeepest - 1) key.push_back(number_of("[deeper frames]"));
  if (frames_held_ > kMostFramesHeld && !entries_.contains(key)) key = {key[0], number_of("[stacks past the limit]")};
  const auto [entry, is_new] = entries_.try_emplace(key, static_cast<Entry>(totals_.size()));
  if (is_new) {
    totals_.emplace_back();
    frames_held_ += key.size() + 24;  // with what the entry itself takes
  }
  ++samples_;
  return entry->second;
}

void StackProfile::add(Entry entry, double amount, double count) {
  const std::scoped_lock held(lock_);
  Totals& totals = totals_[static_cast<std::size_t>(entry)];
  totals.amount += amount;
  totals.count += count;
}

void StackProfile::report_progress(Session& session) {
  if (Clock::now() - reported_ < Millis(250)) return;
  reported_ = Clock::now();
  session.send({{"type", "progress"}, {"samples", samples()}});
  if (reported_ < next_copy_) return;
  send(session);
  next_copy_ = Clock::now() + std::max<Clock::duration>(std::chrono::seconds(1), 500 * (Clock::now() - reported_));
}

void StackProfile::send(Session& session) const {
  std::unique_lock held(lock_);
  const std::vector<Frame> named = frames_;
  std::vector<std::pair<const std::u32string*, Totals>> stacks;  // a key never moves or changes
  for (const auto& [key, entry] : entries_) stacks.emplace_back(&key, totals_[static_cast<std::size_t>(entry)]);
  held.unlock();
  json::array frames;
  for (const auto& [method, text] : named) frames.push_back(json::array{method, text});
  session.send({{"type", "frames"}, {"frames", std::move(frames)}});
  for (const auto& [key, totals] : stacks) {
    if (totals.count == 0) continue;
    json::array numbers;
    for (const char32_t number : *key) numbers.emplace_back(std::uint32_t{number});
    session.send(
        {{"type", "stack"}, {"frames", std::move(numbers)}, {"amount", totals.amount}, {"count", totals.count}});
  }
  session.send({{"type", "profile"}});
}

std::int64_t Thinner::weigh() {
  const std::uint64_t number = ++events_;
  if (allowance_ > 0) {
    --allowance_;
    return 1;
  }
  has_thinned_ = true;
  const std::uint64_t one_in = one_in_;
  return ((number * 0x9E3779B97F4A7C15) >> 32) < (std::uint64_t{1} << 32) / one_in ? static_cast<std::int64_t>(one_in)
                                                                                   : 0;
}

void Thinner::keep_up() {
  const auto now = Clock::now();
  const double allowed = kASecond * in_seconds(now - std::exchange(then_, now));
  const std::uint64_t events = events_;
  const auto came = static_cast<double>(events - std::exchange(events_then_, events));
  one_in_ = 1 + static_cast<std::uint64_t>(came / std::max(allowed, 1.0));
  if (came <= allowed && allowance_ < kBurst) allowance_ += static_cast<std::int64_t>(allowed);
}

}  // namespace inject::agent
