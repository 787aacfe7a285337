#pragma once

#include <optional>

#include "base/bytes.hpp"

// The packets of the Java Debug Wire Protocol. The tool only cuts them from the stream, and the agent answers them.
namespace inject::wire::jdwp {

inline constexpr std::string_view kHandshake = "JDWP-Handshake";
inline constexpr std::size_t kHeaderBytes = 11;
inline constexpr std::size_t kMaxPacketBytes = std::size_t{64} << 20;

// The messages of the "debug" command, besides "ready", "note" and "finish".
inline constexpr std::string_view kConnected = "connected";        // from the tool
inline constexpr std::string_view kDisconnected = "disconnected";  // from the tool
inline constexpr std::string_view kPackets = "packets";            // both ways, whole ones as the payload
inline constexpr std::string_view kReleased = "released";          // from the agent, once it has undone all

// It ends the debugger's connection.
class Malformed : public Failure {
 public:
  explicit Malformed(const std::string& why) : Failure(Exit::failed, "the debugger sent a malformed packet: " + why) {}
};

// The data of a packet. All ids have eight bytes. Everything throws Malformed.
class Reader {
 public:
  explicit Reader(std::string_view bytes) : bytes_(bytes, "a packet") {}

  std::uint8_t byte() { return with(1).u1(); }
  std::int32_t int32() { return static_cast<std::int32_t>(with(4).u4()); }
  template <class Id = std::uint64_t>
  Id id() {
    return Id{with(8).u8()};
  }
  // Of a list whose items take at least a byte each.
  std::size_t count();
  std::string_view bytes() { return bytes_.take(count()); }
  // As the JVM writes it.
  std::string modified_utf8();
  // The bits of a value with that tag: a primitive, or an object's id.
  std::uint64_t value(char tag);

 private:
  ByteReader& with(std::size_t size);

  ByteReader bytes_;
};

class Writer {
 public:
  template <class Small>
  Writer& byte(Small value) {
    return bits(static_cast<std::uint8_t>(value), 1);
  }
  template <class Number>
  Writer& int32(Number value) {
    return bits(static_cast<std::uint32_t>(value), 4);
  }
  template <class Id>
  Writer& id(Id value) {
    return bits(static_cast<std::uint64_t>(value), 8);
  }
  // From UTF-8, or the JVM's form of it.
  Writer& text(std::string_view value);
  Writer& value(char tag, std::uint64_t value);
  Writer& raw(std::string_view more);

  [[nodiscard]] const std::string& data() const { return data_; }
  [[nodiscard]] std::string as_reply(std::uint32_t id, std::uint16_t error = 0) const;
  [[nodiscard]] std::string as_events(std::uint32_t id) const;

 private:
  Writer& bits(std::uint64_t value, std::size_t width);

  std::string data_;
};

struct Packet {
  // The first of `bytes`, or nothing while it is not whole. Throws Malformed as soon as its start shows that.
  static std::optional<Packet> first_in(std::string_view bytes);

  std::size_t size = 0;
  std::uint32_t id = 0;
  bool is_reply = false;
  std::uint8_t set = 0;
  std::uint8_t command = 0;
  std::string_view data;
};

// How many of the bytes make whole packets.
std::size_t whole_packets(std::string_view bytes);

// What tells a debugger that the application has exited.
std::string vm_death_packet();

}  // namespace inject::wire::jdwp
