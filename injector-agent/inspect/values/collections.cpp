#include "inspect/values/collections.hpp"

#include <algorithm>
#include <map>

namespace inject::agent {
namespace {

using jvm::LocalFrame;
using jvm::ObjectReader;
using jvm::Value;

// Ends a walk through nodes that a race has linked in a circle.
constexpr std::int64_t kMostSteps = 20'000'000;
constexpr int kDeepestTree = 64;
constexpr int kMostWrappers = 16;

// Reads one collection. Each public method is the way of one family of classes.
class Reading {
 public:
  Reading(ObjectReader& objects, jobject self, int wrappers) : objects_(&objects), self_(self), wrappers_(wrappers) {}

  [[nodiscard]] std::optional<Collection> recognise() const;

 private:
  using Way = Collection (*)(const Reading&);
  static const std::map<std::string_view, Way>& ways();

  [[nodiscard]] jobject field(std::string_view name) const { return objects_->object(self_, name); }
  [[nodiscard]] std::int64_t number(std::string_view name) const { return objects_->number(self_, name); }
  [[nodiscard]] bool has(std::string_view name) const { return objects_->has(self_, name); }

  // Calls `visit` on each slot until it returns false, and returns whether it never did.
  template <class Visit>
  bool each_slot(jobject array, std::int64_t first, std::int64_t count, Visit visit) const {
    const std::int64_t length = array == nullptr ? 0 : objects_->length(array);
    for (std::int64_t at = 0; at < std::min(count, length); ++at) {
      const LocalFrame frame(objects_->jni, 16);
      if (!visit(objects_->element(array, (first + at) % length), at)) return false;
    }
    return true;
  }

  // The same along a chain of nodes.
  template <class Visit>
  bool each_node(jobject first, std::string_view link, Visit visit) const {
    const jvm::Jni& jni = objects_->jni;
    const LocalFrame whole(jni, 4);
    jobject node = jni->NewLocalRef(first);
    for (std::int64_t steps = 0; node != nullptr && steps < kMostSteps; ++steps) {
      if (const LocalFrame frame(jni, 16); !visit(node)) return false;
      // The last by that name, as a WeakHashMap's entry also inherits one from Reference.
      const auto& fields = objects_->layout_of(node).fields;
      const auto last = std::find_if(fields.rbegin(), fields.rend(),
                                     [&](const auto& each) { return each.name == link && each.descriptor[0] == 'L'; });
      if (last == fields.rend()) throw jvm::UnexpectedLayout("a node has no link");
      jobject next = objects_->read(node, *last).raw.l;
      if (jni->IsSameObject(next, node) == JNI_TRUE) break;  // how the concurrent queues mark a node that has left
      jni->DeleteLocalRef(std::exchange(node, next));
    }
    return true;
  }

  // `count` slots from `first` on, round the end if need be.
  [[nodiscard]] Collection slice(jobject array, std::optional<std::int64_t> count = {}, std::int64_t first = 0) const {
    const std::int64_t size = count ? *count : objects_->length(array);
    return {false, size, [*this, array, size, first](const ElementVisitor& visit) {
              each_slot(array, first, size, [&](const Value& value, std::int64_t) { return visit(nullptr, value); });
            }};
  }

  [[nodiscard]] Collection chain(jobject first, std::optional<std::int64_t> size, bool holds_nulls) const {
    return {false, size, [*this, first, holds_nulls](const ElementVisitor& visit) {
              each_node(first, "next", [&](jobject node) {
                const Value item = objects_->read(node, "item");
                return (item.raw.l == nullptr && !holds_nulls) || visit(nullptr, item);
              });
            }};
  }

  [[nodiscard]] Collection few(const std::vector<jobject>& elements) const {
    return {false, std::ssize(elements), [elements](const ElementVisitor& visit) {
              static_cast<void>(
                  std::ranges::all_of(elements, [&](jobject element) { return visit(nullptr, Value::of(element)); }));
            }};
  }

  [[nodiscard]] Collection one_entry(std::string_view key, std::string_view value) const {
    return {true, 1,
            [key = field(key), value = field(value)](const ElementVisitor& visit) { visit(key, Value::of(value)); }};
  }

  bool visit_entry(jobject node, const ElementVisitor& visit) const {
    jobject key = objects_->object(node, objects_->has(node, "key") ? "key" : "referent");
    const Value value = objects_->read(node, objects_->has(node, "val") ? "val" : "value");
    return visit(key, value);
  }

  // While a ConcurrentHashMap grows, a bin that has moved is at the same index and one table's length further on.
  bool visit_bin(jobject node, std::int64_t index, std::int64_t bins, const ElementVisitor& visit) const {
    if (node == nullptr || objects_->is(node, "java.util.concurrent.ConcurrentHashMap$ReservationNode")) return true;
    if (objects_->is(node, "java.util.concurrent.ConcurrentHashMap$ForwardingNode")) {
      jobject next = objects_->object(node, "nextTable");
      return std::ranges::all_of(std::array{index, index + bins}, [&](std::int64_t at) {
        return visit_bin(objects_->element(next, at).raw.l, at, 2 * bins, visit);
      });
    }
    if (objects_->is(node, "java.util.concurrent.ConcurrentHashMap$TreeBin")) node = objects_->object(node, "first");
    return each_node(node, "next", [&](jobject each) { return visit_entry(each, visit); });
  }

  [[nodiscard]] Collection hashed(std::int64_t size) const {
    return {true, size, [*this, table = field("table")](const ElementVisitor& visit) {
              each_slot(table, 0, INT64_MAX, [&](const Value& bin, std::int64_t at) {
                return bin.raw.l == nullptr || visit_bin(bin.raw.l, at, objects_->length(table), visit);
              });
            }};
  }

  [[nodiscard]] Collection concurrent_hashed() const {
    std::int64_t size = number("baseCount");
    each_slot(field("counterCells"), 0, INT64_MAX, [&](const Value& cell, std::int64_t) {
      if (cell.raw.l != nullptr) size += objects_->number(cell.raw.l, "value");
      return true;
    });
    return hashed(size);
  }

  // Keys and values in turn in one array.
  [[nodiscard]] Collection interleaved() const {
    return {true, number("size"), [*this, table = field("table")](const ElementVisitor& visit) {
              each_slot(table, 0, INT64_MAX, [&](const Value& key, std::int64_t at) {
                return at % 2 == 1 || key.raw.l == nullptr || visit(key.raw.l, objects_->element(table, at + 1));
              });
            }};
  }

  bool visit_tree(jobject node, int depth, const ElementVisitor& visit) const {
    if (node == nullptr || depth > kDeepestTree) return true;
    const LocalFrame frame(objects_->jni, 16);
    return visit_tree(objects_->object(node, "left"), depth + 1, visit) && visit_entry(node, visit) &&
           visit_tree(objects_->object(node, "right"), depth + 1, visit);
  }

  [[nodiscard]] Collection linked_entries(jobject first, std::string_view link,
                                          std::optional<std::int64_t> size) const {
    return {true, size, [*this, first, link, counted = size.has_value()](const ElementVisitor& visit) {
              // A skip list's head and markers have no key.
              each_node(first, link, [&](jobject node) {
                return (!counted && objects_->object(node, "key") == nullptr) || visit_entry(node, visit);
              });
            }};
  }

  [[nodiscard]] Collection enum_map() const {
    return {true, number("size"),
            [*this, keys = field("keyUniverse"), values = field("vals")](const ElementVisitor& visit) {
              each_slot(values, 0, INT64_MAX, [&](const Value& value, std::int64_t at) {
                return value.raw.l == nullptr ||
                       visit(objects_->element(keys, at).raw.l,
                             objects_->is(value.raw.l, "java.util.EnumMap$1") ? Value{} : value);
              });
            }};
  }

  template <class Holds>
  [[nodiscard]] Collection sparse(jobject array, Holds holds) const {
    return {false, std::nullopt, [*this, array, holds](const ElementVisitor& visit) {
              each_slot(array, 0, INT64_MAX, [&](const Value& value, std::int64_t at) {
                return !holds(value, at) || visit(nullptr, value);
              });
            }};
  }

  [[nodiscard]] Collection inside(std::string_view name) const {
    auto inner = wrappers_ < kMostWrappers ? Reading(*objects_, field(name), wrappers_ + 1).recognise() : std::nullopt;
    if (!inner) throw jvm::UnexpectedLayout("it wraps a collection that is not the JDK's");
    return std::move(*inner);
  }

  [[nodiscard]] Collection keys_of(std::string_view name) const {
    const Collection map = inside(name);
    return {false, map.size, [map](const ElementVisitor& visit) {
              map.walk([&](jobject key, const Value&) { return visit(nullptr, Value::of(key)); });
            }};
  }

  // The second element of List.of(a) is null or, in later releases, a plain Object.
  [[nodiscard]] Collection one_or_two() const {
    jobject second = field("e1");
    return second == nullptr || objects_->is(second, "java.lang.Object") ? few({field("e0")})
                                                                         : few({field("e0"), second});
  }

  [[nodiscard]] Collection array_deque() const {
    jobject elements = field("elements");
    const std::int64_t length = std::max<std::int64_t>(objects_->length(elements), 1);
    return slice(elements, (number("tail") - number("head") + length) % length, number("head"));
  }

  ObjectReader* objects_;
  jobject self_;
  int wrappers_;
};

// By the name of the class, after "java.util.".
const std::map<std::string_view, Reading::Way>& Reading::ways() {
  using It = const Reading&;
  constexpr Way kOneOrTwo = [](It it) { return it.one_or_two(); };
  constexpr Way kEmpty = [](It it) { return it.few({}); };
  constexpr Way kWrapsC = [](It it) { return it.inside("c"); };
  constexpr Way kWrapsM = [](It it) { return it.inside("m"); };
  constexpr Way kKeysOfM = [](It it) { return it.keys_of("m"); };
  constexpr Way kKeysOfMap = [](It it) { return it.keys_of("map"); };
  constexpr Way kSingleton = [](It it) { return it.few({it.field("element")}); };
  constexpr Way kHashed = [](It it) { return it.hashed(it.number("size")); };
  constexpr Way kInterleaved = [](It it) { return it.interleaved(); };
  constexpr Way kHeap = [](It it) { return it.slice(it.field("queue"), it.number("size")); };
  constexpr Way kUncountedChain = [](It it) { return it.chain(it.field("head"), std::nullopt, false); };
  static const auto* const table = new std::map<std::string_view, Way>{
      {"ArrayList", [](It it) { return it.slice(it.field("elementData"), it.number("size")); }},
      {"Vector", [](It it) { return it.slice(it.field("elementData"), it.number("elementCount")); }},
      {"Arrays$ArrayList", [](It it) { return it.slice(it.field("a")); }},
      {"ArrayDeque", [](It it) { return it.array_deque(); }},
      {"LinkedList", [](It it) { return it.chain(it.field("first"), it.number("size"), true); }},
      {"PriorityQueue", kHeap},
      {"HashMap", kHashed},
      {"WeakHashMap", kHashed},
      {"LinkedHashMap", [](It it) { return it.linked_entries(it.field("head"), "after", it.number("size")); }},
      {"Hashtable", [](It it) { return it.hashed(it.number("count")); }},
      {"Properties", [](It it) { return it.has("map") ? it.inside("map") : it.hashed(it.number("count")); }},
      {"IdentityHashMap", kInterleaved},
      {"EnumMap", [](It it) { return it.enum_map(); }},
      {"TreeMap",
       [](It it) {
         return Collection{true, it.number("size"),
                           [it](const ElementVisitor& visit) { it.visit_tree(it.field("root"), 0, visit); }};
       }},
      {"HashSet", kKeysOfMap},
      {"TreeSet", kKeysOfM},
      {"RegularEnumSet",
       [](It it) {
         return it.sparse(it.field("universe"), [bits = it.number("elements")](const Value&, std::int64_t at) {
           return (bits >> (at % 64) & 1) != 0;
         });
       }},
      {"Collections$EmptyList", kEmpty},
      {"Collections$EmptySet", kEmpty},
      {"Collections$EmptyMap",
       [](It) {
         return Collection{true, 0, [](const ElementVisitor&) {}};
       }},
      {"Collections$SingletonList", kSingleton},
      {"Collections$SingletonSet", kSingleton},
      {"Collections$SingletonMap", [](It it) { return it.one_entry("k", "v"); }},
      {"Collections$UnmodifiableCollection", kWrapsC},
      {"Collections$SynchronizedCollection", kWrapsC},
      {"Collections$UnmodifiableMap", kWrapsM},
      {"Collections$SynchronizedMap", kWrapsM},
      {"Collections$SetFromMap", kKeysOfM},
      {"ImmutableCollections$List12", kOneOrTwo},
      {"ImmutableCollections$Set12", kOneOrTwo},
      {"ImmutableCollections$ListN", [](It it) { return it.slice(it.field("elements")); }},
      {"ImmutableCollections$SetN",
       [](It it) {
         return it.sparse(it.field("elements"),
                          [](const Value& value, std::int64_t) { return value.raw.l != nullptr; });
       }},
      {"ImmutableCollections$Map1", [](It it) { return it.one_entry("k0", "v0"); }},
      {"ImmutableCollections$MapN", kInterleaved},
      {"concurrent.ConcurrentHashMap", [](It it) { return it.concurrent_hashed(); }},
      {"concurrent.ConcurrentHashMap$KeySetView", kKeysOfMap},
      {"concurrent.ConcurrentSkipListMap",
       [](It it) {
         return it.linked_entries(it.field("head") == nullptr ? nullptr : it.objects_->object(it.field("head"), "node"),
                                  "next", std::nullopt);
       }},
      {"concurrent.ConcurrentSkipListSet", kKeysOfM},
      {"concurrent.CopyOnWriteArrayList", [](It it) { return it.slice(it.field("array")); }},
      {"concurrent.CopyOnWriteArraySet", [](It it) { return it.inside("al"); }},
      {"concurrent.ConcurrentLinkedQueue", kUncountedChain},
      {"concurrent.ConcurrentLinkedDeque", kUncountedChain},
      {"concurrent.LinkedBlockingQueue",
       [](It it) { return it.chain(it.field("head"), it.objects_->number(it.field("count"), "value"), false); }},
      {"concurrent.LinkedBlockingDeque", [](It it) { return it.chain(it.field("first"), it.number("count"), false); }},
      {"concurrent.ArrayBlockingQueue",
       [](It it) { return it.slice(it.field("items"), it.number("count"), it.number("takeIndex")); }},
      {"concurrent.PriorityBlockingQueue", kHeap},
  };
  return *table;
}

std::optional<Collection> Reading::recognise() const {
  constexpr std::string_view kPackage = "java.util.";
  const jvm::Layout& layout = objects_->layout_of(self_);
  if (layout.element_kind != 0) return slice(self_);
  for (const std::string_view name : layout.lineage) {
    const auto way = name.starts_with(kPackage) ? ways().find(name.substr(kPackage.size())) : ways().end();
    if (way != ways().end()) return way->second(*this);
  }
  return std::nullopt;
}

}  // namespace

std::optional<Collection> as_collection(ObjectReader& objects, jobject object) {
  return Reading(objects, object, 0).recognise();
}

}  // namespace inject::agent
