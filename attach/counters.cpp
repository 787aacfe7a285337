#include "attach/counters.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/log.hpp"

namespace inject::attach {
namespace {

constexpr std::size_t kHeaderBytes = 32;
constexpr std::size_t kEntryHeaderBytes = 20;
constexpr std::size_t kMaxFileBytes = std::size_t{2} << 20;  // the most that -XX:PerfDataMemorySize allows

class CounterBytes {
 public:
  explicit CounterBytes(std::string_view bytes) : bytes_(bytes), little_endian_(bytes.size() > 4 && bytes[4] == 1) {}

  [[noreturn]] static void damaged(std::size_t offset, std::string_view what) {
    throw Failure(Exit::failed, fmt::format("the JVM's counter file is damaged at offset {}: {}", offset, what),
                  "Attaching does not need it: try GC.heap_info.");
  }

  [[nodiscard]] std::string_view slice(std::size_t offset, std::size_t length) const {
    if (offset > bytes_.size() || length > bytes_.size() - offset) damaged(offset, "it ends too early");
    return bytes_.substr(offset, length);
  }

  [[nodiscard]] std::uint64_t number(std::size_t offset, std::size_t width) const {
    const std::string_view bytes = slice(offset, width);
    std::uint64_t value = 0;
    for (std::size_t at = 0; at < width; ++at) {
      value = value << 8 | static_cast<unsigned char>(bytes[little_endian_ ? width - 1 - at : at]);
    }
    return value;
  }

  [[nodiscard]] std::string_view text(std::size_t offset, std::size_t room) const {
    const std::string_view bytes = slice(offset, room);
    return bytes.substr(0, bytes.find('\0'));
  }

 private:
  std::string_view bytes_;
  bool little_endian_;
};

}  // namespace

Counters::Counters(std::vector<char> bytes) : bytes_(std::move(bytes)) {
  const CounterBytes file({bytes_.data(), bytes_.size()});
  const std::string_view header = file.slice(0, kHeaderBytes);
  if (!header.starts_with("\xCA\xFE\xC0\xC0")) CounterBytes::damaged(0, "it does not start like one");
  if (header[5] != 2) CounterBytes::damaged(5, "its format is not version 2");
  accessible_ = header[7] != 0;

  std::size_t entry = file.number(24, 4);
  const std::size_t count = file.number(28, 4);
  entries_.reserve(std::min(count, bytes_.size() / kEntryHeaderBytes));
  for (std::size_t index = 0; index < count; ++index) {
    const std::size_t length = file.number(entry, 4);
    const std::size_t name = file.number(entry + 4, 4);
    const std::size_t elements = file.number(entry + 8, 4);
    const char type = file.slice(entry + 12, 1)[0];
    const std::size_t value = file.number(entry + 16, 4);
    if (name < kEntryHeaderBytes || name >= value || value > length)
      CounterBytes::damaged(entry, "an entry is malformed");
    const std::string_view counter = file.text(entry + name, value - name);
    if (type == 'J' && elements == 0 && length - value >= 8) {
      entries_.push_back({counter, static_cast<std::int64_t>(file.number(entry + value, 8))});
    } else if (type == 'B' && elements <= length - value) {
      entries_.push_back({counter, file.text(entry + value, elements)});
    }
    entry += length;
  }
  // The JDK's tools show the header's fields as counters too.
  const auto add = [&](std::string_view name, std::uint64_t value) {
    entries_.push_back({name, static_cast<std::int64_t>(value)});
  };
  add("sun.perfdata.majorVersion", file.number(5, 1));
  add("sun.perfdata.minorVersion", file.number(6, 1));
  add("sun.perfdata.used", file.number(8, 4));
  add("sun.perfdata.overflow", file.number(12, 4));
  add("sun.perfdata.timestamp", file.number(16, 8));
  add("sun.perfdata.size", bytes_.size());
}

template <class Value>
std::optional<Value> Counters::find(std::string_view name) const {
  const auto entry = std::ranges::find(entries_, name, &Entry::name);
  const Value* value = entry == entries_.end() ? nullptr : std::get_if<Value>(&entry->value);
  return value == nullptr ? std::nullopt : std::optional(*value);
}

std::optional<std::int64_t> Counters::number(std::string_view name) const { return find<std::int64_t>(name); }

std::optional<std::string_view> Counters::text(std::string_view name) const { return find<std::string_view>(name); }

std::optional<double> Counters::seconds(std::string_view name) const {
  const auto ticks = number(name);
  const auto frequency = number("sun.os.hrt.frequency");
  if (!ticks || frequency.value_or(0) <= 0) return std::nullopt;
  return static_cast<double>(*ticks) / static_cast<double>(*frequency);
}

std::optional<Counters> read_counters(platform::Process& process) {
  const auto path = process.counter_file();
  if (!path) return std::nullopt;
  // The JVM counts a new entry before it writes it, so a copy can catch one half made.
  constexpr int kAttempts = 3;
  for (int attempt = 1;; ++attempt) {
    // Copied rather than mapped: a mapped file that shrinks would crash us.
    const auto bytes = process.files().read(*path, kMaxFileBytes);
    if (!bytes) return std::nullopt;
    try {
      return Counters({bytes->begin(), bytes->end()});
    } catch (const Failure&) {
      if (attempt == kAttempts) throw;
      std::this_thread::sleep_for(Millis(1));
    }
  }
}

std::optional<Counters> usable_counters(platform::Process& process) {
  try {
    return read_counters(process);
  } catch (const Failure& damage) {
    log::step("{}", damage.what());
    return std::nullopt;
  }
}

}  // namespace inject::attach
