#include "platform-linux/control_group.hpp"

#include <fmt/format.h>

#include "base/text.hpp"
#include "platform-linux/procfs.hpp"

namespace inject::platform::control_group {
namespace {

constexpr std::string_view kMount = "/sys/fs/cgroup";

struct Group {
  std::string directory;
  bool version_1 = false;
};

std::optional<Group> find_group(std::string_view membership, std::string_view controller) {
  if (const auto path = value_after(membership, fmt::format(":{}:", controller))) {
    return Group{fmt::format("{}/{}{}", kMount, controller, *path), true};
  }
  const auto path = value_after(membership, "0::");
  // ".." marks a group outside our cgroup namespace, which our mount does not show.
  if (!path || contains(*path, "/..")) return std::nullopt;
  return Group{fmt::format("{}{}", kMount, *path), false};
}

std::string group_file(const Group& group, std::string_view name_1, std::string_view name_2) {
  return read_kernel_file(fmt::format("{}/{}", group.directory, group.version_1 ? name_1 : name_2)).value_or("");
}

}  // namespace

std::optional<std::string> container_id(std::string_view membership) {
  std::optional<std::string> id;
  for (const std::string_view word : split(membership, "/-.:\n")) {
    if (word.size() == 64 && word.find_first_not_of("0123456789abcdef") == std::string_view::npos) {
      id = word.substr(0, 12);
    }
  }
  return id;
}

bool is_frozen(std::string_view membership) {
  const auto group = find_group(membership, "freezer");
  if (!group) return false;
  const std::string state = group_file(*group, "freezer.state", "cgroup.events");
  return state.starts_with("FR") || contains(state, "frozen 1");
}

std::optional<std::uint64_t> memory_headroom(std::string_view membership) {
  std::optional<std::uint64_t> least;
  for (auto group = find_group(membership, "memory"); group && group->directory.size() >= kMount.size();
       group->directory.resize(group->directory.rfind('/'))) {
    const auto limit = parse_number<std::uint64_t>(trim(group_file(*group, "memory.limit_in_bytes", "memory.max")));
    if (!limit) continue;
    const std::string usage = "\n" + group_file(*group, "memory.stat", "memory.stat");
    const auto bytes = [&](std::string_view label) {
      return parse_number<std::uint64_t>(value_after(usage, label).value_or("")).value_or(0);
    };
    const std::uint64_t used =
        group->version_1 ? bytes("\ntotal_rss ") + bytes("\ntotal_shmem ") : bytes("\nanon ") + bytes("\nshmem ");
    least = std::min(least.value_or(UINT64_MAX), *limit - std::min(*limit, used));
  }
  return least;
}

}  // namespace inject::platform::control_group
