#include "wire/channel.hpp"

#include <fmt/format.h>

#include <array>
#include <boost/endian/conversion.hpp>
#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>

#include "base/failure.hpp"
#include "base/text.hpp"

namespace inject::wire {
namespace {

constexpr std::size_t kHeaderBytes = 8;
constexpr std::size_t kReadBytes = 65536;
constexpr std::size_t kMaxNesting = 256;

void check_size(std::size_t bytes) {
  if (bytes <= kMaxMessageBytes) return;
  throw Failure(Exit::usage, fmt::format("a message of {} between the tool and the agent is past the limit of {}",
                                         byte_size(bytes), byte_size(kMaxMessageBytes)));
}

}  // namespace

std::string_view Message::type() const {
  const json::value* type = fields.if_contains("type");
  return type != nullptr && type->is_string() ? std::string_view(type->get_string()) : std::string_view();
}

void Channel::post(const json::object& fields, std::string_view payload) {
  const std::string text = json::serialize(fields);
  check_size(text.size() + payload.size());
  std::array<unsigned char, kHeaderBytes> header{};
  boost::endian::store_little_u32(header.data(), static_cast<std::uint32_t>(text.size()));
  boost::endian::store_little_u32(header.data() + 4, static_cast<std::uint32_t>(payload.size()));
  outgoing_.reserve(outgoing_.size() + kHeaderBytes + text.size() + payload.size());  // all or nothing
  outgoing_.append(header.begin(), header.end()).append(text).append(payload);
}

bool Channel::flush(const Watchdog& watchdog) { return stream_->write(std::exchange(outgoing_, {}), watchdog); }

std::optional<Message> Channel::take_buffered() {
  const std::string_view bytes = std::string_view(incoming_).substr(consumed_);
  if (bytes.size() < kHeaderBytes) return std::nullopt;
  const auto* header = reinterpret_cast<const unsigned char*>(bytes.data());
  const std::size_t text_size = boost::endian::load_little_u32(header);
  const std::size_t payload_size = boost::endian::load_little_u32(header + 4);
  check_size(text_size + payload_size);
  if (bytes.size() - kHeaderBytes < text_size + payload_size) {
    incoming_.reserve(consumed_ + kHeaderBytes + text_size + payload_size + kReadBytes);
    return std::nullopt;
  }
  consumed_ += kHeaderBytes + text_size + payload_size;

  json::error_code error;
  json::parse_options options;
  options.max_depth = kMaxNesting;
  json::value parsed = json::parse(bytes.substr(kHeaderBytes, text_size), error, {}, options);
  if (error || !parsed.is_object())
    throw Failure(Exit::failed, "a message between the tool and the agent is malformed");
  return Message{std::move(parsed.get_object()), std::string(bytes.substr(kHeaderBytes + text_size, payload_size))};
}

std::optional<Message> Channel::receive(Millis wait) {
  if (auto message = take_buffered()) return message;
  incoming_.erase(0, std::exchange(consumed_, 0));
  std::array<char, kReadBytes> buffer;  // NOLINT(cppcoreguidelines-pro-type-member-init): read fills it
  const auto count = stream_->read(buffer, wait);
  closed_ = count == 0U;
  incoming_.append(buffer.data(), count.value_or(0));
  return take_buffered();
}

}  // namespace inject::wire
