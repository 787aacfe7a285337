#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "base/bytes.hpp"

namespace inject::classfile {

inline constexpr std::string_view kClassFile = "the class file";

// The number of a constant. `none` stands where one is optional.
enum class Index : std::uint16_t { none = 0 };

inline Index read_index(ByteReader& reader) { return Index{reader.u2()}; }
inline std::size_t number(Index index) { return static_cast<std::size_t>(index); }

enum class Tag : std::uint8_t {
  unusable = 0,  // entry 0, and the one after a long or a double
  utf8 = 1,
  int32 = 3,
  float32 = 4,
  int64 = 5,
  float64 = 6,
  class_name = 7,
  string = 8,
  field = 9,
  method = 10,
  interface_method = 11,
  name_and_type = 12,
  method_handle = 15,
  method_type = 16,
  dynamic = 17,
  invoke_dynamic = 18,
  module = 19,
  package = 20,
};

// A field or a method as code names it. A dynamic constant or call has no owner.
struct Reference {
  std::string owner;
  std::string name;
  std::string descriptor;

  auto operator<=>(const Reference&) const = default;  // NOLINT(modernize-use-nullptr): it has no 0
};

// Entries are only ever appended: HotSpot merges a redefined class's pool into the old one, and a pool that was
// rebuilt makes that grow without end. Text is in the class file's own modified UTF-8.
class ConstantPool {
 public:
  ConstantPool() = default;
  explicit ConstantPool(ByteReader& reader);
  void write(ByteWriter& writer) const;

  // These throw Failure if there is no such entry, or it is of another kind.
  [[nodiscard]] Tag tag(Index index) const { return entry(index).tag; }
  [[nodiscard]] std::string utf8(Index index) const { return std::string(utf8_view(index)); }
  [[nodiscard]] std::string class_name(Index index) const;
  [[nodiscard]] Reference reference(Index index) const;
  [[nodiscard]] std::vector<Reference> references(Tag tag) const;

  // Reads what follows the entry's tag. Valid until the next addition.
  [[nodiscard]] ByteReader contents(Index index) const;

  [[nodiscard]] bool is(Index index, std::string_view text) const { return utf8_view(index) == text; }

  [[nodiscard]] std::optional<Index> find(Tag tag, std::string_view contents) const;
  [[nodiscard]] std::optional<Index> find_utf8(std::string_view text) const { return find(Tag::utf8, as_utf8(text)); }

  // An equal entry is used again.
  Index add(Tag tag, std::string_view contents);
  Index add_utf8(std::string_view text) { return add(Tag::utf8, as_utf8(text)); }
  Index add_class(std::string_view name) {
    return add(Tag::class_name, ByteWriter().u2(number(add_utf8(name))).finish());
  }
  Index add_reference(Tag tag, const Reference& member);

  // Changes every text, and so renames whatever it names.
  void rewrite_texts(const std::function<std::string(std::string)>& change);

 private:
  struct Entry {
    Tag tag = Tag::unusable;
    std::uint32_t start = 0;  // of its contents, in bytes_
    std::uint32_t size = 0;
  };

  static std::string as_utf8(std::string_view text) { return ByteWriter().u2(text.size()).raw(text).finish(); }
  [[nodiscard]] const Entry& entry(Index index) const;
  [[nodiscard]] std::string_view contents_of(Index index, Tag expected) const;
  [[nodiscard]] std::string_view utf8_view(Index index) const { return contents_of(index, Tag::utf8).substr(2); }
  void record(Tag tag, std::size_t start, std::size_t size);

  std::string bytes_;
  std::vector<Entry> entries_{1};
  std::unordered_map<std::string, Index> asked_for_;  // spares add its search, by tag and contents
};

}  // namespace inject::classfile
