#include "platform-windows/remote_memory.hpp"

#include <winternl.h>

#include <cstring>

namespace inject::platform {
namespace {

constexpr std::size_t kMaxRemoteRead = std::size_t{16} << 20;

// Zero if it does not fit.
template <class Value>
Value value_at(std::string_view bytes, std::size_t offset) {
  Value value{};
  if (offset <= bytes.size() && sizeof value <= bytes.size() - offset)
    std::memcpy(&value, bytes.data() + offset, sizeof value);
  return value;
}

std::wstring read_wide(HANDLE process, Remote address, std::size_t bytes) {
  const std::string raw = read_remote(process, address, bytes);
  std::wstring text(raw.size() / sizeof(wchar_t), L'\0');
  std::memcpy(text.data(), raw.data(), text.size() * sizeof(wchar_t));
  return text;
}

}  // namespace

std::string read_remote(HANDLE process, Remote address, std::size_t bytes) {
  if (bytes > kMaxRemoteRead) return {};
  std::string copy(bytes, '\0');
  if (::ReadProcessMemory(process, as_pointer(address), copy.data(), bytes, nullptr) == FALSE) return {};
  return copy;
}

ProcessParameters read_parameters(HANDLE process) {
  // Members of the 64-bit RTL_USER_PROCESS_PARAMETERS that winternl.h calls reserved. They have not moved since Vista.
  constexpr std::size_t kWorkingDirectory = 0x38;
  constexpr std::size_t kEnvironment = 0x80;
  constexpr std::size_t kEnvironmentBytes = 0x3F0;

  PROCESS_BASIC_INFORMATION basics{};
  if (::NtQueryInformationProcess(process, ProcessBasicInformation, &basics, sizeof basics, nullptr) != 0) return {};
  const Remote pointer = as_remote(basics.PebBaseAddress) + offsetof(PEB, ProcessParameters);
  const std::string block = read_remote(process, value_at<Remote>(read_remote(process, pointer, sizeof pointer), 0),
                                        kEnvironmentBytes + sizeof(SIZE_T));
  const auto text_at = [&](std::size_t offset) {
    const auto text = value_at<UNICODE_STRING>(block, offset);
    return read_wide(process, as_remote(text.Buffer), text.Length);
  };
  std::wstring environment =
      read_wide(process, value_at<Remote>(block, kEnvironment), value_at<SIZE_T>(block, kEnvironmentBytes));
  environment.resize(std::min(environment.size(), environment.find(std::wstring(2, L'\0'))));
  return {text_at(offsetof(RTL_USER_PROCESS_PARAMETERS, CommandLine)), text_at(kWorkingDirectory), environment};
}

RemoteLibrary::RemoteLibrary(HANDLE process, Remote base) : base_(base) {
  const std::string first_page = read_remote(process, base, 4096);
  const auto headers =
      value_at<IMAGE_NT_HEADERS64>(first_page, static_cast<DWORD>(value_at<IMAGE_DOS_HEADER>(first_page, 0).e_lfanew));
  if (headers.Signature != IMAGE_NT_SIGNATURE) return;
  machine_ = headers.FileHeader.Machine;
  if (headers.OptionalHeader.Magic != IMAGE_NT_OPTIONAL_HDR64_MAGIC) return;
  image_bytes_ = headers.OptionalHeader.SizeOfImage;
  const IMAGE_DATA_DIRECTORY& exports = headers.OptionalHeader.DataDirectory[IMAGE_DIRECTORY_ENTRY_EXPORT];
  exports_start_ = exports.VirtualAddress;
  exports_ = read_remote(process, base + exports.VirtualAddress, exports.Size);
}

std::optional<Remote> RemoteLibrary::find_export(std::string_view name) const {
  // The directory's tables and names all lie within it, and are addressed from the library's base.
  const auto offset_of = [&](DWORD address) { return std::size_t{address - exports_start_}; };
  const auto directory = value_at<IMAGE_EXPORT_DIRECTORY>(exports_, 0);
  for (std::size_t index = 0; index < std::min<std::size_t>(directory.NumberOfNames, exports_.size()); ++index) {
    const std::size_t name_at =
        offset_of(value_at<DWORD>(exports_, offset_of(directory.AddressOfNames) + index * sizeof(DWORD)));
    if (name_at >= exports_.size() || exports_.c_str() + name_at != name) continue;
    const auto ordinal = value_at<WORD>(exports_, offset_of(directory.AddressOfNameOrdinals) + index * sizeof(WORD));
    const auto address = value_at<DWORD>(exports_, offset_of(directory.AddressOfFunctions) + ordinal * sizeof(DWORD));
    const bool forwarded = offset_of(address) < exports_.size();
    if (address != 0 && address < image_bytes_ && !forwarded) return base_ + address;
  }
  return std::nullopt;
}

}  // namespace inject::platform
