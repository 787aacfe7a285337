// The debugger's port, with packets that no debugger would send.
#include <random>

#include "platform/loopback.hpp"
#include "support/debugging.hpp"
#include "wire/jdwp.hpp"

namespace inject::test {
namespace {

namespace jdwp = wire::jdwp;

class RawDebugger {
 public:
  explicit RawDebugger(const DebugPort& debug, std::string_view greeting = jdwp::kHandshake)
      : stream_(platform::connect_to_loopback(static_cast<platform::Port>(std::stoi(debug.port())))) {
    send(greeting);
    while (heard_.size() < jdwp::kHandshake.size() && hear()) {
    }
    is_admitted = std::exchange(heard_, {}) == jdwp::kHandshake;
  }

  void send(std::string_view bytes) {
    stream_->write(bytes, [] {});
  }

  // The reply's data, which is empty for an error. Nothing if the connection was ended.
  std::optional<std::string> ask(int set, int command, std::string_view data = {}) {
    send(jdwp::Writer()
             .int32(jdwp::kHeaderBytes + data.size())
             .int32(++last_id_)
             .byte(0)
             .byte(set)
             .byte(command)
             .raw(data)
             .data());
    for (;;) {
      while (const auto packet = jdwp::Packet::first_in(heard_)) {
        std::optional<std::string> reply =
            packet->is_reply && packet->id == last_id_ ? std::optional(std::string(packet->data)) : std::nullopt;
        heard_.erase(0, packet->size);
        if (reply) return reply;
      }
      if (!hear()) return std::nullopt;
    }
  }

  bool is_admitted = false;

 private:
  bool hear() {
    std::string buffer(1 << 16, '\0');
    const std::size_t count = stream_->read(buffer, std::chrono::minutes(1)).value();
    heard_.append(buffer, 0, count);
    return count > 0;
  }

  std::unique_ptr<platform::LoopbackStream> stream_;
  std::string heard_;
  std::uint32_t last_id_ = 0;
};

// Real ids of every kind: of threads, a group, a string, an array, classes, fields and methods.
std::vector<std::string> some_ids(RawDebugger& debugger) {
  std::vector<std::string> ids{std::string(8, '\0'), std::string(8, '\x7F'), debugger.ask(1, 4).value().substr(4, 8),
                               debugger.ask(1, 5).value().substr(4, 8),
                               debugger.ask(1, 11, jdwp::Writer().text("text").data()).value()};
  for (const char* signature :
       {"Ltarget/Debuggee$Account;", "Ltarget/Debuggee$Stepped;", "[I", "[Ljava/lang/String;"}) {
    const std::string found = debugger.ask(1, 2, jdwp::Writer().text(signature).data()).value();
    if (found.size() < 13) continue;
    const std::string type = ids.emplace_back(found.substr(5, 8));
    for (const std::string& reply : {debugger.ask(2, 4, type).value(), debugger.ask(2, 5, type).value()}) {
      if (reply.size() >= 12) ids.push_back(reply.substr(4, 8));
    }
    if (*signature == '[')
      ids.push_back(debugger.ask(4, 1, jdwp::Writer().raw(type).int32(3).data()).value().substr(1));
  }
  return ids;
}

}  // namespace

TEST(DebugPackets, ABadOneEndsThatConnectionAndNothingElse) {
  using namespace std::string_literals;
  Target target(usual_jdk());
  DebugPort debug(target);
  EXPECT_FALSE(RawDebugger(debug, "GET / HTTP/1.1\r\n").is_admitted);
  debug.await_error_text("did not begin with JDWP's handshake");
  for (const auto& [bytes, complaint] : {std::pair{"\0\0\0\x05"s, "less than a header"},
                                         {"\x7F\0\0\0"s, "past the limit of 64"},
                                         {"\0\0\0\x0B\0\0\0\0\x01\x01\x01"s, "unknown flags"},
                                         {"\0\0\0\x0C\0\0\0\0\0\x02\x01\0"s, "it ends too early"}}) {
    RawDebugger debugger(debug);
    ASSERT_EQ(debugger.ask(1, 8), "");  // which suspends all threads
    debugger.send(bytes);
    EXPECT_EQ(debugger.ask(1, 7), std::nullopt);
    debug.await_error_text(complaint);
    EXPECT_EQ(target.ask("Facts.ping"), "pong");
  }
  RawDebugger first(debug);
  EXPECT_EQ(first.ask(1, 10, jdwp::Writer().int32(3).data()), "");
  debug.await_error_text("asked to end the JVM, which this tool never does");
  EXPECT_FALSE(RawDebugger(debug).is_admitted);
  debug.await_error_text("refused a second debugger");
  EXPECT_THAT(first.ask(1, 1).value(), HasSubstr("inject-agent"));
  debug.finish();
  target.expect_unharmed();
}

TEST(DebugPackets, IdsOfTheWrongKindHarmNoJvm) {
  Target target(usual_jdk(), {.options = {"-Xcheck:jni"}});
  DebugPort debug(target);
  std::mt19937 random(8);  // NOLINT(cert-msc51-cpp): a failure must come again
  constexpr std::array kSets{1, 2, 2, 3, 4, 5, 6, 9, 9, 10, 11, 11, 12, 13, 13, 14, 15, 16, 17, 18};
  int answered = 0;
  for (int sent = 0; sent < 6000;) {
    RawDebugger debugger(debug);
    const std::vector<std::string> ids = some_ids(debugger);
    for (std::optional<std::string> reply = ""; reply && sent < 6000; ++sent) {
      jdwp::Writer data;
      for (int part = 0; part < 5; ++part)
        part == 0 || random() % 2 == 0 ? data.raw(ids[random() % ids.size()]) : data.int32(random() % 3);
      const int set = kSets.at(random() % kSets.size());
      const auto command = static_cast<int>(1 + random() % (set <= 2 || set == 11 ? 22 : 6));
      // An interrupt would rightly end one of the target's threads.
      if (set != 11 || command != 11) reply = debugger.ask(set, command, data.raw(std::string(64, '\0')).data());
      answered += reply.value_or("").empty() ? 0 : 1;
    }
  }
  EXPECT_GT(answered, 400);
  debug.finish();
  target.expect_unharmed();
}

}  // namespace inject::test
