#include "classfile/class_file.hpp"

namespace inject::classfile {
namespace {

constexpr std::uint32_t kMagic = 0xCAFEBABE;

// Checked at once, so that damage is reported where the index stands rather than when it is first used.
Index read_checked(ByteReader& reader, const ConstantPool& pool, Tag expected, bool optional = false) {
  const ByteReader before = reader;
  const Index index = read_index(reader);
  if (optional && index == Index::none) return index;
  try {
    static_cast<void>(expected == Tag::utf8 ? pool.utf8(index) : pool.class_name(index));
  } catch (const Failure&) {
    before.fail("constant " + std::to_string(number(index)) +
                (expected == Tag::utf8 ? " is not a name" : " is not a class"));
  }
  return index;
}

std::vector<Member> read_members(ByteReader& reader, const ConstantPool& pool) {
  std::vector<Member> members;
  for (std::size_t left = reader.u2(); left > 0; --left) {
    members.push_back({reader.u2(), read_checked(reader, pool, Tag::utf8), read_checked(reader, pool, Tag::utf8),
                       read_attributes(reader, pool)});
  }
  return members;
}

void write_members(ByteWriter& writer, const std::vector<Member>& members) {
  writer.u2(members.size());
  for (const Member& member : members) {
    writer.u2(member.access).u2(number(member.name)).u2(number(member.descriptor));
    write_attributes(writer, member.attributes);
  }
}

}  // namespace

Attributes read_attributes(ByteReader& reader, const ConstantPool& pool) {
  Attributes attributes;
  for (std::size_t left = reader.u2(); left > 0; --left) {
    const Index name = read_checked(reader, pool, Tag::utf8);
    const std::size_t size = reader.u4();
    const std::size_t offset = reader.offset();
    attributes.push_back({name, std::string(reader.take(size)), offset});
  }
  return attributes;
}

void write_attributes(ByteWriter& writer, const Attributes& attributes) {
  writer.u2(attributes.size());
  for (const Attribute& attribute : attributes)
    writer.u2(number(attribute.name)).u4(attribute.bytes.size()).raw(attribute.bytes);
}

ClassFile ClassFile::parse(std::string_view bytes) {
  ByteReader reader(bytes, kClassFile);
  if (ByteReader(reader).u4() != kMagic) reader.fail("it does not start like one");
  reader.take(4);
  ClassFile file;
  file.minor_version = reader.u2();
  file.major_version = reader.u2();
  if (file.major_version < kOldestMajorVersion) reader.fail("its version is older than Java's first");
  file.pool = ConstantPool(reader);
  file.access = reader.u2();
  file.this_class = read_checked(reader, file.pool, Tag::class_name);
  file.super_class = read_checked(reader, file.pool, Tag::class_name, true);
  for (std::size_t left = reader.u2(); left > 0; --left)
    file.interfaces.push_back(read_checked(reader, file.pool, Tag::class_name));
  file.fields = read_members(reader, file.pool);
  file.methods = read_members(reader, file.pool);
  file.attributes = read_attributes(reader, file.pool);
  reader.expect_end();
  return file;
}

ClassFile ClassFile::empty(std::string_view name) {
  ClassFile file;
  file.major_version = 52;
  file.access = kFinal | kSynchronized;
  file.this_class = file.pool.add_class(name);
  file.super_class = file.pool.add_class("java/lang/Object");
  return file;
}

std::string ClassFile::write() const {
  ByteWriter writer;
  writer.u4(kMagic).u2(minor_version).u2(major_version);
  pool.write(writer);
  writer.u2(access).u2(number(this_class)).u2(number(super_class)).u2(interfaces.size());
  for (const Index each : interfaces) writer.u2(number(each));
  write_members(writer, fields);
  write_members(writer, methods);
  write_attributes(writer, attributes);
  return writer.finish();
}

const Attribute* ClassFile::find(const Attributes& among, std::string_view attribute) const {
  for (const Attribute& each : among) {
    if (pool.is(each.name, attribute)) return &each;
  }
  return nullptr;
}

std::optional<std::string> ClassFile::text_in(const Attributes& among, std::string_view attribute) const {
  const Attribute* found = find(among, attribute);
  return found == nullptr ? std::nullopt : std::optional(pool.utf8(Index{found->reader().u2()}));
}

std::vector<std::string> ClassFile::classes_in(const Attributes& among, std::string_view attribute) const {
  std::vector<std::string> names;
  if (const Attribute* found = find(among, attribute)) {
    ByteReader reader = found->reader();
    for (std::size_t left = reader.u2(); left > 0; --left) names.push_back(pool.class_name(read_index(reader)));
  }
  return names;
}

MembersByKey by_key(const ClassFile& file, const std::vector<Member>& members) {
  MembersByKey found;
  for (const Member& member : members) found.emplace(file.key_of(member), &member);
  return found;
}

}  // namespace inject::classfile
