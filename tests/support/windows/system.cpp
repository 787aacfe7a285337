#include "support/system.hpp"

#include <windows.h>
// These need windows.h first.
#include <psapi.h>
#include <winternl.h>

#include <algorithm>
#include <array>
#include <memory>
#include <vector>

#include "support/files.hpp"

namespace inject::test {
namespace {

std::unique_ptr<void, decltype(&::CloseHandle)> open_child(Pid pid) {
  return {::OpenProcess(PROCESS_ALL_ACCESS, FALSE, number(pid)), ::CloseHandle};
}

}  // namespace

const std::string_view kProgramSuffix = ".exe";
const std::string_view kLibrarySuffix = ".dll";
const std::string_view kPathSeparator = ";";

// tools/test gives the tests a Wine prefix of their own. The job ends their JVMs with them.
void isolate() {
  HANDLE job = ::CreateJobObjectW(nullptr, nullptr);
  JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits{};
  limits.BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | JOB_OBJECT_LIMIT_BREAKAWAY_OK;
  ::SetInformationJobObject(job, JobObjectExtendedLimitInformation, &limits, sizeof limits);
  ::AssignProcessToJobObject(job, ::GetCurrentProcess());
}

std::vector<Path> possible_jdk_homes() {
  std::vector<Path> homes;
  for (const Path& folder : entries_of(cache_directory())) {
    // Not Library/bin, whose java.exe only starts this one.
    if (to_text(folder.filename()).starts_with("windows-jdk-")) homes.push_back(folder / "Library" / "lib" / "jvm");
  }
  homes.push_back(Path(BUILD_JNI_INCLUDE).parent_path());
  return homes;
}

// Wine makes every JVM warn of its processor affinity.
// Wine 8 does not tell which process has an IPv6 socket, so the debugger's port would refuse that.
std::vector<std::string> system_jvm_options() { return {"-XX:-PrintWarnings", "-Djava.net.preferIPv4Stack=true"}; }

// ZGC needs memory placeholders, which Wine 8 lacks.
std::vector<std::string> concurrent_collectors() { return {"Shenandoah"}; }

void link_program(const Path& program, const Path& name) { std::filesystem::copy_file(program, name); }

void keep_from_children(void* handle) { ::SetHandleInformation(handle, HANDLE_FLAG_INHERIT, 0); }

int shell_exit_code(int native_status) { return native_status; }

void kill_process(Pid pid) {
  const auto process = open_child(pid);
  ::TerminateProcess(process.get(), 128 + 9);
  ::WaitForSingleObject(process.get(), INFINITE);
}

// From the system's table, as Wine's GetProcessHandleCount always gives 0.
std::int64_t open_handles(Pid pid) {
  struct Entry {
    ULONG owner;
    BYTE type, flags;
    USHORT handle;
    void* object;
    ULONG access;
  };
  struct Table {
    ULONG count;
    std::array<Entry, 100'000> entries;
  };
  const auto table = std::make_unique<Table>();
  const auto query = reinterpret_cast<decltype(&::NtQuerySystemInformation)>(
      reinterpret_cast<void*>(::GetProcAddress(::GetModuleHandleW(L"ntdll.dll"), "NtQuerySystemInformation")));
  if (query(SystemHandleInformation, table.get(), sizeof *table, nullptr) != 0)
    throw std::runtime_error("cannot list handles");
  const auto count = std::count_if(table->entries.begin(), table->entries.begin() + table->count,
                                   [&](const Entry& entry) { return (entry.owner & 0xFFFF) == number(pid); });
  if (count == 0) throw std::runtime_error("a JVM has no handles");
  return count;
}

std::int64_t memory_in_use(Pid pid) {
  const auto process = open_child(pid);
  std::int64_t committed = 0;
  MEMORY_BASIC_INFORMATION region{};
  for (const char* at = nullptr; ::VirtualQueryEx(process.get(), at, &region, sizeof region) != 0;
       at += region.RegionSize) {
    if (region.State == MEM_COMMIT && region.Type == MEM_PRIVATE)
      committed += static_cast<std::int64_t>(region.RegionSize);
  }
  if (committed == 0) throw std::runtime_error("a JVM has no memory");
  return committed;
}

}  // namespace inject::test
