#include "platform-windows/scratch_directory.hpp"

#include <fmt/format.h>

#include "base/waiting.hpp"
#include "platform-windows/identity.hpp"
#include "platform/console.hpp"

namespace inject::platform {
namespace {

constexpr std::string_view kJanitorWord = "--janitor-of-scratch-directory";
constexpr std::string_view kScratchPrefix = ".inject-agent-scratch-";

// A search, unlike directory_iterator, does not open the files, which the JVM may hold exclusively.
void for_each_file(const Path& directory, const std::function<void(const WIN32_FIND_DATAW&)>& visit) {
  WIN32_FIND_DATAW found{};
  HANDLE search = ::FindFirstFileW((directory / "*").c_str(), &found);
  if (search == INVALID_HANDLE_VALUE) return;
  const std::unique_ptr<void, decltype(&::FindClose)> owned(search, ::FindClose);
  do {
    if (std::wstring_view(found.cFileName) != L"." && std::wstring_view(found.cFileName) != L"..") visit(found);
  } while (::FindNextFileW(search, &found) != FALSE);
}

bool remove_scratch(const Path& directory, const Handle& token) noexcept {
  try {
    const Impersonating as_user(token);
    for_each_file(directory, [&](const WIN32_FIND_DATAW& file) {
      const Path path = directory / file.cFileName;
      const DWORD kind = file.dwFileAttributes & (FILE_ATTRIBUTE_DIRECTORY | FILE_ATTRIBUTE_REPARSE_POINT);
      kind == FILE_ATTRIBUTE_DIRECTORY ? remove_scratch(path, token) : ::DeleteFileW(path.c_str()) != FALSE;
    });
    return ::RemoveDirectoryW(directory.c_str()) != FALSE || ::GetLastError() == ERROR_FILE_NOT_FOUND ||
           ::GetLastError() == ERROR_PATH_NOT_FOUND;
  } catch (const std::exception&) {
    return false;
  }
}

// It inherits nothing, and fetches the token from our process by its number.
Handle start_janitor(const Path& directory, const Handle& token) {
  std::wstring program(kLongestPath, L'\0');
  program.resize(::GetModuleFileNameW(nullptr, program.data(), kLongestPath));
  // The arguments are a PID, a handle's number and an absolute path, none of which can hold a quote.
  std::wstring line = widen(fmt::format(R"(inject-agent {} {} {} "{}")", kJanitorWord, ::GetCurrentProcessId(),
                                        reinterpret_cast<std::uintptr_t>(token.get()), to_text(directory)));
  STARTUPINFOW settings{};
  settings.cb = sizeof settings;
  PROCESS_INFORMATION started{};
  // It starts in the directory's root, so that it keeps no other in use.
  if (::CreateProcessW(program.c_str(), line.data(), nullptr, nullptr, FALSE,
                       DETACHED_PROCESS | CREATE_NEW_PROCESS_GROUP, nullptr, directory.root_path().c_str(), &settings,
                       &started) == FALSE) {
    throw system_failure("cannot start a clean-up process");
  }
  ::CloseHandle(started.hThread);
  return Handle(started.hProcess);
}

class ScratchDirectory final : public Scratch {
 public:
  ScratchDirectory(UserFiles& files, const Path& parent)
      : files_(files),
        path_(std::filesystem::absolute(parent) / (std::string(kScratchPrefix) + random_token().substr(0, 12))) {
    files_.writable_volume(parent);
    janitor_ = start_janitor(path_, files_.token());
    files_.ensure_private_directory(path_);
    // Open without FILE_SHARE_DELETE, it cannot be renamed or replaced.
    const Impersonating as_user(files_.token());
    pin_ = Handle(::CreateFileW(path_.c_str(), FILE_LIST_DIRECTORY, FILE_SHARE_READ | FILE_SHARE_WRITE, nullptr,
                                OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS, nullptr));
  }
  ScratchDirectory(const ScratchDirectory&) = delete;
  ScratchDirectory& operator=(const ScratchDirectory&) = delete;

  ~ScratchDirectory() override {
    pin_ = Handle{};
    if (remove_scratch(path_, files_.token())) ::TerminateProcess(janitor_.get(), 0);
  }

  [[nodiscard]] const Path& path() const override { return path_; }
  [[nodiscard]] Path pinned_path() const override { return path_; }

  [[nodiscard]] std::uint64_t bytes_held() const override {
    const Impersonating as_user(files_.token());
    std::uint64_t total = 0;
    for_each_file(path_, [&](const WIN32_FIND_DATAW& file) {
      total += std::uint64_t{file.nFileSizeHigh} << 32 | file.nFileSizeLow;
    });
    return total;
  }

  std::unique_ptr<File> take(const std::string& name) override {
    const Impersonating as_user(files_.token());
    const Path path = path_ / name;
    Handle file = open_existing(path, GENERIC_READ, FILE_FLAG_OPEN_REPARSE_POINT);
    BY_HANDLE_FILE_INFORMATION facts{};
    if (!file || ::GetFileInformationByHandle(file.get(), &facts) == FALSE)
      throw system_failure("cannot open " + to_text(path));
    if ((facts.dwFileAttributes & FILE_ATTRIBUTE_REPARSE_POINT) != 0 || facts.nNumberOfLinks != 1) {
      throw Failure(Exit::failed, to_text(path) + " is not the plain file that the JVM was asked to write");
    }
    return std::make_unique<OpenFile>(std::move(file), path, !files_.token());
  }

 private:
  UserFiles& files_;
  Path path_;
  Handle janitor_;
  Handle pin_;
};

}  // namespace

std::unique_ptr<Scratch> make_scratch_directory(UserFiles& files, const Path& parent) {
  return std::make_unique<ScratchDirectory>(files, parent);
}

bool is_janitor_command(std::span<const std::string> words) { return words.size() == 5 && words[1] == kJanitorWord; }

int run_janitor(std::span<const std::string> words) {
  const Path directory = to_path(words[4]);
  if (!to_text(directory.filename()).starts_with(kScratchPrefix)) return 1;
  const Handle tool(::OpenProcess(SYNCHRONIZE | PROCESS_DUP_HANDLE, FALSE, parse_number<DWORD>(words[2]).value_or(0)));
  HANDLE token = nullptr;
  // NOLINTNEXTLINE(performance-no-int-to-ptr): a handle is a number
  if (auto* theirs = reinterpret_cast<HANDLE>(parse_number<std::uintptr_t>(words[3]).value_or(0));
      theirs != nullptr &&
      ::DuplicateHandle(tool.get(), theirs, ::GetCurrentProcess(), &token, 0, FALSE, DUPLICATE_SAME_ACCESS) == FALSE) {
    return 1;  // another user's directory is not cleaned with an administrator's rights
  }
  const Handle owned_token(token);
  if (tool) ::WaitForSingleObject(tool.get(), INFINITE);
  for (const Poller poller; !remove_scratch(directory, owned_token); poller.pause()) {
    if (poller.elapsed() > std::chrono::hours(1)) return 1;
  }
  return 0;
}

}  // namespace inject::platform
