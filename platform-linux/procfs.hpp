#pragma once

#include <dirent.h>

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "platform-linux/credentials.hpp"
#include "platform-linux/descriptor.hpp"

// Reading the kernel's own files, which have no size and may vanish at any moment.
namespace inject::platform {

std::optional<std::string> read_kernel_file(const Descriptor& directory, const char* name);
std::optional<std::string> read_kernel_file(const std::string& absolute_path);
std::optional<std::string> read_link(const Descriptor& directory, const char* name);

// Does not follow a link.
Descriptor open_directory(const Descriptor& parent, const char* name);

// Calls `visit(name)` for each entry until it returns false. Does not allocate.
template <class Visit>
void for_each_entry(const Descriptor& directory, Visit visit) {
  alignas(dirent64) std::array<char, 8192> buffer{};
  for (ssize_t filled = 0; (filled = ::getdents64(directory.get(), buffer.data(), buffer.size())) > 0;) {
    for (ssize_t at = 0; at < filled;) {
      const auto* entry = reinterpret_cast<const dirent64*>(buffer.data() + at);
      const std::string_view name = entry->d_name;
      if (name != "." && name != ".." && !visit(name.data())) return;
      at += entry->d_reclen;
    }
  }
}

// From /proc/PID/status.
struct ProcessStatus {
  std::string name;
  char state = '?';
  pid_t process = 0;
  pid_t innermost_pid = 0;  // as the process knows itself
  Credentials credentials;
  bool catches_quit = false;
  std::uint64_t resident_bytes = 0;
};

std::optional<ProcessStatus> read_status(const Descriptor& process_directory);

// A value such as "VmRSS:  1024 kB".
std::optional<std::uint64_t> kibibyte_field(std::string_view text, std::string_view label);

}  // namespace inject::platform
