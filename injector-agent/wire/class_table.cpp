#include "wire/class_table.hpp"

#include "base/bytes.hpp"

namespace inject::wire {
namespace {

constexpr std::string_view kPayload = "a message between the tool and the agent";

enum ClassFlag : unsigned { kModifiable = 1, kLinked = 2, kInitialised = 4 };

void put_text(ByteWriter& writer, std::string_view text) { writer.u4(text.size()).raw(text); }

std::string get_text(ByteReader& reader) { return std::string(reader.take(reader.u4())); }

std::uint32_t get_index(ByteReader& reader, std::size_t count) {
  const std::uint32_t index = reader.u4();
  if (index >= count) reader.fail("an index is out of range");
  return index;
}

}  // namespace

Message ClassTable::encode() const {
  ByteWriter writer;
  writer.u4(loaders.size());
  for (const Loader& loader : loaders) {
    put_text(writer, loader.label);
    if (loader.parent) writer.u4(*loader.parent);
  }
  writer.u4(origins.size());
  for (const Origin& origin : origins) {
    put_text(writer, origin.source);
    put_text(writer, origin.module);
  }
  for (const LoadedClass& each : classes) {
    put_text(writer, each.name);
    writer.u4(each.loader)
        .u4(each.origin)
        .u1((each.modifiable ? kModifiable : 0U) | (each.linked ? kLinked : 0U) |
            (each.initialised ? kInitialised : 0U));
  }
  return {{{"type", kType}, {"members", members}}, writer.finish()};
}

ClassTable ClassTable::decode(const Message& message) {
  ByteReader reader(message.payload, kPayload);
  ClassTable table;
  table.members = message.fields.at("members").to_number<std::size_t>();
  for (std::size_t left = reader.u4(); left > 0; --left) {
    const std::size_t earlier = table.loaders.size();
    table.loaders.push_back(
        {get_text(reader), earlier == 0 ? std::nullopt : std::optional(get_index(reader, earlier))});
  }
  for (std::size_t left = reader.u4(); left > 0; --left) table.origins.push_back({get_text(reader), get_text(reader)});
  constexpr std::size_t kBytesOfAShortEntry = 32;
  table.classes.reserve(reader.left() / kBytesOfAShortEntry);
  while (!reader.at_end()) {
    LoadedClass each{get_text(reader), get_index(reader, table.loaders.size()),
                     get_index(reader, table.origins.size())};
    const unsigned flags = reader.u1();
    each.modifiable = (flags & kModifiable) != 0;
    each.linked = (flags & kLinked) != 0;
    each.initialised = (flags & kInitialised) != 0;
    table.classes.push_back(std::move(each));
  }
  return table;
}

std::string pack_files(const std::vector<std::string>& files) {
  ByteWriter writer;
  for (const std::string& file : files) put_text(writer, file);
  return writer.finish();
}

std::vector<std::string> unpack_files(std::string_view payload) {
  std::vector<std::string> files;
  for (ByteReader reader(payload, kPayload); !reader.at_end();) files.push_back(get_text(reader));
  return files;
}

}  // namespace inject::wire
