#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/failure.hpp"

namespace inject {

// Reads big-endian data that may be damaged. Every fault names its offset in the whole input.
class ByteReader {
 public:
  // `what` names the input in errors; `base` is where `bytes` start within it.
  ByteReader(std::string_view bytes, std::string_view what, std::size_t base = 0)
      : bytes_(bytes), what_(what), base_(base) {}

  std::uint8_t u1() { return static_cast<std::uint8_t>(number(1)); }
  std::uint16_t u2() { return static_cast<std::uint16_t>(number(2)); }
  std::uint32_t u4() { return static_cast<std::uint32_t>(number(4)); }
  std::uint64_t u8() { return number(8); }

  std::string_view take(std::size_t count) {
    if (count > bytes_.size() - at_) fail("it ends too early");
    at_ += count;
    return bytes_.substr(at_ - count, count);
  }

  [[nodiscard]] std::size_t position() const { return at_; }
  [[nodiscard]] std::size_t offset() const { return base_ + at_; }
  [[nodiscard]] std::size_t left() const { return bytes_.size() - at_; }
  [[nodiscard]] bool at_end() const { return at_ == bytes_.size(); }
  [[nodiscard]] std::string_view since(std::size_t position) const { return bytes_.substr(position, at_ - position); }

  void expect_end() const {
    if (!at_end()) fail("there are bytes past its end");
  }

  [[noreturn]] void fail(std::string_view why) const {
    throw Failure(Exit::failed,
                  std::string(what_) + " is damaged at offset " + std::to_string(offset()) + ": " + std::string(why));
  }

 private:
  std::uint64_t number(std::size_t width) {
    std::uint64_t value = 0;
    for (const char byte : take(width)) value = value << 8 | static_cast<unsigned char>(byte);
    return value;
  }

  std::string_view bytes_;
  std::string_view what_;
  std::size_t base_;
  std::size_t at_ = 0;
};

// Writes big-endian data. A value too large for its field is refused, never cut.
class ByteWriter {
 public:
  ByteWriter& u1(std::size_t value) { return number(value, 1); }
  ByteWriter& u2(std::size_t value) { return number(value, 2); }
  ByteWriter& u4(std::size_t value) { return number(value, 4); }

  ByteWriter& u8(std::uint64_t value) { return u4(value >> 32).u4(value & UINT32_MAX); }
  ByteWriter& raw(std::string_view bytes) {
    bytes_ += bytes;
    return *this;
  }

  [[nodiscard]] std::string finish() { return std::move(bytes_); }

 private:
  ByteWriter& number(std::uint64_t value, std::size_t width) {
    if (value >> (8 * width) != 0) {
      throw Failure(Exit::failed,
                    std::to_string(value) + " does not fit in a field of " + std::to_string(8 * width) + " bits");
    }
    while (width-- > 0) bytes_ += static_cast<char>(value >> (8 * width));
    return *this;
  }

  std::string bytes_;
};

}  // namespace inject
