#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/failure.hpp"
#include "base/path.hpp"

namespace inject::platform {

struct FileId {
  std::uint64_t device = 0;
  std::uint64_t index = 0;
  bool operator==(const FileId&) const = default;
};

// A file's bytes in memory. The system reads them as they are used, and can drop them again.
struct Mapping {
  [[nodiscard]] std::string_view bytes() const { return {start.get(), size}; }

  std::shared_ptr<const char> start;
  std::size_t size = 0;
};

// An open regular file. Faults throw Failure.
class File {
 public:
  virtual ~File() = default;

  [[nodiscard]] virtual std::uint64_t size() const = 0;

  // Reads on from the last read; 0 at the end.
  virtual std::size_t read(std::span<char> buffer) = 0;
  virtual void write(std::string_view bytes) = 0;

  virtual Mapping map() = 0;

  // Reports a write that failed late, as on a network file system.
  virtual void flush() = 0;

  // Gives the disk space of all that was read back to the system, where it can. For Scratch::take's files.
  virtual void discard_what_was_read() = 0;

  // Makes this very file ours, private, and named `destination` in our own view, with no copy. False if that cannot
  // be done, as across file systems. `destination` must not exist.
  virtual bool adopt_as(const Path& destination) = 0;

  // Throws if there is more than `limit`.
  std::string read_all(std::size_t limit);
};

// A private directory that is removed with its files when destroyed, or when the tool is killed.
class Scratch {
 public:
  virtual ~Scratch() = default;

  [[nodiscard]] virtual const Path& path() const = 0;

  // Leads here in our own view, even if the owner of the parent puts something else in its place.
  [[nodiscard]] virtual Path pinned_path() const = 0;

  [[nodiscard]] virtual std::uint64_t bytes_held() const = 0;

  // Opens a file that the view's process wrote here. Never a link to another file.
  virtual std::unique_ptr<File> take(const std::string& name) = 0;
};

struct Volume {
  std::uint64_t free_bytes = 0;
  bool in_memory = false;  // what is written counts as the writer's memory
};

enum class Existing { keep, replace };

// The file system as one process sees it, used with no more than that process's rights. Links never lead out of it.
// Paths are absolute. Faults throw Failure.
class FileView {
 public:
  virtual ~FileView() = default;

  // Null unless `path` is a readable regular file.
  virtual std::unique_ptr<File> open(const Path& path) = 0;

  // A new file that only its owner can read.
  virtual std::unique_ptr<File> create(const Path& path) = 0;

  // Atomic. False if `to` exists and is to be kept.
  virtual bool rename(const Path& from, const Path& to, Existing existing) = 0;

  virtual std::optional<FileId> identify(const Path& path) = 0;

  // False on a file system that is mounted noexec.
  virtual bool runs_code(const Path& path) = 0;

  // Throws, with the reason, unless files can be made in `directory`.
  virtual Volume writable_volume(const Path& directory) = 0;

  // Makes a directory that no other user can enter, or checks that the one there is such.
  virtual void ensure_private_directory(const Path& path) = 0;

  virtual std::unique_ptr<Scratch> make_scratch(const Path& parent) = 0;

  // A path to the same file that the user can pass to other programs.
  virtual Path seen_from_here(const Path& path) = 0;

  // The whole of a small file, or nothing if it cannot be opened.
  std::optional<std::string> read(const Path& path, std::size_t limit);
};

FileView& own_files();

// Why a file that the user has named could not be opened.
Failure unreadable_file(const Path& path);
// Throws that.
std::unique_ptr<File> open_given_file(const Path& path);

// Throws Failure unless we could put a new file at that absolute path.
void check_destination(const Path& destination, Existing existing);
Failure destination_exists(const Path& destination);

}  // namespace inject::platform
