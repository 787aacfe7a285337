#include "classfile/records.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace inject::classfile {
namespace {

constexpr std::string_view kTypeAnnotations = "RuntimeVisibleTypeAnnotations";

// Writes each component's attributes again, less `dropped`. With `counts_may_be_high`, a name that is no such
// attribute's is taken for the start of the next component.
void rewrite_record(ClassFile& file, bool counts_may_be_high, std::string_view dropped) {
  const auto record =
      std::ranges::find_if(file.attributes, [&](const Attribute& each) { return file.pool.is(each.name, "Record"); });
  if (record == file.attributes.end()) return;
  ByteReader reader = record->reader();
  ByteWriter writer;
  const std::size_t components = reader.u2();
  writer.u2(components);
  for (std::size_t component = 0; component < components; ++component) {
    writer.raw(reader.take(4));
    Attributes kept;
    for (std::size_t left = reader.u2(); left > 0 && !reader.at_end(); --left) {
      const std::string name = file.pool.utf8(Index{ByteReader(reader).u2()});
      if (counts_may_be_high && name != "Signature" && !(name.starts_with("Runtime") && name.ends_with("Annotations")))
        break;
      Attribute attribute{read_index(reader), std::string(reader.take(reader.u4()))};
      if (name != dropped) kept.push_back(std::move(attribute));
    }
    write_attributes(writer, kept);
  }
  reader.expect_end();
  record->bytes = writer.finish();
}

}  // namespace

std::string with_record_repaired(std::string bytes) {
  if (!contains(bytes, "java/lang/Record")) return bytes;
  try {
    ClassFile file = ClassFile::parse(bytes);
    rewrite_record(file, true, {});
    return file.write();
  } catch (const Failure&) {  // then it is not that fault
    return bytes;
  }
}

void drop_record_type_annotations(ClassFile& file) { rewrite_record(file, false, kTypeAnnotations); }

}  // namespace inject::classfile
