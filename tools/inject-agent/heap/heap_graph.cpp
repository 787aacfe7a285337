#include "heap/heap_graph.hpp"

#include <algorithm>

#include "base/bytes.hpp"
#include "classfile/java_types.hpp"
#include "platform/console.hpp"

namespace inject::tool {
namespace {

constexpr std::string_view kHeapDump = "the heap dump";
constexpr std::uint8_t kObjectType = 2;

std::size_t size_of_type(std::uint8_t type, const ByteReader& reader) {
  constexpr std::array<std::uint8_t, 12> kSizes{0, 0, 8, 0, 1, 2, 4, 8, 1, 2, 4, 8};
  if (type >= kSizes.size() || kSizes[type] == 0) reader.fail("a value has an unknown type");
  return kSizes[type];
}

// A root's kind, and how many bytes follow its address.
std::pair<HeapGraph::RootKind, std::size_t> root_form(std::uint8_t tag, const ByteReader& reader) {
  using Kind = HeapGraph::RootKind;
  switch (tag) {
    case 0x01:
      return {Kind::jni, 8};
    case 0x02:
    case 0x03:
      return {Kind::local, 8};
    case 0x04:
    case 0x06:
      return {Kind::local, 4};
    case 0x08:
      return {Kind::thread, 8};
    case 0x05:
    case 0x07:
    case 0xFF:
      return {Kind::other, 0};
    default:
      reader.fail("a record has an unknown tag");
  }
}

}  // namespace

void AddressIndex::add(std::uint64_t address) {
  Region* region = region_of(address);
  if (region == nullptr) {
    // A real heap's objects lie together. This keeps a forged dump from taking all memory.
    if (regions_.size() > 16384 + added_ / 1024)
      throw Failure(Exit::failed, "the heap dump's addresses are not a heap's");
    region = (regions_[address / (kWordSpan * kWords)] = std::make_unique<Region>()).get();
  }
  (*region)[address / kWordSpan % kWords].bits |= std::uint64_t{1} << (address / 8 % 64);
  if (++added_ >= number(Node::none)) throw Failure(Exit::usage, "the heap is past the limit of four billion objects");
}

std::size_t AddressIndex::finish() {
  std::uint32_t count = 0;
  for (const auto& [key, region] : regions_) {
    for (Word& word : *region)
      word.before = std::exchange(count, count + static_cast<std::uint32_t>(std::popcount(word.bits)));
  }
  return count;
}

// Returns the record's size.
std::size_t HeapGraph::read_class(std::string_view record, bool keep) {
  ByteReader reader(record, kHeapDump, static_cast<std::size_t>(record.data() - dump_.data()));
  reader.take(1);
  const std::uint64_t address = reader.u8();
  Class type;
  reader.take(4);
  type.super_address = reader.u8();
  type.loader = reader.u8();
  for (const char* name : {"<signers>", "<protection domain>"}) type.statics.emplace_back(name, reader.u8());
  reader.take(20);
  for (std::size_t left = reader.u2(); left > 0; --left) {
    reader.take(2);
    reader.take(size_of_type(reader.u1(), reader));
  }
  for (std::size_t left = reader.u2(); left > 0; --left) {
    const std::string_view name = texts_[reader.u8()];
    const std::uint8_t kind = reader.u1();
    const std::string_view value = reader.take(size_of_type(kind, reader));
    if (kind == kObjectType && type.statics.size() < kItsSuperclass)
      type.statics.emplace_back(name, big_endian<std::uint64_t>(value.data()));
  }
  for (std::size_t left = reader.u2(); left > 0; --left) {
    const std::string_view name = texts_[reader.u8()];
    const std::uint8_t kind = reader.u1();
    if (kind == kObjectType) type.own_references.push_back({name, type.own_bytes});
    type.own_bytes += static_cast<std::uint32_t>(size_of_type(kind, reader));
  }
  if (keep) classes[address] = std::move(type);
  return reader.position();
}

template <class OnObject>
void HeapGraph::scan_segment(std::string_view segment, bool is_first_pass, OnObject on_object) {
  if (platform::interrupted()) throw Cancelled();
  for (std::size_t size = 0; !segment.empty(); segment.remove_prefix(size)) {
    const char* record = segment.data();
    const auto offset = static_cast<std::size_t>(record - dump_.data());
    const auto here = [&] { return ByteReader(segment, kHeapDump, offset); };
    const auto count_at = [&](std::size_t at) {
      return segment.size() >= at + 5 ? std::size_t{big_endian<std::uint32_t>(record + at)} : 0;
    };
    const bool is_object = *record >= kClassDump && *record <= kPrimitiveArray;
    if (*record == kInstance) {
      size = kHeaderBytes + (segment.size() >= kHeaderBytes ? big_endian<std::uint32_t>(record + 21) : 0);
    } else if (*record == kObjectArray) {
      size = kHeaderBytes + 8 * count_at(13);
    } else if (*record == kPrimitiveArray) {
      size = 18 + (count_at(13) == 0 ? 0 : count_at(13) * size_of_type(static_cast<std::uint8_t>(record[17]), here()));
    } else {
      size = is_object ? read_class(segment, is_first_pass)
                       : 9 + root_form(static_cast<std::uint8_t>(*record), here()).second;
    }
    if (size > segment.size()) here().fail("it ends too early");
    const auto address = big_endian<std::uint64_t>(record + 1);
    if (is_object) on_object(address, offset);
    if (!is_object && is_first_pass)
      roots.push_back({root_form(static_cast<std::uint8_t>(*record), here()).first, address});
  }
}

void HeapGraph::read_records() {
  using namespace std::string_view_literals;
  ByteReader reader(dump_, kHeapDump);
  if (!reader.take(19).starts_with("JAVA PROFILE 1.0."sv) || reader.u4() != 8) reader.fail("it is not a 64-bit JVM's");
  reader.take(8);
  while (!reader.at_end()) {
    const std::uint8_t tag = reader.u1();
    reader.take(4);
    const std::string_view body = reader.take(reader.u4());
    ByteReader fields(body, kHeapDump, reader.offset() - body.size());
    if (tag == 0x01) {
      const std::uint64_t id = fields.u8();
      texts_[id] = body.substr(8);
    } else if (tag == 0x02) {
      fields.take(4);
      const std::uint64_t address = fields.u8();
      fields.take(4);
      class_names_[address] = fields.u8();
    } else if (tag == 0x0C || tag == 0x1C) {
      segments_.push_back(body);
    }
  }
}

void HeapGraph::link_classes() {
  constexpr std::size_t kDeepestHierarchy = 1000;
  for (auto& [address, type] : classes) {
    const std::string_view name = texts_[class_names_[address]];
    type.name = name.starts_with('[') ? classfile::class_name_of(name) : classfile::binary_name(name);
    if (const std::size_t kind = std::string_view("ZCFDBSIJ").find(name.empty() ? ' ' : name.back());
        name.size() == 2 && name[0] == '[' && kind < 8)
      primitive_arrays_.at(kind + 4) = &type;
    if (const std::size_t suffix = type.name.rfind("+0x"); suffix != std::string::npos)
      type.name[suffix] = '/';  // of a hidden class
    type.node = index_.find(address);
    if (const auto super = classes.find(type.super_address); super != classes.end()) type.super = &super->second;
  }
  for (auto& [address, type] : classes) {
    std::uint32_t start = 0;
    std::size_t depth = 0;
    for (const Class* each = &type; each != nullptr; start += each->own_bytes, each = each->super) {
      if (++depth > kDeepestHierarchy) throw Failure(Exit::failed, "the heap dump's classes extend each other");
      const bool is_reference = each->name == "java.lang.ref.Reference";
      for (const auto& [name, offset] : each->own_references) {
        if (!(is_reference && (name == "referent" || name == "discovered")) && type.references.size() < kItsSuperclass)
          type.references.push_back({name, start + offset});
      }
    }
  }
}

HeapGraph::HeapGraph(std::string_view dump) : dump_(dump) {
  read_records();
  for (const std::string_view segment : segments_)
    scan_segment(segment, true, [&](std::uint64_t address, std::size_t) { index_.add(address); });
  const std::size_t count = index_.finish();
  offsets_.reserve(count);
  platform::expect_to_fill(offsets_.data(), count * sizeof(std::uint64_t));
  offsets_.resize(count);
  for (const std::string_view segment : segments_)
    scan_segment(segment, false, [&](std::uint64_t address, std::size_t offset) {
      offsets_.at(number(index_.find(address))) = offset;
    });
  link_classes();
}

std::uint64_t HeapGraph::bytes_of(Node node) const {
  const char* record = dump_.data() + offsets_[number(node)];
  const std::uint64_t count = big_endian<std::uint32_t>(record + (*record == kInstance ? 21 : 13));
  const std::uint64_t bytes =
      *record == kInstance
          ? 12 + count - std::min(count, 4 * class_of(node)->references.size())
          : 16 + (count == 0 || *record == kObjectArray
                      ? 4 * count
                      : count * size_of_type(static_cast<std::uint8_t>(record[17]), {{}, "the heap dump"}));
  return (bytes + 7) / 8 * 8;
}

const HeapGraph::Class* HeapGraph::class_of(Node node) const {
  const char* record = dump_.data() + offsets_[number(node)];
  if (*record == kPrimitiveArray)
    return primitive_arrays_[static_cast<std::uint8_t>(record[17]) % primitive_arrays_.size()];
  const auto address = big_endian<std::uint64_t>(record + (*record == kClassDump ? 1 : *record == kInstance ? 13 : 17));
  auto& [cached_address, cached] = recent_classes_[address / 8 % recent_classes_.size()];
  if (cached == nullptr || cached_address != address) {
    const auto found = classes.find(address);
    cached_address = address;
    cached = found == classes.end() ? nullptr : &found->second;
  }
  return cached;
}

}  // namespace inject::tool
