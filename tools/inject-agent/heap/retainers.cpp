#include "heap/retainers.hpp"

#include <algorithm>
#include <map>
#include <unordered_set>

#include "base/text.hpp"
#include "base/unicode.hpp"
#include "platform/console.hpp"

namespace inject::tool {
namespace {

using Class = HeapGraph::Class;
using Edge = HeapGraph::Edge;

// What many chains have in common, as a node in a tree of steps.
enum class Prefix : std::uint32_t { unknown = 0 };

template <class Value>
std::vector<Value> large_vector(std::size_t size, Value value) {
  std::vector<Value> values;
  values.reserve(size);
  platform::expect_to_fill(values.data(), size * sizeof(Value));
  values.resize(size, value);
  return values;
}

class RetainerSearch {
 public:
  explicit RetainerSearch(const HeapGraph& heap)
      : heap_(heap),
        holders_(large_vector(heap.size(), Node::none)),
        edges_(large_vector(heap.size(), Edge{})),
        prefixes_(large_vector(heap.size(), Prefix::unknown)) {
    queue_.reserve(heap.size());
    platform::expect_to_fill(queue_.data(), heap.size() * sizeof(Node));
    // The JDK's own loaders are never collected, so their classes are as good as roots.
    for (const auto& [address, type] : heap.classes) {
      const Node loader = heap.find(type.loader);
      const Class* loaders_class = loader == Node::none ? nullptr : heap.class_of(loader);
      const bool is_lasting =
          type.loader == 0 ||
          (loaders_class != nullptr && (loaders_class->name.starts_with("jdk.internal.loader.ClassLoaders$") ||
                                        loaders_class->name.starts_with("sun.misc.Launcher$")));
      if (is_lasting) add_root(type.node, "");
    }
    add_roots(HeapGraph::RootKind::thread, "a running thread");
    add_roots(HeapGraph::RootKind::jni, "a JNI global reference");
    spread();
    add_roots(HeapGraph::RootKind::local, "a local variable");
    add_roots(HeapGraph::RootKind::other, "the JVM");
    spread();
  }

  [[nodiscard]] bool is_reached(Node node) const { return holders_[number(node)] != Node::none; }

  Prefix prefix_of(Node node) {
    for (; prefixes_[number(node)] == Prefix::unknown; node = holders_[number(node)]) pending_.push_back(node);
    Prefix prefix = prefixes_[number(node)];
    for (; !pending_.empty(); pending_.pop_back()) {
      const std::size_t next = number(pending_.back());
      prefixes_[next] = prefix = extended(prefix, holders_[next], edges_[next]);
    }
    return prefix;
  }

  [[nodiscard]] std::vector<std::string> steps_of(Prefix prefix) const {
    std::vector<std::string> steps;
    for (; prefix != Prefix::unknown; prefix = step_of(prefix).before) {
      if (!step_of(prefix).text.empty()) steps.push_back(step_of(prefix).text);
    }
    std::ranges::reverse(steps);
    return steps;
  }

 private:
  struct Step {
    Prefix before = Prefix::unknown;
    std::string text;
    bool is_collection = false;
  };

  struct Extension {
    Prefix from;
    const Class* holder;
    std::uint32_t edge;  // and whether the holder is the class itself

    bool operator==(const Extension&) const = default;
  };

  struct ExtensionHash {
    std::size_t operator()(const Extension& each) const {
      return (static_cast<std::size_t>(each.from) * 0x9E3779B1 + each.edge) ^ std::hash<const Class*>()(each.holder);
    }
  };

  [[nodiscard]] const Step& step_of(Prefix prefix) const { return steps_[static_cast<std::size_t>(prefix)]; }

  Prefix with_step(Step step) {
    const auto [entry, is_new] = by_text_.try_emplace({step.before, step.text}, static_cast<Prefix>(steps_.size()));
    if (is_new) steps_.push_back(std::move(step));
    return entry->second;
  }

  void add_root(Node node, const char* what) {
    if (node == Node::none || is_reached(node)) return;
    holders_[number(node)] = node;
    prefixes_[number(node)] = with_step({Prefix::unknown, what});
    queue_.push_back(node);
  }

  void add_roots(HeapGraph::RootKind kind, const char* what) {
    for (const HeapGraph::Root& root : heap_.roots) {
      if (root.kind == kind) add_root(heap_.find(root.address), what);
    }
  }

  void spread() {
    for (; next_ < queue_.size(); ++next_) {
      if (next_ % 1'000'000 == 0 && platform::interrupted()) throw Cancelled();
      const Node holder = queue_[next_];
      heap_.for_each_reference(holder, [&](Node held, Edge edge) {
        if (is_reached(held)) return;
        holders_[number(held)] = holder;
        edges_[number(held)] = edge;
        queue_.push_back(held);
      });
    }
  }

  // Empty for a step inside a collection.
  [[nodiscard]] Step describe(Prefix before, const Class& type, bool is_class, Edge edge) const {
    if (edge == HeapGraph::kItsLoader) return {before, "the loader of " + type.name};
    if (edge == HeapGraph::kItsSuperclass) return {before, "the superclass of " + type.name};
    if (edge == HeapGraph::kItsClass) return {before, "the class of a " + type.name};
    if (is_class) return {before, "static " + type.name + "." + valid_utf8(type.statics[edge].first)};
    if (edge == HeapGraph::kElement) return {before, step_of(before).is_collection ? "" : type.name};
    const std::string_view field = type.references[edge].name;
    const auto packages = {"java.util.", "java.util.concurrent."};
    const bool is_collection = std::ranges::any_of(packages, [&](std::string_view package) {
      const bool fits = type.name.starts_with(package) && type.name.find('.', package.size()) == std::string::npos;
      const auto kinds = {"Map", "List", "Set", "Queue", "Deque", "Vector", "Hashtable", "Collections", "Properties"};
      return fits && std::ranges::any_of(kinds, [&](const char* kind) { return contains(type.name, kind); });
    });
    if (!is_collection) return {before, type.name + "." + valid_utf8(field)};
    return {before,
            contains(type.name, "$") && step_of(before).is_collection ? "" : type.name.substr(0, type.name.find('$')),
            true};
  }

  Prefix extended(Prefix prefix, Node holder, Edge edge) {
    constexpr int kLongestLoop = 12;
    const bool is_class = heap_.is_class(holder);
    const Extension extension{prefix, heap_.class_of(holder), edge | (is_class ? 1U << 16 : 0)};
    const auto [entry, is_new] = extensions_.try_emplace(extension, prefix);
    if (!is_new) return entry->second;
    Step step = describe(prefix, *extension.holder, is_class, edge);
    if (step.text.empty()) return prefix;
    Prefix earlier = prefix;
    for (int left = step.is_collection ? 0 : kLongestLoop; left > 0 && earlier != Prefix::unknown;
         --left, earlier = step_of(earlier).before) {
      const std::string repeated = step.text + " (repeatedly)";
      if (step_of(earlier).text == step.text || step_of(earlier).text == repeated)
        return entry->second = with_step({step_of(earlier).before, repeated});
    }
    return entry->second = with_step(std::move(step));
  }

  const HeapGraph& heap_;
  std::vector<Node> holders_;
  std::vector<Edge> edges_;
  std::vector<Prefix> prefixes_;
  std::vector<Node> queue_;
  std::size_t next_ = 0;
  std::vector<Node> pending_;
  std::vector<Step> steps_{1};
  std::map<std::pair<Prefix, std::string>, Prefix> by_text_;
  std::unordered_map<Extension, Prefix, ExtensionHash> extensions_;
};

}  // namespace

Retainers find_retainers(const HeapGraph& heap, const std::set<std::string>& class_names, std::size_t most_chains) {
  std::unordered_set<const Class*> wanted;
  for (const auto& [address, type] : heap.classes) {
    if (class_names.contains(type.name)) wanted.insert(&type);
  }
  RetainerSearch search(heap);
  Retainers found;
  using Totals = std::pair<std::uint64_t, std::int64_t>;  // bytes and objects
  std::map<std::pair<Prefix, std::string_view>, Totals> counts;
  for (std::size_t index = 0; index < heap.size(); ++index) {
    const auto node = static_cast<Node>(index);
    const Class* type = heap.class_of(node);
    if (!wanted.contains(type) || heap.is_class(node)) continue;
    ++found.objects;
    if (!search.is_reached(node)) {
      ++found.without_chain;
      continue;
    }
    auto& [bytes, objects] = counts[{search.prefix_of(node), type->name}];
    bytes += heap.bytes_of(node);
    ++objects;
  }
  std::vector<std::pair<std::pair<Prefix, std::string_view>, Totals>> largest(counts.begin(), counts.end());
  std::ranges::stable_sort(largest, std::greater(), [](const auto& each) { return each.second; });
  largest.resize(std::min(largest.size(), most_chains));
  for (const auto& [chain, totals] : largest)
    found.chains.push_back({search.steps_of(chain.first), std::string(chain.second), totals.second, totals.first});
  return found;
}

}  // namespace inject::tool
