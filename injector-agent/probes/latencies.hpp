#pragma once

#include <cstdint>
#include <vector>

#include "wire/channel.hpp"

namespace inject::agent {

// The durations of one method's calls, in buckets that are 3% wide.
class Latencies {
 public:
  // A call that is counted for itself alone.
  void add(std::int64_t nanos);

  // A quick call that was picked from about `weight` others.
  void add_sample(std::int64_t nanos, std::int64_t weight);

  // Percentiles, the total and a histogram, for that many calls. The samples are scaled to make up those that
  // were not added one by one.
  void describe(std::int64_t calls, json::object& record) const;

 private:
  struct Bucket {
    std::int64_t least;
    std::int64_t exact = 0;
    std::int64_t sampled = 0;
  };

  Bucket& bucket_for(std::int64_t nanos);

  std::vector<Bucket> buckets_;  // rising, and only those in use
  std::int64_t timed_ = 0;
  std::int64_t exact_nanos_ = 0;
  double sampled_nanos_ = 0;
  std::int64_t shortest_ = INT64_MAX;
  std::int64_t longest_ = 0;
};

}  // namespace inject::agent
