#include "platform-windows/user_files.hpp"

#include <aclapi.h>

#include "platform-windows/identity.hpp"
#include "platform-windows/scratch_directory.hpp"

namespace inject::platform {
namespace {

constexpr std::size_t kMostBytesAtOnce = std::size_t{16} << 20;

std::string owner_sid(const Handle& file) {
  PSID owner = nullptr;
  PSECURITY_DESCRIPTOR descriptor = nullptr;
  if (::GetSecurityInfo(file.get(), SE_FILE_OBJECT, OWNER_SECURITY_INFORMATION, &owner, nullptr, nullptr, nullptr,
                        &descriptor) != ERROR_SUCCESS)
    return {};
  const LocalMemory<void> owned(descriptor);
  return sid_text(owner);
}

}  // namespace

Handle open_existing(const Path& path, DWORD access, DWORD flags) {
  // If the path turns out to name a pipe, its owner may not act as us.
  return Handle(::CreateFileW(path.c_str(), access, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, nullptr,
                              OPEN_EXISTING, flags | SECURITY_SQOS_PRESENT | SECURITY_IDENTIFICATION, nullptr));
}

std::unique_ptr<File> UserFiles::open(const Path& path) {
  const Impersonating as_user(token_);
  Handle file = open_existing(path, GENERIC_READ);
  return file && ::GetFileType(file.get()) == FILE_TYPE_DISK ? std::make_unique<OpenFile>(std::move(file), path)
                                                             : nullptr;
}

// It is private because its directory is, and hands its rules down.
std::unique_ptr<File> UserFiles::create(const Path& path) {
  const Impersonating as_user(token_);
  Handle file(::CreateFileW(path.c_str(), GENERIC_WRITE, FILE_SHARE_READ | FILE_SHARE_DELETE, nullptr, CREATE_NEW,
                            FILE_ATTRIBUTE_NORMAL, nullptr));
  if (!file) throw system_failure("cannot create " + to_text(path));
  return std::make_unique<OpenFile>(std::move(file), path);
}

bool UserFiles::rename(const Path& from, const Path& to, Existing existing) {
  const Impersonating as_user(token_);
  if (::MoveFileExW(from.c_str(), to.c_str(), existing == Existing::replace ? MOVEFILE_REPLACE_EXISTING : 0) != FALSE)
    return true;
  const DWORD error = ::GetLastError();
  if (error == ERROR_ALREADY_EXISTS || error == ERROR_FILE_EXISTS) return false;
  throw system_failure("cannot create " + to_text(to), {}, error);
}

std::optional<FileId> UserFiles::identify(const Path& path) {
  const Impersonating as_user(token_);
  BY_HANDLE_FILE_INFORMATION facts{};
  if (::GetFileInformationByHandle(open_existing(path, FILE_READ_ATTRIBUTES, FILE_FLAG_BACKUP_SEMANTICS).get(),
                                   &facts) == FALSE)
    return std::nullopt;
  return FileId{facts.dwVolumeSerialNumber, std::uint64_t{facts.nFileIndexHigh} << 32 | facts.nFileIndexLow};
}

Volume UserFiles::writable_volume(const Path& directory) {
  const Impersonating as_user(token_);
  ULARGE_INTEGER free_bytes{};
  if (!open_existing(directory, FILE_ADD_SUBDIRECTORY, FILE_FLAG_BACKUP_SEMANTICS) ||
      ::GetDiskFreeSpaceExW((directory / "").c_str(), &free_bytes, nullptr, nullptr) == FALSE) {
    throw system_failure("cannot write in " + to_text(directory));
  }
  return {free_bytes.QuadPart};
}

void UserFiles::ensure_private_directory(const Path& path) {
  const Impersonating as_user(token_);
  if (::CreateDirectoryW(path.c_str(), PrivateAccess(PrivateAccess::Object::directory, sid_).get()) != FALSE) return;
  if (::GetLastError() != ERROR_ALREADY_EXISTS) throw system_failure("cannot create " + to_text(path));
  const Handle found = open_existing(path, READ_CONTROL | FILE_READ_ATTRIBUTES,
                                     FILE_FLAG_BACKUP_SEMANTICS | FILE_FLAG_OPEN_REPARSE_POINT);
  BY_HANDLE_FILE_INFORMATION facts{};
  ::GetFileInformationByHandle(found.get(), &facts);
  if ((facts.dwFileAttributes & (FILE_ATTRIBUTE_DIRECTORY | FILE_ATTRIBUTE_REPARSE_POINT)) !=
          FILE_ATTRIBUTE_DIRECTORY ||
      owner_sid(found) != sid_) {
    throw Failure(Exit::denied, to_text(path) + " is not a private directory of user " + account_name(sid_));
  }
}

std::unique_ptr<Scratch> UserFiles::make_scratch(const Path& parent) { return make_scratch_directory(*this, parent); }

FileView& own_files() {
  static UserFiles own(Handle{}, own_user_sid());
  return own;
}

std::uint64_t OpenFile::size() const {
  LARGE_INTEGER size{};
  if (::GetFileSizeEx(file_.get(), &size) == FALSE) throw system_failure("cannot examine " + to_text(path_));
  return static_cast<std::uint64_t>(size.QuadPart);
}

std::size_t OpenFile::read(std::span<char> buffer) {
  DWORD count = 0;
  if (::ReadFile(file_.get(), buffer.data(), static_cast<DWORD>(std::min(buffer.size(), kMostBytesAtOnce)), &count,
                 nullptr) == FALSE) {
    throw system_failure("cannot read " + to_text(path_));
  }
  return count;
}

void OpenFile::write(std::string_view bytes) {
  for (DWORD count = 0; !bytes.empty(); bytes.remove_prefix(count)) {
    if (::WriteFile(file_.get(), bytes.data(), static_cast<DWORD>(std::min(bytes.size(), kMostBytesAtOnce)), &count,
                    nullptr) == FALSE) {
      throw system_failure("cannot write " + to_text(path_));
    }
  }
}

Mapping OpenFile::map() {
  const Handle section(::CreateFileMappingW(file_.get(), nullptr, PAGE_READONLY, 0, 0, nullptr));
  const void* start = section ? ::MapViewOfFile(section.get(), FILE_MAP_READ, 0, 0, 0) : nullptr;
  if (start == nullptr) throw system_failure("cannot read " + to_text(path_));
  return {{static_cast<const char*>(start), ::UnmapViewOfFile}, size()};
}

void OpenFile::flush() {
  if (::FlushFileBuffers(file_.get()) == FALSE) throw system_failure("cannot write " + to_text(path_));
}

bool OpenFile::adopt_as(const Path& destination) {
  return ours_ && ::MoveFileExW(path_.c_str(), destination.c_str(), 0) != FALSE;
}

}  // namespace inject::platform
