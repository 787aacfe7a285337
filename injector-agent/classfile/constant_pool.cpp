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

Reference ConstantPool::reference(Index index) const {
  ByteReader reader = contents(index);
  const Index owner = read_index(reader);
  ByteReader name_and_type(contents_of(read_index(reader), Tag::name_and_type), kClassFile);
  const bool is_dynamic = tag(index) == Tag::dynamic || tag(index) == Tag::invoke_dynamic;
  return {is_dynamic ? "" : class_name(owner), utf8(read_index(name_and_type)), utf8(read_index(name_and_type))};
}

std::vector<Reference> ConstantPool::references(Tag tag) const {
  std::vector<Reference> found;
  for (std::size_t index = 1; index < entries_.size(); ++index) {
    if (entries_[index].tag == tag) found.push_back(reference(Index{static_cast<std::uint16_t>(index)}));
  }
  return found;
}

Index ConstantPool::add(Tag tag, std::string_view contents) {
  const std::string whole = static_cast<char>(tag) + std::string(contents);
  Index& index = asked_for_[whole];
  if (index == Index::none) index = find(tag, contents).value_or(Index::none);
  if (index != Index::none) return index;
  if (entries_.size() + 2 > kMostEntries) throw Failure(Exit::failed, "the class's constant pool is full");
  index = Index{static_cast<std::uint16_t>(entries_.size())};
  record(tag, bytes_.size() + 1, contents.size());
  bytes_ += whole;
  return index;
}

Index ConstantPool::add_reference(Tag tag, const Reference& member) {
  const auto pair = [](Index first, Index second) {
    return ByteWriter().u2(number(first)).u2(number(second)).finish();
  };
  const Index owner = add_class(member.owner);
  const Index name = add_utf8(member.name);
  return add(tag, pair(owner, add(Tag::name_and_type, pair(name, add_utf8(member.descriptor)))));
}

void ConstantPool::rewrite_texts(const std::function<std::string(std::string)>& change) {
  const ConstantPool old = std::exchange(*this, {});
  for (const Entry& each : old.entries_) {
    if (each.tag == Tag::unusable) continue;
    std::string contents = old.bytes_.substr(each.start, each.size);
    if (each.tag == Tag::utf8) contents = as_utf8(change(contents.substr(2)));
    record(each.tag, bytes_.size() + 1, contents.size());
    bytes_ += static_cast<char>(each.tag) + contents;
  }
}

}  // namespace inject::classfile
