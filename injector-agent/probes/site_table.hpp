#pragma once

#include <array>
#include <atomic>

#include "probes/weave/host.hpp"

namespace inject::agent {

class Probe;

inline constexpr std::size_t kSlots = 1 << 15;

// What InjectAgent.java reads and counts in, with no call. It is never freed, as woven code may run for ever, and
// only the pages in use are resident.
struct SharedMemory {
  static SharedMemory& instance();

  std::array<std::array<std::atomic<std::int64_t>, kSlots>, 16> counts;  // by stripe, so that threads seldom share one
  std::array<std::atomic<std::int32_t>, kSlots> gates;
  std::atomic<std::int64_t> tick;
};

// As in InjectAgent.java. `timing` plus N times one call in 2^N.
enum class Gate { off = 0, open = 1, dropping = 2, timing = 8, untimed = 63 };

// A new one for each command.
std::int16_t next_generation();

// A place that woven code reports to. It has a slot in the table from enlist() until retire().
class Site {
 public:
  Site(Probe& owner, const weave::SiteShape& described) : probe(owner), shape(described) {}
  Site(const Site&) = delete;
  Site& operator=(const Site&) = delete;
  virtual ~Site() = default;

  // Throws Failure if the table is full.
  void enlist(std::int16_t generation);

  // Waits for the threads that are using it. Its count is kept.
  void retire() noexcept;

  [[nodiscard]] bool is_live() const;
  void set_gate(Gate gate) const;

  // Does nothing unless the gate is as expected, so that it never reopens one that was turned off.
  void change_gate(Gate expected, Gate gate) const;

  // Of calls for a timed site, and otherwise of dropped hits.
  [[nodiscard]] std::int64_t count() const;
  void add_to_count(std::int64_t change) const;

  [[nodiscard]] weave::SiteId id() const { return id_; }

  Probe& probe;
  const weave::SiteShape& shape;

 private:
  [[nodiscard]] std::size_t slot() const { return static_cast<std::size_t>(id_.slot); }

  weave::SiteId id_;
  std::optional<std::int64_t> last_count_;
};

// Keeps a site from being retired. It is empty if there is no such site, whatever numbers are given.
class SiteUse {
 public:
  SiteUse(std::int32_t generation, std::int64_t slot);
  SiteUse(const SiteUse&) = delete;
  SiteUse& operator=(const SiteUse&) = delete;
  ~SiteUse() { --users_; }

  explicit operator bool() const { return site_ != nullptr; }
  Site* operator->() const { return site_; }
  Site& operator*() const { return *site_; }

 private:
  std::atomic<int>& users_;
  Site* site_ = nullptr;
};

}  // namespace inject::agent
