#include "wire/jdwp.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/endian/conversion.hpp>

#include "base/text.hpp"
#include "base/unicode.hpp"

namespace inject::wire::jdwp {
namespace {

constexpr std::uint8_t kReplyFlag = 0x80;

std::size_t width_of(char tag) {
  if (tag == 'V') return 0;
  if (tag == 'Z' || tag == 'B') return 1;
  if (tag == 'C' || tag == 'S') return 2;
  if (tag == 'I' || tag == 'F') return 4;
  if (std::string_view("JDL[stglc").find(tag) != std::string_view::npos) return 8;
  throw Malformed(fmt::format("a value has the unknown tag {}", static_cast<int>(tag)));
}

}  // namespace

ByteReader& Reader::with(std::size_t size) {
  if (size > bytes_.left()) throw Malformed("it ends too early");
  return bytes_;
}

std::size_t Reader::count() {
  const std::size_t items = with(4).u4();
  with(items);
  return items;
}

std::string Reader::modified_utf8() { return inject::modified_utf8(valid_utf8(bytes())); }

std::uint64_t Reader::value(char tag) {
  std::uint64_t bits = 0;
  for (std::size_t left = width_of(tag); left > 0; --left) bits = bits << 8 | byte();
  return bits;
}

Writer& Writer::bits(std::uint64_t value, std::size_t width) {
  std::array<char, 8> bytes{};
  boost::endian::store_big_u64(reinterpret_cast<unsigned char*>(bytes.data()), value);
  return raw({bytes.data() + bytes.size() - width, width});
}

Writer& Writer::text(std::string_view value) {
  if (std::ranges::all_of(value, [](char byte) { return (byte & 0x80) == 0; })) return int32(value.size()).raw(value);
  const std::string valid = valid_utf8(value);
  return int32(valid.size()).raw(valid);
}

Writer& Writer::value(char tag, std::uint64_t value) { return bits(value, width_of(tag)); }

Writer& Writer::raw(std::string_view more) {
  data_ += more;
  return *this;
}

std::string Writer::as_reply(std::uint32_t id, std::uint16_t error) const {
  return ByteWriter().u4(kHeaderBytes + data_.size()).u4(id).u1(kReplyFlag).u2(error).raw(data_).finish();
}

std::string Writer::as_events(std::uint32_t id) const {
  constexpr std::size_t kEventSet = 64;
  constexpr std::size_t kComposite = 100;
  return ByteWriter().u4(kHeaderBytes + data_.size()).u4(id).u1(0).u1(kEventSet).u1(kComposite).raw(data_).finish();
}

std::optional<Packet> Packet::first_in(std::string_view bytes) {
  if (bytes.size() < 4) return std::nullopt;
  Reader header(bytes);
  const std::size_t size = static_cast<std::uint32_t>(header.int32());
  if (size < kHeaderBytes) throw Malformed(fmt::format("its length is {}, less than a header", size));
  if (size > kMaxPacketBytes)
    throw Malformed(fmt::format("its length is {}, past the limit of {}", byte_size(size), byte_size(kMaxPacketBytes)));
  if (bytes.size() < size) return std::nullopt;
  const auto id = static_cast<std::uint32_t>(header.int32());
  const std::uint8_t flags = header.byte();
  if (flags != 0 && flags != kReplyFlag) throw Malformed(fmt::format("it has the unknown flags {:#x}", flags));
  return Packet{
      size, id, flags == kReplyFlag, header.byte(), header.byte(), bytes.substr(kHeaderBytes, size - kHeaderBytes)};
}

std::size_t whole_packets(std::string_view bytes) {
  std::size_t size = 0;
  while (const auto packet = Packet::first_in(bytes.substr(size))) size += packet->size;
  return size;
}

std::string vm_death_packet() {
  constexpr int kVmDeath = 99;
  return Writer().byte(0).int32(1).byte(kVmDeath).int32(0).as_events(0);
}

}  // namespace inject::wire::jdwp
