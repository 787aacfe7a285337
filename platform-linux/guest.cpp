#include "platform/guest.hpp"

#include <link.h>
#include <pthread.h>

#include "base/text.hpp"
#include "platform-linux/socket_stream.hpp"

namespace inject::platform {
namespace {

// The names of the symbols that a library defines or needs.
std::string_view symbol_names(const dl_phdr_info& library) {
  ElfW(Addr) table = 0;
  std::size_t size = 0;
  for (const auto& segment : std::span(library.dlpi_phdr, library.dlpi_phnum)) {
    if (segment.p_type != PT_DYNAMIC) continue;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): ELF holds addresses as numbers
    for (auto* entry = reinterpret_cast<const ElfW(Dyn)*>(library.dlpi_addr + segment.p_vaddr); entry->d_tag != DT_NULL;
         ++entry) {
      if (entry->d_tag == DT_STRTAB) table = entry->d_un.d_ptr;
      if (entry->d_tag == DT_STRSZ) size = entry->d_un.d_val;
    }
  }
  if (table == 0) return {};
  // glibc has added the library's base to the address, and musl has not.
  if (table < library.dlpi_addr) table += library.dlpi_addr;
  return {reinterpret_cast<const char*>(table), size};  // NOLINT(performance-no-int-to-ptr)
}

bool has_agent_entry(const dl_phdr_info& library) {
  using namespace std::string_view_literals;
  const std::string_view names = symbol_names(library);
  return contains(names, "\0Agent_OnAttach\0"sv) || contains(names, "\0Agent_OnLoad\0"sv);
}

}  // namespace

std::unique_ptr<Stream> connect_to_endpoint(const std::string& name) {
  Descriptor socket = connect_socket(name);
  return socket ? std::make_unique<SocketStream>(std::move(socket)) : nullptr;
}

bool start_thread(std::function<void()> body) {
  using Body = std::function<void()>;
  auto owned = std::make_unique<Body>(std::move(body));
  pthread_attr_t attributes;
  if (::pthread_attr_init(&attributes) != 0) return false;
  ::pthread_attr_setstacksize(&attributes, kAgentStackBytes);
  ::pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
  const auto run = [](void* handed_over) -> void* {
    ::pthread_setname_np(::pthread_self(), "inject-agent");
    (*std::unique_ptr<Body>(static_cast<Body*>(handed_over)))();
    return nullptr;
  };
  pthread_t thread{};
  const bool started = ::pthread_create(&thread, &attributes, run, owned.get()) == 0;
  ::pthread_attr_destroy(&attributes);
  if (started) static_cast<void>(owned.release());
  return started;
}

std::size_t stack_left() {
  thread_local void* end = nullptr;
  if (pthread_attr_t attributes; end == nullptr && ::pthread_getattr_np(::pthread_self(), &attributes) == 0) {
    std::size_t size = 0;
    ::pthread_attr_getstack(&attributes, &end, &size);
    ::pthread_attr_destroy(&attributes);
  }
  return end == nullptr
             ? 0
             : static_cast<std::size_t>(static_cast<char*>(__builtin_frame_address(0)) - static_cast<char*>(end));
}

std::chrono::nanoseconds process_cpu_time() {
  timespec time{};
  ::clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

// Linking with -z nodelete has done it.
void pin_this_library() {}

// Not with dlopen and dlsym: on a library whose loading failed half-way, they crash old versions of glibc.
std::vector<std::string> loaded_agent_libraries() {
  std::vector<std::string> agents;
  ::dl_iterate_phdr(
      [](dl_phdr_info* library, std::size_t, void* found) noexcept {
        try {
          if (library->dlpi_name != nullptr && library->dlpi_name[0] == '/' && has_agent_entry(*library)) {
            static_cast<std::vector<std::string>*>(found)->emplace_back(library->dlpi_name);
          }
          return 0;
        } catch (const std::bad_alloc&) {  // unwinding would leave the loader's lock held
          return 1;
        }
      },
      &agents);
  return agents;
}

}  // namespace inject::platform
