#pragma once

#include <windows.h>

#include <memory>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

#include "base/failure.hpp"
#include "base/path.hpp"
#include "base/text.hpp"
#include "base/unicode.hpp"

namespace inject::platform {

// Owns a kernel or file handle. Both kinds of invalid value make it empty; closing keeps the last error.
class Handle {
 public:
  explicit Handle(HANDLE handle = nullptr) noexcept : handle_(handle == INVALID_HANDLE_VALUE ? nullptr : handle) {}
  Handle(Handle&& other) noexcept : handle_(std::exchange(other.handle_, nullptr)) {}
  Handle& operator=(Handle&& other) noexcept {
    std::swap(handle_, other.handle_);
    return *this;
  }
  ~Handle() {
    const DWORD error = ::GetLastError();
    if (handle_ != nullptr) ::CloseHandle(handle_);
    ::SetLastError(error);
  }

  [[nodiscard]] HANDLE get() const noexcept { return handle_; }
  explicit operator bool() const noexcept { return handle_ != nullptr; }

 private:
  HANDLE handle_;
};

struct FreeLocal {
  void operator()(void* memory) const noexcept { ::LocalFree(memory); }
};

// Memory that the system allocated for us.
template <class Value>
using LocalMemory = std::unique_ptr<Value, FreeLocal>;

inline std::string narrow(std::wstring_view text) {
  return from_utf16({reinterpret_cast<const char16_t*>(text.data()), text.size()});
}

inline std::wstring widen(std::string_view text) { return to_path(valid_utf8(text)).native(); }

inline constexpr DWORD kLongestPath = 32768;

// As a C program's start-up would split it.
std::vector<std::string> split_command_line(const std::wstring& line);

// "WHAT: the system's reason", for the call that just failed.
inline Failure system_failure(const std::string& what, std::string hint = {}, DWORD error = ::GetLastError()) {
  const bool forbidden = error == ERROR_ACCESS_DENIED || error == ERROR_WRITE_PROTECT;
  return {forbidden ? Exit::denied : Exit::failed,
          what + ": " + std::string(trim(std::system_category().message(static_cast<int>(error)))), std::move(hint)};
}

}  // namespace inject::platform
