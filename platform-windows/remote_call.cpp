#include "platform-windows/remote_call.hpp"

#include <array>
#include <cstring>

namespace inject::platform {
namespace {

constexpr std::size_t kPage = 4096;

struct CallBlock {
  Remote function{};
  std::array<Remote, 5> arguments{};
};

// A thread's routine takes one pointer, in rcx: here to a CallBlock. The stub spreads it out as the x64 calling
// convention wants. It refers to no address of its own, so it runs wherever it is put.
constexpr auto kStub = std::to_array<unsigned char>({
    0x48, 0x83, 0xEC, 0x38,  // sub  rsp, 56        32 bytes for the callee, 8 for an argument, and 16-byte alignment
    0x48, 0x89, 0xC8,        // mov  rax, rcx       keep the block, as rcx is needed
    0x48, 0x8B, 0x48, 0x28,  // mov  rcx, [rax+40]  the fifth argument
    0x48, 0x89, 0x4C, 0x24, 0x20,  // mov  [rsp+32], rcx  goes on the stack
    0x48, 0x8B, 0x48, 0x08,        // mov  rcx, [rax+8]   the first
    0x48, 0x8B, 0x50, 0x10,        // mov  rdx, [rax+16]  the second
    0x4C, 0x8B, 0x40, 0x18,        // mov  r8, [rax+24]   the third
    0x4C, 0x8B, 0x48, 0x20,        // mov  r9, [rax+32]   the fourth
    0xFF, 0x10,                    // call [rax]          the function
    0x48, 0x83, 0xC4, 0x38,        // add  rsp, 56
    0xC3,                          // ret                 its result, in eax, is the thread's exit code
});

class RemoteAllocation {
 public:
  RemoteAllocation(HANDLE process, std::size_t bytes)
      : process_(process), start_(::VirtualAllocEx(process, nullptr, bytes, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE)) {
    if (start_ == nullptr) throw system_failure("cannot allocate memory in the JVM");
  }
  RemoteAllocation(const RemoteAllocation&) = delete;
  RemoteAllocation& operator=(const RemoteAllocation&) = delete;
  ~RemoteAllocation() {
    if (!in_use_) ::VirtualFreeEx(process_, start_, 0, MEM_RELEASE);
  }

  [[nodiscard]] Remote start() const { return as_remote(start_); }

  // Freeing it under a running thread would crash the JVM.
  void set_in_use(bool in_use) { in_use_ = in_use; }

 private:
  HANDLE process_;
  void* start_;
  bool in_use_ = false;
};

}  // namespace

DWORD call_remotely(HANDLE process, Remote function, std::span<const std::string> arguments, const Watchdog& watchdog) {
  // The first page is the stub's; then come the block and its strings.
  std::string image(kPage + sizeof(CallBlock), '\0');
  std::vector<std::size_t> offsets;
  for (const std::string& argument : arguments) {
    offsets.push_back(image.size());
    image.append(argument).push_back('\0');
  }
  RemoteAllocation memory(process, image.size());
  CallBlock block{function};
  for (std::size_t index = 0; index < offsets.size(); ++index)
    block.arguments.at(index) = memory.start() + offsets[index];
  const bool needs_stub = arguments.size() > 1;
  if (needs_stub) std::ranges::copy(kStub, image.begin());
  std::memcpy(image.data() + kPage, &block, sizeof block);

  // The stub's page is written first and made executable afterwards: it is never both.
  DWORD before = 0;
  void* start = as_pointer(memory.start());
  if (::WriteProcessMemory(process, start, image.data(), image.size(), nullptr) == FALSE ||
      (needs_stub && (::VirtualProtectEx(process, start, kPage, PAGE_EXECUTE_READ, &before) == FALSE ||
                      ::FlushInstructionCache(process, start, kPage) == FALSE))) {
    throw system_failure("cannot write the attach request into the JVM");
  }
  const auto routine = reinterpret_cast<LPTHREAD_START_ROUTINE>(as_pointer(needs_stub ? memory.start() : function));
  const Handle thread(::CreateRemoteThread(
      process, nullptr, 0, routine, as_pointer(needs_stub ? memory.start() + kPage : block.arguments[0]), 0, nullptr));
  if (!thread)
    throw system_failure("cannot start a thread in the JVM",
                         "Security software may forbid it, as it would the JDK's jcmd.");
  memory.set_in_use(true);
  while (::WaitForSingleObject(thread.get(), static_cast<DWORD>(kWaitSlice.count())) == WAIT_TIMEOUT) watchdog();
  memory.set_in_use(false);
  DWORD result = 0;
  if (::GetExitCodeThread(thread.get(), &result) == FALSE)
    throw system_failure("cannot get the result of the attach request");
  return result;
}

}  // namespace inject::platform
