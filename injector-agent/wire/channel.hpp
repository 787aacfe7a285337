#pragma once

#include <boost/json/object.hpp>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "platform/stream.hpp"

namespace inject {
namespace json = boost::json;
}

namespace inject::wire {

// A JSON object, and raw bytes that would be wasteful inside one. Its "type" says what it is.
struct Message {
  json::object fields;
  std::string payload;

  [[nodiscard]] std::string_view type() const;
};

inline constexpr std::size_t kMaxMessageBytes = std::size_t{256} << 20;

// Messages over a stream. Each is two 32-bit little-endian lengths, then the JSON text, then the payload.
class Channel {
 public:
  explicit Channel(std::unique_ptr<platform::Stream> stream) : stream_(std::move(stream)) {}

  // Queues the message for flush.
  void post(const json::object& fields, std::string_view payload = {});
  [[nodiscard]] std::size_t bytes_queued() const { return outgoing_.size(); }

  // False if the peer has gone.
  bool flush(const Watchdog& watchdog);

  // Nothing if no whole message came in one wait, or the peer has closed. Throws Failure for a malformed one.
  std::optional<Message> receive(Millis wait);

  [[nodiscard]] bool closed() const { return closed_; }

 private:
  std::optional<Message> take_buffered();

  std::unique_ptr<platform::Stream> stream_;
  std::string outgoing_;
  std::string incoming_;
  std::size_t consumed_ = 0;  // of incoming_
  bool closed_ = false;
};

}  // namespace inject::wire
