#include "classfile/constant_pool.hpp"

#include <fmt/format.h>

namespace inject::classfile {
namespace {

constexpr std::size_t kPoolStart = 10;  // after the magic number, the version and the count
constexpr std::size_t kMostEntries = 65535;

void skip_contents(ByteReader& reader, Tag tag) {
  switch (tag) {
    case Tag::utf8:
      reader.take(reader.u2());
      return;
    case Tag::class_name:
    case Tag::string:
    case Tag::method_type:
    case Tag::module:
    case Tag::package:
      reader.take(2);
      return;
    case Tag::method_handle:
      reader.take(3);
      return;
    case Tag::int32:
    case Tag::float32:
    case Tag::field:
    case Tag::method:
    case Tag::interface_method:
    case Tag::name_and_type:
    case Tag::dynamic:
    case Tag::invoke_dynamic:
      reader.take(4);
      return;
    case Tag::int64:
    case Tag::float64:
      reader.take(8);
      return;
    case Tag::unusable:
      break;
  }
  reader.fail(fmt::format("no constant has the tag {}", static_cast<int>(tag)));
}

}  // namespace

ConstantPool::ConstantPool(ByteReader& reader) {
  const std::size_t count = reader.u2();
  const std::size_t first = reader.position();
  entries_.reserve(count);
  while (entries_.size() < count) {
    const Tag tag{reader.u1()};
    const std::size_t start = reader.position();
    skip_contents(reader, tag);
    record(tag, start - first, reader.position() - start);
  }
  if (entries_.size() != count) reader.fail("the count of constants is wrong");
  bytes_ = reader.since(first);
}

void ConstantPool::record(Tag tag, std::size_t start, std::size_t size) {
  entries_.push_back({tag, static_cast<std::uint32_t>(start), static_cast<std::uint32_t>(size)});
  if (tag == Tag::int64 || tag == Tag::float64) entries_.emplace_back();
}

void ConstantPool::write(ByteWriter& writer) const { writer.u2(entries_.size()).raw(bytes_); }

const ConstantPool::Entry& ConstantPool::entry(Index index) const {
  if (number(index) >= entries_.size() || entries_[number(index)].tag == Tag::unusable) {
    ByteReader({}, kClassFile, kPoolStart).fail(fmt::format("the pool has no constant {}", number(index)));
  }
  return entries_[number(index)];
}

ByteReader ConstantPool::contents(Index index) const {
  const Entry& found = entry(index);
  return {std::string_view(bytes_).substr(found.start, found.size), kClassFile, kPoolStart + found.start};
}

std::string_view ConstantPool::contents_of(Index index, Tag expected) const {
  const Entry& found = entry(index);
  if (found.tag != expected)
    contents(index).fail(fmt::format("constant {} is of the wrong kind for its use", number(index)));
  return std::string_view(bytes_).substr(found.start, found.size);
}

std::string ConstantPool::class_name(Index index) const {
  return utf8(Index{ByteReader(contents_of(index, Tag::class_name), kClassFile).u2()});
}

std::optional<Index> ConstantPool::find(Tag tag, std::string_view contents) const {
  for (std::size_t index = 1; index < entries_.size(); ++index) {
    const Entry& each = entries_[index];
    if (each.tag == tag && std::string_view(bytes_).substr(each.start, each.size) == contents)
      return Index{static_cast<std::uint16_t>(index)};
  }
  return std::nullopt;
}

Index ConstantPool::add(Tag tag, std::string_view contents) {
  if (const auto found = find(tag, contents)) return *found;
  const std::size_t index = entries_.size();
  if (index + 2 > kMostEntries) throw Failure(Exit::failed, "the class's constant pool is full");
  bytes_ += static_cast<char>(tag);
  record(tag, bytes_.size(), contents.size());
  bytes_ += contents;
  return Index{static_cast<std::uint16_t>(index)};
}

}  // namespace inject::classfile
