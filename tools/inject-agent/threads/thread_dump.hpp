#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace inject::tool {

struct Lock {
  enum class Kind {
    monitor,
    parked,        // on a lock, a condition, a latch or the like
    notification,  // in Object.wait
  };

  Kind kind = Kind::monitor;
  std::string identity;
  std::string class_name;
  std::optional<std::string> owner{};
};

struct JavaThread {
  std::string name;
  std::int64_t id = 0;
  bool is_virtual = false;
  std::optional<std::string> state{};
  std::optional<double> cpu_seconds{};
  std::vector<std::string_view> frames{};  // in ThreadDump::frame_texts
  std::optional<Lock> waits_for{};
  std::vector<std::string> holds{};  // the identities of monitors
};

struct ThreadDump {
  // From the text of HotSpot's thread dump. Threads that are not Java's are left out.
  static ThreadDump parse(std::string_view text);

  // Adds the virtual threads in what Thread.dump_to_file has written as JSON.
  void add_virtual_threads(std::string_view json_text);

  [[nodiscard]] std::vector<std::string> names_in(const std::vector<std::size_t>& cycle) const;

  std::vector<JavaThread> threads;
  std::vector<std::unique_ptr<std::string>> frame_texts;

  // By place in `threads`. Each waits for the next, and the last for the first.
  std::vector<std::vector<std::size_t>> deadlocks;
};

}  // namespace inject::tool
