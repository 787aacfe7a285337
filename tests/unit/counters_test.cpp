#include "attach/counters.hpp"

#include <gtest/gtest.h>

#include <random>

#include "attach/figures.hpp"

namespace inject::attach {
namespace {

// Writes the format as HotSpot's perfMemory.hpp lays it out.
class CounterFile {
 public:
  explicit CounterFile(bool little_endian) : little_endian_(little_endian) {}

  CounterFile& add(const std::string& name, std::int64_t value) {
    return entry(name, 'J', 0, word(static_cast<std::uint64_t>(value), 8));
  }
  CounterFile& add(const std::string& name, const std::string& text) {
    return entry(name, 'B', text.size() + 1, text + '\0');
  }

  [[nodiscard]] std::vector<char> bytes() const {
    const std::string file = std::string("\xCA\xFE\xC0\xC0") + static_cast<char>(little_endian_) +
                             std::string("\2\0\1", 3) + std::string(16, '\0') + word(32, 4) + word(count_, 4) +
                             entries_;
    return {file.begin(), file.end()};
  }

 private:
  [[nodiscard]] std::string word(std::uint64_t value, std::size_t width) const {
    std::string bytes;
    for (std::size_t at = 0; at < width; ++at)
      bytes.insert(little_endian_ ? at : 0, 1, static_cast<char>(value >> (8 * at)));
    return bytes;
  }

  CounterFile& entry(const std::string& name, char type, std::size_t elements, const std::string& value) {
    const std::size_t value_at = 21 + name.size();
    entries_ += word(value_at + value.size(), 4) + word(20, 4) + word(elements, 4) + type + "\1\1\1" +
                word(value_at, 4) + name + '\0' + value;
    ++count_;
    return *this;
  }

  bool little_endian_;
  std::string entries_;
  std::size_t count_ = 0;
};

CounterFile sample_counters(bool little_endian) {
  return CounterFile(little_endian)
      .add("sun.os.hrt.frequency", 1000)
      .add("sun.gc.policy.name", "GarbageFirst")
      .add("sun.gc.collector.0.invocations", -2)
      .add("sun.gc.collector.0.time", 1500)
      .add("java.cls.loadedClasses", INT64_MAX)
      .add("java.cls.sharedLoadedClasses", 7);
}

}  // namespace

TEST(Counters, ReadsBothByteOrders) {
  for (const bool little_endian : {true, false}) {
    const Counters counters(sample_counters(little_endian).bytes());
    EXPECT_TRUE(counters.accessible());
    EXPECT_EQ(counters.number("sun.gc.collector.0.invocations"), -2);
    EXPECT_EQ(counters.seconds("sun.gc.collector.0.time"), 1.5);
    EXPECT_EQ(counters.text("sun.gc.policy.name"), "GarbageFirst");
    EXPECT_EQ(counters.number("sun.gc.policy.name"), std::nullopt);
    EXPECT_EQ(Figures(counters).collector, "G1");
    EXPECT_FALSE(Figures(counters).heap);
  }
}

TEST(Counters, EveryTruncationIsAnError) {
  const std::vector<char> whole = sample_counters(true).bytes();
  for (auto end = whole.begin(); end != whole.end(); ++end) EXPECT_THROW(Counters({whole.begin(), end}), Failure);
}

TEST(Counters, RandomDamageIsReadOrRefused) {
  std::mt19937 random(2027);  // NOLINT(cert-msc32-c,cert-msc51-cpp): repeatable
  int refused = 0;
  constexpr int kRounds = 5000;
  for (int round = 0; round < kRounds; ++round) {
    std::vector<char> bytes = sample_counters(true).bytes();
    for (int hit = 0; hit < 3; ++hit) bytes[random() % bytes.size()] = static_cast<char>(random());
    try {
      const Figures figures{Counters(bytes)};
      EXPECT_GE(figures.classes_now().value_or(0), -INT64_MAX);
    } catch (const Failure&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 0);
  EXPECT_LT(refused, kRounds);
}

}  // namespace inject::attach
