#include "platform/guest.hpp"

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>

#include "platform-linux/socket_stream.hpp"

namespace inject::platform {
namespace {

// musl's default of 128 KiB is below what HotSpot needs for its guard and shadow pages.
constexpr std::size_t kStackBytes = std::size_t{2} << 20;

std::vector<std::string> loaded_libraries() {
  std::vector<std::string> paths;
  ::dl_iterate_phdr(
      [](dl_phdr_info* library, std::size_t, void* found) noexcept {
        try {
          if (library->dlpi_name != nullptr && library->dlpi_name[0] == '/') {
            static_cast<std::vector<std::string>*>(found)->emplace_back(library->dlpi_name);
          }
          return 0;
        } catch (const std::bad_alloc&) {  // unwinding would leave the loader's lock held
          return 1;
        }
      },
      &paths);
  return paths;
}

// dlsym also searches a library's dependencies, so ask where the symbol really is.
bool defines(void* library, const std::string& path, const char* symbol) {
  Dl_info place{};
  void* address = ::dlsym(library, symbol);
  return address != nullptr && ::dladdr(address, &place) != 0 && path == place.dli_fname;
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
  ::pthread_attr_setstacksize(&attributes, kStackBytes);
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

// Linking with -z nodelete has done it.
void pin_this_library() {}

std::vector<std::string> loaded_agent_libraries() {
  std::vector<std::string> agents;
  for (const std::string& path : loaded_libraries()) {
    const std::unique_ptr<void, int (*)(void*)> library(::dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD), ::dlclose);
    if (library && (defines(library.get(), path, "Agent_OnAttach") || defines(library.get(), path, "Agent_OnLoad"))) {
      agents.push_back(path);
    }
  }
  return agents;
}

}  // namespace inject::platform
