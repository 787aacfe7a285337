#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "platform-windows/handle.hpp"

// Reading another process's memory, all of which is untrusted.
namespace inject::platform {

// An address in that process.
enum class Remote : std::uintptr_t {};

inline Remote operator+(Remote address, std::size_t bytes) {
  return Remote{static_cast<std::uintptr_t>(address) + bytes};
}

// NOLINTNEXTLINE(performance-no-int-to-ptr): only the system ever follows it
inline void* as_pointer(Remote address) { return reinterpret_cast<void*>(address); }
inline Remote as_remote(const void* pointer) { return Remote{reinterpret_cast<std::uintptr_t>(pointer)}; }

// Empty unless all of it can be read.
std::string read_remote(HANDLE process, Remote address, std::size_t bytes);

// How a process was started.
struct ProcessParameters {
  std::wstring command_line;
  std::wstring working_directory;
  std::wstring environment;  // NAME=VALUE, each ended by NUL
};

ProcessParameters read_parameters(HANDLE process);

// A library as it is loaded in that process.
class RemoteLibrary {
 public:
  RemoteLibrary(HANDLE process, Remote base);

  // An IMAGE_FILE_MACHINE constant, or 0 if its headers cannot be read.
  [[nodiscard]] WORD machine() const { return machine_; }

  // Nothing unless it is a 64-bit library that exports that name itself.
  [[nodiscard]] std::optional<Remote> find_export(std::string_view name) const;

 private:
  Remote base_;
  WORD machine_ = 0;
  DWORD image_bytes_ = 0;
  DWORD exports_start_ = 0;
  std::string exports_;
};

}  // namespace inject::platform
