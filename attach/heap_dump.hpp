#pragma once

#include <cstdint>
#include <functional>
#include <mutex>
#include <optional>
#include <string>

#include "attach/jvm.hpp"

namespace inject::attach {

struct HeapDumpOrder {
  Path destination;  // absolute, in our view; compressed if it ends in .gz
  bool live_only = true;
  platform::Existing existing = platform::Existing::keep;
  int compression_level = 1;

  // Where the JVM is to write first, in its own view. Naming one also waives the check for space there.
  std::optional<Path> chosen_directory;

  [[nodiscard]] bool compresses() const;
};

struct HeapDump {
  std::uint64_t bytes = 0;  // of the destination
  Millis jvm_time{};
};

// `total` is an estimate while the JVM writes.
using DumpProgress = std::function<void(std::string_view step, std::uint64_t done, std::uint64_t total)>;

// Has the JVM write a dump where it can, and brings it to the destination. On any failure no file is left.
HeapDump dump_heap(Jvm& jvm, const HeapDumpOrder& order, const DumpProgress& progress);

// A dump of the live objects, for the tool's own use. Its file is removed with this object, or if the tool is killed.
class PrivateDump {
 public:
  PrivateDump(Jvm& jvm, const std::optional<Path>& chosen_directory, const DumpProgress& progress);

  [[nodiscard]] std::string_view bytes() const { return mapping_.bytes(); }
  [[nodiscard]] Millis jvm_time() const { return jvm_time_; }

 private:
  std::unique_lock<std::mutex> turn_;
  std::unique_ptr<platform::Scratch> directory_;
  platform::Mapping mapping_;
  Millis jvm_time_{};
};

}  // namespace inject::attach
