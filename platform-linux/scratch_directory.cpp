#include "platform-linux/scratch_directory.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include "platform-linux/janitor.hpp"
#include "platform-linux/open_file.hpp"
#include "platform-linux/procfs.hpp"
#include "platform/console.hpp"

namespace inject::platform {
namespace {

// All later use is of this descriptor, as whoever owns the parent can put a link under the name.
Descriptor make_directory(const Descriptor& parent, const Path& path, const Credentials* owner) {
  const ActingAs acting(owner);
  const Path name = path.filename();
  Descriptor directory =
      ::mkdirat(parent.get(), name.c_str(), 0700) == 0 ? open_directory(parent, name.c_str()) : Descriptor{};
  if (!directory) throw system_failure("cannot write in " + path.parent_path().native());
  return directory;
}

// Runs in the janitor's forked child, so it must not allocate.
void empty_directory(const Descriptor& pinned, int depth = 0) noexcept {
  constexpr int kDeepest = 64;
  const Descriptor directory = open_directory(pinned, ".");
  for_each_entry(directory, [&](const char* name) {
    if (::unlinkat(directory.get(), name, 0) != 0 && errno == EISDIR && depth < kDeepest) {
      empty_directory(open_directory(directory, name), depth + 1);
      ::unlinkat(directory.get(), name, AT_REMOVEDIR);
    }
    return true;
  });
}

class ScratchDirectory final : public Scratch {
 public:
  ScratchDirectory(Descriptor parent, const Path& parent_path, const Credentials* owner)
      : name_(".inject-agent-" + random_token().substr(0, 12)),
        path_(parent_path / name_),
        owner_(owner),
        parent_(std::move(parent)),
        directory_(make_directory(parent_, path_, owner)),
        janitor_(owner, {parent_.get(), directory_.get()}, [this] { remove(); }) {}

  [[nodiscard]] Path pinned_path() const override { return directory_.link(); }
  [[nodiscard]] const Path& path() const override { return path_; }

  [[nodiscard]] std::uint64_t bytes_held() const override {
    const ActingAs acting(owner_);
    const Descriptor directory = open_directory(directory_, ".");
    std::uint64_t total = 0;
    for_each_entry(directory, [&](const char* name) {
      struct stat facts {};
      if (::fstatat(directory.get(), name, &facts, AT_SYMLINK_NOFOLLOW) == 0) {
        total += static_cast<std::uint64_t>(facts.st_size);
      }
      return true;
    });
    return total;
  }

  std::unique_ptr<File> take(const std::string& name) override {
    const ActingAs acting(owner_);
    const Descriptor place(::openat(directory_.get(), name.c_str(), O_PATH | O_NOFOLLOW | O_CLOEXEC));
    struct stat facts {};
    if (!place || ::fstat(place.get(), &facts) != 0) throw system_failure("cannot open " + (path_ / name).native());
    if (!S_ISREG(facts.st_mode) || facts.st_nlink != 1) {
      throw Failure(Exit::failed, (path_ / name).native() + " is not the plain file that the JVM was asked to write");
    }
    Descriptor file(::open(place.link().c_str(), O_RDWR | O_CLOEXEC));
    if (!file) throw system_failure("cannot open " + (path_ / name).native());
    return std::make_unique<OpenFile>(std::move(file), path_ / name);
  }

 private:
  void remove() const noexcept {
    constexpr int kRounds = 100;  // the JVM may still be adding files
    for (int round = 0; round < kRounds; ++round) {
      empty_directory(directory_);
      if (::unlinkat(parent_.get(), name_.c_str(), AT_REMOVEDIR) == 0 || errno != ENOTEMPTY) return;
    }
  }

  std::string name_;
  Path path_;
  const Credentials* owner_;
  Descriptor parent_;
  Descriptor directory_;
  Janitor janitor_;
};

}  // namespace

std::unique_ptr<Scratch> make_scratch_directory(Descriptor parent, const Path& parent_path, const Credentials* owner) {
  return std::make_unique<ScratchDirectory>(std::move(parent), parent_path, owner);
}

}  // namespace inject::platform
