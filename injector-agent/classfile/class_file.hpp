#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "classfile/constant_pool.hpp"

// A class file, as chapter 4 of the JVM specification lays it out. Attributes stay bytes until someone asks for one,
// so what is not understood or not touched is written back as it was. Names are internal: java/util/Map$Entry.
namespace inject::classfile {

enum Access : std::uint16_t {
  kPublic = 0x1,
  kPrivate = 0x2,
  kProtected = 0x4,
  kStatic = 0x8,
  kFinal = 0x10,
  kSynchronized = 0x20,  // on a class, "super"
  kVolatile = 0x40,      // on a method, "bridge"
  kTransient = 0x80,     // on a method, "varargs"
  kNative = 0x100,
  kInterface = 0x200,
  kAbstract = 0x400,
  kStrict = 0x800,
  kSynthetic = 0x1000,
  kAnnotation = 0x2000,
  kEnum = 0x4000,
};

inline constexpr int kOldestMajorVersion = 45;

// 8 for major version 52.
constexpr int release_of_version(int major) { return major - 44; }

struct Attribute {
  Index name = Index::none;
  std::string bytes;
  std::size_t offset = 0;  // of `bytes` in the file, for errors

  [[nodiscard]] ByteReader reader() const { return {bytes, kClassFile, offset}; }
};

using Attributes = std::vector<Attribute>;

Attributes read_attributes(ByteReader& reader, const ConstantPool& pool);
void write_attributes(ByteWriter& writer, const Attributes& attributes);

// A field or a method.
struct Member {
  std::uint16_t access = 0;
  Index name = Index::none;
  Index descriptor = Index::none;
  Attributes attributes{};

  [[nodiscard]] bool is(Access flag) const { return (access & flag) != 0; }
};

struct ClassFile {
  // Throws Failure, with the offset, if the structure is damaged. It is no verifier.
  static ClassFile parse(std::string_view bytes);

  // A class of Java 8 with no members, that extends Object.
  static ClassFile empty(std::string_view name);

  [[nodiscard]] std::string write() const;

  [[nodiscard]] std::string name() const { return pool.class_name(this_class); }
  [[nodiscard]] std::string name_of(const Member& member) const { return pool.utf8(member.name); }
  [[nodiscard]] std::string descriptor_of(const Member& member) const { return pool.utf8(member.descriptor); }

  // Name and descriptor, which together identify a member.
  [[nodiscard]] std::string key_of(const Member& member) const { return name_of(member) + ":" + descriptor_of(member); }

  // Null if there is none.
  [[nodiscard]] const Attribute* find(const Attributes& among, std::string_view attribute) const;

  // Of an attribute that is one text, such as Signature or SourceFile.
  [[nodiscard]] std::optional<std::string> text_in(const Attributes& among, std::string_view attribute) const;

  // Of an attribute that is a list of classes, such as Exceptions or NestMembers.
  [[nodiscard]] std::vector<std::string> classes_in(const Attributes& among, std::string_view attribute) const;

  std::uint16_t minor_version = 0;
  std::uint16_t major_version = 0;
  ConstantPool pool;
  std::uint16_t access = 0;
  Index this_class = Index::none;
  Index super_class = Index::none;
  std::vector<Index> interfaces;
  std::vector<Member> fields;
  std::vector<Member> methods;
  Attributes attributes;
};

using MembersByKey = std::map<std::string, const Member*>;
MembersByKey by_key(const ClassFile& file, const std::vector<Member>& members);

}  // namespace inject::classfile
