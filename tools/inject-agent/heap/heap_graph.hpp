#pragma once

#include <array>
#include <bit>
#include <boost/endian/conversion.hpp>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

namespace inject::tool {

// An object's place among all, by rising address within a region.
enum class Node : std::uint32_t { none = UINT32_MAX };

inline std::size_t number(Node node) { return static_cast<std::size_t>(node); }

// Numbers addresses, at a bit for each eight bytes of the heap. A hash table would be larger than the heap.
class AddressIndex {
 public:
  // All are added before the first is looked up.
  void add(std::uint64_t address);
  std::size_t finish();

  [[nodiscard]] Node find(std::uint64_t address) const {
    const Region* region = region_of(address);
    if (region == nullptr) return Node::none;
    const Word& word = region->at(address / kWordSpan % kWords);
    const std::uint64_t bit = std::uint64_t{1} << (address / 8 % 64);
    return (word.bits & bit) == 0
               ? Node::none
               : static_cast<Node>(word.before + static_cast<std::uint32_t>(std::popcount(word.bits & (bit - 1))));
  }

 private:
  static constexpr std::size_t kWordSpan = 512;  // 64 bits, of 8 bytes each
  static constexpr std::size_t kWords = 2048;

  struct Word {
    std::uint64_t bits = 0;
    std::uint32_t before = 0;
  };
  using Region = std::array<Word, kWords>;

  [[nodiscard]] Region* region_of(std::uint64_t address) const {
    const std::uint64_t key = address / (kWordSpan * kWords);
    auto& [cached_key, cached] = recent_[key % recent_.size()];
    if (cached == nullptr || cached_key != key) {
      const auto found = regions_.find(key);
      if (found == regions_.end()) return nullptr;
      cached_key = key;
      cached = found->second.get();
    }
    return cached;
  }

  std::unordered_map<std::uint64_t, std::unique_ptr<Region>> regions_;
  mutable std::vector<std::pair<std::uint64_t, Region*>> recent_{4096};
  std::size_t added_ = 0;
};

// The objects of a heap dump in the hprof format, read where they lie. Damage throws Failure.
class HeapGraph {
 public:
  struct Field {
    std::string_view name;
    std::uint32_t offset = 0;  // in an object's values
  };

  struct Class {
    std::string name;
    Node node = Node::none;
    Class* super = nullptr;
    std::uint64_t super_address = 0;
    std::uint64_t loader = 0;
    std::uint32_t own_bytes = 0;
    std::vector<Field> own_references;
    std::vector<Field> references;  // the strong ones, with those that it inherits
    std::vector<std::pair<std::string_view, std::uint64_t>> statics;
  };

  enum class RootKind { jni, thread, local, other };

  struct Root {
    RootKind kind;
    std::uint64_t address;
  };

  // Which reference of its holder an edge is: a place in `references` or `statics`, or one of these.
  enum Edge : std::uint16_t {
    kElement = UINT16_MAX,
    kItsClass = UINT16_MAX - 1,
    kItsLoader = UINT16_MAX - 2,
    kItsSuperclass = UINT16_MAX - 3
  };

  // The bytes must outlive it.
  explicit HeapGraph(std::string_view dump);

  [[nodiscard]] std::size_t size() const { return offsets_.size(); }
  [[nodiscard]] Node find(std::uint64_t address) const { return address == 0 ? Node::none : index_.find(address); }
  [[nodiscard]] bool is_class(Node node) const { return dump_[offsets_[number(node)]] == kClassDump; }

  // About what the object itself takes, as with compressed references. The dump does not tell.
  [[nodiscard]] std::uint64_t bytes_of(Node node) const;
  // For a class, itself. Null if the dump lacks it.
  [[nodiscard]] const Class* class_of(Node node) const;

  // Calls `visit(Node, Edge)` for each strong reference.
  template <class Visit>
  void for_each_reference(Node node, Visit visit) const {
    const char* record = dump_.data() + offsets_[number(node)];
    const Class* type = *record == kPrimitiveArray ? nullptr : class_of(node);
    if (type == nullptr) return;
    const auto follow = [&](std::uint64_t address, std::size_t edge) {
      if (const Node target = find(address); target != Node::none) visit(target, static_cast<Edge>(edge));
    };
    if (*record == kClassDump) {
      for (std::size_t index = 0; index < type->statics.size(); ++index) follow(type->statics[index].second, index);
      follow(type->loader, kItsLoader);
      return follow(type->super_address, kItsSuperclass);
    }
    const bool is_array = *record == kObjectArray;
    const std::size_t count = big_endian<std::uint32_t>(record + (is_array ? 13 : 21));
    const char* values = record + kHeaderBytes;
    for (std::size_t index = 0; is_array && index < count; ++index)
      follow(big_endian<std::uint64_t>(values + 8 * index), kElement);
    for (std::size_t index = 0; index < type->references.size() && !is_array; ++index) {
      if (type->references[index].offset + std::size_t{8} <= count)
        follow(big_endian<std::uint64_t>(values + type->references[index].offset), index);
    }
    visit(type->node, kItsClass);
  }

  std::unordered_map<std::uint64_t, Class> classes;
  std::vector<Root> roots;

 private:
  static constexpr char kClassDump = 0x20;
  static constexpr char kInstance = 0x21;
  static constexpr char kObjectArray = 0x22;
  static constexpr char kPrimitiveArray = 0x23;
  static constexpr std::size_t kHeaderBytes = 25;  // of an instance, and of an array of objects

  template <class Number>
  static Number big_endian(const char* bytes) {
    return boost::endian::endian_load<Number, sizeof(Number), boost::endian::order::big>(
        reinterpret_cast<const unsigned char*>(bytes));
  }

  void read_records();
  template <class OnObject>
  void scan_segment(std::string_view segment, bool is_first_pass, OnObject on_object);
  std::size_t read_class(std::string_view record, bool keep);
  void link_classes();

  std::string_view dump_;
  std::vector<std::string_view> segments_;
  std::unordered_map<std::uint64_t, std::string_view> texts_;
  std::unordered_map<std::uint64_t, std::uint64_t> class_names_;
  std::array<const Class*, 12> primitive_arrays_{};  // by the format's number for their elements
  AddressIndex index_;
  std::vector<std::uint64_t> offsets_;
  mutable std::vector<std::pair<std::uint64_t, const Class*>> recent_classes_{1024};
};

}  // namespace inject::tool
