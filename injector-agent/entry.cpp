// The agent's entry point, and its table of commands.
#include <jvmti.h>

#include <array>

#include "debug/serve.hpp"
#include "hotswap/class_path.hpp"
#include "hotswap/redefine.hpp"
#include "hotswap/swap_store.hpp"
#include "inspect/bytecode.hpp"
#include "inspect/class_catalogue.hpp"
#include "inspect/instances.hpp"
#include "inspect/overview.hpp"
#include "inspect/static_value.hpp"
#include "inspect/thread_facts.hpp"
#include "platform/guest.hpp"
#include "probes/commands.hpp"
#include "sampling/commands.hpp"
#include "session/roster.hpp"
#include "session/server.hpp"

namespace inject::agent {
namespace {

constexpr auto kHandlers = std::to_array<std::pair<std::string_view, Handler>>({
    {"overview", report_overview},
    {"status",
     [](Session& session) {
       report_status(session);
       report_swaps(session);
     }},
    {"stop", stop_command},
    {"classes", list_classes},
    {"bytecode", send_bytecode},
    {"get", send_static_value},
    {"class_path", send_class_path},
    {"redefine", redefine_classes},
    {"undo", undo_swaps},
    {"watch", watch_calls},
    {"trace", trace_calls},
    {"snapshot", take_snapshots},
    {"time", time_calls},
    {"watch-field", watch_field},
    {"force", force_calls},
    {"threads", send_thread_facts},
    {"top", send_busiest_threads},
    {"instances", send_instances},
    {"subtypes", send_subtypes},
    {"alloc", profile_allocations},
    {"locks", profile_locks},
    {"exceptions", profile_exceptions},
    {"events", send_events},
    {"debug", debug::serve_debuggers},
});

Handler find_handler(std::string_view command) {
  for (const auto& [name, handler] : kHandlers) {
    if (name == command) return handler;
  }
  return nullptr;
}

}  // namespace
}  // namespace inject::agent

// With -agentpath it only waits: each command still comes by way of Agent_OnAttach, so nothing listens.
// NOLINTNEXTLINE(readability-identifier-naming): JVMTI declares it
JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM* /*vm*/, char* /*options*/, void* /*reserved*/) { return JNI_OK; }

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
