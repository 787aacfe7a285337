#include "platform-windows/windows_process.hpp"

#include <fmt/format.h>
#include <psapi.h>
#include <tlhelp32.h>

#include <algorithm>

#include "base/printable.hpp"
#include "platform-windows/identity.hpp"
#include "platform-windows/private_pipe.hpp"
#include "platform-windows/thread_door.hpp"

namespace inject::platform {
namespace {

constexpr DWORD kFewestJvmThreads = 5;

void for_each_process(const std::function<void(const PROCESSENTRY32W&)>& visit) {
  const Handle snapshot(::CreateToolhelp32Snapshot(TH32CS_SNAPPROCESS, 0));
  if (!snapshot) throw system_failure("cannot list the processes");
  PROCESSENTRY32W entry{};
  entry.dwSize = sizeof entry;
  for (BOOL more = ::Process32FirstW(snapshot.get(), &entry); more != FALSE;
       more = ::Process32NextW(snapshot.get(), &entry))
    visit(entry);
}

Handle snapshot_libraries(Pid pid) {
  constexpr int kAttempts = 5;  // it fails with ERROR_BAD_LENGTH while the process is loading one
  for (int attempt = 1;; ++attempt) {
    Handle snapshot(::CreateToolhelp32Snapshot(TH32CS_SNAPMODULE | TH32CS_SNAPMODULE32, number(pid)));
    if (snapshot || ::GetLastError() != ERROR_BAD_LENGTH || attempt == kAttempts) return snapshot;
  }
}

std::int64_t ticks_of(const FILETIME& time) { return std::int64_t{time.dwHighDateTime} << 32 | time.dwLowDateTime; }

}  // namespace

// There are no sockets here, and jattach too ignores the setting.
void also_look_in(const Path& /*directory*/) {}

Handle open_with_rights(Pid pid, DWORD rights) {
  Handle process(::OpenProcess(rights, FALSE, number(pid)));
  if (process || ::GetLastError() != ERROR_ACCESS_DENIED) return process;
  enable_debug_privilege();
  return Handle(::OpenProcess(rights, FALSE, number(pid)));
}

bool WindowsProcess::is_gone() {
  DWORD code = STILL_ACTIVE;  // set before its handles are closed, and so before the wait would end
  return handle_ && ((::GetExitCodeProcess(handle_.get(), &code) != FALSE && code != STILL_ACTIVE) ||
                     ::WaitForSingleObject(handle_.get(), 0) == WAIT_OBJECT_0);
}

void WindowsProcess::look_again() {
  libraries_.reset();
  jvm_library_.reset();
  parameters_.reset();
}

const std::vector<MappedFile>& WindowsProcess::mapped_files() {
  if (libraries_) return *libraries_;
  auto& libraries = libraries_.emplace();
  const Handle snapshot = readable_ ? snapshot_libraries(pid_) : Handle{};
  MODULEENTRY32W entry{};
  entry.dwSize = sizeof entry;
  for (BOOL more = ::Module32FirstW(snapshot.get(), &entry); more != FALSE;
       more = ::Module32NextW(snapshot.get(), &entry)) {
    libraries.push_back({entry.szExePath});
    if (equal_ignoring_case(narrow(entry.szModule), "jvm.dll"))
      jvm_library_.emplace(handle_.get(), as_remote(entry.modBaseAddr));
  }
  return libraries;
}

const RemoteLibrary* WindowsProcess::jvm_library() {
  mapped_files();
  return jvm_library_ ? &*jvm_library_ : nullptr;
}

bool WindowsProcess::has_library(std::string_view name_prefix) {
  return std::ranges::any_of(mapped_files(), [&](const MappedFile& file) {
    return lower_case(to_text(file.path.filename())).starts_with(name_prefix);
  });
}

std::string WindowsProcess::program_name() {
  std::string name;
  for_each_process([&](const PROCESSENTRY32W& entry) {
    if (entry.th32ProcessID == number(pid_)) name = narrow(entry.szExeFile);
  });
  return name;
}

Runtime WindowsProcess::runtime() {
  if (mapped_files().empty()) {
    const std::string program = lower_case(program_name());
    if (program != "java.exe" && program != "javaw.exe") return Runtime::other;
    return readable_ ? Runtime::launching : Runtime::hidden;
  }
  if (has_library("j9vm")) return Runtime::openj9;  // it has a jvm.dll too
  if (const RemoteLibrary* jvm = jvm_library()) {
    // The exports of another architecture's are not read; the door refuses it by name.
    const bool is_hotspot = jvm->find_export("gHotSpotVMStructs") && jvm->find_export("JVM_EnqueueOperation");
    return is_hotspot || has_other_architecture(*jvm) ? Runtime::hotspot : Runtime::other;
  }
  return has_library("jli.dll") || has_library("java.exe") || has_library("javaw.exe") ? Runtime::launching
                                                                                       : Runtime::other;
}

const ProcessParameters& WindowsProcess::parameters() {
  if (!parameters_) parameters_ = readable_ ? read_parameters(handle_.get()) : ProcessParameters{};
  return *parameters_;
}

std::vector<std::string> WindowsProcess::command_line() {
  return parameters().command_line.empty() ? std::vector{program_name()}
                                           : split_command_line(parameters().command_line);
}

std::optional<std::string> WindowsProcess::environment(std::string_view name) {
  const std::string block = narrow(parameters().environment);
  for (const std::string_view entry : split(block, {"\0", 1})) {
    if (equal_ignoring_case(entry.substr(0, entry.find('=')), name) && entry.size() > name.size())
      return std::string(entry.substr(name.size() + 1));
  }
  return std::nullopt;
}

std::optional<Path> WindowsProcess::working_directory() {
  const std::wstring& directory = parameters().working_directory;
  return directory.empty() ? std::nullopt : std::optional<Path>(directory);
}

std::vector<Path> WindowsProcess::temporary_directories() {
  std::vector<Path> directories;
  // The first is what GetTempPath gives the JVM; the system's own serve a user whose name cannot be spelled to it.
  for (const auto& [variable, below] : {std::pair{"TMP", ""},
                                        {"TEMP", ""},
                                        {"SystemRoot", "SystemTemp"},
                                        {"SystemRoot", "Temp"},
                                        {"ProgramData", ""}}) {
    const Path directory = to_path(environment(variable).value_or("")) / below;
    if (directory.is_absolute() && std::ranges::find(directories, directory) == directories.end())
      directories.push_back(directory);
  }
  if (auto own = working_directory()) directories.push_back(std::move(*own));
  return directories;
}

// The JVM has the system delete this file with its last handle, so one that exists is never a dead JVM's.
std::optional<Path> WindowsProcess::counter_file() {
  if (!readable_) return std::nullopt;
  const std::string name = environment("USERNAME").value_or("");
  const Path below = to_path("hsperfdata_" + (name.empty() ? user() : name)) / std::to_string(number(pid_));
  for (const Path& directory : temporary_directories()) {
    if (files().identify(directory / below)) return directory / below;
  }
  return std::nullopt;
}

const std::string& WindowsProcess::user_sid() {
  if (!user_sid_) user_sid_ = user_sid_of(handle_.get());
  return *user_sid_;
}

std::string WindowsProcess::user() { return user_sid().empty() ? "unknown" : account_name(user_sid()); }

// The SID's last number tells apart the users who share the system's temporary directory.
std::string WindowsProcess::staging_directory_name() {
  return ".inject-agent" + user_sid().substr(std::min(user_sid().rfind('-'), user_sid().size()));
}

Millis WindowsProcess::age() {
  FILETIME created{};
  FILETIME unused{};
  FILETIME now{};
  if (::GetProcessTimes(handle_.get(), &created, &unused, &unused, &unused) == FALSE) return Millis::max();
  ::GetSystemTimeAsFileTime(&now);
  return Millis((ticks_of(now) - ticks_of(created)) / 10'000);
}

std::uint64_t WindowsProcess::resident_bytes() {
  PROCESS_MEMORY_COUNTERS memory{};
  ::K32GetProcessMemoryInfo(handle_.get(), &memory, sizeof memory);
  return memory.WorkingSetSize;
}

FileView& WindowsProcess::files() {
  if (files_) return *files_;
  HANDLE token = nullptr;
  // Elevation keeps the user, but gives rights that the JVM lacks.
  const bool has_other_rights =
      user_sid() != own_user_sid() || (is_elevated(::GetCurrentProcess()) && !is_elevated(handle_.get()));
  if (readable_ && has_other_rights &&
      ::OpenProcessToken(handle_.get(), TOKEN_QUERY | TOKEN_DUPLICATE, &token) == FALSE) {
    throw system_failure(fmt::format("cannot act as the user of JVM {}", number(pid_)),
                         "Run it as that user, or as an administrator.");
  }
  return files_.emplace(Handle(token), token == nullptr ? own_user_sid() : user_sid());
}

// HotSpot reads some paths in the ANSI code page and others as UTF-8. Only ASCII is the same in both, and a short
// "8.3" name gives that for a file that exists.
std::string WindowsProcess::spell_path(const Path& path) {
  if (is_plain_text(to_text(path))) return to_text(path);
  files();
  const Impersonating as_user(files_->token());
  Path spelled;
  for (const Path& part : working_directory().value_or("") / path) {
    spelled /= part;
    if (is_plain_text(to_text(part))) continue;
    WIN32_FIND_DATAW found{};
    HANDLE search = ::FindFirstFileW(spelled.c_str(), &found);
    if (search != INVALID_HANDLE_VALUE) ::FindClose(search);
    if (found.cAlternateFileName[0] == 0 || !is_plain_text(narrow(found.cAlternateFileName))) {
      throw Failure(Exit::usage,
                    fmt::format("the JVM cannot be given the path {}, as '{}' is not ASCII and has no short name",
                                to_text(path), to_text(part)),
                    "Use an ASCII name. The dumpheap and load commands take any path.");
    }
    spelled.replace_filename(found.cAlternateFileName);
  }
  return to_text(spelled);
}

AttachDoor& WindowsProcess::door() {
  if (!door_) door_ = make_thread_door(*this);
  return *door_;
}

std::unique_ptr<Endpoint> WindowsProcess::open_endpoint(const Path& /*private_directory*/) {
  return std::make_unique<PrivatePipe>(pid_, user_sid());
}

std::unique_ptr<Process> open_process(Pid pid) {
  Handle handle = open_with_rights(pid, PROCESS_QUERY_INFORMATION | PROCESS_VM_READ | SYNCHRONIZE);
  const bool readable = static_cast<bool>(handle);
  if (!readable && ::GetLastError() != ERROR_ACCESS_DENIED) return nullptr;
  if (!readable) handle = open_with_rights(pid, PROCESS_QUERY_LIMITED_INFORMATION | SYNCHRONIZE);
  // Windows ignores an id's two low bits, so a mistyped one would open a neighbour.
  if (number(pid) % 4 != 0) return nullptr;
  return std::make_unique<WindowsProcess>(pid, std::move(handle), readable);
}

std::vector<Pid> possible_jvms() {
  std::vector<Pid> pids;
  for_each_process([&](const PROCESSENTRY32W& entry) {
    if (entry.cntThreads >= kFewestJvmThreads && entry.th32ProcessID != 0) pids.push_back(Pid{entry.th32ProcessID});
  });
  std::ranges::sort(pids);
  return pids;
}

}  // namespace inject::platform
