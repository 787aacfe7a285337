#include <gtest/gtest.h>

#include "wire/conversation.hpp"

namespace inject::wire {
namespace {

// Reads back what was written, a few bytes at a time, and then closes.
class Echo final : public platform::Stream {
 public:
  explicit Echo(std::string bytes = {}) : bytes_(std::move(bytes)) {}

  std::optional<std::size_t> read(std::span<char> buffer, Millis /*wait*/) override {
    const std::size_t count = bytes_.copy(buffer.data(), 3);
    bytes_.erase(0, count);
    return count;
  }

  bool write(std::string_view bytes, const Watchdog& /*watchdog*/) override {
    bytes_ += bytes;
    return true;
  }

 private:
  std::string bytes_;
};

std::vector<Message> drain(Channel& channel) {
  std::vector<Message> messages;
  while (!channel.closed()) {
    if (auto message = channel.receive({})) messages.push_back(std::move(*message));
  }
  return messages;
}

}  // namespace

TEST(Channel, MessagesSurviveAnySplit) {
  Channel channel(std::make_unique<Echo>());
  channel.post({{"type", "first"}}, std::string("\0\xFF", 2));
  channel.post(error_record({Exit::denied, "no", "try"}));
  ASSERT_TRUE(channel.flush({}));
  const auto messages = drain(channel);
  ASSERT_EQ(messages.size(), 2U);
  EXPECT_EQ(messages[0].type(), "first");
  EXPECT_EQ(messages[0].payload, std::string("\0\xFF", 2));
  EXPECT_EQ(failure_from(messages[1].fields).code(), Exit::denied);
  EXPECT_EQ(failure_from(messages[1].fields).hint(), "try");
}

TEST(Channel, OversizedAndMalformedMessagesAreRefused) {
  for (const std::string& bytes :
       {std::string(8, '\xFF'), std::string("\2\0\0\0\0\0\0\0[]", 10), std::string("\1\0\0\0\0\0\0\0{", 9)}) {
    Channel channel(std::make_unique<Echo>(bytes));
    EXPECT_THROW(drain(channel), Failure);
  }
}

TEST(Channel, AnAgentCannotReportAnErrorAsSuccess) {
  EXPECT_EQ(failure_from({{"code", 0}, {"message", "m"}, {"hint", ""}}).code(), Exit::failed);
}

TEST(Channel, AnEndpointMayHoldCommas) {
  EXPECT_EQ(Invitation::decode(Invitation{"t", "/a,b"}.encode()).value().endpoint, "/a,b");
  EXPECT_FALSE(Invitation::decode(""));
}

}  // namespace inject::wire
