// The agent's entry point, and its table of commands.
#include <jvmti.h>

#include <array>

#include "inspect/overview.hpp"
#include "platform/guest.hpp"
#include "session/roster.hpp"
#include "session/server.hpp"

namespace inject::agent {
namespace {

constexpr auto kHandlers = std::to_array<std::pair<std::string_view, Handler>>({
    {"overview", report_overview},
    {"status", report_status},
    {"stop", stop_command},
});

Handler find_handler(std::string_view command) {
  for (const auto& [name, handler] : kHandlers) {
    if (name == command) return handler;
  }
  return nullptr;
}

}  // namespace
}  // namespace inject::agent

// Runs on the JVM's only attach thread, so it must return at once.
// NOLINTNEXTLINE(readability-identifier-naming,readability-non-const-parameter): JVMTI declares it
JNIEXPORT jint JNICALL Agent_OnAttach(JavaVM* vm, char* options, void* /*reserved*/) {
  try {
    inject::platform::pin_this_library();
    return static_cast<jint>(
        inject::agent::accept_invitation(vm, options == nullptr ? "" : options, inject::agent::find_handler));
  } catch (...) {
    return JNI_ENOMEM;
  }
}
