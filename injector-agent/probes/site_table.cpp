#include "probes/site_table.hpp"

#include <cstdlib>
#include <new>

#include "base/waiting.hpp"

namespace inject::agent {
namespace {

constexpr int kGateStates = 64;

struct Slots {
  std::array<std::atomic<Site*>, kSlots> sites;
  std::array<std::atomic<int>, kSlots> users;
  std::array<std::atomic<bool>, kSlots> taken;
  std::atomic<std::size_t> next;
  std::atomic<unsigned> generations;
};

// Not with new, which would write every page.
template <class Zeros>
Zeros& lasting_zeros() {
  static auto* const memory = [] {
    auto* zeros = static_cast<Zeros*>(std::calloc(1, sizeof(Zeros)));
    return zeros != nullptr ? zeros : throw std::bad_alloc();
  }();
  return *memory;
}

}  // namespace

SharedMemory& SharedMemory::instance() { return lasting_zeros<SharedMemory>(); }

std::int16_t next_generation() {
  return static_cast<std::int16_t>(lasting_zeros<Slots>().generations++ % INT16_MAX + 1);
}

// Slots are taken in turn, so that a thread that has just passed an old gate does not count for a new site.
void Site::enlist(std::int16_t generation) {
  auto& slots = lasting_zeros<Slots>();
  for (std::size_t tried = 0; tried < kSlots; ++tried) {
    id_ = {generation, static_cast<std::int16_t>(slots.next++ % kSlots)};
    if (slots.taken[slot()].exchange(true)) continue;
    slots.sites[slot()] = this;
    set_gate(Gate::off);
    for (auto& stripe : SharedMemory::instance().counts) {
      if (stripe[slot()] != 0) stripe[slot()] = 0;
    }
    return;
  }
  throw Failure(Exit::usage, "the running commands have reached the limit of 32,768 probed places");
}

void Site::retire() noexcept {
  auto& slots = lasting_zeros<Slots>();
  set_gate(Gate::off);
  slots.sites[slot()] = nullptr;
  for (const Poller poller; slots.users[slot()] > 0;) poller.pause();
  last_count_ = count();
  slots.taken[slot()] = false;
}

bool Site::is_live() const { return SharedMemory::instance().gates[slot()] % kGateStates != 0; }

void Site::set_gate(Gate gate) const {
  SharedMemory::instance().gates[slot()] = id_.generation * kGateStates + static_cast<int>(gate);
}

void Site::change_gate(Gate expected, Gate gate) const {
  std::int32_t word = id_.generation * kGateStates + static_cast<int>(expected);
  SharedMemory::instance().gates[slot()].compare_exchange_strong(word,
                                                                 id_.generation * kGateStates + static_cast<int>(gate));
}

std::int64_t Site::count() const {
  if (last_count_) return *last_count_;
  std::int64_t sum = 0;
  for (const auto& stripe : SharedMemory::instance().counts) sum += stripe[slot()].load(std::memory_order_relaxed);
  return sum;
}

void Site::add_to_count(std::int64_t change) const { SharedMemory::instance().counts[0][slot()] += change; }

SiteUse::SiteUse(std::int32_t generation, std::int64_t slot)
    : users_(lasting_zeros<Slots>().users[static_cast<std::size_t>(slot) % kSlots]) {
  ++users_;
  Site* site = lasting_zeros<Slots>().sites[static_cast<std::size_t>(slot) % kSlots];
  if (site != nullptr && site->id().generation == generation) site_ = site;
}

}  // namespace inject::agent
