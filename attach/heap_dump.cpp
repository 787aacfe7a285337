#include "attach/heap_dump.hpp"

#include <fmt/format.h>

#include <mutex>

#include "attach/figures.hpp"
#include "attach/gzip_writer.hpp"
#include "attach/verdict.hpp"
#include "base/text.hpp"
#include "platform/console.hpp"

namespace inject::attach {
namespace {

using platform::own_files;

constexpr std::string_view kDumpName = "heap.hprof";

// A full disk or a container at its limit would harm the application, so some room must be left over.
constexpr std::uint64_t kRoomToSpare = std::uint64_t{16} << 20;

// The dump's references are twice the size of compressed ones, and it adds the names of classes and methods.
std::uint64_t estimate_dump_size(platform::Process& process) {
  const auto heap = figures_of(usable_counters(process)).heap;
  const std::uint64_t used = heap && heap->used > 0 ? static_cast<std::uint64_t>(heap->used) : process.resident_bytes();
  return used + used / 2 + (std::uint64_t{8} << 20);
}

void require_room(const Path& directory, std::uint64_t available, std::uint64_t needed, std::string_view kind,
                  std::string hint = {}) {
  if (available >= needed + kRoomToSpare) return;
  throw Failure(Exit::failed,
                fmt::format("{} has {} of {} left, and the dump may need {}", to_text(directory), byte_size(available),
                            kind, byte_size(needed + kRoomToSpare)),
                std::move(hint));
}

// The destination's own directory saves a copy. Memory comes last: filling it can get the JVM killed.
Path choose_dump_directory(platform::Process& process, const std::optional<Path>& destination_directory,
                           std::uint64_t estimate) {
  platform::FileView& files = process.files();
  std::vector<Path> candidates = process.temporary_directories();
  if (destination_directory && files.identify(*destination_directory) == own_files().identify(*destination_directory)) {
    candidates.insert(candidates.begin(), *destination_directory);
  }
  std::optional<Path> in_memory;
  std::vector<std::string> reasons;
  for (const Path& directory : candidates) {
    try {
      const platform::Volume volume = files.writable_volume(directory);
      process.spell_path(directory);
      require_room(directory, volume.free_bytes, estimate, "space");
      if (!volume.in_memory) return directory;
      require_room(directory, process.memory_headroom().value_or(UINT64_MAX), estimate, "the JVM's memory");
      if (!in_memory) in_memory = directory;
    } catch (const Failure& reason) {
      reasons.emplace_back(reason.what());
    }
  }
  if (in_memory) return *in_memory;
  throw Failure(Exit::failed, fmt::format("the JVM has nowhere to write its dump: {}", join(reasons, "; ")),
                "Give --via a directory, as the JVM sees it, that has room. inspectheap needs no file.");
}

void copy_dump(platform::File& source, platform::File& target, std::optional<int> compression_level,
               const DumpProgress& progress) {
  std::optional<GzipWriter> gzip;
  if (compression_level) gzip.emplace(target, *compression_level);
  std::vector<char> buffer(std::size_t{1} << 20);
  constexpr std::uint64_t kDiscardEvery = std::uint64_t{8} << 20;
  const std::uint64_t total = source.size();
  std::uint64_t done = 0;
  for (std::size_t count = 0; done < total && (count = source.read(buffer)) > 0;) {
    if (platform::interrupted()) throw Cancelled();
    const std::string_view block(buffer.data(), count);
    gzip ? gzip->write(block) : target.write(block);
    done += count;
    if (done % kDiscardEvery == 0) source.discard_what_was_read();  // the two may share a disk
    progress(gzip ? "compressing" : "copying", done, total);
  }
  if (gzip) gzip->finish();
  target.flush();
}

// Compression is ours even where the JVM offers it, because the JVM compresses during the pause.
Millis have_dumped(Jvm& jvm, platform::Scratch& directory, bool live_only, std::uint64_t estimate,
                   const DumpProgress& progress) {
  const auto start = Clock::now();
  ask(jvm, {"dumpheap", {jvm.process().spell_path(directory.path() / kDumpName), live_only ? "-live" : "-all"}},
      [&] { progress("dumping", directory.bytes_held(), estimate); });
  return std::chrono::duration_cast<Millis>(Clock::now() - start);
}

// One at a time, or each would count on the same free space.
std::unique_lock<std::mutex> turn_to_dump() {
  static std::mutex dumping;
  std::unique_lock turn(dumping);
  if (platform::interrupted()) throw Cancelled();
  return turn;
}

}  // namespace

bool HeapDumpOrder::compresses() const { return lower_case(to_text(destination.extension())) == ".gz"; }

HeapDump dump_heap(Jvm& jvm, const HeapDumpOrder& order, const DumpProgress& progress) {
  platform::check_destination(order.destination, order.existing);
  const Path destination_directory = order.destination.parent_path();
  jvm.negotiate();
  const auto turn = turn_to_dump();
  platform::Process& process = jvm.process();
  const bool compress = order.compresses();
  const std::uint64_t estimate = estimate_dump_size(process);
  if (!order.chosen_directory) {
    require_room(destination_directory, own_files().writable_volume(destination_directory).free_bytes,
                 compress ? estimate / 3 : estimate, "space",
                 "Choose another place, or a name that ends in .gz. With --via DIR there is no check.");
  }
  const auto ours = own_files().make_scratch(destination_directory);
  const auto theirs = process.files().make_scratch(
      order.chosen_directory ? *order.chosen_directory
                             : choose_dump_directory(process, destination_directory, estimate));

  HeapDump dump{0, have_dumped(jvm, *theirs, order.live_only, estimate, progress)};

  const Path draft = ours->pinned_path() / kDumpName;
  try {
    const auto written = theirs->take(std::string(kDumpName));
    if (compress || !written->adopt_as(draft)) {
      copy_dump(*written, *own_files().create(draft), compress ? std::optional(order.compression_level) : std::nullopt,
                progress);
    }
  } catch (const Failure& failure) {
    std::string message = failure.what();
    if (const std::size_t at = message.find(to_text(draft)); at != std::string::npos)
      message.replace(at, to_text(draft).size(), to_text(order.destination));
    throw Failure(failure.code(), message, failure.hint());
  }
  dump.bytes = ours->bytes_held();
  if (!own_files().rename(draft, order.destination, order.existing))
    throw platform::destination_exists(order.destination);
  return dump;
}

PrivateDump::PrivateDump(Jvm& jvm, const std::optional<Path>& chosen_directory, const DumpProgress& progress) {
  jvm.negotiate();
  turn_ = turn_to_dump();
  platform::Process& process = jvm.process();
  const std::uint64_t estimate = estimate_dump_size(process);
  directory_ = process.files().make_scratch(chosen_directory ? *chosen_directory
                                                             : choose_dump_directory(process, std::nullopt, estimate));
  jvm_time_ = have_dumped(jvm, *directory_, true, estimate, progress);
  mapping_ = directory_->take(std::string(kDumpName))->map();
}

}  // namespace inject::attach
