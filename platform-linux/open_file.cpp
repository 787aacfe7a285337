#include "platform-linux/open_file.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

namespace inject::platform {

std::uint64_t OpenFile::size() const {
  struct stat facts {};
  if (::fstat(file_.get(), &facts) != 0) throw system_failure("cannot examine " + path_.native());
  return static_cast<std::uint64_t>(facts.st_size);
}

std::size_t OpenFile::read(std::span<char> buffer) {
  const ssize_t count = TEMP_FAILURE_RETRY(::read(file_.get(), buffer.data(), buffer.size()));
  if (count < 0) throw system_failure("cannot read " + path_.native());
  return static_cast<std::size_t>(count);
}

void OpenFile::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = TEMP_FAILURE_RETRY(::write(file_.get(), bytes.data(), bytes.size()));
    if (count < 0) throw system_failure("cannot write " + path_.native());
    bytes.remove_prefix(static_cast<std::size_t>(count));
  }
}

Mapping OpenFile::map() {
  const std::size_t bytes = size();
  void* start = ::mmap(nullptr, bytes, PROT_READ, MAP_PRIVATE, file_.get(), 0);
  if (start == MAP_FAILED) throw system_failure("cannot read " + path_.native());
  return {{static_cast<const char*>(start), [start, bytes](const char*) { ::munmap(start, bytes); }}, bytes};
}

void OpenFile::flush() {
  // Closing any descriptor of a file reports its delayed errors, without fsync's wait for a local disk.
  if (::close(::dup(file_.get())) != 0) throw system_failure("cannot write " + path_.native());
}

void OpenFile::discard_what_was_read() {
  ::fallocate(file_.get(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, ::lseek(file_.get(), 0, SEEK_CUR));
}

bool OpenFile::adopt_as(const Path& destination) {
  // Linking the descriptor, not a name, leaves the directory's owner no chance to swap the file.
  if (::linkat(AT_FDCWD, file_.link().c_str(), AT_FDCWD, destination.c_str(), AT_SYMLINK_FOLLOW) != 0) return false;
  if (::fchown(file_.get(), ::geteuid(), ::getegid()) == 0 && ::fchmod(file_.get(), 0600) == 0) return true;
  ::unlink(destination.c_str());
  return false;
}

}  // namespace inject::platform
