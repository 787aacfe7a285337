#include "platform/guest.hpp"

#include "platform-windows/pipe_stream.hpp"
// These need windows.h first.
#include <process.h>
#include <psapi.h>

namespace inject::platform {

std::unique_ptr<Stream> connect_to_endpoint(const std::string& name) {
  if (!name.starts_with(R"(\\.\pipe\)")) return nullptr;
  // The pipe's owner may learn who we are, but may not act as us.
  Handle pipe(::CreateFileW(widen(name).c_str(), GENERIC_READ | GENERIC_WRITE, 0, nullptr, OPEN_EXISTING,
                            FILE_FLAG_OVERLAPPED | SECURITY_SQOS_PRESENT | SECURITY_IDENTIFICATION, nullptr));
  return pipe ? std::make_unique<PipeStream>(std::move(pipe)) : nullptr;
}

bool start_thread(std::function<void()> body) {
  using Body = std::function<void()>;
  auto owned = std::make_unique<Body>(std::move(body));
  const auto run = [](void* handed_over) -> unsigned {
    (*std::unique_ptr<Body>(static_cast<Body*>(handed_over)))();
    return 0;
  };
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the runtime returns the handle as a number
  const Handle thread(reinterpret_cast<HANDLE>(
      ::_beginthreadex(nullptr, kAgentStackBytes, run, owned.get(), STACK_SIZE_PARAM_IS_A_RESERVATION, nullptr)));
  if (thread) static_cast<void>(owned.release());
  return static_cast<bool>(thread);
}

std::size_t stack_left() {
  ULONG_PTR end = 0;
  ULONG_PTR start = 0;
  ::GetCurrentThreadStackLimits(&end, &start);
  return reinterpret_cast<ULONG_PTR>(&end) - end;
}

std::chrono::nanoseconds process_cpu_time() {
  FILETIME unused{};
  FILETIME kernel{};
  FILETIME user{};
  ::GetProcessTimes(::GetCurrentProcess(), &unused, &unused, &kernel, &user);
  const auto ticks = [](FILETIME time) { return std::int64_t{time.dwHighDateTime} << 32 | time.dwLowDateTime; };
  return std::chrono::nanoseconds(100 * (ticks(kernel) + ticks(user)));
}

void pin_this_library() {
  static const wchar_t inside_this_library = 0;
  HMODULE library = nullptr;
  ::GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN, &inside_this_library,
                       &library);
}

std::vector<std::string> loaded_agent_libraries() {
  constexpr std::size_t kMostLibraries = 4096;
  std::vector<HMODULE> libraries(kMostLibraries);
  DWORD bytes = 0;
  ::K32EnumProcessModules(::GetCurrentProcess(), libraries.data(), kMostLibraries * sizeof(void*), &bytes);
  libraries.resize(std::min(kMostLibraries, bytes / sizeof(void*)));
  std::vector<std::string> agents;
  std::wstring path(kLongestPath, L'\0');
  for (HMODULE listed : libraries) {
    // Holding it keeps another thread from unloading it meanwhile.
    HMODULE library = nullptr;
    if (::GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS, reinterpret_cast<LPCWSTR>(listed), &library) ==
        FALSE)
      continue;
    const bool is_agent =
        ::GetProcAddress(library, "Agent_OnAttach") != nullptr || ::GetProcAddress(library, "Agent_OnLoad") != nullptr;
    const DWORD length = is_agent ? ::GetModuleFileNameW(library, path.data(), kLongestPath) : 0;
    ::FreeLibrary(library);
    if (length > 0) agents.push_back(narrow({path.data(), length}));
  }
  return agents;
}

}  // namespace inject::platform
