#include "platform-linux/credentials.hpp"

#include <fmt/format.h>
#include <linux/capability.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>

#include "base/text.hpp"
#include "platform-linux/descriptor.hpp"

namespace inject::platform {
namespace {

constexpr std::size_t kMaxPasswdBytes = std::size_t{16} << 20;
constexpr std::uint64_t kMaySetIds = 1U << CAP_SETUID | 1U << CAP_SETGID;

thread_local bool thread_is_acting = false;

struct CapabilitySets {
  __user_cap_header_struct header{_LINUX_CAPABILITY_VERSION_3, 0};
  std::array<__user_cap_data_struct, 2> words{};
  CapabilitySets() { ::syscall(SYS_capget, &header, words.data()); }
};

bool set_effective_capabilities(std::uint64_t capabilities) {
  CapabilitySets sets;
  sets.words[0].effective = static_cast<std::uint32_t>(capabilities);
  sets.words[1].effective = static_cast<std::uint32_t>(capabilities >> 32);
  return ::syscall(SYS_capset, &sets.header, sets.words.data()) == 0;
}

bool set_groups(const std::vector<gid_t>& groups) {
  return ::syscall(SYS_setgroups, groups.size(), groups.data()) == 0;
}
bool set_group(gid_t group) { return ::syscall(SYS_setresgid, -1, group, -1) == 0; }
bool set_user(uid_t user) { return ::syscall(SYS_setresuid, -1, user, -1) == 0; }

bool may_set_ids() { return (own_credentials().capabilities & kMaySetIds) == kMaySetIds; }

}  // namespace

const Credentials& own_credentials() {
  static const Credentials own = [] {
    const CapabilitySets sets;
    std::vector<gid_t> groups(static_cast<std::size_t>(std::max(::getgroups(0, nullptr), 0)));
    if (::getgroups(static_cast<int>(groups.size()), groups.data()) < 0) groups.clear();
    return Credentials{::geteuid(), ::getegid(), groups,
                       std::uint64_t{sets.words[1].effective} << 32 | sets.words[0].effective};
  }();
  return own;
}

bool can_act_as(const Credentials& other) {
  return may_set_ids() || (other.user == own_credentials().user && other.group == own_credentials().group);
}

ActingAs::ActingAs(const Credentials* other) {
  const Credentials& own = own_credentials();
  if (other == nullptr || thread_is_acting || own.capabilities == 0 || *other == own) return;
  thread_is_acting = changed_ = true;
  const bool same_ids = other->user == own.user && other->group == own.group;
  // A user namespace may forbid setgroups; a process with our own ids is no other user to guard against.
  const bool groups_set = other->groups == own.groups || set_groups(other->groups) || same_ids;
  if (!groups_set || !set_group(other->group) || !set_user(other->user) ||
      !set_effective_capabilities(other->capabilities & own.capabilities)) {
    const int error = errno;
    restore();
    throw Failure(
        Exit::denied,
        system_failure(fmt::format("cannot act as uid {}, gid {}", other->user, other->group), {}, error).what(),
        "Run as that user and group, or as root with CAP_SETUID and CAP_SETGID.");
  }
}

void ActingAs::restore() noexcept {
  if (!changed_) return;
  const int error = errno;
  const Credentials& own = own_credentials();
  set_user(own.user);
  set_effective_capabilities(own.capabilities);
  set_group(own.group);
  set_groups(own.groups);
  thread_is_acting = changed_ = false;
  errno = error;
}

void remove_file_as(const Credentials* owner, int directory, const std::string& name) noexcept {
  try {
    const ActingAs acting(owner);
    ::unlinkat(directory, name.c_str(), 0);
  } catch (const std::exception&) {  // removing it with our own rights is no substitute
  }
}

std::optional<std::string> user_name(FileView& view, uid_t user) {
  const std::string passwd = view.read("/etc/passwd", kMaxPasswdBytes).value_or("");
  for (const std::string_view line : split(passwd, "\n")) {
    const std::size_t name_end = line.find(':');
    const std::size_t password_end = line.find(':', name_end + 1);
    if (password_end == std::string_view::npos) continue;
    const std::string_view rest = line.substr(password_end + 1);
    if (parse_number<uid_t>(rest.substr(0, rest.find(':'))) == user) return std::string(line.substr(0, name_end));
  }
  return std::nullopt;
}

std::string own_user_name(uid_t user) { return user_name(own_files(), user).value_or(std::to_string(user)); }

}  // namespace inject::platform
