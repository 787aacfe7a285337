// A jvm.dll that gives the refusals which no JVM here can be made to give. MOCK_JVM is "32-bit", or the code that
// JVM_EnqueueOperation is to return. rundll32 hosts it, through serve.
#include <windows.h>

#include <cstdlib>
#include <cstring>

namespace {

void say(const char* line) {
  DWORD written = 0;
  WriteFile(GetStdHandle(STD_OUTPUT_HANDLE), line, static_cast<DWORD>(std::strlen(line)), &written, nullptr);
}

const char* behaviour() { return std::getenv("MOCK_JVM"); }

}  // namespace

extern "C" {

__declspec(dllexport) void* gHotSpotVMStructs = nullptr;

// NOLINTNEXTLINE(readability-identifier-naming): HotSpot's name
__declspec(dllexport) int JVM_EnqueueOperation(const char* /*name*/, const char* /*first*/, const char* /*second*/,
                                               const char* /*third*/, const char* /*pipe*/) {
  MEMORY_BASIC_INFORMATION caller{};
  VirtualQuery(__builtin_return_address(0), &caller, sizeof caller);
  say(caller.Protect == PAGE_EXECUTE_READ ? "called from read-only code\n" : "called from other memory\n");
  return static_cast<int>(std::strtol(behaviour(), nullptr, 10));
}

__declspec(dllexport) void serve() {
  if (std::strcmp(behaviour(), "32-bit") == 0) {
    auto* base = reinterpret_cast<char*>(GetModuleHandleW(L"jvm.dll"));
    auto* headers = reinterpret_cast<IMAGE_NT_HEADERS*>(base + reinterpret_cast<IMAGE_DOS_HEADER*>(base)->e_lfanew);
    DWORD before = 0;
    VirtualProtect(headers, sizeof *headers, PAGE_READWRITE, &before);
    headers->FileHeader.Machine = IMAGE_FILE_MACHINE_I386;
  }
  say("ready\n");
  Sleep(120'000);
}
}
