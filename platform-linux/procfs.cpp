#include "platform-linux/procfs.hpp"

#include <fcntl.h>

#include <climits>
#include <csignal>

#include "base/text.hpp"

namespace inject::platform {
namespace {

std::vector<std::string_view> field_words(std::string_view text, std::string_view label) {
  return split(value_after(text, label).value_or(""), " \t");
}

std::uint64_t bit_mask(std::string_view status, std::string_view label) {
  return parse_number<std::uint64_t>(value_after(status, label).value_or(""), 16).value_or(0);
}

}  // namespace

std::optional<std::string> read_kernel_file(const Descriptor& directory, const char* name) {
  const Descriptor file(::openat(directory.get(), name, O_RDONLY | O_CLOEXEC));
  throw_if_exhausted(file);
  if (!file) return std::nullopt;
  std::string text;
  std::array<char, 4096> page;  // NOLINT(cppcoreguidelines-pro-type-member-init): read fills it
  for (ssize_t count = 0; (count = TEMP_FAILURE_RETRY(::read(file.get(), page.data(), page.size()))) != 0;) {
    if (count < 0) return std::nullopt;
    text.append(page.data(), static_cast<std::size_t>(count));
  }
  return text;
}

std::optional<std::string> read_kernel_file(const std::string& absolute_path) {
  return read_kernel_file(Descriptor{}, absolute_path.c_str());
}

std::optional<std::string> read_link(const Descriptor& directory, const char* name) {
  std::array<char, PATH_MAX> target;  // NOLINT(cppcoreguidelines-pro-type-member-init): readlinkat fills it
  const ssize_t length = ::readlinkat(directory.get(), name, target.data(), target.size());
  if (length < 0) return std::nullopt;
  return std::string(target.data(), static_cast<std::size_t>(length));
}

Descriptor open_directory(const Descriptor& parent, const char* name) {
  return Descriptor(::openat(parent.get(), name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
}

std::optional<std::uint64_t> kibibyte_field(std::string_view text, std::string_view label) {
  const auto words = field_words(text, label);
  const auto value = words.empty() ? std::nullopt : parse_number<std::uint64_t>(words[0]);
  return value ? std::optional(*value * 1024) : std::nullopt;
}

std::optional<ProcessStatus> read_status(const Descriptor& process_directory) {
  // The kernel escapes line feeds in the name, so a process cannot forge the labels that follow one.
  const std::string text = read_kernel_file(process_directory, "status").value_or("");
  const auto state = field_words(text, "\nState:");
  const auto users = field_words(text, "\nUid:");
  const auto groups = field_words(text, "\nGid:");
  if (state.empty() || users.size() < 2 || groups.size() < 2) return std::nullopt;

  ProcessStatus status;
  status.name = value_after(text, "Name:").value_or("");
  status.state = state[0][0];
  status.process = parse_number<pid_t>(value_after(text, "\nTgid:").value_or("")).value_or(0);
  const auto nested_pids = field_words(text, "\nNStgid:");
  status.innermost_pid = nested_pids.empty() ? status.process : parse_number<pid_t>(nested_pids.back()).value_or(0);
  status.credentials.user = parse_number<uid_t>(users[1]).value();
  status.credentials.group = parse_number<gid_t>(groups[1]).value();
  for (const std::string_view group : field_words(text, "\nGroups:")) {
    status.credentials.groups.push_back(parse_number<gid_t>(group).value());
  }
  status.credentials.capabilities = bit_mask(text, "\nCapEff:");
  status.catches_quit = (bit_mask(text, "\nSigCgt:") & 1U << (SIGQUIT - 1)) != 0;
  status.resident_bytes = kibibyte_field(text, "\nVmRSS:").value_or(0);
  return status;
}

}  // namespace inject::platform
