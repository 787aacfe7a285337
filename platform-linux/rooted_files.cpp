#include "platform-linux/rooted_files.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/statvfs.h>

#include <cstdio>

#include "base/text.hpp"
#include "platform-linux/open_file.hpp"
#include "platform-linux/procfs.hpp"
#include "platform-linux/scratch_directory.hpp"

namespace inject::platform {
namespace {

constexpr int kMaxLinksFollowed = 40;  // the kernel's own limit

void push_components(std::vector<std::string>& pending, std::string_view path) {
  const auto names = split(path, "/");
  pending.insert(pending.end(), names.rbegin(), names.rend());
}

}  // namespace

// Walks one name at a time rather than use openat2(RESOLVE_IN_ROOT), which older kernels and seccomp filters lack.
Descriptor RootedFiles::resolve(const Path& path, Path* without_links) const {
  if (!root_) return Descriptor(::open(path.c_str(), O_PATH | O_CLOEXEC));
  const ActingAs acting(credentials());
  std::vector<std::string> pending;
  push_components(pending, path.native());
  std::vector<std::pair<std::string, Descriptor>> walked;
  int links = 0;
  while (!pending.empty()) {
    std::string name = std::move(pending.back());
    pending.pop_back();
    if (name == ".." && !walked.empty()) walked.pop_back();
    if (name == "." || name == "..") continue;
    const Descriptor& parent = walked.empty() ? root_ : walked.back().second;
    Descriptor next(::openat(parent.get(), name.c_str(), O_PATH | O_NOFOLLOW | O_CLOEXEC));
    throw_if_exhausted(next);
    if (!next) return next;
    const auto link = read_link(next, "");
    if (!link) {
      walked.emplace_back(std::move(name), std::move(next));
    } else if (++links > kMaxLinksFollowed) {
      errno = ELOOP;
      return Descriptor{};
    } else {
      if (link->starts_with('/')) walked.clear();
      push_components(pending, *link);
    }
  }
  if (without_links != nullptr) {
    *without_links = "/";
    for (const auto& step : walked) *without_links /= step.first;
  }
  return walked.empty() ? Descriptor(::fcntl(root_.get(), F_DUPFD_CLOEXEC, 0)) : std::move(walked.back().second);
}

Descriptor RootedFiles::directory(const Path& path) const {
  Descriptor found = resolve(path);
  if (!found) throw system_failure("cannot open " + path.native());
  return found;
}

std::unique_ptr<File> RootedFiles::open(const Path& path) {
  const ActingAs acting(credentials());
  const Descriptor place = resolve(path);
  struct stat facts {};
  // Checked first, because merely opening a FIFO or a device can block or act.
  if (!place || ::fstat(place.get(), &facts) != 0 || !S_ISREG(facts.st_mode)) return nullptr;
  Descriptor file(::open(place.link().c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  throw_if_exhausted(file);
  return file ? std::make_unique<OpenFile>(std::move(file), path) : nullptr;
}

std::unique_ptr<File> RootedFiles::create(const Path& path) {
  const ActingAs acting(credentials());
  Descriptor file(::openat(directory(path.parent_path()).get(), path.filename().c_str(),
                           O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  if (!file) throw system_failure("cannot create " + path.native());
  ::fchmod(file.get(), 0600);  // whatever the umask
  return std::make_unique<OpenFile>(std::move(file), path);
}

bool RootedFiles::rename(const Path& from, const Path& to, Existing existing) {
  const ActingAs acting(credentials());
  const Descriptor source = directory(from.parent_path());
  const Descriptor target = directory(to.parent_path());
  const Path from_name = from.filename();
  const Path to_name = to.filename();
  const unsigned flags = existing == Existing::keep ? RENAME_NOREPLACE : 0;
  if (::renameat2(source.get(), from_name.c_str(), target.get(), to_name.c_str(), flags) == 0) return true;
  // NFS has no RENAME_NOREPLACE, but a new link is as atomic.
  if (errno == EINVAL && ::linkat(source.get(), from_name.c_str(), target.get(), to_name.c_str(), 0) == 0) {
    ::unlinkat(source.get(), from_name.c_str(), 0);
    return true;
  }
  if (errno == EEXIST) return false;
  throw system_failure("cannot create " + to.native());
}

std::optional<FileId> RootedFiles::identify(const Path& path) {
  struct stat facts {};
  const Descriptor place = resolve(path);
  if (!place || ::fstat(place.get(), &facts) != 0) return std::nullopt;
  return FileId{facts.st_dev, facts.st_ino};
}

bool RootedFiles::runs_code(const Path& path) {
  struct statfs volume {};
  return ::fstatfs(resolve(path).get(), &volume) == 0 && (volume.f_flags & ST_NOEXEC) == 0;
}

Volume RootedFiles::writable_volume(const Path& directory) {
  const ActingAs acting(credentials());
  const Descriptor place = resolve(directory);
  struct statfs volume {};
  if (!place || ::fstatfs(place.get(), &volume) != 0 || ::faccessat(place.get(), ".", W_OK | X_OK, AT_EACCESS) != 0) {
    throw system_failure("cannot write in " + directory.native());
  }
  // A tmpfs with no size, and some FUSE file systems, report no blocks at all.
  const std::uint64_t free_bytes =
      volume.f_blocks == 0 ? UINT64_MAX : volume.f_bavail * static_cast<std::uint64_t>(volume.f_bsize);
  return {free_bytes, volume.f_type == TMPFS_MAGIC || volume.f_type == RAMFS_MAGIC};
}

void RootedFiles::ensure_private_directory(const Path& path) {
  const ActingAs acting(credentials());
  const Descriptor parent = directory(path.parent_path());
  const Path name = path.filename();
  struct stat facts {};
  if ((::mkdirat(parent.get(), name.c_str(), 0700) != 0 && errno != EEXIST) ||
      ::fstatat(parent.get(), name.c_str(), &facts, AT_SYMLINK_NOFOLLOW) != 0) {
    throw system_failure("cannot create " + path.native());
  }
  if (!S_ISDIR(facts.st_mode) || facts.st_uid != ::geteuid() || (facts.st_mode & 077) != 0) {
    throw Failure(Exit::denied, fmt::format("{} is not a private directory of uid {}", path.native(), ::geteuid()));
  }
}

std::unique_ptr<Scratch> RootedFiles::make_scratch(const Path& parent) {
  return make_scratch_directory(directory(parent), parent, credentials());
}

Path RootedFiles::seen_from_here(const Path& path) {
  if (const auto id = identify(path); !root_ || (id && id == own_files().identify(path))) return path;
  // An absolute link below /proc/PID/root would lead to our own files.
  Path plain = path;
  resolve(path, &plain);
  return outside_name_ / plain.relative_path();
}

FileView& own_files() {
  static RootedFiles own;
  return own;
}

}  // namespace inject::platform
