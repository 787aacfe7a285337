#include "attach/figures.hpp"

#include <algorithm>
#include <array>

#include "base/text.hpp"

namespace inject::attach {
namespace {

using Count = std::optional<std::int64_t>;

// The values are untrusted, so the sum wraps rather than overflows.
std::int64_t add(std::int64_t left, std::int64_t right) {
  return static_cast<std::int64_t>(static_cast<std::uint64_t>(left) + static_cast<std::uint64_t>(right));
}

Count sum(Count left, Count right) {
  return left || right ? Count(add(left.value_or(0), right.value_or(0))) : std::nullopt;
}

std::optional<Space> sum(const std::optional<Space>& left, const std::optional<Space>& right) {
  if (!left || !right) return left ? left : right;
  return Space{add(left->used, right->used), add(left->committed, right->committed)};
}

std::optional<Space> read_space(const Counters& counters, const std::string& name) {
  const Count used = counters.number("sun.gc." + name + ".used");
  const Count committed = counters.number("sun.gc." + name + ".capacity");
  return used && committed ? std::optional(Space{*used, *committed}) : std::nullopt;
}

std::optional<Collections> read_collections(const Counters& counters, const std::string& name) {
  const Count count = counters.number("sun.gc." + name + ".invocations");
  const auto seconds = counters.seconds("sun.gc." + name + ".time");
  return count && seconds ? std::optional(Collections{*count, *seconds}) : std::nullopt;
}

std::optional<std::string> collector_name(const Counters& counters) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 8> kMarks{{{"GarbageFirst", "G1"},
                                                                                 {"ParScav", "Parallel"},
                                                                                 {"CMS", "CMS"},
                                                                                 {"Copy:MSC", "Serial"},
                                                                                 {"Shenandoah", "Shenandoah"},
                                                                                 {"ZGC", "ZGC"},
                                                                                 {"Z concurrent", "ZGC"},
                                                                                 {"Epsilon", "Epsilon"}}};
  for (const char* counter : {"sun.gc.policy.name", "sun.gc.collector.2.name", "sun.gc.collector.0.name"}) {
    for (const auto& [mark, name] : kMarks) {
      if (contains(counters.text(counter).value_or(""), mark)) return std::string(name);
    }
  }
  return std::nullopt;
}

}  // namespace

Figures::Figures(const Counters& counters)
    : collector(collector_name(counters)),
      eden(read_space(counters, "generation.0.space.0")),
      survivor(sum(read_space(counters, "generation.0.space.1"), read_space(counters, "generation.0.space.2"))),
      old(read_space(counters, "generation.1.space.0")),
      metaspace(read_space(counters, "metaspace")),
      class_space(read_space(counters, "compressedclassspace")),
      young_gc(read_collections(counters, "collector.0")),
      full_gc(read_collections(counters, "collector.1")),
      concurrent_gc(read_collections(counters, "collector.2")),
      last_gc_cause(counters.text("sun.gc.lastCause")),
      classes_loaded(sum(counters.number("java.cls.loadedClasses"), counters.number("java.cls.sharedLoadedClasses"))),
      classes_unloaded(
          sum(counters.number("java.cls.unloadedClasses"), counters.number("java.cls.sharedUnloadedClasses"))),
      compilations(counters.number("sun.ci.totalCompiles")),
      failed_compilations(counters.number("sun.ci.totalBailouts")),
      compile_seconds(counters.seconds("java.ci.totalTime")),
      threads(counters.number("java.threads.live")) {
  heap = sum(sum(eden, survivor), old);
  // These stay at 0 until the first collection, which is not their size.
  if (heap && heap->used == 0) heap = eden = survivor = old = std::nullopt;
  if (metaspace && metaspace->committed == 0) metaspace = class_space = std::nullopt;
  const Count young_max = counters.number("sun.gc.generation.0.maxCapacity");
  const Count old_max = counters.number("sun.gc.generation.1.maxCapacity");
  // Where the generations share regions, each may take the whole heap.
  const bool fixed_generations = collector == "Serial" || collector == "Parallel" || collector == "CMS";
  heap_max = fixed_generations ? sum(young_max, old_max) : std::max(young_max, old_max);
  if (heap_max) *heap_max -= *heap_max % 1024;  // G1 pads its sizes with a few bytes, so that jstat never divides by 0
  if (const Count started = counters.number("sun.rt.createVmBeginTime"); started > 0) {
    const auto now = std::chrono::duration_cast<Millis>(std::chrono::system_clock::now().time_since_epoch());
    uptime_seconds = static_cast<double>(now.count() - *started) / 1000;
  }
}

std::optional<Collections> Figures::all_gc_pauses() const {
  std::optional<Collections> all;
  for (const auto& kind : {young_gc, full_gc, concurrent_gc}) {
    if (kind) all = all ? Collections{add(all->count, kind->count), all->seconds + kind->seconds} : *kind;
  }
  return all;
}

std::optional<std::int64_t> Figures::classes_now() const {
  if (classes_loaded < 0 || classes_unloaded < 0) return std::nullopt;  // true of empty ones too
  return *classes_loaded - *classes_unloaded;
}

}  // namespace inject::attach
