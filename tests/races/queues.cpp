// The agent's queues and tables, from many threads at once. It is built with ThreadSanitizer, which fails it on a race.
#include <gtest/gtest.h>

#include <thread>

#include "debug/mailbox.hpp"
#include "probes/site_table.hpp"
#include "session/hit_queue.hpp"

namespace inject::agent {
namespace {

constexpr int kThreads = 4;
constexpr int kEach = 5000;

// Calls `consume` until `produce` has run that often on each of the threads, and once more.
void race(const std::function<void()>& produce, const std::function<void()>& consume) {
  std::atomic<int> running = kThreads;
  std::vector<std::jthread> threads;
  while (threads.size() < kThreads) {
    threads.emplace_back([&] {
      for (int turn = 0; turn < kEach; ++turn) produce();
      --running;
    });
  }
  while (running > 0) consume();
  consume();
}

class LineCounter final : public platform::Stream {
 public:
  explicit LineCounter(std::int64_t& lines) : lines_(lines) {}
  std::optional<std::size_t> read(std::span<char> /*buffer*/, Millis /*wait*/) override { return std::nullopt; }
  bool write(std::string_view bytes, const Watchdog& /*watchdog*/) override {
    for (std::size_t at = 0; (at = bytes.find("true}\n", at)) != std::string_view::npos; ++at) ++lines_;
    return true;
  }

 private:
  std::int64_t& lines_;
};

}  // namespace

TEST(Races, EveryHitIsSentOrRefused) {
  std::int64_t sent = 0;
  wire::Channel channel(std::make_unique<LineCounter>(sent));
  const wire::Message request;
  const RunningCommand command;
  Session session(nullptr, channel, request, command);
  HitQueue queue(request.fields);
  std::atomic<int> refused = 0;
  race([&] { refused += queue.add({{"hit", true}}) ? 0 : 1; }, [&] { queue.send(session), session.flush(); });
  EXPECT_EQ(sent + refused, kThreads * kEach);
}

TEST(Races, TheMailboxLosesNothing) {
  debug::Mailbox mailbox;
  std::size_t taken = 0;
  race([&] { mailbox.add_events("e"), mailbox.add_note("n"), mailbox.add_message({}); },
       [&] {
         const auto mail = mailbox.take(Millis(1), false);
         taken += mail.events.size() + mail.notes.size() + mail.messages.size();
       });
  EXPECT_EQ(taken, 3U * kThreads * kEach);
}

TEST(Races, ASiteIsNeverFreedWhileItIsUsed) {
  const weave::SiteShape shape{.member = {}, .line = 7};
  std::atomic<weave::SiteId> latest;
  std::atomic<int> wrong = 0;
  race(
      [&] {
        const weave::SiteId id = latest;
        if (const SiteUse site(id.generation, id.slot); site) wrong += site->shape.line == 7 ? 0 : 1;
      },
      [&] {
        // NOLINTNEXTLINE(cppcoreguidelines-pro-type-reinterpret-cast): a site only passes its probe on
        const auto site = std::make_unique<Site>(reinterpret_cast<Probe&>(wrong), shape);
        site->enlist(next_generation());
        latest = site->id();
        std::this_thread::yield();
        site->retire();
      });
  EXPECT_EQ(wrong, 0);
}

}  // namespace inject::agent
