#include <algorithm>
#include <bit>

#include "base/unicode.hpp"
#include "classfile/java_types.hpp"
#include "probes/commands.hpp"
#include "probes/latencies.hpp"
#include "probes/method_selection.hpp"
#include "probes/run_probe.hpp"
#include "probes/ticker.hpp"

namespace inject::agent {
namespace {

// Reading the clock twice costs more than many a method. Past this rate in all, quick calls are only sampled.
constexpr double kTimedASecond = 100'000;
constexpr double kLeastTimedASecond = 500;  // of one method

// A sample that took this long stands for no other call, even if the ticker was held up with it.
constexpr std::int64_t kAlwaysSlowNanos = 3'000'000;

// Up to this --count every call is timed, so that the command ends on the very call.
constexpr std::int64_t kMostCountedOneByOne = 1'000'000;

struct TimedSite : Site {
  using Site::Site;

  std::mutex lock;
  Latencies latencies;
  std::int64_t failures = 0;

  // For the command's own thread.
  std::int64_t count_at_last_look = 0;
  int halvings = 0;
  bool was_sampled = false;
};

Gate timing_gate(int halvings) { return static_cast<Gate>(static_cast<int>(Gate::timing) + halvings); }

class TimeProbe : public Probe {
 public:
  TimeProbe(Session& session, MethodSelection& selected)
      : Probe(session, selected),
        selected_(selected),
        interval_(wire::number_at(session.request(), "interval_millis")) {}

  std::unique_ptr<weave::Advice> advise(const classfile::ClassFile& /*file*/,
                                        const classfile::Member& /*method*/) override {
    return weave::time_advice(*this, condition);
  }

  [[nodiscard]] std::size_t most_methods() const override { return 20'000; }

  // A call that spans two ticks is slow, and counts for itself whether it was picked or not.
  void on_timed(Site& site, std::int64_t measure, Gate gate, bool failed) override {
    if (wanted_hits <= kMostCountedOneByOne && counted_++ >= wanted_hits) return site.add_to_count(-1);
    const Ticker* ticker = running_ticker_;
    const int halvings = static_cast<int>(gate) - static_cast<int>(Gate::timing);
    if (halvings < 0 || (halvings > 0 && ticker == nullptr)) return;
    const bool is_untimed = gate == Gate::untimed;
    const std::int64_t nanos =
        std::max<std::int64_t>(is_untimed ? std::chrono::nanoseconds(ticker->since(measure)).count() : measure, 0);
    const bool stands_alone = is_untimed ? SharedMemory::instance().tick - 2 >= measure
                                         : halvings == 0 || nanos > kAlwaysSlowNanos ||
                                               ticker->has_ticked_twice_in(std::chrono::nanoseconds(nanos));
    auto& timed = static_cast<TimedSite&>(site);
    const std::scoped_lock held(timed.lock);
    timed.failures += failed ? 1 : 0;
    if (stands_alone) timed.latencies.add(nanos);
    if (!stands_alone && !is_untimed) timed.latencies.add_sample(nanos, std::int64_t{1} << halvings);
  }

  void keep_up() override {
    const auto now = Clock::now();
    // Looking at many sites is work too.
    if (now - last_look_ < std::chrono::microseconds(10) * std::ssize(timed_)) return;
    const double seconds = in_seconds(now - std::exchange(last_look_, now));
    timed_ = timed_sites();
    std::vector<std::pair<TimedSite*, double>> rates;
    calls_ = 0;
    for (TimedSite* site : timed_) {
      const std::int64_t count = site->count();
      const std::int64_t added = count - std::exchange(site->count_at_last_look, count);
      if (added > 0 || site->halvings > 0) rates.emplace_back(site, static_cast<double>(added) / seconds);
      calls_ += count;
    }
    if (wanted_hits <= kMostCountedOneByOne) return;
    const double allowed = std::max(kLeastTimedASecond, kTimedASecond / static_cast<double>(rates.size()));
    for (const auto& [site, rate] : rates)
      set_sampling(*site, static_cast<int>(std::bit_width(static_cast<std::uint64_t>(rate / allowed))));
  }

  void send_results(Session& session, bool is_last) override {
    if (!is_last && Clock::now() < last_sent_ + std::max(interval_, Millis(std::ssize(timed_)))) return;
    last_sent_ = Clock::now();
    for (TimedSite* site : timed_sites()) {
      const std::int64_t calls = site->count();
      if (calls == 0 && (selected_.is_broad() || is_tentative(*site))) continue;
      const classfile::Reference& method = site->shape.member;
      json::object record{{"type", "timing"},
                          {"class", classfile::binary_name(method.owner)},
                          {"method", valid_utf8(method.name)},
                          {"descriptor", valid_utf8(method.descriptor)},
                          {"calls", calls},
                          {"sampled", site->was_sampled}};
      std::unique_lock held(site->lock);
      record["failures"] = site->failures;
      const Latencies latencies = site->latencies;
      held.unlock();
      latencies.describe(calls, record);
      session.send(record);
    }
    session.send({{"type", "timings"}, {"last", is_last}});
  }

  [[nodiscard]] bool is_finished() const override { return calls_ >= wanted_hits; }

  [[nodiscard]] Totals totals() const override {
    Totals totals;
    for (const TimedSite* site : timed_sites()) totals.hits += site->count();
    return totals;
  }

 private:
  std::unique_ptr<Site> make_site(const weave::SiteShape& shape) override {
    return shape.role == weave::Role::timed ? std::make_unique<TimedSite>(*this, shape) : Probe::make_site(shape);
  }

  [[nodiscard]] std::vector<TimedSite*> timed_sites() const {
    std::vector<TimedSite*> timed;
    for (Site* site : sites()) {
      if (site->shape.role == weave::Role::timed) timed.push_back(static_cast<TimedSite*>(site));
    }
    return timed;
  }

  [[nodiscard]] bool is_tentative(const Site& site) const {
    const std::scoped_lock held(probe_lock());
    return selection.is_tentative(site.shape.member);
  }

  void set_sampling(TimedSite& site, int halvings) {
    if (halvings > 0 && !ticker_) running_ticker_ = (ticker_ = Ticker::share()).get();
    if (halvings == site.halvings || !ticker_) return;
    site.change_gate(timing_gate(site.halvings), timing_gate(halvings));
    site.halvings = halvings;
    site.was_sampled = true;
  }

  const MethodSelection& selected_;
  Millis interval_;
  Clock::time_point last_look_ = Clock::now();
  Clock::time_point last_sent_ = Clock::now();
  std::vector<TimedSite*> timed_;
  std::int64_t calls_ = 0;
  std::atomic<std::int64_t> counted_ = 0;
  std::shared_ptr<Ticker> ticker_;
  std::atomic<const Ticker*> running_ticker_ = nullptr;
};

}  // namespace

void time_calls(Session& session) {
  MethodSelection selection(session.request());
  TimeProbe probe(session, selection);
  run_probe(session, probe);
}

}  // namespace inject::agent
