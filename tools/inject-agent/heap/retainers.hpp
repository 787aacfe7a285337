#pragma once

#include <set>

#include "heap/heap_graph.hpp"

namespace inject::tool {

struct Retainers {
  struct Chain {
    std::vector<std::string>
        steps;  // from the root: "static com.shop.Sessions.CACHE", "java.util.HashMap", "com.shop.Session.user"
    std::string class_name;  // of the objects at its end
    std::int64_t objects = 0;
    std::uint64_t bytes = 0;  // of those objects alone
  };

  std::vector<Chain> chains;  // the one with most bytes first
  std::int64_t objects = 0;
  std::int64_t without_chain = 0;  // only weakly or softly reachable, or held by the JVM itself
};

// The shortest strong chain to each object of those classes. Chains that differ only inside
// collections, or in how often they go round a list, are one. A stack counts as a root only where nothing else does.
Retainers find_retainers(const HeapGraph& heap, const std::set<std::string>& class_names, std::size_t most_chains);

}  // namespace inject::tool
