#include "probes/latencies.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>

#include "wire/conversation.hpp"

namespace inject::agent {
namespace {

std::int64_t bucket_width(std::int64_t nanos) {
  return std::max<std::int64_t>(1, static_cast<std::int64_t>(std::bit_floor(static_cast<std::uint64_t>(nanos)) / 32));
}

// 1, 2, 5, 10, 20 and so on.
std::int64_t round_floor(std::int64_t nanos) {
  std::int64_t decade = 1;
  while (decade <= nanos / 10) decade *= 10;
  return nanos < decade ? 0 : decade * (nanos / decade >= 5 ? 5 : nanos / decade >= 2 ? 2 : 1);
}

}  // namespace

Latencies::Bucket& Latencies::bucket_for(std::int64_t nanos) {
  ++timed_;
  shortest_ = std::min(shortest_, nanos);
  longest_ = std::max(longest_, nanos);
  const std::int64_t least = nanos - nanos % bucket_width(nanos);
  const auto found = std::ranges::lower_bound(buckets_, least, {}, &Bucket::least);
  return found != buckets_.end() && found->least == least ? *found : *buckets_.insert(found, {least});
}

void Latencies::add(std::int64_t nanos) {
  ++bucket_for(nanos).exact;
  exact_nanos_ += nanos;
}

void Latencies::add_sample(std::int64_t nanos, std::int64_t weight) {
  bucket_for(nanos).sampled += weight;
  sampled_nanos_ += static_cast<double>(nanos) * static_cast<double>(weight);
}

void Latencies::describe(std::int64_t calls, json::object& record) const {
  constexpr auto kPercentiles = std::to_array<std::pair<const char*, double>>(
      {{"p50_nanos", 0.5}, {"p90_nanos", 0.9}, {"p99_nanos", 0.99}, {"p999_nanos", 0.999}});
  record["timed"] = timed_;
  record["histogram"] = json::array();
  if (buckets_.empty()) {
    for (const char* key :
         {"min_nanos", "p50_nanos", "p90_nanos", "p99_nanos", "p999_nanos", "max_nanos", "total_nanos"})
      record[key] = wire::kUnknown;
    return;
  }
  double exact = 0;
  double sampled = 0;
  for (const Bucket& bucket : buckets_) {
    exact += static_cast<double>(bucket.exact);
    sampled += static_cast<double>(bucket.sampled);
  }
  const double scale = sampled > 0 ? std::max(static_cast<double>(calls) - exact, 0.0) / sampled : 0;
  const double all = exact + scale * sampled;
  std::map<std::int64_t, double> rows;
  double below = 0;
  for (const Bucket& bucket : buckets_) {
    const std::int64_t middle = std::clamp(bucket.least + bucket_width(bucket.least) / 2, shortest_, longest_);
    const double count = static_cast<double>(bucket.exact) + scale * static_cast<double>(bucket.sampled);
    rows[round_floor(middle)] += count;
    below += count;
    for (const auto& [key, share] : kPercentiles) {
      if (below >= share * all) record.emplace(key, middle);
    }
  }
  for (const auto& [least, count] : rows)
    record["histogram"].as_array().push_back(json::object{{"from_nanos", least}, {"calls", std::llround(count)}});
  record["min_nanos"] = shortest_;
  record["max_nanos"] = longest_;
  record["total_nanos"] = exact_nanos_ + std::llround(scale * sampled_nanos_);
}

}  // namespace inject::agent
