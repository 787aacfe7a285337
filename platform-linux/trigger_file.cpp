#include "platform-linux/trigger_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <ctime>

namespace inject::platform {
namespace {

// jcmd and jattach take no lock. A trigger younger than kFreshSeconds may be theirs, so their signal gets time to work.
constexpr std::time_t kFreshSeconds = 11;
constexpr Millis kOtherClientsTurn{1000};

}  // namespace

TriggerFile::TriggerFile(LinuxProcess& process, const Descriptor& directory)
    : process_(process),
      owner_(process.files().credentials()),
      directory_(directory),
      name_(fmt::format(".attach_pid{}", process.status().innermost_pid)) {}

TriggerFile::~TriggerFile() {
  if (lock_) remove_file_as(owner_, directory_.get(), name_);
}

// Judges a file that someone else made. True if there is none, or it is old and the JVM would honour it.
bool TriggerFile::may_stand(const Descriptor& directory, const Path& directory_path) {
  struct stat facts {};
  if (::fstatat(directory.get(), name_.c_str(), &facts, AT_SYMLINK_NOFOLLOW) != 0) return true;
  if (std::time(nullptr) - facts.st_mtime < kFreshSeconds && since_start_.elapsed() < kOtherClientsTurn) return false;
  const bool honoured = facts.st_uid == process_.status().credentials.user ||
                        (facts.st_uid == 0 && !process_.is_jdk_8() && !process_.container());
  if (honoured && S_ISREG(facts.st_mode)) return true;
  const Path path = process_.files().seen_from_here(directory_path) / name_;
  throw Failure(
      Exit::denied,
      fmt::format("{} is left over from user {}, and would make the JVM print a thread dump instead of listening",
                  path.native(), own_user_name(facts.st_uid)),
      "Remove that file and try again.");
}

bool TriggerFile::try_acquire() {
  const Path& directory_path = LinuxProcess::attach_directory();
  const Descriptor working_directory = process_.follow("cwd");
  const ActingAs acting(owner_);
  // The JVM looks in its working directory first, and no further if the name exists there.
  if (!may_stand(working_directory, process_.working_directory().value_or("."))) return false;

  constexpr int kFlags = O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC;
  Descriptor file(::openat(directory_.get(), name_.c_str(), kFlags | O_CREAT | O_EXCL, 0600));
  if (!file && errno == EEXIST) {
    if (!may_stand(directory_, directory_path)) return false;
    file = Descriptor(::openat(directory_.get(), name_.c_str(), kFlags));
    if (!file && errno == ENOENT) return false;
  }
  if (!file) {
    throw system_failure(
        fmt::format("cannot create {}/{} for JVM {}", directory_path.native(), name_, number(process_.pid())));
  }
  struct stat facts {};
  if ((::flock(file.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) || ::fstat(file.get(), &facts) != 0 ||
      facts.st_nlink == 0) {
    return false;
  }
  lock_ = std::move(file);
  if (facts.st_uid != process_.status().credentials.user && facts.st_uid != 0) {
    throw Failure(Exit::denied,
                  fmt::format("the JVM's {} gives new files to uid {}, so the JVM would ignore our request",
                              directory_path.native(), facts.st_uid),
                  "Mount a file system that keeps ownership there.");
  }
  return true;
}

}  // namespace inject::platform
